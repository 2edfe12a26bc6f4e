package advise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// Held is a change that gsub did not make, as it could not be sure that the job would lose nothing by it.
type Held struct {
	ID     string // RouteID or FillID
	Reason string // it names the setting or limit
}

// holdBack records why a change is not made, and reports whether there is such a reason.
func (p *planner) holdBack(id, reason string) bool {
	const most = 4
	said := func(held Held) bool { return held.ID == id && strings.HasSuffix(held.Reason, reason) }
	if reason != "" && len(p.Held) < most && !slices.ContainsFunc(p.Held, said) {
		p.Held = append(p.Held, Held{id, reason})
	}
	return reason != ""
}

// standing is what the job has in one partition under plain sbatch.
type standing struct {
	fit.Fit
	allowance fit.Allowance
	billing   int64
	perNode   map[*cluster.Class]int
}

func (sub *subject) standings() []standing {
	if sub.stands == nil {
		for _, f := range fit.Usable(sub.Base) {
			s := standing{f, f.Allowance(), f.Billing(), make(map[*cluster.Class]int, len(f.Slots))}
			for _, slot := range f.Slots {
				s.perNode[slot.Class] = f.PerNode(slot)
			}
			sub.stands = append(sub.stands, s)
		}
	}
	return sub.stands
}

// settingAgainst names the setting that holds back a change in a fit's partition, or returns "".
func (sub *subject) settingAgainst(change cluster.Change, f fit.Fit) string {
	nodes := f.Demand.MinNodes
	if f.OK() && f.Demand.MaxNodes > 1 && !f.OnOneNode(fit.UpNodes) {
		nodes = max(nodes, 2)
	}
	if hold := sub.Cluster.HoldOn(change, f.Partition, fit.JobQOS(sub.Cluster, f.Demand.Asked, f.Partition), nodes); hold != nil {
		return hold.String()
	}
	return ""
}

// harmOfMove says what the job could lose in a new partition, or returns "". A spare one only adds to the first of a list.
// A site's route answers for its own settings, priorities and prices, but not for the limits that it runs into.
func (sub *subject) harmOfMove(f fit.Fit, spare, bySite bool) (harm string) {
	isNew := !slices.ContainsFunc(sub.Base, func(old fit.Fit) bool { return old.Partition == f.Partition })
	if isNew && !bySite {
		if harm = sub.settingAgainst(cluster.MoveTo, f); spare {
			harm = cmp.Or(harm, sub.settingAgainst(cluster.Lend, f))
		}
		if sub.Layout.IsBorrowable(f.Partition) {
			harm = cmp.Or(harm, sub.settingAgainst(cluster.Borrow, f))
		}
		for _, old := range sub.Base {
			harm = cmp.Or(harm, sub.settingAgainst(cluster.MoveFrom, old))
		}
	}
	for _, old := range sub.standings() {
		if harm = cmp.Or(harm, old.allowance.Lessens(f, spare)); !spare {
			harm = cmp.Or(harm, old.delayIn(f), old.sharingLostIn(f))
		}
		if isNew && !bySite {
			harm = cmp.Or(harm, sub.worseTerms(f, old, spare))
		}
	}
	return harm
}

func (old standing) delayIn(f fit.Fit) string {
	if r := f.Delays(old.Fit); r != nil {
		return fmt.Sprintf("the reservation %s would hold the job on the nodes that are left to it", r.Name)
	}
	return ""
}

func (old standing) sharingLostIn(f fit.Fit) string {
	from := old.Partition
	// Sharing can be gained at a cost too: a job that shares does not start beside those that do not.
	for _, p := range []*cluster.Partition{from, f.Partition} {
		shares := p.Oversubscribes || f.Demand.Asked.Has("oversubscribe") && p.SharesOnRequest()
		if shares && f.Partition.OverSubscribe != from.OverSubscribe {
			return fmt.Sprintf("the job may share cores under the OverSubscribe=%s of %s", p.OverSubscribe, p.Name)
		}
	}
	return ""
}

