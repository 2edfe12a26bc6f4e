package script

import (
	"slices"
	"strings"
)

// Run is a command that does work, with what the table says of it.
type Run struct {
	Place
	Name string // without its folder: "torchrun", "accelerate launch"
	Sure bool   // it stands under no condition
	Kind Kind
	GPU  Need

	Threads   Count
	Workers   Count // on each node or, if Total, in all
	Total     bool
	Nodes     Count // the least, where it takes a range
	MostNodes int
	FixedRank Count // given where every copy gets the same number for its node, and needs its own
	Largest   int   // of the numbers among its arguments

	// Pool is the processes that it keeps busy at once, such as make's jobs or a data loader's workers.
	Pool        Count
	PoolIsLimit bool  // it uses no more CPUs than that
	WorldSize   Count // how many copies it expects in all
	OwnAddress  OwnAddress

	// ThreadVariable is OMP_NUM_THREADS or its kin, which is set at ThreadPlace.
	ThreadVariable Count
	ThreadPlace    Place
	Devices        Devices
	ByLocalID      bool // it picks its GPU by $SLURM_LOCALID
	SameInEachTask bool // nothing in its arguments differs between the tasks of a step

	Step      Step
	Container Container
}

// Devices is a choice of GPUs by number.
type Devices struct {
	Place
	Text     string // as it was made: CUDA_VISIBLE_DEVICES=0,1
	Numbers  []int
	Relative bool // the numbers count within the job's own GPUs
	Replaced bool // srun sets the variable anew before the command starts
}

// overrides are variables, set earlier in the script, that change what launchers and containers do.
type overrides struct {
	counts     bool // those from which launchers take their counts
	passesGPUs bool // APPTAINER_NV and its kin
}

func (o *overrides) note(c Command) {
	names := make([]string, 0, len(c.Assigns))
	for _, a := range c.Assigns {
		names = append(names, a.Name)
	}
	if Among(c.name(), "unset read export") {
		names = append(names, textsOf(c.Args())...)
	}
	for _, name := range names {
		isSlurmCount := strings.HasPrefix(name, "SLURM_") &&
			ContainsAny(name, "TASKS", "NPROCS", "NODES", "GPU", "TRES", "JOB_NAME", "JOB_ID", "JOBID", "OVERCOMMIT")
		isDriverSwitch := hasAnyPrefix(name, "APPTAINER_", "SINGULARITY_") &&
			hasAnySuffix(name, "_NV", "_ROCM", "_NVCCLI")
		o.counts = o.counts || isSlurmCount || strings.HasPrefix(name, "PET_")
		o.passesGPUs = o.passesGPUs || isDriverSwitch
	}
}

// findRuns picks out the commands that do work, start steps or misuse a container.
func (b *Body) findRuns() {
	var earlier overrides
	b.Partial = b.Cut
	for i, c := range b.Commands {
		earlier.note(c)
		b.Partial = b.Partial || c.Background
		isSourceInSh := c.name() == "source" && c.plainSh && !c.IsFunction
		if isSourceInSh && b.Source.Line == 0 && !c.inContainer() {
			b.Source = Run{Place: c.Place, Name: "source", Sure: c.Sure}
		}
		if !earlier.counts {
			b.Steps = append(b.Steps, c.sruns()...)
		}
		if c.slip != nil {
			b.ContainerSlips = append(b.ContainerSlips, *c.slip)
		}
		if b.isRun(i) {
			b.Runs = append(b.Runs, runOf(c, earlier))
		}
	}
}

// isRun reports whether a command does work that no later one in the list stands for.
func (b *Body) isRun(i int) bool {
	c := b.Commands[i]
	if c.Followed {
		// A script that shows no work of its own is taken for a program like any other.
		return c.call.role == works && !slices.ContainsFunc(b.innerOf(i), Command.doesWork)
	}
	return c.doesWork()
}

func (b *Body) innerOf(i int) []Command { return b.Commands[i+1 : i+1+b.Commands[i].inner] }

// doesWork reports whether the command may take a share of the job's CPUs or GPUs.
func (c Command) doesWork() bool {
	if Among(c.name(), "source . eval") {
		return !c.Followed && !c.setsUpEnvironment()
	}
	startsProgram := len(c.Program) > 0 && !c.IsFunction
	return startsProgram && c.call.doesWork() && c.call.gpu != probe && !onlyInforms(c.Args())
}

func runOf(c Command, earlier overrides) Run {
	run := Run{Place: c.Place, Name: c.title(), Sure: c.Sure, Kind: c.call.kind, Total: c.call.total}
	run.GPU = c.call.need(c.Args())
	run.takeRunners(c.Runners, earlier)
	run.countThreads(c)
	run.countWorkers(c.call)
	run.findFixedRank(c.call)
	run.findDevices(c)
	run.countPool(c)
	run.findPeers(c)
	if earlier.counts && run.Kind > Hybrid {
		run.Kind = UnknownKind
	}
	return run
}

