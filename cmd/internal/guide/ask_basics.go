package guide

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"gsub/internal/job"
)

func askCommand(in *interview) error {
	return in.askText("What should the job run?", in.draft.command, func(line string) error {
		return startLine(in, line, hasDirectives)
	})
}

func askAccount(in *interview) error {
	user := in.judge.input.Cluster.User
	accounts := user.Accounts()
	preset, isSet := in.judge.input.Grammar.Parse(in.judge.call, job.Script{}).Request.First("account")
	if len(accounts) < 2 || (isSet && preset.Origin.Source == job.FromEnvironment) {
		return nil
	}
	actions := make([]action, len(accounts))
	for i, name := range accounts {
		actions[i] = action{label: name, do: func() error {
			if !strings.EqualFold(in.draft.value("account"), name) {
				in.draft = in.draft.set("account", name)
			}
			return nil
		}}
		if name == user.DefaultAccount {
			actions[i].detail = "your default"
		}
	}
	current := strings.ToLower(cmp.Or(in.draft.value("account"), preset.Value, user.DefaultAccount))
	return in.menu("Which account is charged?", max(0, slices.Index(accounts, current)), actions...)
}

func askTime(in *interview) error {
	const hour, year = int(job.Hour), int(365 * job.Day)
	minutes := quantity{
		trial: func(n int) draft { return in.draft.set("time", job.Minutes(n).String()) },
		words: func(n int) string { return job.Minutes(n).Human() },
	}
	samples := []int{hour, 1, 10, 4 * hour, int(job.Day)}
	var trials []draft
	for _, n := range samples {
		trials = append(trials, minutes.trial(n))
	}
	// A rule that sets a least time was against every earlier trial, yet this answer can meet it.
	j := in.judge.ignoring(slices.DeleteFunc(in.judge.sharedWarnings(trials...), func(id string) bool {
		return !slices.Contains(in.judge.ignored, id)
	}))

	allowed := samples[max(0, slices.IndexFunc(trials, j.runs))]
	most := j.most(minutes, allowed, year)
	question := "How long at most?"
	if most < year && j.runs(minutes.trial(most)) {
		question += " (up to " + minutes.words(most) + ")"
	}
	current := int(j.request(in.draft).Time)
	usual := cmp.Or(current, min(most, max(allowed, hour)))
	return in.askText(question, minutes.words(usual), func(answer string) error {
		limit, err := parseTime(answer)
		if err != nil {
			return err
		}
		if err := j.checkLimit(minutes, allowed, int(limit)); err != nil {
			if in.draft.source == "" && in.draft.requeue.runs == 0 {
				err = fmt.Errorf(`%w. To run for longer, choose %q under "more options" at the end`, err, requeueLabel)
			}
			return err
		}
		next := in.draft
		if int(limit) != current {
			next = minutes.trial(int(limit))
		}
		return in.accept(j, next, next)
	})
}

func askName(in *interview) error {
	const longest = 200
	current := in.draft.value("job-name")
	namesLog := strings.Contains(in.draft.value("output")+" "+in.draft.value("error"), "%x")
	return in.askText("A name for the job?", cmp.Or(current, usualName(in.draft)), func(name string) error {
		switch {
		case name == current:
			return nil
		case len(name) > longest:
			return fmt.Errorf("a name can have at most %d bytes", longest)
		case namesLog && strings.ContainsAny(name, `/%\`):
			return errors.New(`the script names its log after the job, with %x, so the name cannot hold /, % or \`)
		}
		return in.acceptAlone(in.draft.set("job-name", name))
	})
}

// usualName is that of the script or program that the job runs.
func usualName(d draft) string {
	path := d.file
	if d.source == "" {
		path = mainWord(d.command)
	}
	return stem(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
}

// mainWord is the first source file that a command names, or else its program.
func mainWord(command string) string {
	launchers := []string{"srun", "mpirun", "mpiexec"}
	sources := []string{".py", ".sh", ".r", ".jl", ".pl", ".m", ".ipynb"}
	words, _ := shellwords.Parse(command)
	program := ""
	for _, word := range words {
		isNumber := strings.Trim(word, "0123456789") == ""
		isOption := strings.HasPrefix(word, "-") || strings.Contains(word, "=") || isNumber
		if isOption || slices.Contains(launchers, word) {
			continue
		}
		if slices.Contains(sources, strings.ToLower(filepath.Ext(word))) {
			return word
		}
		program = cmp.Or(program, word)
	}
	return program
}
