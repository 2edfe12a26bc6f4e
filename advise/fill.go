package advise

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"gsub/advise/hold"
	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

// filler gives a GPU job that says nothing of CPUs its GPUs' share of them, and of memory where the site states one.
type filler struct{ *planner }

func (p filler) fill() {
	if !p.mayFill() || !p.Final.WantsGPU() {
		return
	}
	if p.Unchanged == "" && fit.AnyOK(p.Fits) {
		p.fillMemory()
		p.fillCPUs()
	}
	if !p.wantsFill() || len(p.heldBack(FillID)) > 0 {
		return
	}
	switch {
	case p.Unchanged == hold.TakesWholeNodes:
		p.holdBack(FillID, p.judge.Fill(fit.Usable(p.Fits)))
	case p.Unchanged != "":
		p.holdBack(FillID, hold.Cause{ID: hold.NoBetterPartition, Text: p.Unchanged})
	default:
		p.holdBack(FillID, p.judge.NoFill())
	}
}

// weigh counts the rules on CPUs or memory that the job would break with more options.
// The harm is what it could then lose, or a rule that it keeps without.
func (p filler) weigh(added ...job.Option) (broken int, harm hold.Cause) {
	r := p.Final.With(added...)
	fits := fit.Each(p.Cluster, r)
	for _, b := range p.book.brokenRules(fits) {
		if b.rule.AsksSize() {
			broken++
		}
	}
	breaksRule := !r.Understood() || p.book.breaksMore(fits, p.Fits)
	return broken, p.judge.Amount(fits, breaksRule)
}

// mayTrustLoad notes that the plan depends on what is free beside the GPUs, and reports whether that is known.
func (p filler) mayTrustLoad() bool {
	if fit.Waits(p.Request) {
		return true // it will not start on what is free now
	}
	p.RestsOnLoad = true
	return !p.holdBack(FillID, p.judge.Load())
}

func (p filler) fillCPUs() {
	fits := fit.Usable(p.Fits)
	hasDefault := slices.ContainsFunc(fits, func(f fit.Fit) bool { return f.Partition.CPUsPerGPU > 0 })
	if !p.wantsFill() || hasDefault {
		return
	}
	how := p.CPUFill(fits)
	if p.holdBack(FillID, p.judge.CPUsAs(how, fits)) {
		return
	}
	placements := p.Placements(fits)
	share, tightest := fit.Unbounded, view.Placement{}
	for _, o := range placements {
		if most := p.cpusPerGPU(o); most < share {
			share, tightest = most, o
		}
	}
	gains := func(perGPU int) bool { return perGPU > 0 && gainsCPUs(how, placements, perGPU) }
	if len(placements) == 0 || !gains(share) || !p.mayTrustLoad() {
		return
	}
	perGPU, bar := p.chooseCPUs(how, share, gains)
	if perGPU == 0 {
		p.holdBack(FillID, bar)
		return
	}
	options := how.Options(perGPU)
	changes := []Change{{FillID, options[0], p.cpusReason(how, perGPU, p.limitOfShare(tightest, perGPU == share, bar))}}
	if len(options) > 1 {
		keeps := fmt.Sprintf("keeps SLURM_TASKS_PER_NODE at %d, which Slurm would raise with the CPUs",
			how.TasksPerNode)
		changes = append(changes, Change{FillID, options[1], keeps})
	}
	p.addFill(changes...)
}

// chooseCPUs tries the share first. Limits and the site's rules may call for less or, failing that, for more.
// The bar is why the next larger number would not do.
func (p filler) chooseCPUs(how view.CPUFill, share int, gains func(int) bool) (best int, bar hold.Cause) {
	fewestBroken := fit.Unbounded
	try := func(perGPU int) {
		broken, harm := p.weigh(how.Options(perGPU)...)
		if !harm.Found() && broken < fewestBroken {
			best, fewestBroken = perGPU, broken
		} else if best == 0 {
			bar = harm
		}
	}
	for n := share; fewestBroken > 0 && gains(n); n-- {
		try(n)
	}
	for n := share + 1; best > 0 && fewestBroken > 0 && gains(n); n++ {
		try(n)
	}
	return best, bar
}

// gainsCPUs reports whether the job gets more on some node, and less on none: MaxMemPerCPU may have given it more.
func gainsCPUs(how view.CPUFill, placements []view.Placement, perGPU int) bool {
	more := false
	for _, o := range placements {
		_, fits := o.Fit.WithPerGPU(o.Slot, perGPU, 0)
		cpus := o.Fit.Demand.Charge(o.Slot.Class, 1, how.CPUs(perGPU, o.Slot.GPUs))
		if !fits || cpus < o.Slot.CPUs {
			return false
		}
		more = more || cpus > o.Slot.CPUs
	}
	return more
}