func (r *Run) takeRunners(runners []Runner, earlier overrides) {
	for _, runner := range runners {
		switch {
		case runner.row.startsTasks:
			step, isNested := stepOf(runner), r.Step.Launcher != ""
			if isNested && r.SameInEachTask && !step.Unread && !r.Step.hasCounts() {
				step.Under = r.Step.Launcher
			}
			step.Unread = step.Unread || isNested || earlier.counts
			r.Step, r.SameInEachTask = step, !runner.perTask
		case runner.row.isContainer:
			r.Container = containerOf(runner)
			r.Container.LacksGPUs = r.Container.LacksGPUs && !earlier.passesGPUs
		}
	}
}

func (r *Run) countThreads(c Command) {
	r.Threads = c.call.find(c.call.threads)
	if c.call.serial && !r.Threads.Given && !c.call.open {
		r.Threads.N = 1
	}
	if a, ok := firstNamed(c.inherited, threadVariables); ok {
		r.ThreadVariable = countOf(a.Name, a.Value.Text)
		r.ThreadPlace = a.Place
	}
	for _, arg := range c.Args() {
		r.Largest = max(r.Largest, number(arg.Text[strings.IndexByte(arg.Text, '=')+1:]))
	}
}

func (r *Run) countWorkers(c call) {
	r.Nodes = c.find(c.nodes)
	r.MostNodes = r.Nodes.N
	if least, most, isRange := strings.Cut(r.Nodes.value, ":"); isRange {
		r.Nodes.N, r.MostNodes = number(least), number(most)
	}
	if c.kind == GPUSplitter {
		r.Workers = productOfFactors(c)
		return
	}
	r.Workers = c.find(c.workers)
	if c.oneByDefault && !c.open && !r.Workers.Given {
		r.Workers.N = 1
	}
	if c.oneByDefault && !c.open && !r.Nodes.Given {
		r.Nodes.N, r.MostNodes = 1, 1
	}
}

// productOfFactors counts a GPUSplitter's workers, under the name of the first factor that is given.
func productOfFactors(c call) Count {
	var workers Count
	product := 1
	for spellings := range strings.SplitSeq(c.workers, ",") {
		factor := c.find(spellings)
		if factor.Given {
			product = min(product*factor.N, maxCount)
		}
		if workers.Name == "" || (factor.Given && !workers.Given) {
			workers = factor
		}
	}
	// These place some of the workers elsewhere, or share GPUs between the factors.
	placesWorkers := anyText(c.args, func(arg string) bool {
		return ContainsAny(plainOption(arg),
			"size-local", "-dpl", "parallel-rank", "dp-attention", "context-parallel", "executor-backend")
	})
	workers.N = product
	if c.open || placesWorkers {
		workers.N = 0
	}
	return workers
}

func (r *Run) findFixedRank(c call) {
	// Only a static rendezvous, which is the default, goes by the rank.
	backend, rank := c.find("--rdzv-backend"), c.find(c.rank)
	isStatic := (backend.value == "static" || (!backend.Given && !c.open)) && !c.has("--standalone")
	isNumber := rank.Given && len(numbers(rank.value)) == 1
	isLeftAtZero := c.rank != "" && !rank.Given && !c.open && r.Nodes.Given
	if isStatic && (isNumber || isLeftAtZero) {
		r.FixedRank = rank
		r.FixedRank.Given = true
	}
}

// findDevices looks for a choice of GPUs in the program's own option, its other arguments and its variables.
func (r *Run) findDevices(c Command) {
	if chosen := c.call.find(c.call.devices); chosen.Given {
		list := strings.TrimPrefix(chosen.value, "localhost:")
		r.Devices = Devices{Place: r.Place, Text: chosen.Name + " " + chosen.value, Numbers: numbers(list)}
	}
	args := c.Args()
	for i, arg := range args {
		name, value, attached := strings.Cut(arg.Text, "=")
		if !attached {
			name, value = TextAt(args, max(0, i-1)), arg.Text
		}
		index, isCUDA := strings.CutPrefix(value, "cuda:")
		if index == localID && (isCUDA || ContainsAny(strings.ToLower(name), "gpu", "device")) {
			r.ByLocalID = true
		}
		if isCUDA && r.Devices.Text == "" && ContainsAny(name, "device", "-x") {
			r.Devices = Devices{Place: r.Place, Text: value, Numbers: numbers(index), Relative: true}
		}
	}

	visible, isSet := firstNamed(c.inherited, deviceVariables)
	if !isSet {
		return
	}
	value := visible.Value.Text
	r.ByLocalID = r.ByLocalID || value == localID
	if r.Devices.Text == "" || r.Devices.Relative {
		r.Devices = Devices{
			Place: visible.Place, Text: visible.Name + "=" + value, Numbers: numbers(value),
			Replaced: value == r.Step.devices,
		}
	}
	if hidesGPUs(value) {
		r.GPU, r.Kind = MayUseGPU, UnknownKind
	}
}

func hidesGPUs(devices string) bool { return devices == "" || Among(devices, "-1 none NoDevFiles") }
