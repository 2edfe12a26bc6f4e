package admin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gsub/advise"
	"gsub/internal/cluster"
	"gsub/internal/layout"
	"gsub/site"
	"gsub/wrap"
)

// Check finds the errors that the rules file's own grammar cannot show. It takes what a failed Parse returned too.
// With no snapshot, it leaves out what only the cluster can tell.
func Check(rules *site.Rules, snapshot *cluster.Snapshot, grammar wrap.Grammar) site.Errors {
	c := checker{rules: rules, snapshot: snapshot, vocabulary: newVocabulary(snapshot, grammar)}
	c.ids()
	c.settings()
	for i := range rules.Routes {
		c.route(i)
	}
	for i := range rules.Shares {
		c.share(i)
	}
	for i := range rules.Rules {
		c.rule(&rules.Rules[i])
	}
	c.errors.Sort()
	return c.errors
}

type checker struct {
	rules    *site.Rules
	snapshot *cluster.Snapshot
	vocabulary
	errors site.Errors
}

func (c *checker) errorf(line int, format string, args ...any) {
	c.errors = append(c.errors, site.Mistake{File: c.rules.Path, Line: line, Message: fmt.Sprintf(format, args...)})
}

// ids must be unique, since users skip and look up rules by them.
func (c *checker) ids() {
	lines := map[string]int{}
	claim := func(id string, line int) {
		switch other, taken := lines[id]; {
		case id == "":
		case slices.Contains(c.findings, id) || id == advise.RouteID || id == advise.FillID:
			c.errorf(line, "the id %q is one of gsub's own; choose another", id)
		case taken:
			c.errorf(max(line, other), "the id %q is already used on line %d", id, min(line, other))
		default:
			lines[id] = line
		}
	}
	for _, route := range c.rules.Routes {
		claim(route.ID, route.Line)
	}
	for _, share := range c.rules.Shares {
		claim(share.ID, share.Line)
	}
	for _, rule := range c.rules.Rules {
		claim(rule.ID, rule.Line)
	}
}

func (c *checker) settings() {
	for _, id := range slices.Sorted(maps.Keys(c.rules.Levels)) {
		if !slices.Contains(c.findings, id) {
			c.errorf(c.rules.Lines["levels."+id], "gsub has no finding %q%s", id, site.Suggest(id, c.findings))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.rules.Partitions)) {
		p := c.rules.Partitions[name]
		if site.IsGlob(name) {
			c.errorf(p.Line, "[partition.NAME] takes one name, not the pattern %q", name)
		} else {
			c.exists(p.Line, "partition", name, c.partitions)
		}
		c.possible(p.Fits, p.Line, "no job can fit this partition")
	}
	if feature := c.rules.CPUFeature; feature != "" && c.snapshot != nil {
		c.cpuFeature(feature, c.rules.Lines["cpu_feature"])
	}
}

func (c *checker) cpuFeature(feature string, line int) {
	if !c.exists(line, "feature", feature, c.features) {
		return
	}
	l := survey{layout.New(c.snapshot, c.rules)}
	lacksIt := func(i int) bool { return !slices.Contains(l.Classes[i].Features, feature) }
	marked := slices.DeleteFunc(l.gpuClasses(l.allClasses()), lacksIt)
	if len(marked) > 0 {
		c.errorf(line, "the feature %q cannot keep jobs off GPU nodes: it is on %s", feature, l.hostList(marked))
	}
}

// exists reports a name or pattern that matches nothing in the cluster.
func (c *checker) exists(line int, noun, pattern string, known []string) bool {
	matches := func(name string) bool { return site.Glob(pattern, name) }
	if c.snapshot == nil || pattern == "" || slices.ContainsFunc(known, matches) {
		return true
	}
	c.errorf(line, "the cluster has no %s %q%s", noun, pattern, site.Suggest(pattern, known))
	return false
}

// names checks each name in a matcher, and reports whether all are known and every term was read.
func (c *checker) names(m site.Matcher) bool {
	before, whole := len(c.errors), true
	for _, t := range m {
		whole = whole && len(t.Names)+len(t.Ranges) > 0
		if t.Key == site.OptionValue {
			c.option(t.Line, t.Option)
		}
		for _, name := range t.Names {
			switch name = strings.TrimPrefix(name, "!"); t.Key {
			case site.PartitionName:
				c.exists(t.Line, "partition", name, c.partitions)
			case site.GPUType:
				c.exists(t.Line, "GPU type", name, c.gpuTypes)
			case site.NodeFeature:
				c.exists(t.Line, "feature", name, c.features)
			case site.QOS:
				c.qosExists(t.Line, name)
			case site.Account:
				c.accountExists(t.Line, name)
			case site.Dir:
				if name != "" && !strings.ContainsAny(name[:1], "/*") {
					c.errorf(t.Line, "dir is matched against a full path, and %q does not start with /", name)
				}
			case site.Given, site.Absent:
				c.option(t.Line, name)
			default:
			}
		}
	}
	return whole && len(c.errors) == before
}

// qosExists says nothing where there is accounting but its QOS could not be read.
func (c *checker) qosExists(line int, name string) {
	if c.snapshot != nil && (len(c.qos) > 0 || !c.snapshot.Settings.Accounting) {
		c.exists(line, "QOS", strings.ToLower(name), c.qos)
	}
}

// accountExists says nothing where the accounts could not be read.
func (c *checker) accountExists(line int, name string) {
	if len(c.accounts) > 0 {
		c.exists(line, "account", strings.ToLower(name), c.accounts)
	}
}

func (c *checker) option(line int, name string) bool {
	if name == "" || slices.Contains(c.options, name) {
		return name != ""
	}
	c.errorf(line, "sbatch has no option %q%s", name, site.Suggest(name, c.options))
	return false
}

// possible checks a matcher's names, and that some job can match it.
func (c *checker) possible(m site.Matcher, line int, otherwise string) bool {
	if !c.names(m) {
		return false
	}
	why := contradiction(m)
	if why != "" {
		c.errorf(line, "%s: %s", otherwise, why)
	}
	return why == ""
}
