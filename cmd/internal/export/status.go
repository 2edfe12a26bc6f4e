package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"gsub/cmd/internal/app"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
	"gsub/internal/slurm"
)

// Part is something of an installed script that can be in doubt while the rest works on.
type Part string

// The parts.
const (
	Plugin   Part = "plugin"   // the controller does not run the script
	Logic    Part = "logic"    // another gsub wrote it, or it was edited
	Rules    Part = "rules"    // the rules file has changed
	Nodes    Part = "nodes"    // some are new, or have other hardware
	Defaults Part = "defaults" // those of slurm.conf that the script cannot see have changed
	Chain    Part = "chain"    // the site's own script is missing, broken or edited
	Limits   Part = "limits"   // accounting may stop a job that a share or a route has changed
)

// Parts lists them all.
func Parts() []Part { return []Part{Plugin, Logic, Rules, Nodes, Defaults, Chain, Limits} }

// Doubt is a part that has stood down, or that may act on what is no longer so.
type Doubt struct {
	Part      Part
	Text, Fix string
}

// Status is the state of the export beside slurm.conf.
type Status struct {
	Path string
	Options
	Doubts     []Doubt
	Unenforced []Omission // the denials that no export can wholly judge
}

// Inspect compares the installed export with the cluster and the rules as they are now.
// It returns nil if this host shows no export.
func Inspect(ctx context.Context, w *app.Setup, s *cluster.Snapshot) *Status {
	path := slurm.SubmitScriptPath()
	script, _ := Installed(path)
	if _, isExport := OptionsOf(script); !isExport {
		return nil
	}
	l := layout.New(s, w.Rules)
	status := compare(path, script, l)
	if w.RulesErr != nil {
		status.doubt(Rules, "correct the rules file", "it cannot be held against a rules file that does not read")
	}
	if status.Chain != "" {
		status.checkChain(ctx, script)
	}
	for _, hazard := range Hazards(l, Associations(ctx, w, s)) {
		status.doubt(Limits, "change the limit, or leave those jobs out in the rules file and export again", "%s", hazard)
	}
	return status
}

func (s *Status) doubt(part Part, fix, format string, args ...any) {
	s.Doubts = append(s.Doubts, Doubt{part, fmt.Sprintf(format, args...), fix})
}

func (s *Status) refresh() string {
	return "gsub site export lua --keep-options --install " + phrase.ShellWord(s.Path)
}

func compare(path, script string, l layout.Layout) *Status {
	s, p := &Status{Path: path}, newPolicy(l)
	s.Options, _ = OptionsOf(script)
	has := func(written expr) bool { return strings.Contains(script, " "+string(written)+",\n") }
	if !slices.Contains(l.Settings.JobSubmit, "lua") {
		s.doubt(Plugin, "add lua to JobSubmitPlugins in slurm.conf", "the controller does not run it")
	}
	current := logic(!has("routes = {}"), !has("shares = {}"))
	if !strings.Contains(script, source("base")) || !strings.Contains(script, current) {
		s.doubt(Logic, s.refresh(), "another version of gsub wrote it, or it was edited")
		return s
	}
	if !has(p.tables()) {
		var missing []string
		for row, id := range p.ids {
			if !has(row) && id != "" {
				missing = append(missing, id)
			}
		}
		slices.Sort(missing)
		ids := phrase.InBrackets(phrase.SomeOf(missing, "and"))
		s.doubt(Rules, s.refresh(), "it applies an earlier form of the rules%s", ids)
	}
	s.compareNodes(script, l.Classes)
	if !has(settings(l.Snapshot)) || !has(p.partitions) {
		s.doubt(Defaults, s.refresh(), "it judges by earlier defaults for memory and GPUs, or by an earlier 'fits'")
	}
	s.Unenforced = slices.DeleteFunc(p.omissions, func(o Omission) bool { return o.Denial == "" })
	return s
}

func (s *Status) compareNodes(script string, classes []cluster.Class) {
	var known, added, changed job.Hosts
	byHardware := map[expr]job.Hosts{}
	classRow := regexp.MustCompile(`\{ nodes = "(.*)", count = \d+,\n +(.*) \},\n`)
	for _, row := range classRow.FindAllStringSubmatch(script, -1) {
		nodes, _ := job.ParseHosts(row[1]) // those that do not read count as new
		known = known.Union(nodes)
		byHardware[expr(row[2])] = byHardware[expr(row[2])].Union(nodes)
	}
	for _, c := range classes {
		nodes, _ := job.ParseHosts(c.Nodes) // the snapshot's own
		added = added.Union(nodes.Minus(known))
		changed = changed.Union(nodes.Minus(byHardware[hardware(c)]))
	}
	if added.Len() > 0 {
		s.doubt(Nodes, s.refresh(), "on the new nodes %s, shares and rules that need their hardware stand down", added)
	}
	changed = changed.Minus(added)
	if changed.Len() > 0 {
		s.doubt(Nodes, s.refresh(), "it judges jobs on %s by hardware or features that have changed", changed)
	}
}

func (s *Status) checkChain(ctx context.Context, script string) {
	chained, err := ReadChained(s.Chain)
	if errors.Is(err, fs.ErrPermission) {
		return
	}
	if err == nil {
		err = Validate(ctx, s.Chain, chained.Text)
	}
	switch {
	case err != nil && !errors.Is(err, ErrNoLua):
		s.doubt(Chain, "mend "+s.Chain, "the controller runs an earlier form of the site's own script: %v", err)
	case !strings.Contains(script, string(chained.fields())):
		s.doubt(Chain, s.refresh(), "the controller may not have loaded the last edit of %s", s.Chain)
	}
}
