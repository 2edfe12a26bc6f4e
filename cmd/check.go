package cmd

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"gsub/advise"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

type checkFlags struct {
	json, fix bool
	snapshot  string
}

func newCheck() *cobra.Command {
	var flags checkFlags
	command := &cobra.Command{
		Use:   "check [--json] [--fix] [--snapshot FILE] [sbatch options] [script]",
		Short: "Show what gsub would add to a job, and what looks wrong",
		Long: `Show the request as sbatch will read it, what gsub would add and why, and every
finding. Nothing is submitted.

The exit status is 0 with nothing above a note, 1 with a warning or worse, and 2
if the job could not be checked.`,
		Example: "  gsub check train.sh\n  gsub check --fix pasted.sh\n  gsub check -G2 -t 4:00:00 --wrap 'python train.py'",
	}
	takeSbatchOptions(command, func(args []string) error { return runCheck(flags, args) })
	jsonFlag(command, &flags.json)
	snapshotFlag(command, &flags.snapshot)
	command.Flags().BoolVar(&flags.fix, "fix", false, "repair in the script what has one right answer, and show the diff")
	return command
}

// review is a request with gsub's decision on it.
type review struct {
	parsed wrap.Parsed
	plan   advise.Plan
	unable error // why the review is not whole
}

func runCheck(flags checkFlags, args []string) error {
	call := newCall(args)
	call.Consume = true
	parsed, err := readForCheck(call)
	if err != nil {
		return err
	}
	for _, own := range []string{"--json", "--fix", "--snapshot"} {
		if name, _ := parsed.Line.Script(); slices.Contains(args[max(0, slices.Index(args, name)):], own) && name != "" {
			stderr().say("%s after the script is one of the script's arguments; for gsub's own, put it first", own)
		}
	}
	if flags.fix {
		out := stdout()
		if flags.json {
			out = stderr()
		}
		if err := cmp.Or(missingScript(parsed), fixScript(out, parsed.Request.Script)); err != nil {
			return err
		}
		parsed = wrap.Grammar{}.Read(call)
	}
	r, err := loadWorld().review(call, parsed, flags.snapshot)
	if err != nil {
		return err
	}
	if !flags.json {
		stdout().review(r)
	} else if err := stdout().json(r.report()); err != nil {
		return err
	}
	if r.unable != nil {
		stderr().say("could not check the job: %v", r.unable)
	}
	switch {
	case r.unable != nil:
		return exitStatus(exitUnable)
	case r.plan.Worst() > site.Note:
		return exitStatus(exitProblem)
	default:
		return nil
	}
}

// readForCheck takes options alone as a request where no script is named or piped in.
func readForCheck(call wrap.Call) (wrap.Parsed, error) {
	grammar := wrap.Grammar{}
	line := grammar.Split(call.Args)
	_, named := line.Script()
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&fs.ModeCharDevice != 0 && !named && !line.Has("wrap") {
		if len(line.Args) == 0 {
			return wrap.Parsed{}, errors.New("name a script, or give sbatch options; see 'gsub help check'")
		}
		return grammar.Parse(call, job.Script{}), nil
	}
	parsed := grammar.Read(call)
	if err := missingScript(parsed); err != nil && !hasDefaults() {
		return parsed, err
	}
	return parsed, nil
}

// missingScript returns the error of a call whose only fault is that its script cannot be read.
func missingScript(parsed wrap.Parsed) error {
	_, named := parsed.Line.Script()
	if r := parsed.Request; named && r.Script.Path == "" && r.Script.Text == "" && !r.Script.Wrapped && !parsed.NeedsPlugins &&
		len(r.Faults) == 1 && r.Faults[0].Kind == job.BadScript {
		return errors.New(r.Faults[0].Message)
	}
	return nil
}

// review decides as a submission would, but on the cluster as it is now, or on a saved one.
func (w *world) review(call wrap.Call, parsed wrap.Parsed, snapshotFile string) (review, error) {
	mode, modeErr := readMode()
	r := review{parsed: parsed, plan: advise.Plan{Final: parsed.Request}, unable: cmp.Or(modeErr, w.rulesErr)}
	if r.unable != nil {
		r.plan.Unchanged = r.unable.Error()
		return r, nil
	}
	if mode == modeOff || parsed.Control.Off {
		r.plan.Unchanged = "gsub is turned off"
		return r, nil
	}
	in := advise.Input{Rules: w.rules, Advise: mode == modeAdvise, IsFolder: isFolder}
	var err error
	if in.Cluster, err = w.cluster(snapshotFile); err != nil && snapshotFile != "" {
		return r, err
	} else if err == nil {
		r.parsed, in.Grammar = w.reread(call, parsed, in.Cluster, snapshotFile == "")
		if err := missingScript(r.parsed); err != nil {
			return r, err
		}
	}
	in.Request, in.Skip = r.parsed.Request, r.parsed.Control.Skip
	r.plan = advise.Decide(in)
	r.plan.Findings = append(withoutUnsureErrors(r.plan.Findings, in.Cluster), controlFindings(r.parsed)...)
	if !r.plan.Compared && (len(in.Request.Faults) == 0 || in.Cluster == nil && hasDefaults()) {
		r.unable = cmp.Or(err, errors.New(r.plan.Unchanged))
	}
	return r, nil
}
