package advise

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

func (p *planner) faults(kinds ...job.FaultKind) []job.Fault {
	faults := slices.DeleteFunc(slices.Clone(p.Request.Faults), func(f job.Fault) bool { return !slices.Contains(kinds, f.Kind) })
	return faults[:min(len(faults), maxOfAKind)]
}

func refusal(fault job.Fault, fix string) Finding {
	// Many of the parser's messages end in their own advice.
	if message, advice, found := strings.Cut(fault.Message, "; "); found {
		return Finding{Origin: fault.Origin, Message: message, Fix: advice, Refused: true}
	}
	return Finding{Origin: fault.Origin, Message: fault.Message, Fix: fix, Refused: true}
}

func (p *planner) scriptLine(line int) job.Origin {
	return job.Origin{Source: job.FromScript, Name: p.Request.Script.Name, Line: line}
}

func (p *planner) flaws() []script.Flaw {
	if p.Request.Script.Wrapped || p.Request.Script.Text == "" {
		return nil
	}
	return script.Flaws(p.Request.Script.Text)
}

// explainedByFlaw reports whether a fault is only the symptom of a damaged character on its line.
func (p *planner) explainedByFlaw(fault job.Fault) bool {
	return fault.Origin.Source == job.FromScript && slices.ContainsFunc(p.flaws(), func(flaw script.Flaw) bool {
		wholeFile := flaw.Kind <= script.NUL
		return flaw.Line == fault.Origin.Line && wholeFile == (fault.Kind == job.BadScript)
	})
}

func (p *planner) badScript() []Finding {
	var findings []Finding
	for _, flaw := range p.flaws() {
		finding := Finding{Origin: p.scriptLine(flaw.Line), Message: flaw.Message, Fix: flaw.Fix, Level: site.Warn}
		if slices.ContainsFunc(p.Request.Faults, func(f job.Fault) bool { return f.Origin == finding.Origin }) {
			finding.Level, finding.Refused = site.Error, true
		}
		findings = append(findings, finding)
	}
	for _, fault := range p.faults(job.BadScript, job.StrayWord, job.BadQuote) {
		fix := map[job.FaultKind]string{
			job.BadScript: "give sbatch a text file that starts with #!/bin/bash, or a command in --wrap",
			job.StrayWord: "put quotes round a value with spaces, and # before a comment",
			job.BadQuote:  "close the quote, or put a backslash before it",
		}[fault.Kind]
		if !p.explainedByFlaw(fault) {
			findings = append(findings, refusal(fault, fix))
		}
	}
	return findings
}

func (p *planner) badValue() []Finding {
	var findings []Finding
	for _, fault := range p.faults(job.BadValue, job.MissingValue) {
		if !p.explainedByFlaw(fault) && !p.isLiteral(fault.Origin, fault.Word) {
			findings = append(findings, p.blameDash(refusal(fault, "see the option in 'man sbatch'"), fault.Word))
		}
	}
	return findings
}

// blameDash rewrites a finding about an option, given as --name=value, that came of typing a long one with one dash.
func (p *planner) blameDash(finding Finding, option string) Finding {
	name, value, _ := strings.Cut(strings.TrimPrefix(option, "--"), "=")
	rest, _, _ := strings.Cut(value, "=")
	specs := p.Grammar.Specs()
	if i := slices.IndexFunc(specs, func(s wrap.Spec) bool { return s.Name == name && s.Short != 0 }); i >= 0 {
		meant := string(specs[i].Short) + rest
		if slices.ContainsFunc(specs, func(s wrap.Spec) bool { return s.Name == meant }) {
			finding.Message = fmt.Sprintf("sbatch reads -%s as -%c with the value %q", meant, specs[i].Short, value)
			finding.Fix = "write --" + meant + ", with two dashes"
		}
	}
	return finding
}

func (p *planner) ignoredDirective() []Finding {
	var findings []Finding
	for _, line := range p.body.Ignored {
		finding := Finding{Origin: p.scriptLine(line.Line)}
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
