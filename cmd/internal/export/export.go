// Package export writes a job_submit.lua that does in the controller what gsub does before sbatch. It is pure.
package export

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/layout"
	"gsub/internal/release"
	"gsub/internal/slurm"
	"gsub/site"
)

//go:embed logic.lua
var logic string

// Input is all that a script depends on.
type Input struct {
	layout.Layout
	Associations []cluster.Association // of all users and accounts; nil if they were not read
	Enforce      bool                  // change and refuse jobs, and not only log
	Chain        string                // the path of the site's own script, if it has one
}

type exporter struct {
	Input
	hardware layout.Layout // with no share of the site's
	notes    []string
	kinds    map[string]int

	common []cluster.Limits // the associations'
	// Whether any limit is on time or memory, whether any is on nodes, and whether any association is for one partition.
	limited, limitsNodes, partitionAssociations bool
}

// Lua returns the script, and a line for each thing that gsub does and the script will not.
func Lua(in Input) (script string, notes []string) {
	e := &exporter{Input: in, kinds: map[string]int{}, hardware: layout.New(in.Snapshot, &site.Rules{Partitions: in.Rules.Partitions})}
	e.readLimits()
	tables := join(",\n  ", e.settings(), e.policy(), join(",\n  ", e.destinations()...), e.nodes(), field("qos", rows(e.qosTable()...)))
	var b strings.Builder
	b.WriteString(slurm.ExportHeading(in.Enforce, in.Chain != "") + "\n")
	b.WriteString("-- Do not edit it: change the rules file, and export again. Export again after any change to partitions, nodes or limits too.\n")
	for _, note := range e.notes {
		fmt.Fprintf(&b, "-- Note: %s\n", strings.Trim(string(quote(strings.ReplaceAll(note, `"`, "'"))), `"`))
	}
	fmt.Fprintf(&b, "\nlocal site = {\n  %s,\n}\n\n%s", tables, logic)
	return b.String(), e.notes
}

func (e *exporter) settings() expr {
	gres, nodes := "gres:", 0
	if e.Slurm.Has(release.SlashGRES) {
		gres = "gres/"
	}
	for i := range e.Classes {
		nodes += e.Classes[i].Count
	}
	return join(",\n  ", line(field("enforce", expr(fmt.Sprint(e.Enforce))), field("chain", text(e.Chain))),
		line(field("gres", quote(gres)), field("node_count", number(nodes)), field("limited", flag(e.limited)),
			field("one_task_per_core", flag(e.Settings.TasksPerCore)), field("enforce_all", flag(e.Settings.PartitionLimits == cluster.EnforceAll))),
		e.quirks())
}

func (e *exporter) quirks() expr {
	return field("quirks", table(field("gpus_per_task", flag(e.Slurm.Has(release.GPUsPerTaskFillTakesAll))),
		field("thread_limit", flag(e.Slurm.Has(release.ThreadLimitFillHangs))), field("misplaces_gpus", flag(e.Slurm.Has(release.MisplacesGPUs)))))
}

// policy writes what comes from the rules file.
func (e *exporter) policy() expr {
	routes, shares := e.routes(), e.shares()
	rules, frozen := e.rules()
	return join(",\n  ",
		line(field("routing", expr(fmt.Sprint(!e.Rules.NoRouting))), field("filling", expr(fmt.Sprint(!e.Rules.NoFilling))),
			field("cpu_feature", text(e.Rules.CPUFeature)), field("borrower_nice", positive(e.Rules.BorrowerNice))),
		field("routes", rows(routes...)), field("shares", rows(shares...)), field("rules", rows(rules...)),
		field("frozen", quote(strings.Join(frozen, " "))))
}

func (e *exporter) nodes() expr {
	all := e.Select(func(*cluster.Partition) bool { return true })
	return join(",\n  ", classes(e.Snapshot), field("partitions", rows(each(all, e.partition)...)))
}

func (e *exporter) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(e.notes, note) {
		e.notes = append(e.notes, note)
	}
}

func (e *exporter) noteAt(line int, kind, id, format string, args ...any) {
	e.note("%s:%d: %s: %s", e.Rules.Path, line, strings.TrimSpace(kind+" "+id), fmt.Sprintf(format, args...))
}

// Drift compares an exported script with the cluster and the rules as they are now. It names the partitions that have changed,
// and then what else has, which the script cannot notice by itself.
func Drift(script string, l layout.Layout) (partitions, others []string) {
	e := &exporter{Input: Input{Layout: l}}
	has := func(written expr) bool { return strings.Contains(script, "\n  "+string(written)+",\n") }
	for i := range l.Partitions {
		if p := &l.Partitions[i]; !has("  " + published(l.Snapshot, p)) {
			partitions = append(partitions, p.Name)
		}
	}
	if strings.Count(script, `"] = { nodes = "`) > len(l.Partitions) {
		partitions = append(partitions, "one that is gone")
	}
	if !has(classes(l.Snapshot)) {
		others = append(others, "the nodes")
	}
	if !has(e.policy()) {
		others = append(others, "the rules")
	}
	if !has(e.quirks()) {
		others = append(others, "Slurm's release")
	}
	return partitions, others
}
