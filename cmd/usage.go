package cmd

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

	"github.com/spf13/cobra"

	"gsub/cmd/internal/past"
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

type usageReport struct {
	Version int           `json:"version"`
	Since   string        `json:"since,omitempty"`
	Groups  []*past.Group `json:"groups"`
	Unknown string        `json:"unknown,omitempty"`
}

func newUsage() *cobra.Command {
	var asJSON bool
	var since string
	command := &cobra.Command{
		Use:   "usage [--since T] [JOBID...]",
		Short: "Show what your jobs asked for and used, and what to ask for next",
		Long: `Hold the time, CPUs, memory and GPUs that jobs were given against what they used.
Like jobs are grouped, and each group gets the options to give next time, with
headroom. With no id, it shows your own jobs of the last seven days.`,
		Example:               "  gsub usage\n  gsub usage --since 2030-01-31\n  gsub usage 4182 4190 --json",
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, ids []string) error {
			if len(ids) > 0 && command.Flags().Changed("since") {
				return errors.New("give --since or the ids of jobs, but not both")
			}
			report, err := loadWorld().inquire(command.Context()).usage(since, ids)
			return show(report, err, asJSON, stdout().usage)
		},
	}
	command.Flags().StringVar(&since, "since", "7d", "begin at `T`: an age such as 7d or 12h, or a time as sacct takes it")
	jsonFlag(command, &asJSON)
	return command
}

func (q *inquiry) usage(since string, ids []string) (*usageReport, error) {
	report := &usageReport{Version: reportVersion}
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

func (q *inquiry) ownJobs(window history.Window) ([]*past.Job, error) {
	ctx, cancel := context.WithCancel(q.ctx)
	defer cancel()
	watchdog := time.AfterFunc(pagePatience, cancel)
	defer watchdog.Stop()
	window.User, window.Steps = strconv.Itoa(os.Getuid()), true
	defer stderr().progress("")
	window.AfterPage = func(reached time.Time) error {
		watchdog.Reset(pagePatience)
		stderr().progress("gsub: reading " + reached.Format(time.DateOnly))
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

func (s screen) usage(r *usageReport) {
	if since, err := time.Parse(time.RFC3339, r.Since); len(r.Groups) == 0 && err == nil {
		s.line("no job of yours has run since %s", since.Format(time.DateTime))
	} else if len(r.Groups) == 0 {
		s.line("nothing has run yet; 'gsub why JOBID' says why")
	}
	shown := r.Groups
	if older := len(shown) - maxGroups; older > 0 && r.Since != "" {
		shown = shown[older:]
		s.line("%d earlier groups are left out; --json has them all\n", older)
	}
	for i, g := range shown {
		if i > 0 {
			s.line("")
		}
		heading := "used"
		if len(g.JobIDs) > 1 {
			heading = "most used"
		}
		s.line("%s  %s: %s", s.paint(bold, shorten(g.Name, 30)), causesText(g.Causes), shorten(strings.Join(g.JobIDs, ","), 32))
		s.use(g.Asked, g.Used, heading, g.Notes)
		s.restarts("  ", g.Restarts)
		s.next("  ", g.Next)
	}
	if r.Unknown != "" {
		s.prose("", r.Unknown)
	}
}

func (s screen) use(asked past.Asked, used past.Used, heading string, notes []string) {
	const format = "  %-7s %-20s %s"
	s.line("%s", s.paint(faint, fmt.Sprintf(format, "", "asked", heading)))
	row := func(when bool, label, asked, used string) {
		if when {
			s.line(format, label, asked, cmp.Or(used, "not measured"))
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
		s.prose("  ", note)
	}
}
