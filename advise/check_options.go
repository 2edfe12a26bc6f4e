package advise

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/job"
	"gsub/internal/script"
	"gsub/site"
)

func (p *planner) conflict() []Finding {
	var findings []Finding
	for _, fault := range p.faults(job.Rivals) {
		finding := refusal(fault, "keep one of them")
		origins := make([]string, len(fault.Rivals))
		for i, rival := range fault.Rivals {
			origins[i] = rival.Origin.String()
		}
		finding.Message += inBrackets(strings.Join(origins, " and "))
		findings = append(findings, finding)
	}
	gres, perNode := p.Request.Options["gres"], p.Request.Options["gpus-per-node"]
	if gres.Value != "" && perNode.Value != "" && p.Request.Understood() {
		loser, winner := p.Request.Without("gres").GRESPerNode, p.Request.Without("gpus-per-node").GRESPerNode
		if lost, won := countGPUs(loser), countGPUs(winner); lost > 0 && won > 0 && lost != won {
			findings = append(findings, Finding{Level: site.Warn, Origin: perNode.Origin, Fix: "keep one of them", Message: fmt.Sprintf(
				"%s and %s ask for different numbers of GPUs on a node (%s and %s)", perNode, gres, perNode.Origin, gres.Origin)})
		}
	}
	return append(findings, p.lacksCompanion()...)
}

// lacksCompanion finds an option that means nothing without another. sbatch tests these after it has read them all.
func (p *planner) lacksCompanion() []Finding {
	r := p.Final
	lacks := func(name, what, fix string) []Finding {
		o := r.Options[name]
		return []Finding{{Origin: o.Origin, Message: fmt.Sprintf("%s needs %s", o, what), Fix: fix}}
	}
	wantsWholeGPUs := countGPUs(allGRES(r)) > 0 || r.TasksPerGPU > 0
	switch {
	case !r.Understood() || p.pluginMayRewrite():
		return nil
	case r.Memory.Per == job.PerGPU && !wantsWholeGPUs:
		return lacks("mem-per-gpu", "a GPU, and the job asks for none", "add "+askForGPU+", or use --mem")
	case r.CPUsPerGPU > 0 && !wantsWholeGPUs:
		return lacks("cpus-per-gpu", "a GPU, and the job asks for none", "add "+askForGPU+", or use --cpus-per-task")
	case countGPUs(r.GRESPerTask) > 0 && r.Has("gpus-per-task") && !r.Has("ntasks", "nodes", "gpus", "ntasks-per-node", "nodelist"):
		return lacks("gpus-per-task", "a number of tasks", "add --ntasks")
	case len(r.GRESPerSocket) > 0 && r.SocketsPerNode == 0:
		return lacks("gpus-per-socket", "a number of sockets", "add --sockets-per-node")
	default:
		return nil
	}
}

func (p *planner) overridden() []Finding {
	var findings []Finding
	for _, winner := range p.Request.InOrder() {
		var loser job.Option
		for _, o := range p.Request.Replaced {
			if o.Name == winner.Name && o.Origin.Source == job.FromScript {
				loser = o
			}
		}
		if winner.Origin.Source != job.FromEnvironment || loser.Name == "" || p.sameMeaning(loser, winner) {
			continue
		}
		findings = append(findings, Finding{Origin: loser.Origin,
			Message: fmt.Sprintf("%s=%s in your environment beats the script's %s", winner.Origin.Name, winner.Value, loser),
			Fix:     fmt.Sprintf("unset %s, or give %s on the command line", winner.Origin.Name, job.ShellWord(loser.String()))})
	}
	return findings
}

// sameMeaning reports whether two uses of one option differ only in spelling, as 60 and 1:00:00 do.
func (p *planner) sameMeaning(a, b job.Option) bool {
	empty := job.Request{Slurm: p.Request.Slurm}
	first, second := empty.With(a), empty.With(b)
	typed := !reflect.DeepEqual(first.Resources, job.Resources{})
	return a.Value == b.Value || typed && reflect.DeepEqual(first.Resources, second.Resources)
}

