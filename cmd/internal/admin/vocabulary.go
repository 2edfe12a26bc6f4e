package admin

import (
	"slices"
	"strings"

	"gsub/advise/check"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/wrap"
)

// vocabulary holds the names that a rules file may use.
type vocabulary struct {
	slurm                               job.Version
	specs                               []wrap.Spec
	options, findings                   []string
	partitions, gpuTypes, features, qos []string
	accounts                            []string
}

func newVocabulary(snapshot *cluster.Snapshot, grammar wrap.Grammar) vocabulary {
	v := vocabulary{slurm: grammar.Slurm, specs: grammar.Specs()}
	for _, check := range check.Checks() {
		v.findings = append(v.findings, check.ID)
	}
	for _, spec := range v.specs {
		v.options = append(v.options, spec.Name)
	}
	if snapshot != nil {
		v.partitions = snapshot.PartitionNames()
		v.gpuTypes = snapshot.GRESTypes(job.GPU)
		v.features = snapshot.Features()
		for account, parent := range snapshot.User.Parents {
			v.accounts = append(v.accounts, account, parent)
		}
		slices.Sort(v.accounts)
		v.accounts = slices.Compact(v.accounts)
		for _, qos := range snapshot.QOS {
			v.qos = append(v.qos, strings.ToLower(qos.Name))
		}
	}
	return v
}

// misuse says why sbatch would refuse an option that it has, or returns "".
func (v *vocabulary) misuse(option job.Option) string {
	switch arity := v.specs[slices.Index(v.options, option.Name)].Arity; {
	case arity == wrap.Flag && option.HasValue:
		return "--" + option.Name + " takes no value: write true"
	case arity == wrap.Required && !option.HasValue:
		return "--" + option.Name + " needs a value"
	}
	// A fault of rivals may be cured by the job's own options.
	for _, fault := range (&job.Request{Slurm: v.slurm}).With(option).Faults {
		if fault.Kind == job.BadValue {
			return fault.Message
		}
	}
	return ""
}
