package admin

import (
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/site"
)

func (c *checker) rule(r *site.Rule) {
	c.possible(r.When, r.Line, "this rule can never match")
	c.possible(r.Require, r.Line, "no job can meet this rule")
	for _, option := range slices.Concat(r.Defaults, r.Append) {
		if c.option(option.Origin.Line, option.Name) {
			c.added(option)
		}
	}
	for _, fault := range (&job.Request{Slurm: c.slurm}).With(r.Defaults...).Faults {
		if fault.Kind == job.Rivals {
			c.errorf(r.Line, "%s", fault.Message)
		}
	}
}

// added checks the value of an option that a rule adds.
func (c *checker) added(option job.Option) {
	line := option.Origin.Line
	if problem := c.misuse(option); problem != "" {
		c.errorf(line, "%s", problem)
		return
	}
	switch option.Name {
	case "qos":
		c.qosExists(line, option.Value)
	case "account":
		c.accountExists(line, option.Value)
	case "exclude":
		c.nodesExist(line, option.Value)
	case "constraint", "prefer":
		isOperator := func(r rune) bool { return strings.ContainsRune("&|,()[]", r) }
		for _, item := range strings.FieldsFunc(option.Value, isOperator) {
			feature, _, _ := strings.Cut(item, "*")
			c.exists(line, "feature", feature, c.features)
		}
	}
	r := (&job.Request{Slurm: c.slurm}).With(option)
	for _, item := range slices.Concat(r.GRESPerNode, r.GRESPerJob, r.GRESPerTask, r.GRESPerSocket) {
		if c.snapshot != nil && c.exists(line, "generic resource", item.Name, c.snapshot.GRESNames()) {
			c.exists(line, "type of "+item.Name, item.Type, c.snapshot.GRESTypes(item.Name))
		}
	}
}

func (c *checker) nodesExist(line int, list string) {
	nodes, err := job.ParseHosts(list)
	if c.snapshot == nil || err != nil || strings.Contains(list, "/") { // a file of names
		return
	}
	for _, class := range c.snapshot.Classes {
		known, _ := job.ParseHosts(class.Nodes) // the snapshot's own
		nodes = nodes.Minus(known)
	}
	if nodes.Len() > 0 {
		c.errorf(line, "the cluster has no node %s", nodes)
	}
}
