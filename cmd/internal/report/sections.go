package report

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/phrase"
)

const (
	// maxRows is how many users, accounts or partitions a table lists. The JSON has them all.
	maxRows     = 10
	causesTitle = "Stranded by cause"
)

// Section is a part of the report, as both the terminal and the page show it. Nothing in it is escaped.
type Section struct {
	Title   string
	Heading []string
	Rows    [][]string // the first column is text, and the others are figures
	Items   []Item
}

// Item is a paragraph, with any lines to show under it as they are.
type Item struct {
	Text  string
	Lines []string
}

func (s *Section) row(cells ...string) { s.Rows = append(s.Rows, cells) }

func (s *Section) say(format string, args ...any) *Item {
	s.Items = append(s.Items, Item{Text: fmt.Sprintf(format, args...)})
	return &s.Items[len(s.Items)-1]
}

// Title names the cluster and the time.
func (r *Report) Title() string {
	const layout = "2006-01-02 15:04"
	return fmt.Sprintf("GPUs of %s, %s to %s", r.Cluster, r.Since.Format(layout), r.Until.Format(layout+" MST"))
}

// Headline is the report in a few sentences.
func (r *Report) Headline() string {
	if r.Estimated {
		return "These are estimates, since the hardware has changed. " + r.finding()
	}
	return r.finding()
}

func (r *Report) finding() string {
	h := r.GPUHours
	if h.Stranded == 0 {
		return fmt.Sprintf("None of %s GPU-hours was stranded: no idle GPU lacked a core or memory.", amount(h.Total))
	}
	return fmt.Sprintf("%s of %s GPU-hours (%s) were stranded: idle, with no core or memory left to use them. "+
		"The largest cause was %s.",
		amount(h.Stranded), amount(h.Total), percent(h.Stranded, h.Total), r.ByCause[0].Cause.words())
}

func (c Cause) words() string {
	switch c {
	case CPUJobs:
		return "CPU jobs on GPU nodes"
	case GPUJobs:
		return "GPU jobs with more than their share of cores"
	default:
		return "jobs with more than their share of memory"
	}
}

// Sections lists those that have something to say.
func (r *Report) Sections() (sections []Section) {
	limits := Section{Title: "What accounting cannot tell"}
	for _, note := range r.Notes {
		limits.say("%s", note)
	}
	for _, s := range []Section{
		r.totals(),
		r.causes(),
		users("Stranded by user", r.ByUser, r.GPUHours.Stranded),
		groups("account", r.ByAccount),
		groups("partition", r.ByPartition),
		r.worstJobs(),
		r.classes(),
		r.days(),
		users("Held but never used, by user", r.UnusedByUser, r.GPUHours.Allocated),
		r.jobs(),
		r.rules(),
		r.cure(),
		limits,
	} {
		if len(s.Rows) > 0 || len(s.Items) > 0 {
			sections = append(sections, s)
		}
	}
	return sections
}

func (r *Report) totals() Section {
	h, s := r.GPUHours, Section{Title: "GPU-hours"}
	s.Heading = []string{"", "GPU-hours", "of all"}
	row := func(name string, hours float64) { s.row(name, amount(hours), percent(hours, h.Total)) }
	row("in all", h.Total)
	row("allocated", h.Allocated)
	if h.Unused == nil {
		s.row("  held but never used", "not measured", "")
	} else {
		row("  held but never used", *h.Unused)
	}
	row("  unasked, with whole nodes", h.Unasked)
	row("stranded", h.Stranded)
	row("  while a GPU job waited", h.WhileWaiting)
	row("down or drained", h.Down)
	row("free", h.free())
	s.say("Waiting jobs would have taken %s idle GPU-hours, had those nodes had all the cores and memory that "+
		"they asked for.", amount(h.Blocked))
	return s
}

func (r *Report) causes() Section {
	s := Section{Title: causesTitle}
	s.Heading = []string{"cause", "GPU-hours", "share"}
	for _, c := range r.ByCause {
		if r.GPUHours.Stranded > 0 {
			s.row(fmt.Sprintf("%s (%s)", c.Cause.words(), c.Cause), amount(c.GPUHours),
				percent(c.GPUHours, r.GPUHours.Stranded))
		}
	}
	return s
}

func (r *Report) cure() Section {
	if r.Cure == nil {
		return Section{}
	}
	s := Section{Title: "The cure for " + r.Cure.Cause.words()}
	for _, point := range r.Cure.Points {
		text := fmt.Sprintf("[%s] %s.", point.ID, point.Problem)
		if point.Cost != "" {
			text += " The cost: " + point.Cost + "."
		}
		s.say("%s", text).Lines = point.Lines
	}
	audit := "'gsub site audit' has no setting to add against this."
	rule := "A rule that limits cpus_per_gpu and mem_per_gpu refuses such jobs"
	if len(r.Cure.Points) > 0 {
		audit = "That is from 'gsub site audit', which gives all its points in the order in which to apply them."
	}
	if r.Cure.Cause == CPUJobs {
		rule = "gsub routes CPU jobs away from these nodes, and a rule that requires node_gpus = 0 refuses " +
			"those that insist"
	}
	s.say("%s %s; 'gsub site report --rules FILE' shows whom it would touch.", audit, rule)
	return s
}

