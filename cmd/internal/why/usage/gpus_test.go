package usage

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/past/pasttest"
	"gsub/internal/history"
	"gsub/internal/job"
)

func TestWhenAGPUIsCalledUnused(t *testing.T) {
	on := func(node string, percent int, body string) *past.Job {
		return pasttest.Job(history.Completed, pasttest.Body(body), func(j *past.Job) {
			j.Nodes, j.Allocated.GPUs, j.Steps[0].GPUGathered, j.Steps[0].GPUPercent = node, 1, true, percent
			if body == "" {
				j.Comment = ""
			}
		})
	}
	const work = "python a.py"
	busy := on("g2", 50, work)
	for name, c := range map[string]struct {
		witness    *past.Job
		body, conf string
		slurm      job.Version
		unused     bool
	}{
		"a like node measures":  {witness: busy, body: work, unused: true},
		"no other job":          {body: work},
		"another zero":          {witness: on("g2", 0, work), body: work},
		"an unlike node":        {witness: on("c1", 50, work), body: work},
		"a faulty release":      {witness: busy, body: work, slurm: 2311},
		"MIG":                   {witness: busy, body: work, conf: "NodeName=g[1-2] Gres=gpu:1g.10gb:4"},
		"in the background":     {witness: busy, body: "( python a.py & ); sleep 600"},
		"a daemon":              {witness: busy, body: "ray start --head; python a.py"},
		"a script that is gone": {witness: busy},
	} {
		site := pasttest.Site(t, c.conf)
		site.Slurm = cmp.Or(c.slurm, site.Slurm)
		if c.witness != nil {
			site.GPUJobs = func(job.Hosts, time.Time) []*history.Run { return []*history.Run{&c.witness.Run} }
		}
		g := Groups(site, []*past.Job{on("g1", 0, c.body)}, "")[0]
		if (g.Used.GPUPercent != nil) != c.unused || strings.Contains(strings.Join(g.Notes, ""), "never used") != c.unused {
			t.Errorf("%s: %+v", name, g)
		}
	}
}
