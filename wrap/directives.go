package wrap

import (
	"slices"
	"strings"

	"gsub/internal/job"
)

const byteOrderMark = "\uFEFF"

// maxDirectiveWords bounds the memory that a header can take, far above any real one.
const maxDirectiveWords = 10000

// readDirectives reads the header of a script, as sbatch's _opt_batch_script does.
// Line ends and a byte order mark that sbatch refuses do not get in its way.
func (g Grammar) readDirectives(script job.Script, parsed *Parsed) reading {
	s := scanner{Grammar: g}
	origin := job.Origin{Source: job.FromScript, Name: script.Name}
	for line := range strings.Lines(strings.TrimPrefix(script.Text, byteOrderMark)) {
		origin.Line++
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		if text := strings.TrimLeft(line, job.Space); text != "" && text[0] != '#' {
			break
		}
		if text, ok := strings.CutPrefix(line, "#GSUB"); ok && !parsed.Control.readLine(text) {
			parsed.BadControls = append(parsed.BadControls, origin)
		}
		text, ok := strings.CutPrefix(line, "#SBATCH")
		if !ok {
			text, ok = strings.CutPrefix(line, "#SLURM")
		}
		switch {
		case !ok, s.unknown != "":
		case startsPart(strings.TrimLeft(text, job.Space)):
			s.giveUp(heterogeneous)
		default:
			s.splitDirective(text, origin)
		}
		if len(s.words)+len(s.faults) > maxDirectiveWords {
			return reading{unknown: "its directives hold more than 10000 words", guessed: true}
		}
	}
	s.directives()
	slices.SortStableFunc(s.faults, func(a, b job.Fault) int { return a.Origin.Line - b.Origin.Line })
	return s.reading
}

// directives reads the words of all directives, which form one list.
func (s *scanner) directives() {
	strayLine := 0
	for s.more() {
		w := s.words[s.next]
		if isOption(w.text) && w.text != "--" {
			s.option()
			continue
		}
		s.next++
		endsTheOptions := w.text == "--" && !s.more()
		if endsTheOptions || w.origin.Line == strayLine { // one fault a line is enough
			continue
		}
		strayLine = w.origin.Line
		s.refuse(job.StrayWord, w, job.Printable(w.text)+" is not an option"+s.strayAdvice(w))
	}
	s.options = slices.DeleteFunc(s.options, func(option job.Option) bool { return commandLineOnly(option.Name) })
	if _, ok := lastUse(s.options, "autocomplete"); ok {
		s.giveUp(noJob)
		s.guessed = true
	}
}

// commandLineOnly reports whether sbatch ignores the option in a directive.
func commandLineOnly(name string) bool {
	return slices.Contains([]string{"help", "usage", "version", "quiet", "verbose", "wrap"}, name)
}

// strayAdvice guesses from the option before a stray word what was meant.
func (s *scanner) strayAdvice(w word) string {
	if len(s.options) == 0 || job.HiddenCause(w.text, w.origin) != "" {
		return ""
	}
	last := s.options[len(s.options)-1]
	spec, _ := s.named(last.Name)
	switch {
	case strings.HasPrefix(last.Value, "-") && last.Origin != w.origin:
		return "; --" + last.Name + " on an earlier line has no value, and took " +
			job.Printable(last.Value) + " for one"
	case last.Origin != w.origin:
		return "; start a comment with \"# \""
	case strings.HasPrefix(w.text, "=") || last.Value == "=" || (last.HasValue && last.Value == ""):
		return "; put no space around the = of --" + last.Name
	case job.HiddenCause(last.Value, w.origin) != "":
		return " (" + job.HiddenCause(last.Value, w.origin) + ")"
	case last.HasValue:
		return "; put a value with spaces in quotes, and start a comment with #"
	case spec.Arity == Optional:
		return "; write " + job.Printable("--"+last.Name+"="+w.text)
	}
	return "; --" + last.Name + " takes no value"
}

// otherScheduler returns the prefix of the first #PBS or #BSUB line that sbatch
// would translate, or "". xlate_batch_script looks past the first command.
func otherScheduler(text string) string {
	const mostCommands = 100
	commands := 0
	for line := range strings.Lines(text) {
		for _, prefix := range [...]string{"#PBS", "#BSUB"} {
			if strings.HasPrefix(line, prefix) {
				return prefix
			}
		}
		if line[0] != '#' {
			commands++
		}
		if commands > mostCommands {
			break
		}
	}
	return ""
}