func (sub *subject) worseTerms(f fit.Fit, old standing, spare bool) string {
	to := f.Partition
	fewer := slices.IndexFunc(f.Slots, func(slot fit.Slot) bool { return f.PerNode(slot) < old.perNode[slot.Class] })
	largerDefaults := f.Time > old.Time && len(sub.Cluster.Reservations) > 0 ||
		f.Demand.CPUsPerGPU > old.Demand.CPUsPerGPU || f.Demand.Memory != old.Demand.Memory
	switch billing := f.Billing(); {
	case f.Billed() && billing > old.billing:
		return fmt.Sprintf("its billing would rise from %d to %d (TRESBillingWeights), which takes a route of the site's", old.billing, billing)
	case f.Demand.MinNodes < old.Demand.MinNodes:
		return fmt.Sprintf("the MinNodes=%d of %s gives the job more nodes", old.Partition.MinNodes, old.Partition.Name)
	case f.Demand.Memory.Per == job.PerCPU && to.MayGivePartOfASocket(sub.Request.Slurm):
		return "SelectTypeParameters=CR_Socket: beside another partition's jobs it may get part of a socket, and less memory"
	case spare:
		return ""
	case sub.Request.WantsGPU() && largerDefaults && sub.losesAStart([]fit.Fit{old.Fit}, []fit.Fit{f}):
		return "its default time, CPUs or memory would keep the job from GPUs that are idle now"
	case sub.Request.WantsGPU() && to.MaxCPUsPerNode > 0 && sub.losesAStart([]fit.Fit{old.Fit}, []fit.Fit{f.WithCapCountingAll()}):
		return fmt.Sprintf("its MaxCPUsPerNode=%d may be used up beside GPUs that are idle now", to.MaxCPUsPerNode)
	case old.Partition.HoldsNodes() && !f.Demand.Asked.Has("oversubscribe"):
		return fmt.Sprintf("under the OverSubscribe=%s of %s, a job there could keep this one off its node", old.Partition.OverSubscribe, old.Partition.Name)
	case to.Tier < old.Partition.Tier:
		return fmt.Sprintf("its PriorityTier would fall from %d to %d", old.Partition.Tier, to.Tier)
	case fewer >= 0:
		return fmt.Sprintf("its caps and defaults fit fewer such jobs on %s", f.Slots[fewer].Class.Nodes)
	case !sub.Request.WantsGPU():
		return cmp.Or(sub.settingAgainst(cluster.Exclude, old.Fit), sub.settingAgainst(cluster.Exclude, f)) // it loses the GPU nodes
	default:
		return ""
	}
}

// harmOfNaming says what the job could lose by naming these partitions, where a plugin would have given it all, or returns "".
func (sub *subject) harmOfNaming(fits []fit.Fit) string {
	if len(fits) == 0 || len(sub.Request.Partitions) > 0 || !sub.Cluster.Settings.OffersAllPartitions() {
		return ""
	}
	const plugin = "JobSubmitPlugins=all_partitions also offers it "
	suits := func(class *cluster.Class) bool { return sub.Request.WantsGPU() || !class.HasGPUs() }
	kept := classesOf(fits...)
	for i := range sub.Cluster.Partitions { // the plugin offers hidden ones too, which fit.Everywhere leaves out
		other := fit.In(sub.Cluster, sub.Request, &sub.Cluster.Partitions[i])
		if !other.OK() || other.Access == fit.No || !other.Uses(suits) {
			continue
		}
		if other.Uses(func(class *cluster.Class) bool { return suits(class) && !kept[class] }) {
			return plugin + "the nodes of " + other.Partition.Name
		}
		allowance := other.Allowance()
		if limit := allowance.Lessens(fits[0], false); limit != "" {
			return plugin + "the terms of " + other.Partition.Name + ", and " + limit
		}
	}
	return ""
}

// harmOfNarrowing says what the job could lose if it kept only some of its partitions or nodes, or returns "".
func (sub *subject) harmOfNarrowing(fits []fit.Fit) string {
	for _, old := range sub.standings() {
		left := !slices.ContainsFunc(fits, func(f fit.Fit) bool { return f.Partition == old.Partition })
		if harm := sub.settingAgainst(cluster.MoveFrom, old.Fit); left && harm != "" {
			return harm
		}
		var harms []string
		for _, f := range fit.Usable(fits) {
			harms = append(harms, cmp.Or(sub.settingAgainst(cluster.Exclude, f), old.allowance.Lessens(f, false), old.delayIn(f), old.sharingLostIn(f)))
		}
		if len(harms) > 0 && !slices.Contains(harms, "") {
			return harms[0]
		}
	}
	return ""
}

// billingNote ends a change's reason with what it adds to the job's bill, if anything.
func billingNote(before, after []fit.Fit) string {
	most := func(fits []fit.Fit) (billing int64) {
		for _, f := range fit.Usable(fits) {
			billing = max(billing, f.Billing())
		}
		return billing
	}
	if from, to := most(before), most(after); fit.AnyOK(before) && to > from && slices.ContainsFunc(after, fit.Fit.Billed) {
		return fmt.Sprintf("; this raises the job's billing from %d to %d", from, to)
	}
	return ""
}
