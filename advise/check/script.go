package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/nearest"
	"gsub/internal/phrase"
	"gsub/internal/script"
	"gsub/site"
)

const badScriptID = "bad-script"

func badScriptCheck() Check {
	return Check{
		ID: badScriptID, Level: site.Error, run: badScript,
		Summary: "the script is missing, is no script, or is damaged",
		Explanation: "sbatch refuses a script with Windows line ends, a byte order mark or no #! line, and a directive " +
			"with a pasted dash, a no-break space, an open quote or a stray word. gsub names the line and the " +
			"character, and 'gsub check --fix' repairs what has one right answer.",
		Example: Example{Script: "#SBATCH \u2013-time=30\n./sim"},
	}
}

func badScript(j *Job) []Finding {
	if isProgram(j.Request.Script) {
		return []Finding{{
			Refused: true, Fix: runAsProgram(j.Request),
			Message: j.Request.Script.Name + " is a compiled program, and sbatch takes only a script",
		}}
	}
	var findings []Finding
	for _, flaw := range flaws(j) {
		finding := Finding{Origin: scriptLine(j, flaw.Line), Message: flaw.Message, Fix: flaw.Fix, Level: site.Warn}
		if hasFaultAt(j, finding.Origin) {
			finding.Level, finding.Refused = site.Error, true
		}
		if fix := otherLanguageAdvice(j.Request); flaw.Kind == script.NoShebang && fix != "" {
			finding.Fix = fix
		}
		findings = append(findings, finding)
	}
	for _, fault := range faults(j, job.BadScript, job.StrayWord, job.BadQuote) {
		// Left unquoted, the word "batch" of sbatch's sentence is taken for the script, and bad-dependency says so.
		bySentence := fault.Kind == job.BadScript && strings.HasSuffix(j.Request.Options["dependency"].Value, ":Submitted")
		if !explainedByFlaw(j, fault) && !bySentence && !hasPlaceholder(j, fault.Origin, fault.Word) {
			findings = append(findings, refusal(fault, faultAdvice(j, fault)))
		}
	}
	return findings
}

func faultAdvice(j *Job, fault job.Fault) string {
	switch advice := MissingScriptAdvice(j.Request, j.Inspector, j.Verbs); {
	case fault.Kind == job.StrayWord:
		return "put quotes round a value with spaces, and # before a comment"
	case fault.Kind == job.BadQuote:
		return "close the quote, or put a backslash before it"
	case advice != "":
		return advice
	case looksLikeVerb(j.Request):
		return "name a script; 'gsub help' lists gsub's verbs, such as jobs and why"
	default:
		return "name a text file that starts with #!/bin/bash, or give a command with --wrap"
	}
}

// MissingScriptAdvice says what may have been meant by the name of a script that is not there, or returns "".
// The inspector may be nil.
func MissingScriptAdvice(r *job.Request, inspector Inspector, verbs []string) string {
	name := r.Script.Name
	if r.Script.Text != "" || r.Script.Path != "" || r.Script.Wrapped || name == "stdin" {
		return ""
	}
	verb, isVerb := nearest.Slip(name, verbs)
	isVerb = isVerb && !strings.ContainsAny(name, "./")
	if slices.Contains(verbs, name) {
		return "a verb comes before the options: " +
			gsubCommand(slices.Concat([]string{name}, typedOptions(r), r.Arguments))
	}
	if inspector != nil {
		// With "gsub chek job.sh" a verb is likelier than check.sh.
		if file, found := inspector.NearestFile(name); found && (!isVerb || len(r.Arguments) == 0) {
			return "did you mean this script: " + gsubCommand(slices.Concat(typedOptions(r), []string{file}, r.Arguments))
		}
	}
	switch {
	case isVerb && len(typedOptions(r)) == 0:
		return "did you mean this verb: " + gsubCommand(append([]string{verb}, r.Arguments...))
	case len(r.Arguments) > 0 && !strings.ContainsAny(name, "./"):
		if _, isKnown := languageOf(r.Arguments[0]); isKnown {
			return runAsProgram(r)
		}
	}
	return ""
}

// looksLikeVerb reports a word such as "status", typed straight after gsub, that names no file.
func looksLikeVerb(r *job.Request) bool {
	isMissing := r.Script.Text == "" && r.Script.Path == "" && !r.Script.Wrapped && r.Script.Name != "stdin"
	return isMissing && !strings.ContainsAny(r.Script.Name, "./") && len(typedOptions(r)) == 0
}

func isProgram(s job.Script) bool { return !s.Wrapped && strings.HasPrefix(s.Text, "\x7fELF") }

