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
	"gsub/advise/check"
	"gsub/cmd/internal/app"
	"gsub/internal/job"
	"gsub/site"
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
	// A saved snapshot may be of another cluster, with other files.
	if flags.Snapshot == "" {
		r.Inspector = process.NewInspector(app.CheckFilesPatience)
	}
	if err := r.readAny(); err != nil {
		return err
	}
	r.warnOfLateFlags()
	if flags.Fix {
		if err := r.fix(flags.JSON); err != nil {
			return err
		}
	}
	if err := r.judge(flags.Snapshot); err != nil {
		return err
	}
	if !flags.JSON {
		printReview(process.Stdout, r)
	} else if err := process.Stdout.JSON(r.report()); err != nil {
		return err
	}
	switch {
	case r.unable != nil:
		process.Stderr.Say("could not check the job: %v", r.unable)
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
	info, err := r.Stdin.Stat()
	isPiped := err != nil || info.Mode()&fs.ModeCharDevice == 0
	switch {
	case needsScript && !isPiped && len(line.Args) == 0:
		return errors.New("add the script and the options that you would submit, as in: gsub check job.sh")
	case needsScript && !isPiped:
		r.ReadOptions()
		return nil
	}
	r.Read()
	if app.HasDefaults() { // they may say where the script is, if the cluster reads them
		return nil
	}
	return r.missingScript()
}

func (r *review) warnOfLateFlags() {
	for _, own := range []string{"--json", "--fix", "--snapshot"} {
		if slices.Contains(r.Parsed.Request.Arguments, own) {
			r.Stderr.Say("%s after the script is one of the script's arguments; for gsub's own, put it first", own)
		}
	}
}

// fix repairs the script, and reads it again.
func (r *review) fix(keepStdoutForJSON bool) error {
	out := r.Stdout
	if keepStdoutForJSON {
		out = r.Stderr
	}
	if err := r.missingScript(); err != nil {
		return err
	}
	if err := fixScript(out, r.Parsed.Request.Script); err != nil {
		return err
	}
	r.Read()
	return nil
}

// missingScript returns the error of a call whose only fault is that its script cannot be read.
func (r *review) missingScript() error {
	request := r.Parsed.Request
	_, named := r.Parsed.Line.Script()
	// An unquoted "Submitted batch job 41" leaves batch as the script, and has a finding that says so.
	bySentence := strings.HasSuffix(request.Options["dependency"].Value, ":Submitted")
	isRead := request.Script.Path != "" || request.Script.Text != "" || request.Script.Wrapped
	isOnlyFault := len(request.Faults) == 1 && request.Faults[0].Kind == job.BadScript
	lacksScript := named && !isRead && isOnlyFault
	if !lacksScript || bySentence || r.Parsed.NeedsPlugins {
		return nil
	}
	message := request.Faults[0].Message
	if advice := check.MissingScriptAdvice(request, r.Inspector, nil); advice != "" {
		// The command that is offered should check the job, and not submit it.
		message += "; " + strings.Replace(advice, ": gsub ", ": gsub check ", 1)
	}
	return errors.New(message)
}

// judge decides as a submission would, but on the cluster as it is now, or on a saved one.
func (r *review) judge(snapshotFile string) error {
	r.Plan = advise.Plan{Final: r.Parsed.Request, Unchanged: "gsub is turned off"}
	if r.Parsed.Line.IsStep(r.Call.Env) {
		r.Plan.Unchanged = "it is a step, not a job"
		return nil
	}
	r.unable = cmp.Or(r.ModeErr, r.RulesErr)
	if r.unable != nil {
		r.Plan.Unchanged = r.unable.Error()
		return nil
	}
	if r.Mode == app.ModeOff || r.Parsed.Control.Off {
		return nil
	}
	s, clusterErr := r.ReadCluster(snapshotFile)
	if clusterErr != nil && snapshotFile != "" {
		return clusterErr
	}
	if clusterErr == nil {
		r.OnCluster(s, snapshotFile == "")
		if err := r.missingScript(); err != nil {
			return err
		}
	}
	r.Decide()
	// An error is a verdict, even on a request that could not be held against the cluster.
	isRefused := len(r.Request.Faults) > 0 && (s != nil || !app.HasDefaults())
	hasVerdict := r.Plan.Compared || isRefused || (s != nil && r.Plan.Worst() >= site.Error)
	if !hasVerdict {
		r.unable = cmp.Or(clusterErr, errors.New(r.Plan.Unchanged))
	}
	return nil
}
