package check

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

// maxOfAKind keeps a badly damaged script from burying the first message.
const maxOfAKind = 10

// faults returns the first reasons of some kinds for which sbatch will refuse the request.
func faults(j *Job, kinds ...job.FaultKind) []job.Fault {
	var found []job.Fault
	for _, fault := range j.Request.Faults {
		if slices.Contains(kinds, fault.Kind) && len(found) < maxOfAKind {
			found = append(found, fault)
		}
	}
	return found
}

func hasFaultAt(j *Job, origin job.Origin) bool {
	return slices.ContainsFunc(j.Request.Faults, func(f job.Fault) bool { return f.Origin == origin })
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

func badValueCheck() Check {
	return Check{
		ID: "bad-value", Level: site.Error, run: badValue,
		Summary: "an option lacks its value, or sbatch cannot read it",
		Explanation: "sbatch is stricter than people are: a time is 1:30:00 and not 90m, and a size is 1536M and not " +
			"1.5G. A bad value is fatal even where a later option replaces it.",
		Example: Example{Options: "--time=90m"},
	}
}

func badValue(j *Job) []Finding {
	var findings []Finding
	for _, fault := range faults(j, job.BadValue, job.MissingValue) {
		hasOwnFinding := isLiteral(j, fault.Origin, fault.Word) || hasPlaceholder(j, fault.Origin, fault.Word)
		if hasOwnFinding || explainedByFlaw(j, fault) {
			continue
		}
		finding := refusal(fault, fmt.Sprintf("see the option in 'man %s'", j.Request.Command))
		if nodes, isNodes := strings.CutPrefix(fault.Word, "--"); isNodes && strings.Contains(nodes, ":ppn=") {
			finding.Fix = "that is how PBS writes it; write " + strings.Join(pbsResources(nodes), " ")
		}
		findings = append(findings, blameDash(j, finding, fault.Word))
	}
	return findings
}

// blameDash rewrites a finding about an option, given as --name=value, that came of typing a long one with one dash.
func blameDash(j *Job, finding Finding, option string) Finding {
	name, value, _ := strings.Cut(strings.TrimPrefix(option, "--"), "=")
	rest, _, _ := strings.Cut(value, "=")
	specs := j.Grammar.Specs()
	i := slices.IndexFunc(specs, func(s wrap.Spec) bool { return s.Name == name && s.Short != 0 })
	if i < 0 {
		return finding
	}
	meant := string(specs[i].Short) + rest
	if slices.ContainsFunc(specs, func(s wrap.Spec) bool { return s.Name == meant }) {
		finding.Message = fmt.Sprintf("%s reads -%s as -%c with the value %q",
			j.Request.Command, meant, specs[i].Short, value)
		finding.Fix = "write --" + meant + ", with two dashes"
	}
	return finding
}
