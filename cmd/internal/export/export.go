// Package export writes the job_submit.lua that applies a rules file in the controller, installs it, and tells
// which parts of an installed one have stood down.
package export

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/layout"
	"gsub/internal/slurm"
)

//go:embed lua
var sources embed.FS

// Options are those of the command that a script records.
type Options struct {
	Enforce bool   // change and refuse jobs, and not only log
	Chain   string // the path of the site's own script, if it has one
}

// Input is all that a script depends on.
type Input struct {
	layout.Layout
	Options
	Chained Chained
}

// Script is an export.
type Script struct {
	Text      string
	Omissions []Omission
}

// Omission is something in the rules file that gsub does, and the script does not.
type Omission struct {
	Text   string // it begins with the file and the line
	Denial string // the id of the denial that is not wholly enforced, if it is one
}

const chainComment = "-- It first calls "

// Lua writes the script.
func Lua(in Input) Script {
	p := newPolicy(in.Layout)
	var b strings.Builder
	b.WriteString(slurm.ExportHeading(in.Enforce, in.Chain != "") + "\n")
	if in.Chain != "" {
		b.WriteString(chainComment + strconv.Quote(in.Chain) + "\n")
	}
	b.WriteString("-- Do not edit it: change the rules file, and export again.\n")
	for _, omission := range p.omissions {
		fmt.Fprintf(&b, "-- Note: %s\n", quote(strings.ReplaceAll(omission.Text, `"`, "'")))
	}
	tables := join(",\n  ", field("enforce", flag(in.Enforce)), field("chain", text(in.Chain)), in.Chained.fields(),
		settings(in.Snapshot), p.partitions, field("classes", rows(each(in.Classes, class)...)), p.tables())
	fmt.Fprintf(&b, "%s\nlocal site = {\n  %s,\n}\n", source("base"), tables)
	b.WriteString(logic(len(p.routes) > 0, len(p.shares) > 0))
	if in.Chain != "" {
		b.WriteString(source("chain"))
	}
	return Script{b.String(), p.omissions}
}

// logic joins the Lua that is the same for every site, less the parts that this one has no use for.
func logic(routes, shares bool) string {
	text := source("nodes", "request", "fit", "outcomes", "facts", "rules", "explain", "denials")
	if routes {
		text += source("routes")
	}
	if shares {
		text += source("shares")
	}
	return text + source("updates", "hooks")
}

func source(names ...string) string {
	var b strings.Builder
	for _, name := range names {
		text, _ := sources.ReadFile("lua/" + name + ".lua") // it is embedded
		b.WriteString("\n" + string(text))
	}
	return b.String()
}

// OptionsOf reads the options with which a script was exported. It reports false for a script that is no export.
func OptionsOf(script string) (o Options, isExport bool) {
	heading, rest, _ := strings.Cut(script, "\n")
	if quoted, chains := strings.CutPrefix(rest, chainComment); chains {
		quoted, _, _ = strings.Cut(quoted, "\n")
		o.Chain, _ = strconv.Unquote(quoted)
	}
	o.Enforce = strings.HasPrefix(heading, slurm.ExportHeading(true, false))
	return o, strings.HasPrefix(heading, slurm.ExportHeading(false, false))
}

// settings writes those of slurm.conf that the controller does not show to a script.
func settings(s *cluster.Snapshot) expr {
	set := &s.Settings
	return join(",\n  ",
		line(field("mem", number(set.DefaultMemory.Size)), field("mem_per", text(string(set.DefaultMemory.Per))),
			field("max_mem_per_cpu", when(set.MaxMemory.Per == "cpu", positive(set.MaxMemory.Size))),
			field("whole_nodes", flag(set.Unit == cluster.ByNode)),
			field("enforce_all", flag(set.PartitionLimits == cluster.EnforceAll))),
		field("other_partitions", table(hiddenDefaults(set.CountsMemory, set.CPUsPerGPU, int64(set.MemoryPerGPU)))))
}

// hiddenDefaults writes what the controller does not show of a partition.
func hiddenDefaults(countsMemory bool, cpusPerGPU int, memoryPerGPU int64) expr {
	return line(field("counts_mem", flag(countsMemory)), field("cpus_per_gpu", positive(cpusPerGPU)),
		field("mem_per_gpu", positive(memoryPerGPU)))
}

func class(c cluster.Class) expr {
	return wrapped(line(field("nodes", quote(c.Nodes)), field("count", number(c.Count))), hardware(c))
}

func hardware(c cluster.Class) expr {
	names, counts := []string{"gpu"}, map[string]int64{}
	for _, item := range c.GRES {
		for _, name := range slices.Compact([]string{item.Name, strings.TrimSuffix(item.Name+":"+item.Type, ":")}) {
			names = append(names, name)
			counts[name] += item.Count
		}
	}
	slices.Sort(names)
	gres := each(slices.Compact(names), func(name string) expr { return keyed(quote(name), number(counts[name])) })
	types := each(c.GPUTypes(), func(name string) expr { return cmp.Or(text(name), "false") })
	return line(field("cpus", number(c.CPUs)), field("threads", number(c.CPUsPerCore)), field("mem", number(c.Memory)),
		field("gres", table(gres...)), field("gpu_types", table(types...)),
		field("features", table(each(c.Features, quote)...)))
}
