package admin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
)

const gpuTRES = "gres/gpu"

// demandGPU has the controller refuse jobs without a GPU in the GPU partitions.
func (a *auditor) demandGPU() {
	open := a.Select(a.shouldDemandGPU)
	if len(open) == 0 {
		return
	}
	point := Point{
		ID:      "gpu-qos",
		Problem: fmt.Sprintf("a job with no GPU may run in %s and take the cores of its GPUs", names(open)),
		Cost:    "a job with no GPU that names such a partition is refused, even in a list with other partitions",
	}
	switch {
	case !a.Settings.Enforces("limits"):
		a.note("only a QOS can make Slurm refuse jobs with no GPU in %s, "+
			"and that takes slurmdbd and AccountingStorageEnforce=limits", names(open))
	case !slices.Contains(a.Settings.TRES, gpuTRES):
		// sacctmgr refuses a limit on a resource that the controller has not yet registered.
		point.Problem += "; a QOS can prevent that once slurmdbd counts GPUs, so keep any other items of this line, " +
			"restart slurmctld and audit again"
		counted := append(slices.Clone(a.Settings.TRES), gpuTRES)
		point.Lines = []Line{clusterSetting("AccountingStorageTRES=" + strings.Join(counted, ","))}
	default:
		point.Lines = a.qosLines(open)
	}
	a.point(point)
}

func (l survey) shouldDemandGPU(p *cluster.Partition) bool {
	// The default must take every job.
	if l.Role(p) != layout.GPU || p.Default || demandsGPU(l.FindQOS(p.QOS)) {
		return false
	}
	isOpenSpecial := layout.IsSpecial(p.Name) && !p.Hidden && !l.IsPrivate(p) && !l.Preemptible(p)
	// A job that asks for shards or MPS holds no whole GPU.
	splitsGPUs := slices.ContainsFunc(l.ClassesOf(p), func(c *cluster.Class) bool {
		return slices.ContainsFunc(c.GRES, job.GRES.IsGPUPart)
	})
	return (l.IsPublic(p) || isOpenSpecial) && !splitsGPUs
}

func demandsGPU(qos *cluster.QOS) bool {
	if qos == nil {
		return false
	}
	for name, least := range qos.MinPerJob {
		if least > 0 && (name == gpuTRES || strings.HasPrefix(name, gpuTRES+":")) {
			return true
		}
	}
	return false
}

func (a *auditor) qosLines(open []*cluster.Partition) []Line {
	var commands, lines []Line
	given := map[string]bool{}
	run := func(format string, qos string) {
		command := Line{File: Sacctmgr, Settings: []string{"sacctmgr -i " + fmt.Sprintf(format, phrase.ShellWord(qos))}}
		if !given[command.String()] {
			given[command.String()], commands = true, append(commands, command)
		}
	}
	const demand = "modify qos %s set MinTRESPerJob=gres/gpu=1 Flags+=DenyOnLimit"
	fresh := "needs-gpu"
	for n := 2; a.FindQOS(fresh) != nil; n++ {
		fresh = "needs-gpu-" + strconv.Itoa(n)
	}
	others := map[string]int{} // how many other partitions have each QOS
	for i := range a.Partitions {
		others[strings.ToLower(a.Partitions[i].QOS)]++
	}
	for _, p := range open {
		others[strings.ToLower(p.QOS)]--
	}
	for _, p := range open {
		switch {
		case p.QOS == "":
			run("add qos %s", fresh)
			run(demand, fresh)
			lines = append(lines, amendPartition(p, "QOS="+fresh))
		case others[strings.ToLower(p.QOS)] == 0 && !a.isJobQOS(p.QOS):
			run(demand, p.QOS)
		default:
			a.note("%q shares the QOS %q with other partitions or jobs; "+
				"give it a copy with MinTRESPerJob=gres/gpu=1 and Flags=DenyOnLimit", p.Name, p.QOS)
		}
	}
	return append(commands, lines...)
}

// isJobQOS reports whether jobs are known to run under a QOS outside the partitions that it is attached to.
func (l survey) isJobQOS(name string) bool {
	return name == "normal" || slices.ContainsFunc(l.User.Associations, func(association cluster.Association) bool {
		return slices.Contains(association.QOS, name)
	})
}
