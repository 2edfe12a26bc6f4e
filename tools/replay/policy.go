package main

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/release"
)

//go:embed route.lua
var luaRouter string

// policy is one way to deal with jobs that name no partition.
type policy struct {
	name      string // for -policies
	title     string
	conf      string // a slurm.conf line
	gsubEvery int    // every nth submission goes through gsub; zero is none
	borrows   bool   // the GPU nodes have a preemptible partition, and every CPU job agrees to use it
	ruled     bool   // the site has the limits for each GPU that 'gsub site init' drafts
	needs     release.Quirk

	// variants names, for each layout that the policy suits, the one that stands in for it.
	// Without any, it suits them all.
	variants map[string]string

	// advice asks gsub, on the cluster as it is, how to set it up anew.
	advice func(c *lab.Cluster, gsub string, cfg *lab.Config) error
}

func policies() []policy {
	return []policy{
		{name: "sbatch", title: "plain sbatch"},
		{name: "all_partitions", title: "all_partitions", conf: "JobSubmitPlugins=all_partitions"},
		{name: "lua", title: "Lua router", conf: "JobSubmitPlugins=lua"},
		{name: "half", title: "half adoption", gsubEvery: 2},
		{name: "gsub", title: "gsub", gsubEvery: 1},
		{name: "audit", title: "gsub + audit", gsubEvery: 1, advice: takeAudit},
		{name: "borrow", title: "borrowing", gsubEvery: 1, borrows: true, needs: release.RequeueDelay,
			conf: "SchedulerParameters=requeue_delay=1"},
		{name: "restricted", title: "restricted cores", gsubEvery: 1, needs: release.RestrictedCores,
			variants: map[string]string{"uneven": "restricted"}},
		{name: "enforced", title: "enforced Lua", advice: takeExport},
	}
}

// policyNamed returns the zero policy for a name that none has. Those that use gsub may end in +rule.
func policyNamed(name string) policy {
	for _, p := range policies() {
		if p.name == name {
			return p
		} else if p.name+"+rule" == name && p.gsubEvery == 1 {
			p.name, p.title, p.ruled = name, p.title+" + rule", true
			return p
		}
	}
	return policy{}
}

func (p policy) needsGsub() bool { return p.gsubEvery > 0 || p.advice != nil }

func (p policy) suits(layout string, version job.Version) bool {
	return version.MayHave(p.needs) && (p.variants == nil || p.variants[layout] != "")
}

// start runs the layout as the policy would have it, with first-come priority.
func (p policy) start(ctx context.Context, layout string, version job.Version, gsub string) (*lab.Cluster, error) {
	if variant := p.variants[layout]; variant != "" {
		layout = variant
	}
	conf, err := lab.Layout(layout)
	if err != nil {
		return nil, err
	}
	if p.borrows {
		conf = withScavenging(conf)
	}
	cfg := lab.Config{
		Conf:  conf,
		Slurm: version,
		Extra: []string{"PriorityType=priority/basic", lab.FastScheduler, p.conf},
		Files: map[string]string{"job_submit.lua": luaRouter},
	}
	c, err := lab.Start(ctx, cfg)
	if err != nil || p.advice == nil {
		return c, err
	}
	if err := errors.Join(p.advice(c, gsub, &cfg), c.Stop()); err != nil {
		return nil, err
	}
	return lab.Start(ctx, cfg)
}

var (
	partitionLine = regexp.MustCompile(`(?m)^PartitionName=\S+`)
	gpuNodeLine   = regexp.MustCompile(`(?m)^NodeName=(\S+) .*Gres=gpu`)
)

// scavenge is the name of the preemptible partition.
const scavenge = "scavenge"

// withScavenging puts a preemptible partition over the GPU nodes, a tier below the others.
func withScavenging(conf string) string {
	var nodes []string
	for _, match := range gpuNodeLine.FindAllStringSubmatch(conf, -1) {
		nodes = append(nodes, match[1])
	}
	return lab.Merge(partitionLine.ReplaceAllString(conf, "$0 PriorityTier=2 PreemptMode=OFF"),
		"PreemptType=preempt/partition_prio", "PreemptMode=REQUEUE",
		"PartitionName="+scavenge+" Nodes="+strings.Join(nodes, ",")+
			" PriorityTier=1 PreemptMode=REQUEUE DefaultTime=60 MaxTime=7-0")
}

func takeAudit(c *lab.Cluster, gsub string, cfg *lab.Config) error {
	lines, err := c.Output(gsub, "site", "audit", "--lines", "slurm.conf")
	devices, gresErr := c.Output(gsub, "site", "audit", "--lines", "gres.conf")
	cfg.Extra = append(cfg.Extra, lines)
	for line := range strings.Lines(devices) {
		cfg.Extra = append(cfg.Extra, "#gres "+line)
	}
	return errors.Join(err, gresErr)
}

// takeExport has the controller enforce the routes and shares that gsub drafts.
func takeExport(c *lab.Cluster, gsub string, cfg *lab.Config) error {
	rules, err := c.Output(gsub, "site", "init", "--adopt")
	path := filepath.Join(c.Dir, "site.toml")
	if err := errors.Join(err, os.WriteFile(path, []byte(rules), 0o644)); err != nil {
		return err
	}
	cfg.Extra = append(cfg.Extra, "JobSubmitPlugins=lua")
	cfg.Files["job_submit.lua"], err = c.Output("env", "GSUB_SITE="+path, gsub, "site", "export", "lua", "--enforce")
	return err
}
