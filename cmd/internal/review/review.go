// Package review is gsub check: it shows what gsub would do with a request, and repairs scripts.
package review

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"gsub/advise"
	"gsub/cmd/internal/app"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

// Flags are those of gsub check.
type Flags struct {
	JSON, Fix bool
	Snapshot  string
}

// review is a request with gsub's decision on it.
type review struct {
	*app.Pipeline
	unable error // why the review is not whole
}

// Run checks the request in args, and prints the result.
func Run(process *app.Process, flags Flags, args []string) error {
	command, args := app.CutCommand(args)
	if flags.Fix && command != job.Sbatch {
		return fmt.Errorf("--fix repairs a batch script, and %s reads none", command)
	}
	r := review{Pipeline: process.Load().Aim(command).NewPipeline(command, args)}
	r.Call.Consume = true
	if err := r.readAny(); err != nil {
		return err
	}
	for _, own := range []string{"--json", "--fix", "--snapshot"} {
		if name, _ := r.Parsed.Line.Script(); slices.Contains(args[max(0, slices.Index(args, name)):], own) && name != "" {
			process.Stderr.Say("%s after the script is one of the script's arguments; for gsub's own, put it first", own)
		}
	}
	if flags.Fix {
		out := process.Stdout
		if flags.JSON {
			out = process.Stderr
		}
		if err := cmp.Or(missingScript(r.Parsed), fixScript(out, r.Parsed.Request.Script)); err != nil {
			return err
		}
		r.Read()
	}
	if err := r.judge(flags.Snapshot); err != nil {
		return err
	}
	if !flags.JSON {
		printReview(process.Stdout, r)
	} else if err := process.Stdout.JSON(r.report()); err != nil {
		return err
	}
	if r.unable != nil {
		process.Stderr.Say("could not check the job: %v", r.unable)
	}
	switch {
	case r.unable != nil:
		return app.ExitStatus(app.ExitUnable)
	case r.Plan.Worst() > site.Note:
		return app.ExitStatus(app.ExitProblem)
	default:
		return nil
	}
}

// readAny takes options alone as a request where no script is named or piped in.
func (r *review) readAny() error {
	line := r.Grammar.Split(r.Call.Args)
	_, named := line.Script()
	needsScript := r.Grammar.Command == job.Sbatch && !named && !line.Has("wrap")
	if info, err := r.Stdin.Stat(); err == nil && info.Mode()&fs.ModeCharDevice != 0 && needsScript {
		if r.ReadOptions(); len(line.Args) == 0 {
			return errors.New("name a script, or give sbatch options; see 'gsub help check'")
		}
	} else if r.Read(); !app.HasDefaults() {
		return missingScript(r.Parsed)
	}
	return nil
}

// missingScript returns the error of a call whose only fault is that its script cannot be read.
func missingScript(parsed wrap.Parsed) error {
	_, named := parsed.Line.Script()
	// An unquoted "Submitted batch job 41" leaves batch as the script, and has a finding that says so.
	named = named && !strings.HasSuffix(parsed.Request.Options["dependency"].Value, ":Submitted")
	if r := parsed.Request; named && r.Script.Path == "" && r.Script.Text == "" && !r.Script.Wrapped && !parsed.NeedsPlugins &&
		len(r.Faults) == 1 && r.Faults[0].Kind == job.BadScript {
		return errors.New(r.Faults[0].Message)
	}
	return nil
}

// judge decides as a submission would, but on the cluster as it is now, or on a saved one.
func (r *review) judge(snapshotFile string) error {
	r.Plan = advise.Plan{Final: r.Parsed.Request, Unchanged: "gsub is turned off"}
	if r.Parsed.Line.IsStep(r.Call.Env) {
		r.Plan.Unchanged = "it is a step, not a job"
		return nil
	}
	if r.unable = cmp.Or(r.ModeErr, r.RulesErr); r.unable != nil {
		r.Plan.Unchanged = r.unable.Error()
	}
	if r.unable != nil || r.Mode == app.ModeOff || r.Parsed.Control.Off {
		return nil
	}
	s, err := r.ReadCluster(snapshotFile)
	if err == nil {
		if r.OnCluster(s, snapshotFile == ""); missingScript(r.Parsed) != nil {
			return missingScript(r.Parsed)
		}
	} else if snapshotFile != "" {
		return err
	}
	if r.Decide(); !r.Plan.Compared && (len(r.Request.Faults) == 0 || s == nil && app.HasDefaults()) {
		r.unable = cmp.Or(err, errors.New(r.Plan.Unchanged))
	}
	return nil
}
