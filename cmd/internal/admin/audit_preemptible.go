package admin

import (
	"fmt"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/layout"
)

// requeuers lists the preemptible partitions from which anyone may borrow.
func (l survey) requeuers() []*cluster.Partition {
	return slices.DeleteFunc(l.Borrowable(), l.IsPrivate)
}

// whyNoPreemption says why the audit cannot add a partition that GPU jobs preempt, or returns "".
func (l survey) whyNoPreemption() string {
	kind := l.Settings.Preemption
	hold := l.HoldOn(cluster.Borrow, &cluster.Partition{}, "", 1)
	switch {
	case hold != nil:
		return hold.String()
	case kind != "" && kind != "partition_prio":
		return "PreemptType=preempt/" + kind + " does not go by partition"
	case kind == "" && l.Settings.TakesTurns:
		return "the cluster's PreemptMode is GANG"
	default:
		return ""
	}
}

// mayPreempt returns a test of whether gsub would borrow a class's cores through a partition on the lowest tier.
func (l survey) mayPreempt() func(class int) bool {
	then, possible := *l.Snapshot, l.whyNoPreemption() == ""
	then.Settings.Preemption = "partition_prio"
	preempting := layout.New(&then, l.Rules)
	return func(class int) bool {
		lowest := cluster.Partition{Classes: []int{class}, PreemptMode: cluster.PreemptRequeue}
		return possible && preempting.IsBorrowable(&lowest)
	}
}

// lendUnderPreemption adds one partition below all others.
func (a *auditor) lendUnderPreemption() {
	if why := a.whyNoPreemption(); why != "" && len(a.loans) > 0 {
		a.note("no preemptible partition is offered: %s", why)
	}
	loans := a.loansBy(Preemptible)
	if len(loans) == 0 {
		return
	}
	p := a.forBorrowers("scavenge", loans)
	p.Tier = 0
	p.Preempts = true
	p.PreemptMode = cluster.PreemptRequeue
	p.OverSubscribe = "NO"
	p.Other = withoutKeysOf([]string{"GraceTime="}, p.Other)
	cost := "a job there is restarted when another needs its cores or memory; " +
		"gsub sends only those that say --gsub-borrow"
	var lines []Line
	if a.Settings.Preemption == "" {
		lines = []Line{clusterSetting("PreemptType=preempt/partition_prio"), clusterSetting("PreemptMode=REQUEUE")}
		for i := range a.Partitions {
			a.Partitions[i].Preempts = false
			lines = append(lines, amendPartition(&a.Partitions[i], "PreemptMode=OFF"))
		}
		a.Settings.Preemption = "partition_prio"
		cost += "; and every other partition, now and later, must say PreemptMode=OFF"
	}
	a.point(Point{
		ID: "preemptible",
		Problem: fmt.Sprintf("the cores that are kept for the GPUs of %s stay idle while those GPUs do",
			a.hostList(p.Classes)),
		Lines: append(lines, a.create(p)),
		Cost:  cost,
		asked: a.Lend == Preemptible,
	})
}
