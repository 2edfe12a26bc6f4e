// Package pasttest builds jobs that have run, and their site, for tests.
package pasttest

import (
	"testing"
	"time"

	"gsub/cmd/internal/why/past"
	"gsub/internal/cluster"
	"gsub/internal/cluster/clustertest"
	"gsub/internal/history"
	"gsub/internal/job"
)

// Site is clustertest.Small on 24.11, with samples every 30 s. Slurm's copy of a job's script is in its Comment.
func Site(t *testing.T, conf ...string) *past.Site {
	t.Helper()
	s := clustertest.Build(t, append([]string{clustertest.Small, "PartitionName=cpu MaxTime=600"}, conf...)...)
	return &past.Site{
		Slurm:    job.Slurm2411,
		Settings: func() history.Controller { return history.Controller{SampleInterval: 30 * time.Second} },
		Cluster:  func() *cluster.Snapshot { return s },
		UserName: func(uid string) string { return map[string]string{"7": "ann"}[uid] },
		Script:   func(j *past.Job) string { return j.Comment },
		GPUJobs:  func(job.Hosts, time.Time) []*history.Run { return nil },
	}
}

// record is an hour on c1, with 8 CPUs and 16G.
func record(state history.State) history.Record {
	return history.Record{
		State: state, Start: time.Unix(1e9, 0), End: time.Unix(1e9+3600, 0), Elapsed: time.Hour, Nodes: "c1",
		Allocated: history.Resources{Nodes: 1, CPUs: 8, Memory: 16 * job.GiB},
	}
}

// Job has a limit of 4 hours. Its script kept all its CPUs busy for one, with a peak of 12G.
func Job(state history.State, changes ...func(*past.Job)) *past.Job {
	j := &past.Job{Accounted: true}
	j.Run = history.Run{
		Record: record(state), ID: "5", RawID: 5, User: "ann", Partition: "cpu", Limit: 4 * job.Hour, WorkDir: "/nowhere",
		Steps: []history.Step{{ID: "batch", Tasks: 1, Memory: 12 << 30, Record: record(state)}},
	}
	j.Steps[0].CPUTime = 8 * time.Hour
	for _, change := range changes {
		change(j)
	}
	return j
}

// Step adds a step that lasted as long as the job. change may be nil.
func Step(id string, state history.State, change func(*history.Step)) func(*past.Job) {
	return func(j *past.Job) {
		j.Steps = append(j.Steps, history.Step{ID: id, Tasks: 1, Record: record(state)})
		if change != nil {
			change(&j.Steps[len(j.Steps)-1])
		}
	}
}

// Typed gives sbatch's arguments.
func Typed(line string) func(*past.Job) { return func(j *past.Job) { j.SubmitLine = "sbatch " + line } }

// Body gives the commands of the script.
func Body(text string) func(*past.Job) {
	return func(j *past.Job) { j.Comment = "#!/bin/bash\n" + text + "\n" }
}

// Limit gives the time limit.
func Limit(m job.Minutes) func(*past.Job) { return func(j *past.Job) { j.Limit = m } }
