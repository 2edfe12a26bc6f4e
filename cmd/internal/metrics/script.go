package metrics

import (
	"slices"

	"gsub/cmd/internal/export"
)

// scriptGauges tell of the exported script, where this host shows one.
func scriptGauges(status *export.Status) []gauge {
	if status == nil {
		return nil
	}
	mode := gauge{name: "gsub_script_mode", help: "Whether the exported job_submit.lua enforces, or only logs."}
	mode.addTruth("mode", "enforce", status.Enforce)
	mode.addTruth("mode", "log", !status.Enforce)
	doubts := gauge{name: "gsub_script_stood_down", help: "Whether a part of that script is in doubt."}
	for _, part := range export.Parts() {
		isOfPart := func(d export.Doubt) bool { return d.Part == part }
		doubts.addTruth("part", string(part), slices.ContainsFunc(status.Doubts, isOfPart))
	}
	rules := gauge{name: "gsub_script_unenforced", help: "The denials that the script cannot wholly judge."}
	for _, omission := range status.Unenforced {
		rules.addTruth("rule", omission.Denial, true)
	}
	return []gauge{mode, doubts, rules}
}

func (g *gauge) addTruth(name, value string, holds bool) {
	s := sample{labels: []label{{name, value}}}
	if holds {
		s.value = 1
	}
	g.samples = append(g.samples, s)
}
