package why

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"gsub/cmd/internal/past"
	"gsub/cmd/internal/ui"
	"gsub/internal/history"
	"gsub/internal/phrase"
)

const (
	// maxGroups is how many of a span of time are printed for people.
	maxGroups = 25
	// maxLive bounds the running jobs whose nodes are asked for their use.
	maxLive = 20
	// pagePatience is how long slurmdbd may take over one day of one user's jobs.
	pagePatience = 2 * time.Minute
)

// UsageReport holds what jobs asked for against what they used.
type UsageReport struct {
	Version int           `json:"version"`
	Since   string        `json:"since,omitempty"`
	Groups  []*past.Group `json:"groups"`
	Unknown string        `json:"unknown,omitempty"`
}

// Usage reports on the jobs with these ids, or else on those since a time.
func (q *Inquiry) Usage(since string, ids []string) (*UsageReport, error) {
	report := &UsageReport{Version: ui.JSONVersion}
	var jobs []*past.Job
	if len(ids) == 0 {
		window, err := history.NewWindow(since, "", time.Now())
		if err != nil {
			return nil, err
		}
		if jobs, err = q.ownJobs(window); err != nil {
			return nil, err
		}
		report.Since = window.Since.Format(time.RFC3339)
	}
	seen := map[string]bool{}
	for id := range strings.FieldsFuncSeq(strings.Join(ids, ","), func(c rune) bool { return c == ',' }) {
		found, err := q.find(id)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, slices.DeleteFunc(found, func(j *past.Job) bool { again := seen[j.ID]; seen[j.ID] = true; return again })...)
	}
	running := slices.DeleteFunc(slices.Clone(jobs), func(j *past.Job) bool { return j.State != history.Running })
	for _, j := range running[:min(len(running), maxLive)] {
		q.addLive(j)
	}
	if report.Groups = q.site().Usage(jobs); len(ids) > 0 {
		report.Unknown = q.unknown(jobs)
	}
	return report, nil
}

func (q *Inquiry) ownJobs(window history.Window) ([]*past.Job, error) {
	ctx, cancel := context.WithCancel(q.ctx)
	defer cancel()
	watchdog := time.AfterFunc(pagePatience, cancel)
	defer watchdog.Stop()
	window.User, window.Steps = strconv.Itoa(os.Getuid()), true
	defer q.Stderr.Progress("")
	window.AfterPage = func(reached time.Time) error {
		watchdog.Reset(pagePatience)
		q.Stderr.Progress("gsub: reading " + reached.Format(time.DateOnly))
		return nil
	}
	var runs []history.Run
	err := q.books.Runs(ctx, window, func(run *history.Run) error { runs = append(runs, *run); return nil })
	if errors.Is(err, context.Canceled) {
		err = history.ErrUnreachable
	} else if errors.Is(err, history.ErrNoAccounting) {
		err = fmt.Errorf("%w; 'gsub usage JOBID' still measures a job while it runs", err)
	}
	return past.Merge(history.Group(runs), nil), err
}

// PrintUsage shows the report to a person.
func PrintUsage(s ui.Screen, r *UsageReport) {
	if since, err := time.Parse(time.RFC3339, r.Since); len(r.Groups) == 0 && err == nil {
		s.Line("no job of yours has run since %s", since.Format(time.DateTime))
	} else if len(r.Groups) == 0 {
		s.Line("nothing has run yet; 'gsub why JOBID' says why")
	}
	shown := r.Groups
	if older := len(shown) - maxGroups; older > 0 && r.Since != "" {
		shown = shown[older:]
		s.Line("%d earlier groups are left out; --json has them all\n", older)
	}
	for i, g := range shown {
		if i > 0 {
			s.Line("")
		}
		heading := "used"
		if len(g.JobIDs) > 1 {
			heading = "most used"
		}
		s.Line("%s  %s: %s", s.Paint(ui.Bold, ui.Shorten(g.Name, 30)), causesText(g.Causes), ui.Shorten(strings.Join(g.JobIDs, ","), 32))
		printUse(s, g.Asked, g.Used, heading, g.Notes)
		printRestarts(s, "  ", g.Restarts)
		printNext(s, "  ", g.Next)
	}
	if r.Unknown != "" {
		s.Prose("", r.Unknown)
	}
}

func printUse(s ui.Screen, asked past.Asked, used past.Used, heading string, notes []string) {
	const format = "  %-7s %-20s %s"
	s.Line("%s", s.Paint(ui.Faint, fmt.Sprintf(format, "", "asked", heading)))
	row := func(when bool, label, asked, used string) {
		if when {
			s.Line(format, label, asked, cmp.Or(used, "not measured"))
		}
	}
	var nodes, cpus, memory, gpus string
	if used.CPUs != nil {
		nodes, cpus = strconv.Itoa(*used.Nodes), fmt.Sprintf("%.1f busy on average", *used.CPUs)
	}
	if used.Memory != nil {
		memory = used.Memory.Human() + " at its peak"
	}
	if used.GPUPercent != nil {
		gpus = fmt.Sprintf("peaks of %d%% (of %d%%) and %s of memory", *used.GPUPercent, 100*asked.GPUs, used.GPUMemory.Human())
	}
	limit, size := "no limit of its own", "-"
	if asked.Minutes > 0 {
		limit = asked.Minutes.Human()
	}
	if asked.Memory > 0 && asked.Nodes > 1 {
		size = asked.Memory.Human() + " a node"
	} else if asked.Memory > 0 {
		size = asked.Memory.Human()
	}
	row(true, "time", limit, phrase.Duration(time.Duration(used.Seconds)*time.Second))
	row(asked.Nodes > 1, "nodes", strconv.Itoa(asked.Nodes), nodes)
	row(true, "CPUs", strconv.Itoa(asked.CPUs), cpus)
	row(true, "memory", size, memory)
	row(asked.GPUs > 0, "GPUs", strconv.Itoa(asked.GPUs), gpus)
	for _, note := range notes {
		s.Prose("  ", note)
	}
}
