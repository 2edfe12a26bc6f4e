// Package retry is gsub retry: it submits again what did not succeed.
//
// gsub keeps no record of its own. A retry carries the first job's id in its comment, and so a later one finds all
// attempts at the same work in Slurm (work.go). It rebuilds the call of sbatch (rebuild.go), parts the failed tasks by
// cure (plan.go), submits them (submit.go), and has the jobs that waited wait for the new ones (dependents.go).
package retry

import (
	"errors"
	"fmt"
	"strings"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/ui"
	"gsub/cmd/internal/why/lookup"
	"gsub/cmd/internal/why/past"
	"gsub/wrap"
)

// CutJobs parts the words that name jobs from the rest. The first word that is no option names one, and so does
// each id up to the script.
func CutJobs(args []string) (jobs, rest []string) {
	for _, word := range args {
		mayBeJob := len(jobs) == 0 || word == lookup.Last || lookup.SplitIDs(word) != nil
		if mayBeJob && !strings.HasPrefix(word, "-") && optionComesNext(rest) {
			jobs = append(jobs, word)
		} else {
			rest = append(rest, word)
		}
	}
	return jobs, rest
}

func optionComesNext(args []string) bool {
	var ofSbatch []string
	for _, word := range args {
		if word != "--dry-run" {
			ofSbatch = append(ofSbatch, word)
		}
	}
	return wrap.OptionComesNext(ofSbatch)
}

// retrier is one call of gsub retry.
type retrier struct {
	*lookup.Inquiry
	site    *past.Site
	records *records
	given   past.Line // what the user adds
	control []string  // gsub's own options among that
	dryRun  bool
	out     ui.Screen
}

// Run retries the named jobs, with the further arguments for sbatch.
func Run(q *lookup.Inquiry, jobs, args []string, dryRun bool) error {
	if len(jobs) == 0 {
		return errors.New("name a job by its id, its name or 'last': gsub retry last")
	}
	r := &retrier{Inquiry: q, site: q.Site(), out: q.Stdout}
	r.site.Thorough = true
	if err := r.readGiven(args); err != nil {
		return err
	}
	r.dryRun = dryRun || r.given.Has("test-only")
	if r.given.Has("parsable") {
		r.out = q.Stderr
	}
	if !r.dryRun {
		defer waitForOtherRetries()()
	}
	ids, err := q.IDs(jobs)
	if err != nil {
		return err
	}
	if r.records, err = newRecords(q); err != nil {
		return err
	}

	// A name, or "last", may find just one part of an earlier retry. The user means all of the work.
	meansAll := lookup.SplitIDs(strings.Join(jobs, ",")) == nil
	status := 0
	for _, id := range ids {
		leftToDo, err := r.retry(id, meansAll)
		if err != nil {
			r.printRefusal(id, err)
			status = app.ExitUnable
		} else if leftToDo {
			status = max(status, app.ExitProblem)
		}
	}
	if r.dryRun && status != app.ExitUnable {
		r.out.Line("this was a dry run: nothing was submitted or changed")
	}
	if status != 0 {
		return app.ExitStatus(status)
	}
	return nil
}

func (r *retrier) readGiven(args []string) error {
	grammar := r.site.Grammar()
	given, faults := past.ParseLine(grammar, args)
	if len(faults) > 0 {
		return errors.New(faults[0].Message)
	}
	split := grammar.Split(args)
	if split.Informational() {
		return errors.New("for help, run: gsub help retry")
	}
	if _, named := split.Script(); !named && len(split.Operands()) > 0 {
		return fmt.Errorf("gsub cannot tell whether %q is a script or a value; write each option as --name=value",
			split.Operands()[0])
	}
	r.given = given
	if split.Control.Off {
		r.control = append(r.control, "--gsub-off")
	}
	if split.Control.Borrow {
		r.control = append(r.control, "--gsub-borrow")
	}
	if len(split.Control.Skip) > 0 {
		r.control = append(r.control, "--gsub-skip="+strings.Join(split.Control.Skip, ","))
	}
	return nil
}

// retry deals with one job. After an error nothing of it has been submitted.
func (r *retrier) retry(id string, meansAll bool) (leftToDo bool, err error) {
	p, err := r.plan(id, meansAll)
	if err != nil {
		return false, err
	}
	r.printPlan(p)
	leftToDo = len(p.leftOut) > 0
	for i, b := range p.batches {
		err := r.submit(p, i)
		if err != nil && i == 0 {
			return false, err
		}
		if err != nil {
			r.Stderr.Say("%v; tasks %s were not submitted, nor any after them", err, b.array())
			leftToDo = true
			break
		}
	}
	stuck := r.mendDependents(p.work)
	r.tellOfEndedDependents(p.work)
	return leftToDo || stuck, nil
}
