package cluster

import "fmt"

// Measure is what a quota counts.
type Measure string

// The measures.
const (
	AtOnce        Measure = "held"            // a resource, or jobs, running at once
	RunMinutes    Measure = "held-minutes"    // the same, times each job's time limit
	Budget        Measure = "budget"          // those minutes, with all that were used before
	MinutesPerJob Measure = "minutes-per-job" // those minutes, for one job alone
	Submitted     Measure = "submitted"       // jobs that wait or run
)

// Quota is a limit of a QOS or an association on what jobs use together, or on their minutes.
type Quota struct {
	Name    string  `json:"name"` // as sacctmgr takes it
	Measure Measure `json:"measure"`
	TRES    string  `json:"tres,omitempty"` // none for a count of jobs
	Limit   int64   `json:"limit"`
	Used    int64   `json:"-"`
	Account string  `json:"-"` // if Used is that of one account's jobs
	Hidden  bool    `json:"-"` // Used is not known
}

func (q Quota) String() string {
	if q.TRES == "" {
		return fmt.Sprintf("%s=%d", q.Name, q.Limit)
	}
	return fmt.Sprintf("%s=%s=%d", q.Name, q.TRES, q.Limit)
}
