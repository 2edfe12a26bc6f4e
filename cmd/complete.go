package cmd

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/why/lookup"
	"gsub/completions"
	"gsub/internal/cluster"
	"gsub/internal/job"
)

const (
	// tabPatience is for all the queries of one Tab together. At tabDeadline it ends, whatever is slow.
	tabPatience = 350 * time.Millisecond
	tabDeadline = 440 * time.Millisecond

	// A job that was submitted a moment ago is the likeliest one to depend on.
	jobsLifetime = 2 * time.Second
)

// answerTab answers a shell, if the arguments come from one. cobra's own __complete cannot read sbatch's options.
//
//	__complete WORD...                            cobra's protocol; the last word is the cursor's
//	__completeAt INDEX PROGRAM WORD...            the same, with words after the cursor
//	__completeBash LEFT RIGHT WORD TYPE COLUMNS   see completions.Bash
func answerTab(process *app.Process, args []string) (answered bool) {
	if len(args) == 0 {
		return false
	}
	var reply string
	switch verb, args := args[0], args[1:]; {
	case verb == cobra.ShellCompRequestCmd || verb == cobra.ShellCompNoDescRequestCmd:
		words := slices.Concat([]string{"gsub"}, args, []string{""})
		reply = completeInTime(process, words[:max(1, len(args))+1],
			max(1, len(args))).Protocol(verb == cobra.ShellCompRequestCmd)
	case verb == "__completeAt" && len(args) > 0:
		at, _ := strconv.Atoi(args[0])
		reply = completeInTime(process, args[1:], at).Protocol(true)
	case verb == "__completeBash" && len(args) == 5:
		// COMP_TYPE is the character ?, ! or @ where readline lists.
		tab := completions.Bash{Left: args[0], Right: args[1], Replaced: args[2],
			Listing: slices.Contains([]string{"63", "33", "64"}, args[3])}
		tab.Columns, _ = strconv.Atoi(args[4])
		words, at := tab.Words()
		reply = tab.Reply(completeInTime(process, words, at))
	default:
		return false
	}
	_, _ = io.WriteString(process.Stdout, reply)
	return true
}

// completeInTime gives no candidates in place of a panic, or of a wait for a file system.
func completeInTime(process *app.Process, words []string, at int) completions.Answer {
	if at < 1 || at >= len(words) {
		return completions.Answer{Paths: completions.Files}
	}
	answer := make(chan completions.Answer, 1)
	go func() {
		defer func() {
			if recover() != nil {
				answer <- completions.Answer{}
			}
		}()
		answer <- completions.Complete(lineAt(process, words, at), tabSources(process))
	}()
	select {
	case a := <-answer:
		return a
	case <-time.After(tabDeadline):
		return completions.Answer{}
	}
}

func lineAt(process *app.Process, words []string, at int) completions.Line {
	line := completions.Line{Before: words[1:at], Word: words[at], After: words[at+1:]}
	_, isLink := app.CommandNamed(filepath.Base(words[0]))
	line.Foreign = isLink && !isSelf(words[0])
	args, isVerb := verbArguments(process, words[:at])
	switch {
	case isVerb && !line.Foreign:
		line.Before, line.Place = args, completions.InVerb
		if command, rest := app.CutCommand(args); command != job.Sbatch {
			line.Command, line.Before, line.Place = command, rest, completions.InSubmission
		} else if len(args) > 0 && args[0] == "check" {
			line.Command, line.Before = cutCheckedCommand(args)
		}
	case at == 1 && !isLink:
		line.Place = completions.AtFirstWord
	default:
		line.Command, line.Before = standsInFor(words[:at])
	}
	return line
}

// cutCheckedCommand takes srun or salloc out of the words of gsub check, where only its own flags may come first.
func cutCheckedCommand(args []string) (job.Command, []string) {
	for i := 1; i < len(args); i++ {
		switch name, _, _ := strings.Cut(args[i], "="); {
		case args[i] == "--snapshot":
			i++
		case name != "--snapshot" && name != "--json":
			command, rest := app.CutCommand(args[i:])
			return command, slices.Concat(args[:i], rest)
		}
	}
	return job.Sbatch, args
}

func isSelf(command string) bool {
	path, _ := exec.LookPath(command)
	executable, _ := os.Executable()
	other, otherErr := os.Stat(path)
	self, selfErr := os.Stat(executable)
	return otherErr == nil && selfErr == nil && os.SameFile(self, other)
}

func tabSources(process *app.Process) *completions.Sources {
	deadline := time.Now().Add(tabPatience)
	w := process.Load()
	slurm := w.Slurm()
	return &completions.Sources{
		Dir: w.Dir, Home: w.Getenv("HOME"), Env: w.Env, Rules: w.Rules, Defaults: app.DefaultsPath,
		Verbs: func() *cobra.Command {
			root := newRoot(process)
			root.InitDefaultHelpCmd()
			return root
		},
		Cluster: func() *cluster.Snapshot {
			s, _ := w.RecentCluster(time.Until(deadline))
			return s
		},
		Release: func() job.Version { return askBriefly("release", app.PluginsLifetime, deadline, slurm.Release) },
		Jobs:    func() []cluster.OwnJob { return askBriefly("own-jobs", jobsLifetime, deadline, slurm.OwnJobs) },
		EndedJobs: func() []completions.EndedJob {
			return askBriefly("ended-jobs", jobsLifetime, deadline,
				func(ctx context.Context) ([]completions.EndedJob, error) {
					return lookup.Ended(ctx, w)
				})
		},
		Reservations: func() []cluster.Reservation {
			return askBriefly("reservations", app.DefaultLifetime, deadline, slurm.Reservations)
		},
		Licenses: func() []cluster.License { return askBriefly("licenses", app.DefaultLifetime, deadline, slurm.Licenses) },
	}
}

// askBriefly returns a cached answer, or the zero value if none comes by the deadline.
func askBriefly[T any](kind string, lifetime time.Duration, deadline time.Time,
	ask func(context.Context) (T, error)) (value T) {
	// A query with no time left would fail, and its failure be cached.
	const leastPatience = 40 * time.Millisecond
	type answer struct{ Value T }
	query := app.Cached[answer](kind)
	query.Lifetime, query.Patience = lifetime, max(time.Until(deadline), leastPatience)
	query.Ask = func(ctx context.Context, _ *answer) (*answer, error) {
		value, err := ask(ctx)
		return &answer{value}, err
	}
	if got, err := query.Get(); err == nil {
		value = got.Value
	}
	return value
}