// runAsProgram says how to submit a command that was typed in the place of a script.
func runAsProgram(r *job.Request) string {
	name := r.Script.Name
	isShell := slices.Contains([]string{"sh", "bash"}, path.Base(name))
	if isShell && len(r.Arguments) > 0 && !strings.HasPrefix(r.Arguments[0], "-") {
		return "name the script alone: " + gsubCommand(append(typedOptions(r), r.Arguments...))
	}
	// sbatch also looks in the working folder, and a shell does not.
	if r.Script.Path == path.Join(r.Dir, name) && !strings.Contains(name, "/") {
		name = "./" + name
	}
	return "give the command with --wrap: " + wrapped(r, name)
}

// wrapped writes the call that runs some words, and then the script's arguments, under --wrap.
func wrapped(r *job.Request, words ...string) string {
	return gsubCommand(append(typedOptions(r), "--wrap", shellWords(append(words, r.Arguments...))))
}

// languageOf returns the interpreter of a file that is no shell script, by its name.
func languageOf(name string) (interpreter string, known bool) {
	interpreter, known = map[string]string{
		".py": "python3", ".pl": "perl", ".r": "Rscript", ".jl": "julia", ".rb": "ruby", ".js": "node",
	}[strings.ToLower(path.Ext(name))]
	return interpreter, known
}

// otherLanguageAdvice says how to submit a file of Python or the like that has no #! line, or returns "".
func otherLanguageAdvice(r *job.Request) string {
	interpreter, known := languageOf(r.Script.Name)
	text := "\n" + r.Script.Text
	switch {
	case strings.Contains(text, "\n#!/"):
		return ""
	case known:
	case strings.Contains(text, "\nuse strict;"):
		interpreter = "perl"
	case strings.Contains(text, "\nimport "):
		interpreter = "python3"
	case strings.Contains(text, "\nlibrary("):
		interpreter = "Rscript"
	default:
		return ""
	}
	advice := fmt.Sprintf("make '#!/usr/bin/env %s' its first line", interpreter)
	// Under --wrap nothing would read the file's directives.
	if r.Script.Path == "" || strings.Contains(text, "\n#SBATCH") {
		return advice
	}
	return advice + ", or type: " + wrapped(r, interpreter, r.Script.Name)
}

// typedOptions returns the options of the command line, in their long form.
func typedOptions(r *job.Request) []string {
	var words []string
	for _, o := range append(r.InOrder(), r.Foreign...) {
		if o.Origin.Source == job.FromArguments {
			words = append(words, o.String())
		}
	}
	return words
}

func gsubCommand(args []string) string { return "gsub " + shellWords(args) }

func shellWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = phrase.ShellWord(word)
	}
	return strings.Join(quoted, " ")
}

func flaws(j *Job) []script.Flaw {
	if j.Request.Script.Wrapped || j.Request.Script.Text == "" {
		return nil
	}
	return script.Flaws(j.Request.Script.Text)
}

// explainedByFlaw reports whether a fault is only the symptom of a damaged character on its line.
func explainedByFlaw(j *Job, fault job.Fault) bool {
	return fault.Origin.Source == job.FromScript && slices.ContainsFunc(flaws(j), func(flaw script.Flaw) bool {
		wholeFile := flaw.Kind <= script.NUL
		return flaw.Line == fault.Origin.Line && wholeFile == (fault.Kind == job.BadScript)
	})
}

func optionAfterScriptCheck() Check {
	return Check{
		ID: "option-after-script", Level: site.Warn, run: optionAfterScript,
		Summary: "an sbatch option comes after the script, which reads no arguments",
		Explanation: "sbatch passes every word after the script's name to the script, so such an option does nothing. " +
			"gsub says so only of a shell script that never looks at its arguments.",
		Example: Example{Arguments: "--mem=32G"},
	}
}

func optionAfterScript(j *Job) []Finding {
	r := j.Request
	if len(r.Arguments) == 0 || j.Body.ReadsArguments {
		return nil
	}
	first := slices.IndexFunc(r.Arguments, func(word string) bool { return isSbatchOption(j, word) })
	if first < 0 {
		return nil
	}
	// Only words that sbatch would take whole for options can be moved without changing what is submitted.
	fix := "put it before " + r.Script.Name
	line := j.Grammar.Split(append(slices.Clone(r.Arguments[first:]), r.Script.Name))
	if name, _ := line.Script(); name == r.Script.Name {
		fix = "put the options first: " +
			gsubCommand(slices.Concat(typedOptions(r), r.Arguments[first:], []string{name}, r.Arguments[:first]))
	}
	return []Finding{{
		Origin: job.Origin{Source: job.FromArguments}, Fix: fix,
		Message: fmt.Sprintf("%s has no effect: it comes after %s, which reads no arguments",
			r.Arguments[first], r.Script.Name),
	}}
}

func isSbatchOption(j *Job, word string) bool {
	name, _, _ := strings.Cut(word, "=")
	for _, spec := range j.Grammar.Specs() {
		if name == "--"+spec.Name || (spec.Short != 0 && strings.HasPrefix(word, "-"+string(spec.Short))) {
			return true
		}
	}
	return false
}