func users(title string, all []UserHours, total float64) Section {
	s := Section{Title: title}
	s.Heading = []string{"user", "GPU-hours", "share"}
	var rest float64
	for i, u := range all {
		if i < maxRows {
			s.row(u.User, amount(u.GPUHours), percent(u.GPUHours, total))
		} else {
			rest += u.GPUHours
		}
	}
	if rest > 0 {
		s.row(phrase.Count(len(all)-maxRows, "other"), amount(rest), percent(rest, total))
	}
	return s
}

func groups(kind string, all []GroupHours) Section {
	s := Section{Title: "By " + kind, Heading: []string{kind, "allocated", "stranded"}}
	var rest GroupHours
	for i, group := range all {
		if i < maxRows {
			s.row(group.Name, amount(group.Allocated), amount(group.Stranded))
		} else {
			rest.Allocated += group.Allocated
			rest.Stranded += group.Stranded
		}
	}
	if len(all) > maxRows {
		s.row(phrase.Count(len(all)-maxRows, "other"), amount(rest.Allocated), amount(rest.Stranded))
	}
	return s
}

func (r *Report) worstJobs() Section {
	s := Section{Title: "The jobs that stranded most",
		Heading: []string{"job", "user", "partition", "cause", "GPU-hours"}}
	for _, j := range r.WorstJobs {
		s.row(j.JobID, j.User, j.Partition, string(j.Cause), amount(j.GPUHours))
	}
	return s
}

func (r *Report) classes() Section {
	s := Section{Title: "By class of node"}
	s.Heading = []string{"nodes", "GPU-hours", "allocated", "stranded", "of all"}
	for _, c := range r.Classes {
		s.row(c.Nodes+", "+c.GPUs, amount(c.Hours.Total), amount(c.Hours.Allocated), amount(c.Hours.Stranded),
			percent(c.Hours.Stranded, c.Hours.Total))
	}
	return s
}

func (r *Report) days() Section {
	periods, days := r.periods(32)
	s := Section{Title: "By day"}
	s.Heading = []string{"from", "allocated", "stranded", "of all", "jobs", "through gsub"}
	if days > 1 {
		s.Title = fmt.Sprintf("By %d days", days)
	}
	for _, p := range periods {
		s.row(p.Date, amount(p.Hours.Allocated), amount(p.Hours.Stranded), percent(p.Hours.Stranded, p.Hours.Total),
			whole(p.Jobs.Total),
			percent(float64(p.Jobs.ThroughGsub), float64(p.Jobs.Total)))
	}
	return s
}

func (r *Report) jobs() Section {
	s := Section{Title: "Jobs, and their waits in hours"}
	s.Heading = []string{"", "started", "mean", "median", "95%", "still waiting"}
	row := func(name string, w Waits) {
		wait := func(seconds float64) string {
			if w.Started == 0 {
				return "-"
			}
			return amount(seconds / secondsInHour)
		}
		s.row(name, whole(w.Started), wait(w.Mean), wait(float64(w.Median)), wait(float64(w.P95)), whole(w.StillWaiting))
	}
	row("GPU jobs", r.Waits.GPU)
	row("CPU jobs", r.Waits.CPU)
	s.say("%s of %s jobs (%s) went through gsub.", whole(r.Jobs.ThroughGsub), whole(r.Jobs.Total),
		percent(float64(r.Jobs.ThroughGsub), float64(r.Jobs.Total)))
	if lost := r.Restarts; lost.Interrupted > 0 {
		s.say("Runs cut short: %s, of which %s preempted, and %s restarted in this time. "+
			"They lost %s CPU-hours and %s GPU-hours, less any checkpoints.",
			whole(lost.Interrupted), whole(lost.Preempted), whole(lost.Count), amount(lost.LostCPUHours),
			amount(lost.LostGPUHours))
	}
	return s
}

func (r *Report) rules() Section {
	s := Section{Title: "What " + filepath.Base(r.RulesFile) + " would have done"}
	s.Heading = []string{"rule", "changed", "warned", "refused", "users"}
	doubted := map[string][]string{}
	for _, rule := range r.Rules {
		s.row(rule.ID, whole(rule.Changed), whole(rule.Warned), whole(rule.Refused), whole(rule.Users))
		if rule.Doubt != "" {
			doubted[rule.Doubt] = append(doubted[rule.Doubt], rule.ID)
		}
		var examples []string
		for _, e := range rule.Examples {
			examples = append(examples, fmt.Sprintf("job %s (%s): %s", e.JobID, e.User, e.Outcome))
		}
		if examples != nil {
			s.say("%s, for example:", rule.ID).Lines = examples
		}
	}
	for _, doubt := range slices.Sorted(maps.Keys(doubted)) {
		s.say("Only an estimate for %s: %s.", strings.Join(doubted[doubt], ", "), doubt)
	}
	return s
}
