package admin

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/layout"
	"gsub/internal/phrase"
	"gsub/site"
)

// Init writes a first rules file for the cluster. As it stands, it makes the decisions that gsub makes with no file.
// Lines that begin with "#" and no space are suggestions, valid once uncommented.
func Init(l layout.Layout) string { return writeDraft(l, false) }

// InitAdopted is Init with those suggestions in force that do in the controller what gsub does by itself.
func InitAdopted(l layout.Layout) string { return writeDraft(l, true) }

func writeDraft(l layout.Layout, adopts bool) string {
	d := draft{survey: survey{l}, adopts: adopts}
	d.header()
	d.settings()
	if l.Settings.SitePlugin() == "" || adopts {
		d.routes()
	}
	d.partitionTables()
	d.shares()
	d.rules()
	return d.text.String()
}

type draft struct {
	survey
	adopts bool
	text   strings.Builder
}

// prose begins a paragraph. Names from the cluster cannot break out of the comment.
func (d *draft) prose(lines ...string) {
	d.text.WriteString("\n")
	for _, line := range lines {
		d.text.WriteString(strings.TrimSpace("# "+phrase.Visible(line)) + "\n")
	}
}

func (d *draft) state(line string) { d.text.WriteString(line + "\n") }

func (d *draft) suggest(lines ...string) {
	for _, line := range lines {
		d.state("#" + line)
	}
}

// adopt puts a suggestion into force if that was asked for, and no setting puts its effect in doubt.
func (d *draft) adopt(doubt *cluster.Hold, lines ...string) {
	if doubt != nil {
		d.state("# Try this with care. " + phrase.Visible(doubt.String()))
	}
	if d.adopts && doubt == nil {
		d.state(strings.Join(lines, "\n"))
	} else {
		d.suggest(lines...)
	}
}

// doubtOf returns a setting for which gsub holds a change back in any of the partitions, or nil.
func (d *draft) doubtOf(change cluster.Change, partitions ...*cluster.Partition) *cluster.Hold {
	for _, p := range partitions {
		if p == nil {
			continue
		}
		if hold := d.HoldOn(change, p, "", 1); hold != nil {
			return hold
		}
	}
	return nil
}

func (d *draft) header() {
	d.state(fmt.Sprintf("# gsub's rules for the cluster %s (Slurm %v).", quote(d.Name), d.Slurm))
	if d.adopts {
		d.state("# Its routes and shares let the exported script do for every job what gsub does by itself.")
	} else {
		d.state("# As it stands, this file changes nothing: gsub decides as it does without one.")
	}
	d.state("# Remove the # before a suggestion to adopt it, then run: gsub site check FILE")
	lines := []string{"The partitions:"}
	for i := range d.Partitions {
		p := &d.Partitions[i]
		lines = append(lines, fmt.Sprintf("  %-16s %s", p.Name, d.describe(p)))
	}
	d.prose(lines...)
	d.state(fmt.Sprintf("\nversion = %d", site.Version))
}

func (d *draft) describe(p *cluster.Partition) string {
	var traits []string
	count := func(classes []int, kind string) {
		nodes := 0
		for _, class := range classes {
			nodes += d.Classes[class].Count
		}
		if nodes > 0 {
			traits = append(traits, phrase.Count(nodes, kind+" node"))
		}
	}
	count(d.cpuClasses(p.Classes), "CPU")
	count(d.gpuClasses(p.Classes), "GPU")
	if p.MaxTime > 0 {
		traits = append(traits, "up to "+p.MaxTime.Human())
	}
	if p.MaxCPUsPerNode > 0 {
		traits = append(traits, fmt.Sprintf("at most %d CPUs of a node", p.MaxCPUsPerNode))
	}
	if p.Default {
		traits = append(traits, "the default")
	}
	return strings.Join(traits, ", ")
}

func (d *draft) settings() {
	if plugin := d.Settings.SitePlugin(); plugin != "" && !d.adopts {
		d.prose("The controller runs the job_submit plugin "+quote(plugin)+", which may route jobs itself, so gsub only",
			"advises. If it does not route, delete this line, and gsub will route and fill in CPUs.")
		d.state("routing = false")
	}
	d.prose("The real sbatch, if it is not on PATH.")
	d.suggest(`sbatch = "/usr/bin/sbatch"`)
	if feature := d.cpuFeature(); feature != "" {
		d.prose("Every CPU node has this feature and no GPU node has, so it can stand in for --exclude.")
		d.suggest("cpu_feature = " + quote(feature))
	}
	if len(d.leftovers()) > 0 {
		d.prose("Let GPU jobs overtake the CPU jobs that may borrow cores of GPU nodes.")
		d.suggest("borrower_nice = 1000")
	}
}

func (d *draft) cpuFeature() string {
	// A feature such as nogpu will stay true of new nodes, where one that names a processor may not.
	features := d.Features()
	slices.SortStableFunc(features, func(a, b string) int { return strings.Count(b, "pu") - strings.Count(a, "pu") })
	for _, feature := range features {
		isPlain := strings.Trim(strings.ToLower(feature), "abcdefghijklmnopqrstuvwxyz0123456789_.-") == ""
		misleads := func(c cluster.Class) bool { return slices.Contains(c.Features, feature) == c.HasGPUs() }
		if isPlain && !slices.ContainsFunc(d.Classes, misleads) {
			return feature
		}
	}
	return ""
}

// quote writes a TOML string.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(phrase.Visible(text)) + `"`
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