func (p *planner) taskMismatch() []Finding {
	r := p.Request
	if r.Tasks == 0 || r.Unknown != "" {
		return nil
	}
	// The typed count: sbatch has cut MinNodes to the number of tasks.
	first, _, _ := strings.Cut(r.Options["nodes"].Value, "-")
	nodes, _ := strconv.Atoi(first)
	each := r.TasksPerNode
	finding := Finding{Origin: p.originOf("ntasks")}
	switch {
	case nodes > r.Tasks:
		finding.Message = fmt.Sprintf("--ntasks=%d cannot fill --nodes=%d, so the job gets only %s", r.Tasks, nodes, count(r.Tasks, "node"))
		finding.Fix = fmt.Sprintf("use --ntasks=%d, or --nodes=%d", nodes*max(1, each), r.Tasks)
	case each > r.Tasks, each > 0 && r.Tasks <= each*(nodes-1), each > 0 && r.MaxNodes > 0 && r.Tasks > each*r.MaxNodes:
		nodes = cmp.Or(nodes, 1)
		finding.Message = fmt.Sprintf("--ntasks=%d contradicts --ntasks-per-node=%d on %s, which makes %s",
			r.Tasks, each, count(nodes, "node"), count(each*nodes, "task"))
		finding.Fix = fmt.Sprintf("use --ntasks=%d, or drop one of the two", each*nodes)
	default:
		return nil
	}
	return []Finding{finding}
}

func (p *planner) tinyMemory() []Finding {
	o, ok := p.Request.First("mem", "mem-per-cpu", "mem-per-gpu")
	// 100 and 128 are real sizes for a small CPU job, but no GPU program starts in them.
	limit := 64
	if p.Request.WantsGPU() && o.Name != "mem-per-cpu" {
		limit = 256
	}
	size, err := strconv.Atoi(o.Value)
	if !ok || err != nil || size < 1 || size > limit {
		return nil
	}
	return []Finding{{Origin: o.Origin, Fix: fmt.Sprintf("use --%s=%dG", o.Name, size),
		Message: fmt.Sprintf("%s is %d megabytes, too little for most programs to start", o, size)}}
}

func (p *planner) gpusMaySpread() []Finding {
	r := p.Final
	spreads := func(f Fit) bool { return f.OK() && f.demand.nodeLimit() > 1 && f.nodes() > 1 }
	i := slices.IndexFunc(p.mayGo, spreads)
	if p.body.Launcher || i < 0 || r.Script.Text == "" {
		return nil
	}
	d := p.mayGo[i].demand
	gpus, _ := d.totalGPUs()
	const idle = "and the script starts nothing on the others (no srun or mpirun)"
	switch trivial := script.OnlyTrivia(r.Script.Text); {
	case d.minNodes > 1 && !trivial:
		return []Finding{{Origin: p.originOf("nodes", "ntasks", "gpus"), Fix: "use --nodes=1, or start the program with srun",
			Message: fmt.Sprintf("the job gets %d nodes, but runs on the first, %s", d.minNodes, idle)}}
	case d.minNodes == 1 && gpus > 1 && d.gpusPerNode == 0:
		return []Finding{{Origin: p.gpuOrigin(), Fix: "add --nodes=1",
			Message: fmt.Sprintf("Slurm may split these %d GPUs over several nodes, %s", gpus, idle)}}
	case d.minNodes == 1 && d.Tasks > 1 && !trivial:
		return []Finding{{Origin: p.originOf("ntasks"), Message: fmt.Sprintf("Slurm may split these %d tasks over several nodes, %s", d.Tasks, idle),
			Fix: fmt.Sprintf("add --nodes=1 or, for one program with threads, use --ntasks=1 --cpus-per-task=%d", d.Tasks*max(1, d.CPUsPerTask))}}
	default:
		return nil
	}
}
