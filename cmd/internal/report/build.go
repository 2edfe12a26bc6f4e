package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/layout"
	"gsub/internal/query"
	"gsub/internal/slurm"
	"gsub/site"
)

const (
	// settingsPatience is for questions that a sound slurmdbd answers at once. A day of jobs may take minutes.
	settingsPatience = 20 * time.Second
	runsAhead        = 4096
	runsInStepCall   = 5000
	// maxKinds bounds each memory of like jobs.
	maxKinds = 20_000
)

// Source is what a report is made from.
type Source struct {
	Reader  history.Reader
	Slurm   slurm.Commands
	Window  history.Window
	Cluster *cluster.Snapshot
	Rules   *site.Rules // with no Path, none are tried
	// Progress is called after each page, with the moment reached and the jobs so far.
	Progress func(reached time.Time, jobs int)
}

// Build reads the window's history, and fails rather than give a total that it knows to be too small.
func Build(ctx context.Context, src Source) (*Report, error) {
	s := src.Cluster
	if !s.Settings.Accounting {
		return nil, history.ErrNoAccounting
	}
	t := newTally(src)
	if len(t.classes) == 0 {
		return nil, errors.New("no node of this cluster has a GPU")
	} else if !tracksGPUs(s) {
		return nil, errors.New("accounting does not record who held GPUs, so stranding cannot be told; " +
			"add gres/gpu to AccountingStorageTRES in slurm.conf, and report on the time after that")
	}
	quick, cancel := context.WithTimeout(ctx, settingsPatience)
	defer cancel()
	store, err := src.Reader.Store(quick, s.User.Name)
	if err == nil && store.GPUUse {
		t.interval, err = src.Reader.SampleInterval(quick)
	}
	if s.User.Admin {
		store.Privacy = history.ShowsAllJobs
	}
	const remedy = "; run the report as root, or as a user whose AdminLevel is Operator"
	if err != nil {
		return nil, err
	} else if store.Privacy == history.HidesJobs {
		return nil, errors.New("PrivateData=jobs in slurmdbd.conf hides other users' jobs from you" + remedy)
	}
	outages, outagesErr := src.Reader.Outages(quick, s.Name, src.Window)
	maintenance, maintenanceErr := src.Reader.Maintenance(quick, s.Name, src.Window)
	hardware, hardwareErr := src.Reader.HardwareSince(quick, s.Name, src.Window.Since)
	t.pendingReasons, _ = src.Slurm.PendingReasons(quick) // a job that the user may not see counts as waiting for a GPU
	for _, outage := range slices.Concat(outages, maintenance) {
		if n := t.nodes[outage.Node]; n != nil {
			t.schedule(event{outage: n}, outage.Start, outage.End)
		}
	}
	if err := t.read(ctx, src); err != nil {
		return nil, err
	}
	if store.Privacy == history.PrivacyUnknown && !t.othersSeen {
		return nil, errors.New("sacct shows no other user's job, and this Slurm does not say whether PrivateData=jobs in " +
			"slurmdbd.conf " +
			"hides them" + remedy)
	}
	t.sum()
	t.HardwareChanges = hardwareChanges(hardware)
	t.Estimated = len(t.HardwareChanges) > 0 || t.goneRuns > 0
	t.Cure = cure(t.layout, t.ByCause[0])
	t.Notes = t.notes(s, store, cmp.Or(outagesErr, hardwareErr), maintenanceErr)
	return &t.Report, nil
}

func newTally(src Source) *tally {
	t := &tally{replay: newReplay(layout.New(src.Cluster, src.Rules), src.Window),
		seen: map[int64]uint64{}, interrupted: map[int64]bool{}}
	t.RulesFile = src.Rules.Path
	if t.RulesFile != "" {
		t.trial = newTrial(src.Cluster, src.Rules)
	}
	return t
}

func tracksGPUs(s *cluster.Snapshot) bool {
	untracked := func(kind string) bool { return !slices.Contains(s.Settings.TRES, "gres/gpu:"+kind) }
	return slices.Contains(s.Settings.TRES, "gres/gpu") ||
		!slices.ContainsFunc(s.Classes, func(c cluster.Class) bool { return slices.ContainsFunc(c.GPUTypes(), untracked) })
}

// read counts one page while sacct is at work on the next.
func (t *tally) read(ctx context.Context, src Source) error {
	type item struct {
		run     *history.Run
		pageEnd time.Time
	}
	items := make(chan item, runsAhead)
	reading, stop := context.WithCancel(ctx)
	defer stop()
	src.Window.AfterPage = func(until time.Time) error { items <- item{pageEnd: until}; return reading.Err() }
	wait := query.Background(func() error {
		defer close(items)
		return src.Reader.Runs(reading, src.Window, func(run *history.Run) error { items <- item{run: run}; return nil })
	})
	var err error
	var stepless []placed
	for next := range items {
		if err != nil || ctx.Err() != nil {
			continue // until sacct has gone
		}
		if run := next.run; run != nil {
			t.othersSeen = t.othersSeen || run.User != src.Cluster.User.Name
			t.trial.learnGroups(ctx, run.User)
			if p := t.count(run); p.nodes != nil && t.needsSteps(p) {
				stepless = append(stepless, p)
			} else if p.nodes != nil {
				t.place(p)
			}
		}
		if next.run == nil || len(stepless) == runsInStepCall {
			err = t.placeWithSteps(ctx, src.Reader, stepless)
			stepless = nil
			if err != nil {
				stop()
			}
		}
		if next.run == nil {
			t.advance(next.pageEnd)
			src.Progress(next.pageEnd, t.Jobs.Total)
		}
	}
	if readErr := wait(); err == nil {
		err = errors.Join(readErr, ctx.Err())
	}
	return err
}

func (t *tally) placeWithSteps(ctx context.Context, reader history.Reader, all []placed) error {
	runs := make([]*history.Run, len(all))
	for i, p := range all {
		runs[i] = p.Run
	}
	err := reader.AddSteps(ctx, runs)
	for _, p := range all {
		t.place(p)
	}
	return err
}

func gpusOf(c *class) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", c.GPUs(), strings.Join(c.GPUTypes(), ",")))
}