// cpusPerGPU is the most CPUs for each GPU that, with their memory, stay within the share, or 0.
func (p filler) cpusPerGPU(o view.Placement) int {
	memory := o.Share.Memory
	if p.Layout.HasOnlyGPUNodes() {
		memory = o.Share.SpareMemory
	}
	memoryGrows := o.Fit.Demand.Memory.Per == job.PerCPU && o.Fit.Partition.CountsMemory
	withinShare := func(n int) bool {
		slot, fits := o.Fit.WithPerGPU(o.Slot, n, 0)
		withinCPUs := slot.CPUs <= slot.GPUs*fit.RoundUp(o.Share.Spare, slot.Class.CPUsPerCore)
		withinMemory := !memoryGrows || slot.Memory <= fit.TimesMiB(memory, slot.GPUs)
		return fits && withinCPUs && withinMemory
	}
	// With fewer CPUs than tasks, Slurm would add nodes and GPUs, or refuse the job.
	least := fit.CeilDiv(o.Slot.Tasks, o.Slot.GPUs)
	if least > o.Share.Spare || !withinShare(least) {
		return 0
	}
	return fit.Largest(least, min(o.Share.Spare, o.Slot.Class.CPUs), withinShare)
}

// addFill tells the cost in the reason of the first change.
func (p filler) addFill(changes ...Change) {
	before := p.Fits
	p.add(changes...)
	p.Added[len(p.Added)-len(changes)].Reason += billingNote(before, p.Fits)
}

func (p filler) cpusReason(how view.CPUFill, perGPU int, limit string) string {
	const usual = "; Slurm's default is 1 CPU a task"
	switch {
	case how.IsPerGPU():
		return limit + usual
	case !how.ExactGPUs:
		return fmt.Sprintf("%d for each GPU, of which a node may get only %d (--gpus-per-node settles that): %s",
			perGPU, how.GPUs, limit+usual)
	case how.GPUs > 1:
		return fmt.Sprintf("%d for each GPU: %s", perGPU, limit+usual)
	default:
		return limit + usual
	}
}

// limitOfShare says what decided the number of CPUs, on the node where the job may have fewest.
func (p filler) limitOfShare(o view.Placement, isShare bool, bar hold.Cause) string {
	share := "one " + cmp.Or(o.Fit.Demand.GPUTypeOn(o.Slot.Class), "GPU") + "'s share of its node"
	source := ""
	if o.Share.Stated != nil {
		source = phrase.InBrackets(p.source(o.Share.Stated))
	}
	belowShare := p.cpusPerGPU(o)*o.Slot.Class.CPUsPerCore < o.Share.Spare
	switch {
	case bar.ID == hold.Crowded:
		return "only so many are free beside each idle GPU; with " + share + source + " the job, or another, would wait"
	case !isShare:
		return "the nearest to " + share + " that the site's limits and rules allow" +
			phrase.InBrackets(bar.Text) + source
	case o.Share.Spare*o.Slot.GPUs > o.Slot.Class.CPUs:
		return "the node has too few CPUs for " + share + source
	case belowShare && o.Fit.Demand.Memory.Per == job.PerCPU:
		return "with more, their memory would pass " + share + source
	case o.Share.Spare < o.Share.CPUs:
		return share + ", less the cores that are left to CPU jobs" + source
	default:
		return share + source
	}
}

// fillMemory adds the site's share of memory, if every GPU that the job may get has one and it is a gain.
// srun and salloc get none: what is typed in their shell would inherit it.
func (p filler) fillMemory() {
	if p.Final.Memory.Per != "" || p.Request.Command != job.Sbatch || len(p.Rules.Shares) == 0 {
		return
	}
	fits := fit.Usable(p.Fits)
	placements := p.Placements(fits)
	lacksShare := func(o view.Placement) bool { return o.Share.Stated == nil || o.Share.Stated.Memory == 0 }
	if len(placements) == 0 || slices.ContainsFunc(placements, lacksShare) {
		return
	}
	byMemory := func(a, b view.Placement) int { return cmp.Compare(a.Share.Memory, b.Share.Memory) }
	least := slices.MinFunc(placements, byMemory).Share
	isNoGain := func(o view.Placement) bool {
		slot, fits := o.Fit.WithPerGPU(o.Slot, 0, least.Memory)
		return !fits || slot.Memory < o.Slot.Memory || o.Fit.Partition.MaxMemory.Per == job.PerCPU
	}
	if slices.ContainsFunc(placements, isNoGain) || p.holdBack(FillID, p.judge.Fill(fits)) || !p.mayTrustLoad() {
		return
	}
	option := view.MemoryOption(job.Memory{Per: job.PerGPU, Size: least.Memory})
	if _, harm := p.weigh(option); !p.holdBack(FillID, harm) {
		p.addFill(Change{FillID, option, "one GPU's share of memory" + phrase.InBrackets(p.source(least.Stated))})
	}
}

// source names the site's share for a reason: `the site's share "h100"`.
func (p filler) source(s *site.Share) string {
	if s.ID != "" {
		return fmt.Sprintf("the site's share %q", s.ID)
	}
	return fmt.Sprintf("the site's share at %s:%d", filepath.Base(p.Rules.Path), s.Line)
}
