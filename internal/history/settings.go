package history

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"gsub/internal/release"
	"gsub/internal/slurm"
)

// Privacy is whether slurmdbd shows a user the jobs of others.
type Privacy int

// Newer releases do not publish slurmdbd's PrivateData.
const (
	PrivacyUnknown Privacy = iota
	ShowsAllJobs
	HidesJobs
)

// Store is what slurmdbd says of itself.
type Store struct {
	Privacy                       Privacy
	GPUUse                        bool   // gres/gpuutil is tracked
	PurgeJobAfter, PurgeStepAfter string // "" for never
}

// Store asks slurmdbd for its settings, as they bear on a user.
func (r Reader) Store(ctx context.Context, user string) (store Store, err error) {
	// Only sacct words the faults plainly. No job has this id.
	if err := r.sacct(ctx, "JobID", func(*Run) error { return nil }, "--jobs=67108863"); err != nil {
		return store, err
	}
	var slurm release.Version
	inSlurmdbd := false
	err = r.eachLine(ctx, "sacctmgr", []string{"show", "config"}, func(line string) {
		switch key, value := setting(line); {
		case strings.HasPrefix(line, "SlurmDBD configuration"):
			inSlurmdbd = true
		case key == "SLURM_VERSION":
			slurm, _ = release.Parse(value)
		case !inSlurmdbd, value == "NONE", key == "PrivateData" && slurm.MayHave(release.MisreportsPrivateData):
		case key == "PrivateData" && strings.Contains(value, "jobs"):
			store.Privacy = HidesJobs
		case key == "PrivateData":
			store.Privacy = ShowsAllJobs
		case key == "PurgeJobAfter":
			store.PurgeJobAfter = value
		case key == "PurgeStepAfter":
			store.PurgeStepAfter = value
		}
	})
	if err == nil {
		err = r.eachLine(ctx, "sacctmgr", []string{"-nP", "show", "tres", "format=name"}, func(name string) {
			store.GPUUse = store.GPUUse || name == "gpuutil"
		})
	}
	if err == nil && store.Privacy != ShowsAllJobs && user != "" {
		args := []string{"-nP", "show", "user", "name=" + user, "format=adminlevel"}
		err = r.eachLine(ctx, "sacctmgr", args, func(level string) {
			if level == "Operator" || level == "Administrator" {
				store.Privacy = ShowsAllJobs
			}
		})
	}
	return store, err
}

// Controller is what slurm.conf says of how jobs are measured and remembered.
type Controller struct {
	SampleInterval time.Duration // between samples of a task's use; 0 if none are taken
	OverMemoryKill bool          // Slurm itself kills a step whose sample is past its memory
	MinJobAge      time.Duration // for which an ended job is remembered at least; 0 for ever
}

// Controller asks the controller for its settings.
func (r Reader) Controller(ctx context.Context) (Controller, error) {
	var c Controller
	seconds, gathers := 30, false
	err := r.eachLine(ctx, "scontrol", []string{"show", "config"}, func(line string) {
		switch key, value := setting(line); key {
		case "JobAcctGatherType":
			gathers = value != "(null)" && !strings.HasSuffix(value, "none")
		case "JobAcctGatherFrequency":
			for item := range strings.SplitSeq(strings.ToLower(value), ",") {
				item = strings.TrimPrefix(item, "task=")
				if item != "" && strings.Trim(item, "0123456789") == "" {
					seconds = count(item)
				}
			}
		case "JobAcctGatherParams":
			c.OverMemoryKill = strings.Contains(strings.ToLower(value), "overmemorykill")
		case "MinJobAge":
			c.MinJobAge = time.Duration(count(strings.TrimSuffix(value, " sec"))) * time.Second
		}
	})
	if err == nil && gathers {
		c.SampleInterval = time.Duration(seconds) * time.Second
	}
	return c, err
}

// SampleInterval asks the controller how often a task's use is sampled. It is 0 if it never is.
func (r Reader) SampleInterval(ctx context.Context) (time.Duration, error) {
	c, err := r.Controller(ctx)
	return c.SampleInterval, err
}

// Outage is a time in which a node took no new jobs. End is zero while it lasts.
type Outage struct {
	Node       string
	Start, End time.Time
}

// Outages lists when nodes were down or drained. PrivateData=events makes it fail.
func (r Reader) Outages(ctx context.Context, cluster string, w Window) (outages []Outage, err error) {
	args := []string{"-nP", "show", "event", "event=node", "cluster=" + cluster,
		"start=" + sacctTime(w.Since), "end=" + sacctTime(w.Until), "format=nodename,timestart,timeend,state"}
	err = r.eachLine(ctx, "sacctmgr", args, func(line string) {
		cells := strings.Split(line, "|")
		// A cloud node that is only powered down takes jobs.
		out := func(state string) bool { return strings.HasPrefix(cells[3], state) }
		if len(cells) != 4 || !slices.ContainsFunc([]string{"DOWN", "DRAIN", "DRNG", "FAIL", "FUT", "INVAL"}, out) {
			return
		}
		start, _ := slurm.ParseMoment(cells[1])
		if end, err := slurm.ParseMoment(cells[2]); err == nil && !start.IsZero() {
			outages = append(outages, Outage{cells[0], start, end})
		}
	})
	return outages, err
}

func setting(line string) (key, value string) {
	key, value, _ = strings.Cut(line, "=")
	return strings.TrimSpace(key), strings.TrimSpace(value)
}

func (r Reader) eachLine(ctx context.Context, name string, args []string, each func(line string)) error {
	return r.run(ctx, name, args, func(output io.Reader) error {
		lines := bufio.NewScanner(output)
		lines.Buffer(nil, maxCell)
		for lines.Scan() {
			each(lines.Text())
		}
		return lines.Err()
	})
}
