package advise

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"gsub/advise/hold"
	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

// filler gives a GPU job that says nothing of CPUs its GPUs' share of them, and of memory where the site states one.
type filler struct{ *planner }

func (p filler) fill() {
	if p.Unchanged != "" || !p.mayFill() || !p.Final.WantsGPU() {
		if p.Unchanged == hold.TakesWholeNodes && p.mayFill() && p.wantsFill() {
			p.holdBack(FillID, p.judge.Fill(fit.Usable(p.Fits)))
		}
		return
	}
	if p.Request.Command == job.Sbatch {
		p.fillBatch()
	} else {
		p.fillInteractive()
	}
	if p.wantsFill() && len(p.heldBack(FillID)) == 0 {
		p.holdBack(FillID, p.judge.NoFill())
	}
}

func (p filler) fillBatch() {
	fits := fit.Usable(p.Fits)
	if cause := p.judge.Fill(fits); cause.Found() || len(fits) == 0 {
		if p.wantsFill() {
			p.holdBack(FillID, cause)
		}
		return
	}
	if p.fillMemory(fits) {
		fits = fit.Usable(p.Fits)
	}
	hasDefault := slices.ContainsFunc(fits, func(f fit.Fit) bool { return f.Partition.CPUsPerGPU > 0 })
	if p.wantsFill() && !hasDefault && !p.holdBack(FillID, p.judge.CPUs(fits)) {
		p.fillCPUs(fits)
	}
}

// weigh counts the rules on CPUs or memory that the job would break with one more option.
// The harm is what it could then lose, or a rule that it keeps without.
func (p filler) weigh(added job.Option) (broken int, harm hold.Cause) {
	r := p.Final.With(added)
	fits := fit.Each(p.Cluster, r)
	for _, b := range p.book.brokenRules(fits) {
		if b.rule.AsksSize() {
			broken++
		}
	}
	return broken, p.judge.Amount(fits, !r.Understood() || p.book.breaksMore(fits, p.Fits))
}

// cpusPerGPU is the most CPUs for each GPU that, with their memory, stay within the share, or 0.
func cpusPerGPU(o view.Placement) int {
	withinShare := func(n int) bool {
		slot, holds := o.Fit.WithPerGPU(o.Slot, n, 0)
		grows := o.Fit.Demand.Memory.Per == job.PerCPU && o.Fit.Partition.CountsMemory
		return holds && slot.CPUs <= slot.GPUs*fit.RoundUp(o.Share.Spare, slot.Class.CPUsPerCore) &&
			(!grows || slot.Memory <= fit.TimesMiB(o.Share.Memory, slot.GPUs))
	}
	// With fewer CPUs than tasks, Slurm would add nodes and GPUs, or refuse the job.
	least := fit.CeilDiv(o.Slot.Tasks, o.Slot.GPUs)
	if least > o.Share.Spare || !withinShare(least) {
		return 0
	}
	return fit.Largest(least, min(o.Share.Spare, o.Slot.Class.CPUs), withinShare)
}

func (p filler) fillCPUs(fits []fit.Fit) {
	placements := p.Placements(fits)
	n, tightest := fit.Unbounded, view.Placement{}
	for _, o := range placements {
		if most := cpusPerGPU(o); most < n {
			n, tightest = most, o
		}
	}
	// gains is whether the job gets more on some node, and less on none: MaxMemPerCPU may have granted more already.
	gains := func(n int) bool {
		more := false
		for _, o := range placements {
			slot, holds := o.Fit.WithPerGPU(o.Slot, n, 0)
			if !holds || o.Fit.Demand.Charge(slot.Class, 1, n*slot.GPUs) < o.Slot.CPUs {
				return false
			}
			more = more || slot.CPUs > o.Slot.CPUs
		}
		return more
	}
	// The share is the first choice. The site's rules may call for less or, failing that, for more.
	best, fewest, bar := 0, fit.Unbounded, hold.Cause{}
	for _, step := range []int{-1, 1} {
		for try := n + max(0, step); n > 0 && fewest > 0 && try > 0 && (step < 0 || best > 0) && gains(try); try += step {
			if broken, harm := p.weigh(view.Option("cpus-per-gpu", strconv.Itoa(try))); !harm.Found() && broken < fewest {
				best, fewest = try, broken
			} else if best == 0 {
				bar = harm
			}
		}
	}
	if best == 0 {
		p.holdBack(FillID, bar)
		return
	}
	p.addFill(view.Option("cpus-per-gpu", strconv.Itoa(best)), p.fillReason(tightest, best == n, bar))
}

