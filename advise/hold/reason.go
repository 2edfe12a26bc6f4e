// Package hold is the one list of the reasons for which gsub leaves a move or a fill out.
// gsub check, gsub doctor and docs/held-back.md all draw on it.
//
// To add a reason, add an entry to the file of its kind. Its example is its first test.
package hold

import (
	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/job"
)

// Reason is one cause for which gsub holds a change back.
type Reason struct {
	ID      string
	Text    string // for the manual: when it applies, and what the job could lose
	Example Example

	// An entry sets one test, which says when it is asked. A test returns a clause with the job's own
	// names and numbers, or "" if the reason does not apply.

	unjudged func(*view.Job) string // before the job is held against the cluster
	job      func(*view.Job) string // before any change
	advises  func(Decided) string   // afterwards: the changes become advice

	fill   func(Fill) string      // in each partition, before an amount of CPUs or memory is sought
	cpus   func(Fill) string      // the same, for CPUs alone
	load   func(*view.Job) string // once there is something to gain, unless the job waits anyway
	amount func(Amount) string    // for each amount that is tried
	noFill func(*view.Job) string // last, for a GPU job that got no fill and no reason

	list     func(List) string           // for a list of partitions, before the old defaults are restated
	enter    func(Move) string           // for each partition that the job would be sent to
	compare  func(Move, original) string // the same, against each partition that the job had
	chosen   func(List) string           // for the list that gsub's own routing settled on
	narrow   func(List) string           // for what is left once partitions or nodes are taken away
	option   func(job.Option) string     // for an option that gsub would add
	overflow func(Loan) string           // before a CPU job is let onto GPU nodes with cores to spare
	noMove   func(*view.Job) string      // last, for a job that was to be moved, and got no move and no reason

	// These limit enter and compare.
	ownMoves  bool // only to new partitions that gsub chose itself: a site's route answers for its own terms
	firstOnly bool // only to the first partition of a list, which the job can always fall back on
	narrowing bool // compare is also asked when the job only loses partitions or nodes

	// site is for gsub doctor: the settings under which the reason meets most jobs. It is optional.
	site func(*cluster.Snapshot) []cluster.Hold
}

// Example is a job that meets a reason on the cluster of docs/held-back.md.
type Example struct {
	Conf    string // how the cluster differs, in the words of clustertest.Build
	Rules   string // the rules file, after its version
	Command job.Command
	Args    string
	Script  string
	Setting string // for a reason that is found as the cluster is read
	Stale   bool   // the snapshot is too old
	OldLoad bool   // the state of the nodes could not be read again
}

// Group is a part of the list, and a section of the manual.
type Group struct {
	Title   string
	Reasons []Reason
}

// Groups is the list. Of the reasons that are asked at the same point, the first that applies is given.
func Groups() []Group {
	return []Group{
		{"The job is left alone", jobReasons()},
		{"Slurm's settings", settingReasons()},
		{"No fill", fillReasons()},
		{"A smaller fill, or none", amountReasons()},
		{"No move", moveReasons()},
		{"A move on worse terms", termsReasons()},
		{"A CPU job and GPU nodes", cpuJobReasons()},
		{"No overflow", overflowReasons()},
	}
}

// Cause is a reason as it applies to one job.
type Cause struct {
	ID   string // the Reason's
	Text string // it names the setting, limit or option
}

// Found reports whether there is a reason at all.
func (c Cause) Found() bool { return c.Text != "" }

// OfSite lists the settings that hold back a change for most jobs of this cluster.
func OfSite(s *cluster.Snapshot) []cluster.Hold {
	holds := s.Holds()
	for _, group := range Groups() {
		for _, reason := range group.Reasons {
			if reason.site != nil {
				holds = append(holds, reason.site(s)...)
			}
		}
	}
	return holds
}

// when is the body of a test whose clause is fixed.
func when(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}
