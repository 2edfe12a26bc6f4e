package past

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/wrap"
)

// retryMark begins the last item of the comment of a job that gsub retry submitted. The first job's id follows.
const retryMark = "gsub-retry="

// MarkRetry adds to a job's own comment that it is another attempt at the job with that id.
func MarkRetry(comment, id string) string {
	if at := strings.LastIndex(comment, retryMark); at >= 0 {
		comment = strings.TrimSuffix(comment[:at], ",")
	}
	return strings.TrimPrefix(comment+","+retryMark+id, ",")
}

// RetryOf returns the id of the job that this one is another attempt at, or "".
func (j *Job) RetryOf() string {
	comment := cmp.Or(j.Comment, markedComment(j.SubmitLine))
	at := strings.LastIndex(comment, retryMark)
	if at < 0 || !isNumber(comment[at+len(retryMark):]) {
		return ""
	}
	return comment[at+len(retryMark):]
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// markedComment finds the comment of a retry in its submit line. It may hold spaces, and ends with the mark.
func markedComment(submitLine string) string {
	_, rest, _ := strings.Cut(submitLine, " --comment=")
	own, id, found := strings.Cut(rest, retryMark)
	id, _, _ = strings.Cut(id, " ")
	if !found || !isNumber(id) {
		return ""
	}
	return own + retryMark + id
}

// IsInteractive reports whether srun or salloc made the job.
func (j *Job) IsInteractive() bool {
	program, _, _ := strings.Cut(j.SubmitLine, " ")
	if program == "" {
		return j.Known != nil && j.Known.StdOut == ""
	}
	return slices.Contains([]string{"srun", "salloc"}, filepath.Base(program))
}

// Recorded is a command line as Slurm recorded it: with spaces between the words, and no quotes.
type Recorded struct {
	Line
	// Doubt says why the words may have been parted otherwise, as a clause. It is "" if they are sure.
	Doubt string
	// Readings are the likeliest ways to part the end of a doubtful line: --wrap, or the script and its arguments.
	Readings []Line
	// Added names the last options, if gsub may have added them.
	Added []string
}

// wrapHeading begins the script that sbatch makes of --wrap.
const wrapHeading = "#!/bin/sh\n# This script was created by sbatch --wrap.\n\n"

// Unwrap returns the text of --wrap from Slurm's copy of a script, and whether it was made from one.
func Unwrap(stored string) (text string, wrapped bool) {
	text, wrapped = strings.CutPrefix(stored, wrapHeading)
	return strings.TrimRight(text, "\n"), wrapped
}

// ReadRecorded parts a job's submit line into its words. Slurm's copy of the script may be "".
func ReadRecorded(grammar wrap.Grammar, j *Job, stored string) Recorded {
	program, text, _ := strings.Cut(j.SubmitLine, " ")
	var words, args []string
	if text != "" {
		words = strings.Split(text, " ")
	}
	// Where another record has an option's value, that shows which words belong to it.
	values := map[string]string{"job-name": j.Name, "chdir": j.WorkDir, "comment": markedComment(j.SubmitLine)}
	if values["comment"] == "" {
		values["comment"] = j.Comment
	}
	if text, wrapped := Unwrap(stored); wrapped {
		values["wrap"] = text
	}
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' && words[0] != "--" {
		length := 1
		if len(words) > 1 && !grammar.OptionComesNext(words[:1]) {
			length = 2
		}
		option := grammar.Split(words[:length])
		args, words = append(args, words[:length]...), words[length:]
		joined := false
		for name, value := range values {
			if !joined && option.Has(name) {
				args[len(args)-1], words, joined = joinValue(args[len(args)-1], words, value)
			}
		}
		if option.Has("wrap") && !joined {
			return readWrap(grammar, j, args, words)
		}
	}
	line, faults := ParseLine(grammar, append(args, words...))
	recorded := Recorded{Line: line, Added: addedByGsub(j, args)}
	recorded.findDoubt(program, faults)
	return recorded
}

// joinValue gives back to an option's word the further words of its value, if they are those that follow.
func joinValue(word string, following []string, value string) (whole string, rest []string, joined bool) {
	parts := strings.Split(value, " ")
	further := len(parts) - 1
	if value == "" || further > len(following) || !strings.HasSuffix(word, parts[0]) {
		return word, following, false
	}
	if !slices.Equal(parts[1:], following[:further]) {
		return word, following, false
	}
	return word + value[len(parts[0]):], following[further:], true
}

