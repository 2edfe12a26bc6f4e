package check

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/script"
	"gsub/site"
	"gsub/wrap"
)

// maxOfAKind keeps a badly damaged script from burying the first message.
const maxOfAKind = 10

func faults(j *Job, kinds ...job.FaultKind) []job.Fault {
	faults := slices.DeleteFunc(slices.Clone(j.Request.Faults), func(f job.Fault) bool { return !slices.Contains(kinds, f.Kind) })
	return faults[:min(len(faults), maxOfAKind)]
}

func refusal(fault job.Fault, fix string) Finding {
	// Many of the parser's messages end in their own advice.
	if message, advice, found := strings.Cut(fault.Message, "; "); found {
		return Finding{Origin: fault.Origin, Message: message, Fix: advice, Refused: true}
	}
	return Finding{Origin: fault.Origin, Message: fault.Message, Fix: fix, Refused: true}
}

func scriptLine(j *Job, line int) job.Origin {
	return job.Origin{Source: job.FromScript, Name: j.Request.Script.Name, Line: line}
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

func badScriptCheck() Check {
	return Check{ID: "bad-script", Level: site.Error, run: badScript,
		Summary: "the script is damaged in a way that is hard to see",
		Explanation: "sbatch refuses a script with Windows line ends, a byte order mark or no #! line, and a directive with a pasted dash, " +
			"a no-break space, an open quote or a stray word. gsub names the line and the character. " +
			"'gsub check --fix' repairs what has one right answer."}
}

func badScript(j *Job) []Finding {
	var findings []Finding
	for _, flaw := range flaws(j) {
		finding := Finding{Origin: scriptLine(j, flaw.Line), Message: flaw.Message, Fix: flaw.Fix, Level: site.Warn}
		if slices.ContainsFunc(j.Request.Faults, func(f job.Fault) bool { return f.Origin == finding.Origin }) {
			finding.Level, finding.Refused = site.Error, true
		}
		findings = append(findings, finding)
	}
	for _, fault := range faults(j, job.BadScript, job.StrayWord, job.BadQuote) {
		fix := map[job.FaultKind]string{
			job.BadScript: "give sbatch a text file that starts with #!/bin/bash, or a command in --wrap",
			job.StrayWord: "put quotes round a value with spaces, and # before a comment",
			job.BadQuote:  "close the quote, or put a backslash before it",
		}[fault.Kind]
		// Left unquoted, the word "batch" of sbatch's sentence is taken for the script, and bad-dependency says so.
		bySentence := fault.Kind == job.BadScript && strings.HasSuffix(j.Request.Options["dependency"].Value, ":Submitted")
		if !explainedByFlaw(j, fault) && !bySentence {
			findings = append(findings, refusal(fault, fix))
		}
	}
	return findings
}

func badValueCheck() Check {
	return Check{ID: "bad-value", Level: site.Error, run: badValue,
		Summary: "an option lacks its value, or sbatch cannot read it",
		Explanation: "sbatch is stricter than people are: a time is 1:30:00 and not 90m, and a size is 1536M and not 1.5G. " +
			"A bad value is fatal even where a later option replaces it."}
}

func badValue(j *Job) []Finding {
	var findings []Finding
	for _, fault := range faults(j, job.BadValue, job.MissingValue) {
		if !explainedByFlaw(j, fault) && !isLiteral(j, fault.Origin, fault.Word) {
			findings = append(findings, blameDash(j, refusal(fault, fmt.Sprintf("see the option in 'man %s'", j.Request.Command)), fault.Word))
		}
	}
	return findings
}

// blameDash rewrites a finding about an option, given as --name=value, that came of typing a long one with one dash.
func blameDash(j *Job, finding Finding, option string) Finding {
	name, value, _ := strings.Cut(strings.TrimPrefix(option, "--"), "=")
	rest, _, _ := strings.Cut(value, "=")
	specs := j.Grammar.Specs()
	if i := slices.IndexFunc(specs, func(s wrap.Spec) bool { return s.Name == name && s.Short != 0 }); i >= 0 {
		meant := string(specs[i].Short) + rest
		if slices.ContainsFunc(specs, func(s wrap.Spec) bool { return s.Name == meant }) {
			finding.Message = fmt.Sprintf("%s reads -%s as -%c with the value %q", j.Request.Command, meant, specs[i].Short, value)
			finding.Fix = "write --" + meant + ", with two dashes"
		}
	}
	return finding
}

func ignoredDirectiveCheck() Check {
	return Check{ID: "ignored-directive", Level: site.Warn, run: ignoredDirective,
		Summary: "sbatch will not read a line that looks like a directive",
		Explanation: "A directive starts with #SBATCH in the first column, and comes before the script's first command. " +
			"sbatch passes over any other without a word. To turn a directive off on purpose, write ##SBATCH."}
}

func ignoredDirective(j *Job) []Finding {
	var findings []Finding
	for _, line := range j.Body.Ignored {
		finding := Finding{Origin: scriptLine(j, line.Line)}
		switch line.Why {
		case script.AfterCommand:
			finding.Message = fmt.Sprintf("sbatch ignores this directive: it stops reading at the first command, on line %d", line.CommandLine)
			finding.Fix = fmt.Sprintf("move it above line %d", line.CommandLine)
		case script.Indented:
			finding.Message, finding.Fix = "sbatch ignores this directive, because it is indented", "start the line with #SBATCH"
		default:
			finding.Message, finding.Fix = "sbatch ignores this line, because #SBATCH is misspelt", "start the line with #SBATCH, in capitals"
		}
		findings = append(findings, finding)
	}
	if len(findings) > maxOfAKind {
		findings[maxOfAKind-1].Message += fmt.Sprintf(" (and at least %d more lines)", len(findings)-maxOfAKind)
		findings = findings[:maxOfAKind]
	}
	return findings
}