func (p filler) addFill(amount job.Option, reason string) {
	before := p.Fits
	p.add(Change{FillID, amount, reason})
	p.Added[len(p.Added)-1].Reason += billingNote(before, p.Fits)
}

func (p filler) fillReason(o view.Placement, isShare bool, bar hold.Cause) string {
	reason := gpuName(o.Fit, o.Slot.Class) + "'s share of its node"
	switch {
	case bar.ID == hold.Crowded:
		reason = "only so many are free beside each idle GPU, and with " + reason + " the job would wait or strand others"
	case !isShare:
		reason = "the nearest to " + reason + " that the site's limits and rules allow" + phrase.InBrackets(bar.Text)
	case o.Share.Spare*o.Slot.GPUs > o.Slot.Class.CPUs:
		reason = "the node has too few CPUs for " + reason
	case cpusPerGPU(o)*o.Slot.Class.CPUsPerCore < o.Share.Spare && o.Fit.Demand.Memory.Per == job.PerCPU:
		reason = "with more, their memory would pass " + reason
	case o.Share.Spare < o.Share.CPUs:
		reason += ", less the cores that CPU jobs may borrow"
	}
	if o.Share.Stated != nil {
		reason += phrase.InBrackets(p.source(o.Share.Stated))
	}
	return reason + "; Slurm's default is 1 CPU a task"
}

// fillMemory adds the site's share of memory, if every GPU that the job may get has one and it is a gain.
func (p filler) fillMemory(fits []fit.Fit) bool {
	placements := p.Placements(fits)
	if p.Final.Memory.Per != "" || p.Request.Command != job.Sbatch || len(placements) == 0 ||
		slices.ContainsFunc(placements, func(o view.Placement) bool { return o.Share.Stated == nil || o.Share.Stated.Memory == 0 }) {
		return false
	}
	least := slices.MinFunc(placements, func(a, b view.Placement) int { return int(a.Share.Memory - b.Share.Memory) }).Share
	memory := job.Memory{Per: job.PerGPU, Size: least.Memory}
	harms := func(o view.Placement) bool {
		slot, holds := o.Fit.WithPerGPU(o.Slot, 0, least.Memory)
		return !holds || slot.Memory < o.Slot.Memory || o.Fit.Partition.MaxMemory.Per == job.PerCPU
	}
	if _, harm := p.weigh(view.MemoryOption(memory)); slices.ContainsFunc(placements, harms) || p.holdBack(FillID, harm) {
		return false
	}
	p.addFill(view.MemoryOption(memory), "one GPU's share of memory ("+p.source(least.Stated)+")")
	return true
}

// source names the site's share for a reason: `the site's share "h100"`.
func (p filler) source(s *site.Share) string {
	if s.ID != "" {
		return fmt.Sprintf("the site's share %q", s.ID)
	}
	return fmt.Sprintf("the site's share at %s:%d", filepath.Base(p.Rules.Path), s.Line)
}

// gpuName writes "one a100" or, for untyped or mixed GPUs, "one GPU".
func gpuName(f fit.Fit, class *cluster.Class) string {
	if kind := f.Demand.GPUTypeOn(class); kind != "" {
		return "one " + kind
	}
	return "one GPU"
}
