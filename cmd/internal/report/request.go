package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

func (t *trial) parse(args []string) *job.Request {
	return t.grammar.Parse(wrap.Call{Args: args}, job.Script{}).Request
}

// typed reads the options of a run's command line, which has lost its quotes, as far as they can be trusted.
func (t *trial) typed(run *history.Run) *job.Request {
	words := strings.Fields(run.SubmitLine)
	if end := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "--wrap") }); end >= 0 {
		words = words[:end]
	}
	if len(words) > 1 && strings.HasPrefix(words[1], "-") {
		if r := t.parse(words[1:]); r.Understood() {
			return r
		}
	}
	return &job.Request{}
}

// request rebuilds a run's options: those of its command line that bear on a rule or on placement, and
// from accounting what the script must have added. An amount that equals the default counts as not stated.
func (t *trial) request(run *history.Run) (args []string) {
	typed, totals := t.typed(run), run.Requested
	placing := [...]string{"partition", "nodes", "ntasks", "cpus-per", "mem", "gres", "gpus", "time", "exclu", "nodelist",
		"account", "qos",
		"constraint", "reservation"}
	for _, option := range typed.InOrder() {
		if slices.Contains(t.options, option.Name) ||
			slices.ContainsFunc(placing[:], func(prefix string) bool { return strings.HasPrefix(option.Name, prefix) }) {
			args = append(args, option.String())
		}
	}
	add := func(stated bool, name string, value any, rivals ...string) {
		if stated && !typed.Has(append(rivals, name)...) {
			args = append(args, fmt.Sprintf("--%s=%v", name, value))
		}
	}
	first, _, _ := strings.Cut(run.Partition, ",")
	p := cmp.Or(t.cluster.Partition(first), &cluster.Partition{})
	nodes, given := max(1, totals.Nodes), run.Allocated
	add(run.Partition != "" && (!p.Default || first != run.Partition), "partition", run.Partition)
	add(run.Limit > 0 && run.Limit != cmp.Or(p.DefaultTime, p.MaxTime, job.Unlimited), "time", run.Limit)
	add(run.Constraint != "", "constraint", run.Constraint)
	add(run.Reservation != "", "reservation", run.Reservation)
	add(nodes > 1, "nodes", nodes, "ntasks", "gpus")
	add(totals.GPUs > 0 && !typed.WantsGPU(), "gpus",
		strings.TrimPrefix(fmt.Sprintf("%s:%d", totals.GPUType, totals.GPUs), ":"))
	// A name or a folder that no rule asks about would only make like jobs differ.
	if t.asks[site.JobName] {
		args = append(args, "--job-name="+run.Name)
	}
	if t.asks[site.Dir] {
		args = append(args, "--chdir="+run.WorkDir)
	}
	if t.asks[site.Account] || t.asks[site.QOS] || t.cluster.Settings.Enforces("associations") {
		add(run.Account != "", "account", run.Account)
		add(run.QOS != "", "qos", run.QOS)
	}

	tasks := cmp.Or(typed.Tasks, nodes*max(1, typed.TasksPerNode))
	switch perGPU := given.CPUs / max(1, given.GPUs); {
	case typed.CPUsPerGPU > 0:
	case totals.CPUs > tasks && typed.CPUsPerTask > 0:
		add(totals.CPUs > tasks*typed.CPUsPerTask, "ntasks", totals.CPUs/typed.CPUsPerTask, "ntasks-per-node")
	case totals.CPUs > tasks && (totals.GPUs > 0 || nodes == 1) && totals.CPUs%tasks == 0:
		add(true, "cpus-per-task", totals.CPUs/tasks)
	case totals.CPUs > tasks:
		add(true, "ntasks", totals.CPUs)
	case totals.GPUs > 0 && given.GPUs == totals.GPUs: // ReqTRES may leave --cpus-per-gpu out; two CPUs may be one core
		add(given.CPUs > 2*tasks && perGPU != p.CPUsPerGPU && p.Unit != cluster.ByNode, "cpus-per-gpu", perGPU, "exclusive",
			"cpus-per-task")
	}
	if given.GPUs > totals.GPUs && given.Nodes == nodes && p.Unit != cluster.ByNode && !typed.Has("exclusive") {
		args = append(args, "--exclusive")
	}
	add(p.CountsMemory && !isDefaultMemory(p, totals, nodes), "mem", totals.Memory/job.MiB(nodes), "mem-per-cpu",
		"mem-per-gpu")
	return args
}

func isDefaultMemory(p *cluster.Partition, totals history.Resources, nodes int) bool {
	usual := p.DefaultMemory.Size * job.MiB(nodes)
	if p.DefaultMemory.Per == job.PerCPU {
		usual = p.DefaultMemory.Size * job.MiB(totals.CPUs)
	}
	return totals.Memory == 0 || totals.Memory == usual ||
		(totals.GPUs > 0 && totals.Memory == p.MemoryPerGPU*job.MiB(totals.GPUs))
}
