package check

import (
	"fmt"
	"iter"
	"strings"

	"gsub/internal/script"
	"gsub/site"
)

func ignoredDirectiveCheck() Check {
	return Check{
		ID: "ignored-directive", Level: site.Warn, run: ignoredDirective,
		Summary: "sbatch will not read what looks like a directive",
		Explanation: "A directive starts with #SBATCH in the first column, and comes before the script's first command. " +
			"sbatch passes over any other without a word. To turn a directive off on purpose, write ##SBATCH.",
		Example: Example{Script: "./sim\n#SBATCH --time=30"},
	}
}

func ignoredDirective(j *Job) []Finding {
	findings := joinedDirectives(j)
	for _, line := range j.Body.Ignored {
		finding := Finding{Origin: scriptLine(j, line.Line)}
		switch line.Why {
		case script.AfterCommand:
			finding.Message = fmt.Sprintf(
				"sbatch ignores this directive: it stops reading at the first command, on line %d", line.CommandLine)
			finding.Fix = fmt.Sprintf("move it above line %d", line.CommandLine)
		case script.Indented:
			finding.Message = "sbatch ignores this directive, because it is indented"
			finding.Fix = "start the line with #SBATCH"
		default:
			finding.Message = "sbatch ignores this line, because #SBATCH is misspelt"
			finding.Fix = "start the line with #SBATCH, in capitals"
		}
		findings = append(findings, finding)
	}
	if len(findings) > maxOfAKind {
		findings[maxOfAKind-1].Message += fmt.Sprintf(" (and at least %d more lines)", len(findings)-maxOfAKind)
		findings = findings[:maxOfAKind]
	}
	return findings
}

// headerLines yields the lines above a script's first command, with their numbers.
func headerLines(j *Job) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(j.Request.Script.Text) {
			number++
			visible := strings.TrimSpace(line)
			isCommand := visible != "" && visible[0] != '#'
			if isCommand || j.Request.Script.Wrapped || !yield(number, strings.TrimRight(line, "\r\n")) {
				return
			}
		}
	}
}

// joinedDirectives finds the lines on which a second #SBATCH starts a comment.
func joinedDirectives(j *Job) []Finding {
	var findings []Finding
	for number, line := range headerLines(j) {
		isRead := strings.HasPrefix(line, "#SBATCH") || (number == 1 && strings.HasPrefix(line, "#!"))
		if !isRead || strings.Contains(line, "\r") || len(findings) > maxOfAKind {
			continue
		}
		if lost := firstLostOption(j, line); lost != "" {
			findings = append(findings, Finding{
				Origin:  scriptLine(j, number),
				Message: fmt.Sprintf("sbatch ignores %s and what follows it, as this line holds several directives", lost),
				Fix:     "start a new line at each #SBATCH",
			})
		}
	}
	return findings
}

// firstLostOption passes over an option that the job has anyway, since people keep another value in a comment.
func firstLostOption(j *Job, line string) string {
	parts := strings.Split(line[1:], "#")
	for _, part := range parts[1:] {
		rest, isDirective := strings.CutPrefix(part, "SBATCH")
		words := strings.Fields(rest)
		if !isDirective || len(words) == 0 || !strings.HasPrefix(words[0], "-") {
			return "" // an ordinary comment has begun
		}
		if option, _, _ := strings.Cut(words[0], "="); !isInForce(j, option) {
			return option
		}
	}
	return ""
}

// isInForce reports whether the request has an option, given as --name or as -n with or without its value.
func isInForce(j *Job, option string) bool {
	if name, isLong := strings.CutPrefix(option, "--"); isLong {
		return j.Request.Has(name)
	}
	for _, spec := range j.Grammar.Specs() {
		if spec.Short != 0 && strings.HasPrefix(option, "-"+string(spec.Short)) {
			return j.Request.Has(spec.Name)
		}
	}
	return false
}
