package advise

import (
	"slices"

	"gsub/internal/fit"
)

// doubtOf names what gsub cannot see of a partition that may well take the job, or returns "".
func (sub *subject) doubtOf(f fit.Fit) string {
	lists, account := len(f.Partition.AllowAccounts)+len(f.Partition.DenyAccounts) > 0, fit.Account(sub.Cluster, sub.Request)
	switch {
	case !f.OK():
		return ""
	case f.Access == fit.Unsure && lists && sub.Cluster.HidesAbove(account):
		return "its AllowAccounts or DenyAccounts may name an account above " + account + ", which PrivateData hides"
	default:
		return f.Doubt
	}
}

// Takes reports whether moving the job to this partition can do it no harm.
func (sub *subject) Takes(f fit.Fit) bool {
	return sub.mayRunIn(f) && sub.harmOfMove(f, sub.Layout.IsLeftover(f.Partition), false) == ""
}

// mayRunIn reports whether the job is sure to run in this partition as it would have where it was.
func (sub *subject) mayRunIn(f fit.Fit) bool {
	f = sub.excusingOwnQOS(f)
	open := f.Access == fit.Yes || f.Access == fit.Unsure && slices.ContainsFunc(sub.Base, func(old fit.Fit) bool {
		return old.Access != fit.No && fit.SameAccess(old.Partition, f.Partition)
	})
	if !open || !f.OK() || sub.Splits(f, fit.UpNodes) || sub.Request.MinNodes < f.Partition.MinNodes && f.Partition.MinNodes > 1 {
		return false
	}
	// Slurm drops a job whose time limit would run past its deadline.
	if sub.Request.Has("deadline") && slices.ContainsFunc(sub.Base, func(old fit.Fit) bool { return old.OK() && old.Time < f.Time }) {
		return false
	}
	if fits := sub.Rules.Partitions[f.Partition.Name].Fits; len(fits) > 0 && !sub.surelyMatches(fits, f) {
		return false
	}
	if sub.Layout.IsLeftover(f.Partition) && !sub.Request.WantsGPU() {
		return f.Sure() && sub.borrowsFairly(f)
	}
	return f.Sure() || !fit.AnyOK(sub.Base) && sub.Request.WantsGPU() && f.PartitionSure || len(sub.Base) == 1 && equals(f, sub.Base[0])
}

// excusingOwnQOS drops doubts about limits that bind the job just as much where it is.
func (sub *subject) excusingOwnQOS(f fit.Fit) fit.Fit {
	f.QOSSure = f.QOSSure || slices.ContainsFunc(sub.standings(), func(old standing) bool {
		return f.Billing() <= old.billing && old.Partition.QOS == f.Partition.QOS && old.Demand.Asked.QOS == f.Demand.Asked.QOS && old.Time >= f.Time &&
			sub.Cluster.User.Association(old.Demand.Asked.Account, old.Partition.Name) == sub.Cluster.User.Association(f.Demand.Asked.Account,
				f.Partition.Name)
	})
	return f
}

// equals reports whether the job has the same nodes on the same terms as before.
// Then it needs no knowledge of how Slurm would place it.
func equals(f, old fit.Fit) bool {
	p, q := f.Partition, old.Partition
	return old.OK() && f.PartitionSure && f.QOSSure && holdsAll([]fit.Fit{f}, old) && q.Unseen == 0 &&
		f.Demand.Memory == old.Demand.Memory && f.Demand.CPUsPerGPU == old.Demand.CPUsPerGPU && f.Demand.NodeLimit() >= old.Demand.NodeLimit() &&
		p.MaxMemory == q.MaxMemory && p.Unit == q.Unit && p.MaxCPUsPerNode == q.MaxCPUsPerNode && p.MaxCPUsPerSocket == q.MaxCPUsPerSocket
}

// borrowsFairly reports whether a CPU job leaves the GPU jobs their memory, which a cap on CPUs does not protect.
func (sub *subject) borrowsFairly(f fit.Fit) bool {
	return !f.Demand.WholeNodes && (sub.Rules.Partitions[f.Partition.Name].LimitsMemory() ||
		!slices.ContainsFunc(f.Slots, func(slot fit.Slot) bool { return !withinMemory(f, slot) }))
}

// withinMemory reports whether the job takes no more memory for each CPU than a GPU node has.
func withinMemory(f fit.Fit, slot fit.Slot) bool {
	return !slot.Class.HasGPUs() || f.Demand.Memory.Per == "" && !f.Partition.CountsMemory ||
		fit.TimesMiB(slot.Memory, slot.Class.CPUs) <= fit.TimesMiB(slot.Class.Memory, slot.CPUs)
}
