package usage

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gsub/cmd/internal/why/past"
	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/release"
	"gsub/internal/script"
)

// gpuMeters learns which nodes measure their GPUs. One that does not reports zeros, as an unused GPU does.
type gpuMeters struct {
	site                *past.Site
	measuring, lookedUp job.Hosts
}

func (m *gpuMeters) reading(run *history.Run) history.GPUReading {
	if run.Allocated.GPUs == 0 {
		return history.GPUUnknown
	}
	return run.GPUReading(m.site.Settings().SampleInterval)
}

func (m *gpuMeters) learnFrom(run *history.Run) {
	if m.reading(run) != history.GPUBusy {
		return
	}
	if nodes, _ := job.ParseHosts(run.Nodes); nodes.Minus(m.measuring).Len() > 0 {
		m.measuring = m.measuring.Union(m.likeNodes(nodes))
	}
}

// judge says that a group's GPUs went unused, but only where nothing can have hidden their use.
func (m *gpuMeters) judge(g *Group) {
	zeros := slices.DeleteFunc(slices.Clone(g.jobs), func(j *past.Job) bool { return !m.trueZero(j) })
	gpus := phrase.Count(g.Asked.GPUs, "GPU")
	switch {
	case len(zeros) == 0:
	case slices.ContainsFunc(zeros, m.mayDetach):
		g.Notes = append(g.Notes, "gsub cannot tell whether it used its "+gpus+
			": Slurm measured nothing, but does not see work in a detached process")
	case len(zeros) < len(g.jobs):
		g.Notes = append(g.Notes, fmt.Sprintf("%d of these jobs never used their GPUs", len(zeros)))
	default:
		g.Used.GPUPercent, g.Used.GPUMemory = new(int), new(job.MiB)
		g.Notes = append(g.Notes, "never used its "+gpus+": find out why the program sees none, or ask for none")
	}
}

// trueZero believes a job's zeros only if its release and its GPUs can be measured, and another job's GPUs showed
// use on such nodes.
func (m *gpuMeters) trueZero(j *past.Job) bool {
	nodes, err := job.ParseHosts(j.Nodes)
	if err != nil || m.reading(&j.Run) != history.GPUZero || m.site.Slurm.MayHave(release.MissesGPUUse) {
		return false
	}
	classes := m.classesOf(nodes)
	hasMIG := func(class cluster.Class) bool { return slices.ContainsFunc(class.GPUTypes(), isMIG) }
	if len(classes) == 0 || isMIG(j.Allocated.GPUType) || slices.ContainsFunc(classes, hasMIG) {
		return false
	}
	if doubtful := nodes.Minus(m.measuring).Minus(m.lookedUp); doubtful.Len() > 0 {
		like := m.likeNodes(doubtful)
		m.lookedUp = m.lookedUp.Union(like)
		for _, run := range m.site.GPUJobs(like, j.End) {
			m.learnFrom(run)
		}
	}
	return nodes.Minus(m.measuring).Len() == 0
}

// isMIG knows the name of a slice of a GPU, such as 1g.10gb or a100_3g.20gb, whose use Slurm cannot measure.
func isMIG(gpuType string) bool {
	return strings.Contains(gpuType, "g.") || strings.Contains(gpuType, "mig")
}

// mayDetach reports whether the job may have worked in a process that is no descendant of its tasks.
func (m *gpuMeters) mayDetach(j *past.Job) bool {
	source := m.site.Stated(j).Script
	body := script.Read(source, script.Setting{})
	if source.Text == "" || body.Cut {
		return true
	}
	detachers := strings.Fields("nohup setsid disown daemon daemonize tmux screen ssh pdsh docker podman ray ollama " +
		"instance nvidia-cuda-mps-control start-all.sh start-worker.sh")
	detaches := func(word script.Word) bool {
		return strings.HasPrefix(word.Text, "--daemon") || slices.Contains(detachers, filepath.Base(word.Text))
	}
	return slices.ContainsFunc(body.Commands, func(c script.Command) bool {
		return c.Background || slices.ContainsFunc(c.Words, detaches)
	})
}

func (m *gpuMeters) classesOf(nodes job.Hosts) (classes []cluster.Class) {
	snapshot := m.site.Cluster()
	if snapshot == nil {
		return nil
	}
	for _, class := range snapshot.Classes {
		if members, _ := job.ParseHosts(class.Nodes); nodes.Minus(members).Len() < nodes.Len() {
			classes = append(classes, class)
		}
	}
	return classes
}

// likeNodes adds the other nodes of the same classes.
func (m *gpuMeters) likeNodes(nodes job.Hosts) job.Hosts {
	for _, class := range m.classesOf(nodes) {
		members, _ := job.ParseHosts(class.Nodes) // the snapshot's own
		nodes = nodes.Union(members)
	}
	return nodes
}
