package advise

import (
	"fmt"
	"slices"

	"gsub/internal/script"
)

// usesOnlyFirstNode reports whether the script does real work, and starts none on other nodes.
func (p *planner) usesOnlyFirstNode() bool {
	return !p.body.Launcher && p.Request.Script.Text != "" && !script.OnlyTrivia(p.Request.Script.Text)
}

func (p *planner) gpusMaySpread() []Finding {
	spreads := func(f Fit) bool {
		d := f.demand
		// Slurm takes only nodes with room for --ntasks-per-node.
		together := d.minNodes == 1 && d.MaxNodes <= 1 && d.gpus == 0 && d.Tasks > 0 && d.Tasks <= d.TasksPerNode
		return f.OK() && d.nodeLimit() > 1 && f.nodes() > 1 && !together
	}
	i := slices.IndexFunc(p.mayGo, spreads)
	if p.body.Launcher || i < 0 || p.Final.Script.Text == "" {
		return nil
	}
	d := p.mayGo[i].demand
	split := func(what, fix string) Finding {
		const text = "Slurm %s split these %s over several nodes, but the script uses only the first: it has no srun or mpirun"
		if slices.ContainsFunc(p.mayGo, func(f Fit) bool { return f.onOneNode(everyNode) }) {
			return Finding{Message: fmt.Sprintf(text, "may", what), Fix: fix}
		}
		return Finding{Message: fmt.Sprintf(text, "must", what), Fix: "start the program with srun, or ask for what one node has"}
	}
	var finding Finding
	switch gpus, _ := d.totalGPUs(); {
	case d.minNodes > 1 && p.usesOnlyFirstNode():
		finding = Finding{Origin: p.originOf("nodes", "ntasks", "gpus"), Fix: "use --nodes=1, or start the program with srun",
			Message: fmt.Sprintf("the job gets %d nodes, but the script uses only the first: it has no srun or mpirun", d.minNodes)}
	case d.minNodes == 1 && gpus > 1 && d.gpusPerNode == 0:
		fix := "add --nodes=1"
		if d.misplacesGPUs(1) {
			fix = fmt.Sprintf("use --gpus-per-node=%s for --gpus", writeGRES(d.GRESPerJob, gpus, false))
		}
		finding = split(count(gpus, "GPU"), fix)
		finding.Origin = p.gpuOrigin()
	case d.minNodes == 1 && d.Tasks > 1 && p.usesOnlyFirstNode():
		finding = split(count(d.Tasks, "task"),
			fmt.Sprintf("add --nodes=1 or, for one program with threads, use --ntasks=1 --cpus-per-task=%d", d.Tasks*max(1, d.CPUsPerTask)))
		finding.Origin = p.originOf("ntasks")
	default:
		return nil
	}
	return []Finding{finding}
}
