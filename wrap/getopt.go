package wrap

import (
	"strings"

	"gsub/internal/job"
	"gsub/internal/release"
)

// A word is one argument, from the command line or from a directive.
type word struct {
	text   string
	origin job.Origin
}

func isOption(text string) bool { return len(text) > 1 && text[0] == '-' }

// A reading is what one source of options said.
type reading struct {
	options []job.Option
	foreign []job.Option
	faults  []job.Fault

	unknown      string // why the request cannot be relied on
	guessed      bool   // which words are options is not sure, so neither are the faults
	needsPlugins bool   // a plugin may own an option that was not found
}

func (r *reading) giveUp(why string) {
	if r.unknown == "" {
		r.unknown = why
	}
}

func (r *reading) refuse(kind job.FaultKind, w word, message string) {
	if cause := job.HiddenCause(w.text, w.origin); cause != "" {
		message += " (" + cause + ")"
	}
	r.faults = append(r.faults, job.Fault{Kind: kind, Origin: w.origin, Word: w.text, Message: message})
}

// A scanner reads options from words as getopt_long does.
type scanner struct {
	Grammar
	reading
	words []word
	next  int

	dangling bool // the last option would, or might, take a word put after it
	lost     bool // an option that was not found may own the next word
}

func (s *scanner) more() bool { return s.next < len(s.words) }

func (s *scanner) take() word {
	s.next++
	return s.words[s.next-1]
}

// option reads the next word, which starts with a dash, and any value that belongs to it.
func (s *scanner) option() {
	w := s.take()
	s.dangling = false
	if long, ok := strings.CutPrefix(w.text, "--"); ok {
		s.long(w, long)
		return
	}
	for rest := w.text[1:]; rest != ""; {
		spec, ok := s.short(rest[0])
		if !ok {
			s.refuse(job.UnknownOption, w, s.unknownLetter(w.text, rest))
			s.passOver()
			return
		}
		rest = rest[1:]
		if spec.Arity != Flag {
			s.use(spec, w, rest, rest != "")
			return
		}
		s.use(spec, w, "", false)
	}
}

func (g Grammar) unknownLetter(typed, rest string) string {
	if len(typed) == 2 {
		return g.notAnOption(typed)
	}
	return job.Printable(typed) + " is read as single letters, and " + g.notAnOption("-"+string([]rune(rest)[0]))
}

func (g Grammar) notAnOption(text string) string {
	return job.Printable(text) + " is not an option of " + g.Command.String()
}

func (s *scanner) long(w word, text string) {
	name, value, attached := strings.Cut(text, "=")
	found := s.matches(name)
	switch {
	case text == "gsub-skip" && w.origin.Source == job.FromArguments:
		// It stays among the arguments, so sbatch refuses a job that would get the wrong changes.
		s.refuse(job.MissingValue, w, "--gsub-skip needs a list of ids, as in --gsub-skip=route,fill")
		s.dangling = true
		return
	case len(found) > 1:
		s.ambiguous(w, name, found)
	case len(found) == 1 && found[0].Arity == Valued && !attached:
		s.unsure(job.Option{Name: found[0].Name, Origin: w.origin}, &s.options)
		return
	case len(found) == 1:
		s.use(found[0], w, value, attached)
		return
	case attached:
		s.foreign = append(s.foreign, job.Option{Name: name, Value: value, HasValue: true, Origin: w.origin})
	case s.PluginsKnown:
		s.refuse(job.UnknownOption, w, s.notAnOption(w.text))
	default:
		s.unsure(job.Option{Name: name, Origin: w.origin}, &s.foreign)
		attached = true // nothing is left to pass over
	}
	s.needsPlugins = !s.PluginsKnown
	if !attached {
		s.passOver()
	}
}

func (s *scanner) use(spec Spec, w word, value string, attached bool) {
	switch {
	case spec.Arity == Flag && attached && !s.Slurm.Has(release.Autocomplete) && len(s.builtins(spec.Name)) == 0:
		// The help of 22.05 shows a plugin's option as a flag if its value has no name.
	case spec.Arity == Flag && attached:
		s.refuse(job.BadValue, w, "--"+spec.Name+" takes no value")
		value, attached = "", false
	case spec.Arity == Optional:
		attached = value != ""
	case spec.Arity == Required && !attached:
		if !s.more() {
			s.refuse(job.MissingValue, w, "--"+spec.Name+" needs a value")
			s.dangling = true
			return
		}
		value, attached = s.take().text, true
	}
	option := job.Option{Name: spec.canonical(), Value: value, HasValue: attached, Origin: w.origin}
	s.options = append(s.options, option)
}

func (s *scanner) ambiguous(w word, name string, found []Spec) {
	names := make([]string, len(found))
	for i, spec := range found {
		names[i] = spec.Name
	}
	const mostShown = 6
	list := "--" + strings.Join(names[:min(len(names), mostShown)], ", --")
	if len(names) > mostShown {
		list += " and more"
	}
	s.refuse(job.AmbiguousOption, w, "--"+name+" could mean several options: "+list)
	s.faults[len(s.faults)-1].Candidates = names
}

// passOver follows a refused option. A plain word after it is likely its value, and no second fault.
func (s *scanner) passOver() {
	if !s.more() || isOption(s.words[s.next].text) {
		return
	}
	if s.words[s.next].origin.Source == job.FromScript {
		s.next++
		return
	}
	s.lost = true
}

// unsure reads a bare option that may or may not take the next word.
func (s *scanner) unsure(option job.Option, list *[]job.Option) {
	switch {
	case !s.more():
		s.dangling = true
	case option.Origin.Source == job.FromScript && !isOption(s.words[s.next].text):
		// Among directives, sbatch accepts this word as a value or not at all.
		option.Value, option.HasValue = s.take().text, true
	case !s.isForeignPair(s.words[s.next].text):
		s.giveUp("gsub does not know whether " + job.Printable(option.String()) + " takes a value")
		s.guessed = true
	}
	*list = append(*list, option)
}

// isForeignPair reports whether text is --name=value and no business of gsub's,
// so that it makes no difference if the option before it takes it for a value.
func (s *scanner) isForeignPair(text string) bool {
	long, isLong := strings.CutPrefix(text, "--")
	name, _, attached := strings.Cut(long, "=")
	return isLong && attached && !strings.HasPrefix(name, "gsub-") && len(s.builtins(name)) == 0
}
