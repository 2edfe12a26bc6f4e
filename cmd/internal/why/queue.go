package why

import (
	"slices"
	"strings"
	"time"

	"gsub/advise/pending"
	"gsub/cmd/internal/free"
	"gsub/cmd/internal/ui"
	"gsub/cmd/internal/why/lookup"
	"gsub/cmd/internal/why/waiting"
	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/phrase"
)

const (
	// maxDiagnosed bounds the requests to the controller. Past it, a job gets only Slurm's reason in plain words.
	maxDiagnosed = 30
	// maxIDsInCommand keeps a remedy readable. Past it, the remedy is for the first job alone.
	maxIDsInCommand = 20
	// farthestEstimate is short of the year that backfill gives a job with no time limit.
	farthestEstimate = 300 * 24 * time.Hour
)

// QueueReport covers all the user's waiting jobs.
type QueueReport struct {
	Version int          `json:"version"`
	Running int          `json:"running"`
	Waiting []*JobReport `json:"waiting"`
}

// Queue diagnoses one of the user's jobs for each request and cause, and then joins those that get the same answer.
func Queue(q *lookup.Inquiry) (*QueueReport, error) {
	jobs, err := q.Queue("")
	if err != nil {
		return nil, err
	}
	all := &QueueReport{Version: ui.JSONVersion, Waiting: []*JobReport{}}
	for _, j := range jobs {
		if j.State == string(history.Running) {
			all.Running++
		}
	}
	e, byAnswer := newExplainer(q), map[answer]*JobReport{}
	for i, alike := range waiting.NewQueue(jobs).Fold(func(*cluster.Queued) bool { return true }) {
		first := alike.First
		// As a part, which gets no verdict on where it fits.
		record := &cluster.Job{Reason: first.Reason, Dependency: first.Dependency, Eligible: "its --begin", Part: true}
		if i < maxDiagnosed {
			if known, _ := q.Known(first.ID); len(known) > 0 && known[0].Pending() {
				record = known[0]
			}
		}
		report := newJobReport(strings.Join(alike.IDs, ","), first.Name, first.State)
		report.OtherNames = !alike.Named
		e.diagnose(report, *record, alike)
		key := answerOf(report, alike)
		if earlier := byAnswer[key]; earlier != nil {
			earlier.join(report)
		} else {
			byAnswer[key] = report
			all.Waiting = append(all.Waiting, report)
		}
	}
	return all, nil
}

// answer is the same for waiting jobs that one report can cover.
type answer struct {
	cause, obstacle       string
	canStart              pending.Prospect
	fitsNow, withheld     bool
	stranded, reservation string
}

func answerOf(r *JobReport, alike *waiting.Alike) answer {
	if r.Dependency != nil && r.CanStart == pending.CannotStart {
		return answer{cause: alike.Cause()}
	}
	return answer{
		cause: alike.Cause(), obstacle: r.Obstacle, canStart: r.CanStart, fitsNow: r.FitsNow,
		withheld: r.Withheld != nil, stranded: r.Stranded.Nodes, reservation: r.Reservation,
	}
}

func (r *JobReport) join(other *JobReport) {
	r.JobID += "," + other.JobID
	r.Count += other.Count
	r.OtherNames = r.OtherNames || other.OtherNames || r.Name != other.Name
	for _, remedy := range other.Remedies {
		if !slices.Contains(r.Remedies, remedy) {
			r.Remedies = append(r.Remedies, remedy)
		}
	}
}

// explainWaiting looks at the owner's queue only where a dependency or an array calls for it.
func (e *explainer) explainWaiting(report *JobReport, known *cluster.Job, isArray bool) {
	record, alike := *known, &waiting.Alike{IDs: []string{known.Shown}, Start: known.Start}
	if record.Dependency != "" || isArray {
		jobs, _ := e.Queue(record.User) // without it, Slurm's reason stands
		array, _, _ := strings.Cut(record.Shown, "_")
		groups := waiting.NewQueue(jobs).Fold(func(queued *cluster.Queued) bool {
			family, _ := queued.Family()
			return queued.ID == record.Shown || (isArray && family == array)
		})
		if len(groups) > 0 {
			stuck := slices.IndexFunc(groups, func(a *waiting.Alike) bool { return a.Wait.Never })
			alike = groups[max(0, stuck)]
			record.Reason, record.Dependency = alike.First.Reason, alike.First.Dependency
		}
	}
	e.diagnose(report, record, alike)
}

func (e *explainer) diagnose(report *JobReport, record cluster.Job, alike *waiting.Alike) {
	record.ID = alike.IDs[0]
	if len(alike.IDs) <= maxIDsInCommand {
		record.ID = strings.Join(alike.IDs, ",")
	}
	snapshot := e.Snapshot()
	if snapshot == nil {
		snapshot = &cluster.Snapshot{} // Slurm's reason can still be put into words
	}
	d := pending.Explain(snapshot, e.Rules, &record)
	report.Reason, report.Meaning, report.Count = record.Reason, d.Meaning, alike.Count
	report.CanStart = d.Prospect
	report.Obstacle = d.Obstacle
	report.FitsNow = d.FitsNow
	report.Reservation = d.Reservation
	if d.Withheld > 0 {
		report.Withheld = &withheldReport{d.Withheld, d.WithheldNodes.String(), d.Unroute}
	}
	if d.Stranded > 0 {
		holders := free.HoldersOf(e.running(), d.StrandedNodes)
		report.Stranded = free.Stranded{GPUs: d.Stranded, Nodes: d.StrandedNodes.String(), Holders: holders}
	}
	for _, remedy := range d.Remedies {
		report.Remedies = append(report.Remedies, remedyReport(remedy))
	}
	e.addSooner(report, &record, d.Sooner)
	if chain := alike.Wait.Chain(); len(chain) > 0 {
		report.Dependency = &dependencyReport{Chain: chain, Summary: alike.Wait.String()}
		if alike.Wait.Never {
			e.explainNeverMet(report, record.ID, chain[len(chain)-1])
		}
	}
	// An estimate is not renewed at every pass, and so may lie in the past.
	wait := time.Until(alike.Start)
	isEstimate := wait > 0 && wait < farthestEstimate && record.Reason != "BeginTime"
	if isEstimate && report.CanStart != pending.CannotStart {
		report.Estimate = alike.Start.Format(time.RFC3339)
	}
}

// explainNeverMet explains the job at the root of a chain. It never proposes to drop the dependency: the job would
// then run on what the failed one left unfinished.
func (e *explainer) explainNeverMet(report *JobReport, id string, root waiting.Link) {
	family, _, _ := strings.Cut(root.JobID, "_")
	if _, seen := e.roots[family]; !seen {
		e.roots[family] = nil // an array's other tasks may wait too
		if failed, err := e.job(family); err == nil && failed.Ending != nil {
			failed.Unknown = ""
			e.roots[family] = failed
		}
	}
	report.CanStart, report.Obstacle = pending.CannotStart, report.Dependency.Summary
	report.Dependency.Failed = e.roots[family]
	report.Remedies = []remedyReport{}
	if failed := e.roots[family]; failed != nil && failed.Command != "" && root.Kind != waiting.AfterNotOK {
		report.Remedies = append(report.Remedies,
			remedyReport{failed.Command, "what did not succeed runs again, and this job waits for that"})
	}
	cancel := "scancel " + phrase.ShellWord(id)
	report.Remedies = append(report.Remedies, remedyReport{cancel, "it leaves the queue, where it would stay for ever"})
}
