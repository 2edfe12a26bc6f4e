package check

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/nearest"
	"gsub/site"
)

// unknownOptions finds the options that sbatch is sure not to have.
func unknownOptions(j *Job) []Finding {
	var findings []Finding
	for _, fault := range faults(j, job.UnknownOption, job.AmbiguousOption) {
		if explainedByFlaw(j, fault) {
			continue
		}
		finding := refusal(fault, seeHelp(j))
		if meant, found := nearestOption(j, fault.Word, fault.Candidates); found {
			finding.Fix = "did you mean --" + meant + "?"
		}
		finding.Refused = j.Grammar.PluginsKnown || !strings.HasPrefix(fault.Word, "--")
		findings = append(findings, finding)
	}
	return findings
}

// foreignOptions finds the long options that only a plugin could give sbatch.
func foreignOptions(j *Job) []Finding {
	var findings []Finding
	for _, o := range j.Request.Foreign[:min(len(j.Request.Foreign), maxOfAKind)] {
		finding := Finding{
			Origin: o.Origin, Message: fmt.Sprintf("%s has no option --%s", j.Request.Command, o.Name),
			Fix: seeHelp(j), Refused: true,
		}
		meant, found := nearestOption(j, o.Name, nil)
		if found {
			finding.Fix = "did you mean --" + meant + "?"
		}
		if !j.Grammar.PluginsKnown {
			finding.Level = site.Warn
			finding.Refused = false
			finding.Message += ", unless a plugin adds it"
		}
		// Only a slip of the hand is worth a word: a longer name is likely a plugin's.
		isSlip := found && (len(o.Name) <= len(meant)+1 || usualMeaning(o.Name) != "")
		isFault := slices.ContainsFunc(faults(j, job.UnknownOption, job.AmbiguousOption), func(f job.Fault) bool {
			return f.Origin == o.Origin && strings.Contains(f.Message, o.Name)
		})
		if (isSlip || j.Grammar.PluginsKnown) && !isFault && !slices.Contains(findings, finding) {
			findings = append(findings, finding)
		}
	}
	return findings
}

func seeHelp(j *Job) string { return "see '" + j.Request.Command.String() + " --help'" }

// nearestOption returns the long option that a word was meant for: one of the candidates, if there are any.
func nearestOption(j *Job, word string, candidates []string) (string, bool) {
	var names []string
	for _, spec := range j.Grammar.Specs() {
		names = append(names, spec.Name)
	}
	name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
	name = strings.ReplaceAll(name, "_", "-")
	if meant := usualMeaning(name); slices.Contains(names, meant) {
		return meant, true
	}
	if strings.HasPrefix(name, "gsub") {
		return nearest.To(name, []string{"gsub-off", "gsub-skip", "gsub-borrow"})
	}
	if len(candidates) > 0 {
		names = candidates
	}
	meant, found := nearest.To(name, names)
	return meant, found && len(meant) >= 3
}

// usualMeaning returns the option that people mean by a word from another scheduler or from plain speech, or "".
func usualMeaning(name string) string {
	return map[string]string{
		"walltime": "time", "time-limit": "time", "timelimit": "time", "queue": "partition", "project": "account",
		"cpus": "cpus-per-task", "ncpus": "cpus-per-task", "cpus-per-node": "cpus-per-task",
		"memory": "mem", "mem-per-node": "mem", "ngpus": "gpus", "workdir": "chdir", "email": "mail-user",
	}[name]
}
