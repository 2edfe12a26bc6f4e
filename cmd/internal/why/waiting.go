package why

import (
	"context"
	"slices"
	"strings"
	"time"

	"gsub/advise/pending"
	"gsub/cmd/internal/free"
	"gsub/cmd/internal/ui"
	"gsub/cmd/internal/waiting"
	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/phrase"
)

const (
	// maxDiagnosed bounds the requests to the controller. Past it, a job gets only Slurm's reason in plain words.
	maxDiagnosed = 30
	// maxIDsInCommand keeps a remedy readable. Past it, the remedy is for the first job alone.
	maxIDsInCommand = 20
)

// QueueReport covers all the user's waiting jobs.
type QueueReport struct {
	Version int          `json:"version"`
	Running int          `json:"running"`
	Waiting []*JobReport `json:"waiting"`
}

func (q *Inquiry) queue(user string) ([]cluster.Queued, error) {
	return ask(q.ctx, func(ctx context.Context) ([]cluster.Queued, error) { return q.Slurm().Queue(ctx, user) })
}

// Queue diagnoses one job for each request and cause, and then joins those that get the same answer.
func (q *Inquiry) Queue() (*QueueReport, error) {
	jobs, err := q.queue("")
	if err != nil {
		return nil, err
	}
	all := &QueueReport{Version: ui.JSONVersion, Waiting: []*JobReport{}}
	for _, j := range jobs {
		if j.State == string(history.Running) {
			all.Running++
		}
	}
	type answer struct {
		cause, obstacle   string
		canStart          pending.Prospect
		fitsNow, withheld bool
		beside            string
	}
	answers := map[answer]*JobReport{}
	for i, alike := range waiting.NewQueue(jobs).Fold(func(*cluster.Queued) bool { return true }) {
		first := alike.First
		j := &cluster.Job{Reason: first.Reason, Dependency: first.Dependency, Eligible: "its --begin", Part: true} // no verdict is given on a part
		if i < maxDiagnosed {
			if known, _ := q.known(first.ID); len(known) > 0 && known[0].Pending() {
				j = known[0]
			}
		}
		report := newJobReport(strings.Join(alike.IDs, ","), first.Name, first.State)
		report.OtherNames = !alike.Named
		q.diagnose(report, *j, alike)
		key := answer{alike.Cause(), report.Obstacle, report.CanStart, report.FitsNow, report.Withheld != nil,
			report.Stranded.Nodes + report.Reservation}
		if report.Dependency != nil && report.CanStart == pending.CannotStart {
			key = answer{cause: key.cause}
		}
		if earlier := answers[key]; earlier == nil {
			answers[key], all.Waiting = report, append(all.Waiting, report)
		} else {
			earlier.JobID, earlier.Count = earlier.JobID+","+report.JobID, earlier.Count+report.Count
			earlier.OtherNames = earlier.OtherNames || report.OtherNames || earlier.Name != report.Name
			given := func(r remedyReport) bool { return slices.Contains(earlier.Remedies, r) }
			earlier.Remedies = append(earlier.Remedies, slices.DeleteFunc(report.Remedies, given)...)
		}
	}
	return all, nil
}

// explainWaiting looks at the owner's queue only where a dependency or an array calls for it.
func (q *Inquiry) explainWaiting(report *JobReport, j *cluster.Job, isArray bool) {
	alike := &waiting.Alike{IDs: []string{j.Shown}, Start: j.Start}
	if j.Dependency != "" || isArray {
		jobs, _ := q.queue(j.User) // without it, Slurm's reason stands
		array, _, _ := strings.Cut(j.Shown, "_")
		groups := waiting.NewQueue(jobs).Fold(func(queued *cluster.Queued) bool {
			family, _ := queued.Family()
			return queued.ID == j.Shown || isArray && family == array
		})
		if at := slices.IndexFunc(groups, func(a *waiting.Alike) bool { return a.Wait.Never }); len(groups) > 0 {
			alike = groups[max(0, at)]
			waits := *j
			waits.Reason, waits.Dependency, j = alike.First.Reason, alike.First.Dependency, &waits
		}
	}
	q.diagnose(report, *j, alike)
}

func (q *Inquiry) diagnose(report *JobReport, j cluster.Job, alike *waiting.Alike) {
	if j.ID = alike.IDs[0]; len(alike.IDs) <= maxIDsInCommand {
		j.ID = strings.Join(alike.IDs, ",")
	}
	s := q.snapshot()
	if s == nil {
		s = &cluster.Snapshot{} // Slurm's reason can still be put into words
	}
	d := pending.Explain(s, q.Rules, &j)
	report.Reason, report.Meaning, report.CanStart, report.Obstacle, report.FitsNow = j.Reason, d.Meaning, d.Prospect, d.Obstacle, d.FitsNow
	report.Count, report.Reservation = alike.Count, d.Reservation
	if d.Withheld > 0 {
		report.Withheld = &withheldReport{d.Withheld, d.WithheldNodes.String(), d.Unroute}
	}
	if d.Stranded > 0 {
		report.Stranded = free.Stranded{GPUs: d.Stranded, Nodes: d.StrandedNodes.String(), Holders: free.HoldersOf(q.running(), d.StrandedNodes)}
	}
	for _, remedy := range d.Remedies {
		report.Remedies = append(report.Remedies, remedyReport(remedy))
	}
	if chain := alike.Wait.Chain(); len(chain) > 0 {
		report.Dependency = &dependencyReport{Chain: chain, Summary: alike.Wait.String()}
		if alike.Wait.Never {
			q.neverMet(report, j.ID, chain)
		}
	}
	// Backfill gives a job with no time limit a year, and an estimate is not renewed at every pass.
	if wait := time.Until(alike.Start); wait > 0 && wait < 300*24*time.Hour && report.CanStart != pending.CannotStart && j.Reason != "BeginTime" {
		report.Estimate = alike.Start.Format(time.RFC3339)
	}
}

// neverMet explains the job at the root of the chain. The remedy is for the job next to it, which frees the rest.
func (q *Inquiry) neverMet(report *JobReport, id string, chain []waiting.Link) {
	root, _, _ := strings.Cut(chain[len(chain)-1].JobID, "_")
	if chain[len(chain)-1].Kind == "aftercorr" || !strings.Contains(chain[len(chain)-1].JobID, "_") {
		root = chain[len(chain)-1].JobID
	}
	if _, seen := q.failed[root]; !seen {
		q.failed[root] = nil // an array's other tasks may wait too
		if failed, err := q.Job(root); err == nil && failed.Ending != nil {
			q.failed[root], failed.Unknown = failed, ""
		}
	}
	stuck := id
	if len(chain) > 1 {
		stuck = chain[len(chain)-2].JobID
	}
	report.CanStart, report.Obstacle, report.Dependency.Failed = pending.CannotStart, report.Dependency.Summary, q.failed[root]
	report.Remedies = []remedyReport{
		{"scontrol update " + phrase.ShellWord("JobId="+stuck) + " Dependency=",
			"it waits for no job; or end the line with afterok:ID, for a new run of job " + root},
		{"scancel " + phrase.ShellWord(id), "it leaves the queue, where it would stay for ever"},
	}
}
