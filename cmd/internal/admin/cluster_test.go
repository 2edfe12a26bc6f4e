package admin_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gsub/cmd/internal/admin"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
	"gsub/internal/layout"
	"gsub/internal/slurm"
	"gsub/site"
)

func read(t *testing.T, c *labtest.Cluster) *cluster.Snapshot {
	t.Helper()
	for _, entry := range c.Env() {
		if name, value, _ := strings.Cut(entry, "="); name == "PATH" || name == "SLURM_CONF" {
			t.Setenv(name, value)
		}
	}
	snapshot, err := slurm.Commands{}.Read(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func texts(lines []admin.Line) []string {
	var all []string
	for _, line := range lines {
		all = append(all, line.String())
	}
	return all
}

func ids(report admin.Report) string {
	var all []string
	for _, point := range report.Points {
		all = append(all, point.ID)
	}
	return strings.Join(slices.Compact(all), " ")
}

// apply does to a running cluster what the audit tells its administrator to do.
func apply(t *testing.T, c *labtest.Cluster, report admin.Report, strict bool) {
	t.Helper()
	edit := func(name string, change func(string) string) {
		path := filepath.Join(c.Dir, name)
		text, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(change(string(text))), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range texts(report.Lines(admin.Sacctmgr, strict)) {
		c.MustRun(t, "sh", "-c", command)
	}
	edit("slurm.conf", func(conf string) string {
		for _, line := range report.Lines(admin.SlurmConf, strict) {
			if line.Head != "" && !line.Amends {
				conf += line.String() + "\n" // fatal to slurmctld if the name is not new
			} else {
				conf = lab.Merge(conf, line.String())
			}
		}
		return conf
	})
	edit("gres.conf", func(conf string) string { return amendGRES(t, conf, report.Lines(admin.GRESConf, strict)) })
	c.MustRun(t, "scontrol", "reconfigure")
}

// amendGRES writes a line for each node of the lab's own, with the settings that are meant for it.
func amendGRES(t *testing.T, conf string, changes []admin.Line) string {
	var lines []string
	for line := range strings.Lines(conf) {
		head, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		for node := range hosts(t, head).All() {
			amended := "NodeName=" + node + " " + rest
			for _, change := range changes {
				if nodes, name, _ := strings.Cut(change.Head, " "); hosts(t, nodes).Contains(node) && strings.HasPrefix(rest, name+" ") {
					amended += " " + strings.Join(change.Settings, " ")
				}
			}
			lines = append(lines, amended)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func runs(t *testing.T, c *labtest.Cluster, args ...string) map[string]string {
	t.Helper()
	id := c.Run(t, "sbatch", append(args, "--output=/dev/null", "--wrap=true")...).JobID(t)
	return c.WaitState(t, id, "COMPLETED")
}

// settled waits for the audit of a reconfigured cluster to find only the wanted points.
func settled(t *testing.T, c *labtest.Cluster, want func(admin.Report) bool) *cluster.Snapshot {
	t.Helper()
	var snapshot *cluster.Snapshot
	labtest.WaitFor(t, "the second audit", func() bool {
		snapshot = read(t, c)
		report := admin.Audit(withoutRules(snapshot), 0)
		if !want(report) {
			t.Log("still:", ids(report))
		}
		return want(report)
	})
	return snapshot
}

// snapshotOf asks a real controller that has no nodes to run jobs on.
func snapshotOf(t *testing.T, cfg lab.Config) *cluster.Snapshot {
	t.Helper()
	cfg.NoNodes = true
	return read(t, labtest.Start(t, cfg))
}

func hosts(t *testing.T, head string) job.Hosts {
	t.Helper()
	parsed, err := job.ParseHosts(strings.TrimPrefix(head, "NodeName="))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func withoutRules(s *cluster.Snapshot) layout.Layout {
	return layout.New(s, &site.Rules{})
}
