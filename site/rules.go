// Package site reads a site's rules file, and matches its rules against what is known of a job.
package site

import (
	"slices"
	"time"

	"gsub/internal/job"
)

// Version is the newest format of the rules file that this package reads.
const Version = 1

// Rules is a rules file. The zero value means that there is none.
type Rules struct {
	Path          string
	Newer         bool   // the file is of a later version, so only Sbatch can be relied on
	Sbatch        string // the real sbatch, as an absolute path
	NoRouting     bool
	NoFilling     bool   // follows NoRouting unless stated, since filling without routing strands GPUs
	NoOverflow    bool   // CPU jobs stay off the GPU nodes that no partition lends
	CPUFeature    string // keeps CPU jobs off GPU nodes in place of --exclude
	BorrowerNice  int    // for jobs that may run in a leftover partition
	CacheLifetime time.Duration

	Levels     map[string]Level // by the id of a built-in finding
	Routes     []Route          // the first match wins
	Partitions map[string]Partition
	Shares     []Share // the first match wins
	Rules      []Rule  // every match applies, after routing

	// Lines holds the line of each setting by its key, such as "cpu_feature" or "levels.strands-gpus".
	Lines map[string]int
}

// Route sends the jobs that it matches to every listed partition that they fit.
type Route struct {
	ID      string
	Line    int
	When    Matcher
	To      []string // names or globs; see Targets
	ToLine  int
	Message string
}

// Partition holds what Slurm does not publish about a partition.
type Partition struct {
	Line     int
	Leftover *bool   // nil leaves it to gsub
	Fits     Matcher // which jobs gsub may send there
	Manual   bool    // auto = false: only the user or a route may choose it
}

// Share is what belongs to one GPU. A zero amount is left to gsub.
type Share struct {
	ID     string // optional
	Line   int
	When   Matcher
	CPUs   int
	Memory job.MiB
}

// Rule is a requirement on the jobs that it matches, options for them, or both.
type Rule struct {
	ID      string
	Line    int
	When    Matcher
	Require Matcher // if empty, and there is a level, matching When is the offence
	Level   Level   // Off for a rule that only adds options
	Message string
	Link    string
	Fix     string
	// The origin of these options is their line in the rules file. See Additions.
	Defaults []job.Option
	Append   []job.Option
}

func (m Matcher) asks(keys ...Key) bool {
	return slices.ContainsFunc(m, func(t Term) bool { return slices.Contains(keys, t.Key) })
}

// AsksSize reports whether more CPUs or memory can make a job break the rule, or keep it.
func (r *Rule) AsksSize() bool {
	terms := slices.Concat(r.When, r.Require)
	return terms.asks(CPUs, CPUsPerNode, CPUsPerGPU) || terms.asks(Memory, MemoryPerNode, MemoryPerCPU, MemoryPerGPU)
}

// AsksNode reports whether the rule can tell one kind of node from another by more than its type of GPU.
func (r *Rule) AsksNode() bool { return slices.Concat(r.When, r.Require).asks(NodeGPUs, NodeFeature) }

// AskNodes reports whether any matcher of the file does.
func (r *Rules) AskNodes() bool {
	asks := func(m Matcher) bool { return m.asks(NodeGPUs, NodeFeature) }
	for _, p := range r.Partitions {
		if asks(p.Fits) {
			return true
		}
	}
	return slices.ContainsFunc(r.Routes, func(route Route) bool { return asks(route.When) }) ||
		slices.ContainsFunc(r.Rules, func(rule Rule) bool { return asks(rule.When) || asks(rule.Require) })
}

// ShutsOut reports whether the rule denies jobs a partition for who submits them.
func (r *Rule) ShutsOut() bool {
	asksWho := slices.Concat(r.When, r.Require).asks(User, Group, Account)
	return r.Level == Deny && r.When.asks(PartitionName) && asksWho
}

// LimitsMemory reports whether the site says how much memory the jobs that gsub sends there may have.
func (p Partition) LimitsMemory() bool { return p.Fits.asks(Memory, MemoryPerNode, MemoryPerCPU) }

// Route returns the first route that is known to match, or nil.
func (r *Rules) Route(f *Facts) *Route {
	for i := range r.Routes {
		if r.Routes[i].When.Match(f) == job.Yes {
			return &r.Routes[i]
		}
	}
	return nil
}

// Share returns the first share that is known to match a job bound for f.Partitions, or nil.
func (r *Rules) Share(f *Facts) *Share {
	for i := range r.Shares {
		if r.Shares[i].When.selects(f) {
			return &r.Shares[i]
		}
	}
	return nil
}

// Targets returns those of the cluster's partitions that the route lists, in the route's order.
func (r *Route) Targets(partitions []string) []string {
	var targets []string
	taken := make([]bool, len(partitions))
	for _, pattern := range r.To {
		for i, name := range partitions {
			if !taken[i] && Glob(pattern, name) {
				targets, taken[i] = append(targets, name), true
			}
		}
	}
	return targets
}

// Level is how much a finding matters.
type Level int

// The levels, in order.
const (
	Off Level = iota
	Note
	Warn
	Error // Slurm will refuse the job or never start it; no rules file can state this level
	Deny
)

func (l Level) String() string {
	return [...]string{"off", "note", "warn", "error", "deny"}[l]
}

// MarshalText writes the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }
