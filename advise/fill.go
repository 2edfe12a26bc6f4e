package advise

import (
	"cmp"
	"slices"
	"strconv"

	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
)

// fill gives a GPU job that says nothing of CPUs its GPUs' share of them, and of memory where the site states one.
func (p *planner) fill() {
	fits := fit.Usable(p.Fits)
	for _, f := range fits {
		wanted := f.Demand.WantsWholeGPUs() && p.Final.CPUsPerTask+p.Final.CPUsPerGPU+p.Final.MinCPUs == 0
		if !p.mayStatePerGPU(f) {
			if wanted {
				p.holdBack(FillID, cmp.Or(p.settingAgainst(cluster.Fill, f), f.Doubt))
			}
			return
		}
		if wanted && f.Partition.Unit == cluster.BySocket {
			p.holdBack(FillID, "SelectTypeParameters=CR_Socket: a filled job may take more sockets than it needs")
		}
	}
	if len(fits) == 0 {
		return
	}
	if p.fillMemory(fits) {
		fits = fit.Usable(p.Fits)
	}
	switch {
	case slices.ContainsFunc(fits, func(f Fit) bool { return !p.mayStateCPUs(f) || f.Partition.CPUsPerGPU > 0 }):
	case p.Request.Command == job.Sbatch && slices.ContainsFunc(fits, Fit.MayMeetTooFewGPUs):
		p.holdBack(FillID, "this Slurm may keep a filled job with --gpus waiting for a node that is partly in use; --gpus-per-node is filled")
	default:
		p.fillCPUs(fits)
	}
}

// mayStatePerGPU reports whether an amount for each GPU means the same to the job as a total would.
func (p *planner) mayStatePerGPU(f Fit) bool {
	d := f.Demand
	// srun inherits the amount, and then refuses a step with no GPU; so does a child job's srun.
	// It also refuses the amount beside one for each task.
	if p.body.CallsSbatch || p.body.StepWithoutGPU || p.body.SizesSteps || p.settingAgainst(cluster.Fill, f) != "" {
		return false
	}
	return d.WantsWholeGPUs() && d.Modelled() && !d.WholeNodes && d.Asked.TasksPerGPU == 0 && len(fit.GPUTypes(d.Asked)) <= 1 &&
		!slices.ContainsFunc(fit.AllGRES(d.Asked), job.GRES.IsGPUPart) && f.SpreadsEvenly()
}

func (p *planner) mayStateCPUs(f Fit) bool {
	d, limit := f.Demand, f.Partition.MaxMemory
	raised := limit.Per == job.PerCPU && d.Memory.Per == job.PerCPU && d.Memory.Size > limit.Size
	// With no task count, Slurm offers each CPU to mpirun and the like as a place for a task.
	multiplies := p.body.TaskPerCPU && d.Tasks+d.Asked.TasksPerNode == 0
	return p.mayStatePerGPU(f) && !multiplies && d.Asked.CPUsPerTask+d.Asked.CPUsPerGPU+d.Asked.MinCPUs == 0 && !d.Asked.Overcommit &&
		!raised && !f.MishandlesCPUsPerGPU() &&
		!d.Asked.Has("extra-node-info", "exclusive") && f.Partition.Unit != cluster.BySocket
}

// cpusPerGPU is the most CPUs for each GPU that, with their memory, stay within the share, or 0.
func (o placement) cpusPerGPU() int {
	withinShare := func(n int) bool {
		slot, holds := o.fit.WithPerGPU(o.slot, n, 0)
		grows := o.fit.Demand.Memory.Per == job.PerCPU && o.fit.Partition.CountsMemory
		return holds && slot.CPUs <= slot.GPUs*fit.RoundUp(o.share.Spare, slot.Class.CPUsPerCore) &&
			(!grows || slot.Memory <= fit.TimesMiB(o.share.Memory, slot.GPUs))
	}
	// With fewer CPUs than tasks, Slurm would add nodes and GPUs, or refuse the job.
	least := fit.CeilDiv(o.slot.Tasks, o.slot.GPUs)
	if least > o.share.Spare || !withinShare(least) {
		return 0
	}
	return fit.Largest(least, min(o.share.Spare, o.slot.Class.CPUs), withinShare)
}

func (p *planner) fillCPUs(fits []Fit) {
	placements := p.placements(fits)
	n, tightest := fit.Unbounded, placement{}
	for _, o := range placements {
		if most := o.cpusPerGPU(); most < n {
			n, tightest = most, o
		}
	}
	// gains is whether the job gets more on some node, and less on none: MaxMemPerCPU may have granted more already.
	gains := func(n int) bool {
		more := false
		for _, o := range placements {
			slot, holds := o.fit.WithPerGPU(o.slot, n, 0)
			if !holds || o.fit.Demand.Charge(slot.Class, 1, n*slot.GPUs) < o.slot.CPUs {
				return false
			}
			more = more || slot.CPUs > o.slot.CPUs
		}
		return more
	}
	// The share is the first choice. The site's rules may call for less or, failing that, for more.
	best, fewest, bar := 0, fit.Unbounded, ""
	for _, step := range []int{-1, 1} {
		for try := n + max(0, step); n > 0 && fewest > 0 && try > 0 && (step < 0 || best > 0) && gains(try); try += step {
			if broken, harm := p.weigh(option("cpus-per-gpu", strconv.Itoa(try))); harm == "" && broken < fewest {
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
	p.addFill(option("cpus-per-gpu", strconv.Itoa(best)), p.fillReason(tightest, best == n, bar))
}

func (p *planner) addFill(amount job.Option, reason string) {
	before := p.Fits
	p.add(Change{FillID, amount, reason})
	p.Added[len(p.Added)-1].Reason += billingNote(before, p.Fits)
}

func (p *planner) fillReason(o placement, isShare bool, bar string) string {
	reason := gpuName(o.fit, o.slot.Class) + "'s share of its node"
	switch {
	case bar == costsStart:
		reason = "only so many are free beside each idle GPU, and with " + reason + " the job would wait or strand others"
	case !isShare:
		reason = "the nearest to " + reason + " that the site's limits and rules allow" + phrase.InBrackets(bar)
	case o.share.Spare*o.slot.GPUs > o.slot.Class.CPUs:
		reason = "the node has too few CPUs for " + reason
	case o.cpusPerGPU()*o.slot.Class.CPUsPerCore < o.share.Spare && o.fit.Demand.Memory.Per == job.PerCPU:
		reason = "with more, their memory would pass " + reason
	case o.share.Spare < o.share.CPUs:
		reason += ", less the cores that CPU jobs may borrow"
	}
	if o.share.Stated != nil {
		reason += phrase.InBrackets(p.source(o.share.Stated))
	}
	return reason + "; Slurm's default is 1 CPU a task"
}

// weigh counts the rules on CPUs or memory that the job would break with one more option.
// The harm is what it could then lose, or a rule that it keeps without.
func (p *planner) weigh(added job.Option) (broken int, harm string) {
	r := p.Final.With(added)
	fits := fit.Each(p.Cluster, r)
	if harm = p.harmOfFill(fits); harm != "" {
		return 0, harm
	}
	for _, b := range p.brokenRules(fits) {
		if b.rule.AsksSize() {
			broken++
		}
	}
	if !r.Understood() || p.breaksMore(fits, p.Fits) {
		return broken, "the site's rules and defaults leave no room for more"
	}
	return broken, ""
}

// fillMemory adds the site's share of memory, if every GPU that the job may get has one and it is a gain.
func (p *planner) fillMemory(fits []Fit) bool {
	placements := p.placements(fits)
	if p.Final.Memory.Per != "" || p.Request.Command != job.Sbatch || len(placements) == 0 ||
		slices.ContainsFunc(placements, func(o placement) bool { return o.share.Stated == nil || o.share.Stated.Memory == 0 }) {
		return false
	}
	least := slices.MinFunc(placements, func(a, b placement) int { return int(a.share.Memory - b.share.Memory) }).share
	memory := job.Memory{Per: job.PerGPU, Size: least.Memory}
	harms := func(o placement) bool {
		slot, holds := o.fit.WithPerGPU(o.slot, 0, least.Memory)
		return !holds || slot.Memory < o.slot.Memory || o.fit.Partition.MaxMemory.Per == job.PerCPU
	}
	if _, harm := p.weigh(memoryOption(memory)); slices.ContainsFunc(placements, harms) || p.holdBack(FillID, harm) {
		return false
	}
	p.addFill(memoryOption(memory), "one GPU's share of memory ("+p.source(least.Stated)+")")
	return true
}
