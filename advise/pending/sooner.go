package pending

import (
	"slices"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/advise/offer"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/release"
)

// Sooner is a change with which the job would fit what is free now.
type Sooner struct {
	offer.Alternative
	Command string // that makes the change in the queue; "" where the job has to be submitted again
}

func (d *Diagnosis) findSooner(v *check.Job, j *cluster.Job) {
	for _, alternative := range offer.Sooner(advise.Input{Request: v.Final, Cluster: v.Cluster, Rules: v.Rules}, true) {
		sooner := Sooner{Alternative: alternative}
		if settings := settingsForSooner(v, alternative); settings != nil {
			sooner.Command = update(j, settings...)
		}
		d.Sooner = append(d.Sooner, sooner)
		if alternative.Kind == offer.NotExclusive {
			d.Meaning += "; with --exclusive it needs nodes on which no other job runs"
		}
	}
}

// settingsForSooner returns nil where scontrol update would not do just what the alternative says.
func settingsForSooner(v *check.Job, alternative offer.Alternative) (settings []string) {
	if alternative.Kind == offer.NotExclusive {
		// scontrol has no other way to undo --exclusive, and in such a partition this one would share the job's CPUs.
		if slices.ContainsFunc(v.Fits, func(f fit.Fit) bool { return f.Partition.SharesOnRequest() }) {
			return nil
		}
		return []string{"OverSubscribe=YES"}
	}
	slurm := v.Cluster.Slurm
	keepsOldType := alternative.Kind == offer.OtherGPUType && slurm.MayHave(release.UpdateKeepsGPUType)
	keepsOldCPUs := v.Final.Has("cpus-per-gpu") && slurm.MayHave(release.UpdateKeepsGPUsCPUs)
	if keepsOldType || keepsOldCPUs {
		return nil
	}
	for _, option := range alternative.Options {
		setting, canBeSet := map[string]string{
			"gres": "Gres=", "gpus": "TresPerJob=gres:gpu:", "cpus-per-gpu": "CpusPerTres=gres:gpu:",
			"partition": "Partition=",
		}[option.Name]
		if !canBeSet {
			return nil
		}
		settings = append(settings, setting+option.Value)
	}
	return settings
}
