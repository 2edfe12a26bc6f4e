package free

import (
	"context"
	"slices"
	"sync"

	"gsub/cmd/internal/app"
	"gsub/internal/cluster"
	"gsub/internal/job"
)

// Look reads the cluster for a count of its GPUs.
// It also gives the running jobs, which it asks for only when they are needed.
func Look(ctx context.Context, w *app.Setup, snapshotFile string) (*cluster.Snapshot, func() []cluster.Running, error) {
	s, err := w.BusyCluster(ctx, snapshotFile)
	if err != nil || snapshotFile != "" {
		return s, func() []cluster.Running { return nil }, err
	}
	running := sync.OnceValue(func() []cluster.Running {
		ctx, cancel := context.WithTimeout(ctx, 2*app.VerbPatience)
		defer cancel()
		jobs, _ := w.Slurm().Running(ctx) // the user may not be allowed to see them
		return jobs
	})
	idleUnaskedGPUs(s, running)
	return s, running, nil
}

// idleUnaskedGPUs takes back the GPUs that Slurm hands to a CPU job along with a whole node.
// Nobody asked for them, so they are idle, and with no core left they count as stranded.
func idleUnaskedGPUs(s *cluster.Snapshot, running func() []cluster.Running) {
	nodesOfCPUJobsAlone := sync.OnceValue(func() job.Hosts {
		var ofCPUJobs, ofGPUJobs job.Hosts
		for _, j := range running() {
			if j.HasGPUs {
				ofGPUJobs = ofGPUJobs.Union(j.Nodes)
			} else if j.GPUs > 0 || holdsWholeNodes(s, j) {
				ofCPUJobs = ofCPUJobs.Union(j.Nodes)
			}
		}
		return ofCPUJobs.Minus(ofGPUJobs)
	})
	for i := range s.Classes {
		class := &s.Classes[i]
		var uses []cluster.Use
		for _, use := range class.Use {
			isFull := class.GPUs() > 0 && use.CPUs >= class.CPUs && len(use.GRES) > 0
			if !isFull {
				uses = append(uses, use)
				continue
			}
			all, _ := job.ParseHosts(use.Nodes) // the snapshot's own
			asked := all.Minus(nodesOfCPUJobsAlone())
			unasked := all.Minus(asked)
			idle := use
			use.Nodes, use.Count = asked.String(), asked.Len()
			idle.Nodes, idle.Count, idle.GRES = unasked.String(), unasked.Len(), nil
			uses = append(uses, use, idle)
		}
		class.Use = slices.DeleteFunc(uses, func(use cluster.Use) bool { return use.Count == 0 })
	}
}

// holdsWholeNodes is for a cluster whose accounting does not track GPUs,
// where squeue does not show who was handed some.
func holdsWholeNodes(s *cluster.Snapshot, j cluster.Running) bool {
	cpus := 0
	for _, class := range s.Classes {
		nodes, _ := job.ParseHosts(class.Nodes)
		cpus += class.CPUs * (j.Nodes.Len() - j.Nodes.Minus(nodes).Len())
	}
	return j.CPUs >= cpus
}