func (r *Recorded) findDoubt(program string, faults []job.Fault) {
	exported := r.Value("export")
	arguments := r.Operands[min(1, len(r.Operands)):]
	switch {
	case len(faults) > 0:
		r.Doubt = lostQuotes + "its options cannot be read back"
	case strings.HasPrefix(exported[strings.LastIndex(exported, "=")+1:], "-"):
		r.Doubt = lostQuotes + "gsub cannot tell where the value of its --export ends"
	case len(arguments) > 1 && program != wrap.PlainWordsMark:
		r.Doubt, r.Readings = DoubtArguments(r.Operands)
	}
}

const lostQuotes = "Slurm does not keep quotes, so "

// DoubtArguments is for a script with several words after it, which may have been fewer arguments.
func DoubtArguments(operands []string) (doubt string, readings []Line) {
	asOne := []string{operands[0], strings.Join(operands[1:], " ")}
	return lostQuotes + "gsub cannot tell how the script's arguments were parted",
		[]Line{{Operands: operands}, {Operands: asOne}}
}

// readWrap finds where the text of --wrap ends. args end with its first word.
func readWrap(grammar wrap.Grammar, j *Job, args, words []string) Recorded {
	endingAt := func(end int) Line {
		whole := slices.Clone(args)
		whole[len(whole)-1] = strings.Join(slices.Concat(whole[len(whole)-1:], words[:end]), " ")
		line, _ := ParseLine(grammar, append(whole, words[end:]...))
		return line
	}
	added := addedByGsub(j, words)
	end := len(words) - len(added)
	recorded := Recorded{Line: endingAt(end), Added: added}
	start := firstOption(grammar, words[:end])
	nameIsAmongWords := !recorded.Has("job-name") && j.Name != "wrap" &&
		strings.Contains(strings.Join(words, " "), j.Name)
	if start == end && !nameIsAmongWords {
		return recorded
	}
	recorded.Doubt = lostQuotes + "gsub cannot tell where the text of its --wrap ends"
	for _, end := range slices.Compact([]int{start, end}) {
		reading := endingAt(end)
		reading.Options = slices.DeleteFunc(reading.Options, func(o job.Option) bool {
			return o.Name != "wrap" && slices.Contains(recorded.Options, o)
		})
		recorded.Readings = append(recorded.Readings, reading)
	}
	return recorded
}

// addedByGsub names the options at the end of the words that are such as gsub puts after the user's.
func addedByGsub(j *Job, words []string) (names []string) {
	for at := len(words) - 1; at >= 0 && j.ThroughGsub() && isAddition(j, words[:at], words[at]); at-- {
		name, _, _ := strings.Cut(strings.TrimPrefix(words[at], "--"), "=")
		names = append(names, name)
	}
	return names
}

func isAddition(j *Job, before []string, word string) bool {
	switch name, value, _ := strings.Cut(word, "="); name {
	case "--partition":
		return value == j.Partition || slices.Contains(strings.Split(value, ","), j.Partition)
	case "--exclude", "--prefer", "--cpus-per-gpu", "--mem-per-gpu":
		return value != ""
	case "--cpus-per-task", "--mincpus":
		return isNumber(value) && j.Requested.GPUs+j.Allocated.GPUs > 0
	case "--ntasks":
		return value == "1" && len(before) > 0 && strings.HasPrefix(before[len(before)-1], "--cpus-per-gpu=")
	default:
		return false
	}
}

// firstOption returns the first place from which the words may all be options of sbatch, or else their number.
func firstOption(grammar wrap.Grammar, words []string) int {
	const mostWordsOfOptions = 100
	for at := max(0, len(words)-mostWordsOfOptions); at < len(words); at++ {
		if !strings.HasPrefix(words[at], "-") {
			continue
		}
		if strings.HasPrefix(words[at], "--comment") || strings.HasPrefix(words[at], "--export") {
			return at // their values may hold any words
		}
		parsed := grammar.Parse(wrap.Call{Args: words[at:]}, job.Script{})
		_, hasOperand := parsed.Line.Script()
		if request := parsed.Request; !hasOperand && len(request.Faults)+len(request.Foreign) == 0 {
			return at
		}
	}
	return len(words)
}

// Command writes what submits a job's work anew with other options, for a shell in dir.
// It returns "" where the job's line is not known exactly.
func (s *Site) Command(j *Job, options []job.Option, dir string) string {
	recorded := ReadRecorded(s.Grammar(), j, "")
	isExact := j.SubmitLine != "" && recorded.Doubt == ""
	if !isExact || j.IsInteractive() || j.IsPart() || recorded.Has("chdir") {
		return ""
	}
	if _, _, err := ReadScript(ScriptPath(j, recorded.Line)); err != nil && !recorded.Has("wrap") {
		return ""
	}
	command := "gsub " + recorded.Without("dependency", "parsable").With(options...).String()
	if dir != j.WorkDir {
		return "cd " + phrase.ShellWord(j.WorkDir) + " && " + command
	}
	return command
}
