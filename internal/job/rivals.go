package job

import (
	"slices"
	"strings"

	"gsub/internal/release"
)

// Rivals are options that exclude each other. sbatch lets one that is stated, on the command line or in a file,
// beat one that is inherited from a variable. It refuses two of the same kind.

func (d *derivation) stated(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		option, ok := d.Options[name]
		return ok && option.Origin.Source != FromEnvironment
	})
}

func (d *derivation) inherited(name string) bool {
	return d.Options[name].Origin.Source == FromEnvironment
}

const keepOne = "exclude each other; keep one"

// clash reports those of the named options that are in force, if they are several.
func (d *derivation) clash(problem string, names ...string) {
	var rivals []Option
	for _, name := range names {
		if option, ok := d.Options[name]; ok {
			rivals = append(rivals, option)
		}
	}
	if len(rivals) < 2 {
		return
	}
	slices.SortStableFunc(rivals, func(a, b Option) int { return slices.Index(d.uses, a) - slices.Index(d.uses, b) })
	words := make([]string, len(rivals))
	for i, rival := range rivals {
		words[i] = rival.typed()
	}
	last := rivals[len(rivals)-1]
	d.Faults = append(d.Faults, Fault{
		Kind: Rivals, Origin: last.Origin, Word: last.String(), Rivals: rivals, derived: true,
		Message: strings.Join(words, " and ") + " " + problem,
	})
}

// clashInCounts is clash for a verdict on numbers, which may be stale once a value could not be read.
func (d *derivation) clashInCounts(problem string, names ...string) {
	if d.Unknown == "" {
		d.clash(problem, names...)
	}
}

// chooseOne lets a stated option beat its rivals in variables; rivals of one rank clash.
func (d *derivation) chooseOne(names ...string) {
	if d.stated(names...) {
		for _, name := range names {
			if d.inherited(name) {
				d.drop(name)
			}
		}
	}
	d.clash(keepOne, names...)
}

// settleRivals follows validate_options_salloc_sbatch_srun.
func (d *derivation) settleRivals() {
	d.chooseOne("mem", "mem-per-cpu", "mem-per-gpu")
	if d.inherited("core-spec") == d.inherited("thread-spec") {
		d.clash(keepOne, "core-spec", "thread-spec")
	}
	d.clash(keepOne, "bb", "bbf")
	if d.stated("verbose") {
		d.clash(keepOne, "quiet", "verbose")
	}
	if d.Slurm.Has(release.ExclusiveRivalsOversubscribe) && d.stated("exclusive") {
		d.clash(keepOne, "exclusive", "oversubscribe")
	}
	if d.Slurm.Has(release.GRESRivalsGPUsPerNode) && asksForGPUByName(d.Options["gres"].Value) {
		d.clash("both ask for GPUs on each node; keep one", "gres", "gpus-per-node")
	}
	if d.Has("resv-ports") && !d.Has("stepmgr") {
		d.giveUp("--resv-ports depends on how the site runs steps")
	}
	if d.Has("begin") && d.Has("deadline") {
		d.giveUp("its start may come after its deadline")
	}
	d.settleTasksPerGPU()
	d.Overcommit = d.Has("overcommit")
}

func asksForGPUByName(gres string) bool {
	return strings.HasPrefix(gres, GPU) || strings.Contains(gres, ","+GPU) || strings.Contains(gres, "gres/"+GPU)
}

func (d *derivation) settleTasksPerGPU() {
	ratio, ok := d.First("ntasks-per-gpu", "ntasks-per-tres")
	if !ok {
		return
	}
	first, _ := leadingNumber(ratio.Value)
	if second, _ := leadingNumber(d.Options["ntasks-per-tres"].Value); first != second {
		d.clash("say the same thing with different numbers; keep one", "ntasks-per-gpu", "ntasks-per-tres")
	}
	for _, rival := range [...]string{"gpus-per-task", "gpus-per-socket", "ntasks-per-node"} {
		d.clash(keepOne, ratio.Name, rival)
	}
	if d.stated("tres-per-task") || !d.Slurm.MayHave(release.TRESPerTaskBesideTasksPerGPU) ||
		strings.Contains(d.Options["tres-per-task"].Value, "gres/"+GPU) {
		d.clash(keepOne, ratio.Name, "tres-per-task")
	}
}

// settleCPUs chooses among -c, --tres-per-task=cpu and --cpus-per-gpu.
func (d *derivation) settleCPUs() {
	perTask := d.Has("cpus-per-task")
	if !d.Slurm.MayHave(release.CPUOptionsRanked) {
		d.clash(keepOne, "cpus-per-task", "cpus-per-gpu")
		return
	}
	if d.taskCPUs > 0 && d.stated("tres-per-task") {
		d.clash("both give the CPUs of a task; keep one", "cpus-per-task", "tres-per-task")
	}
	if !perTask {
		d.CPUsPerTask = d.taskCPUs
	}
	hasTaskCPUs := perTask || d.taskCPUs > 0
	if !d.Has("cpus-per-gpu") || !hasTaskCPUs {
		return
	}
	statedPerTask := d.stated("cpus-per-task", "tres-per-task")
	switch {
	case d.stated("cpus-per-gpu") && perTask:
		d.clash(keepOne, "cpus-per-task", "cpus-per-gpu")
	case d.Has("tres-per-task") && d.inherited("tres-per-task") == d.inherited("cpus-per-gpu"):
		d.clash(keepOne, "tres-per-task", "cpus-per-gpu")
	case statedPerTask:
		d.drop("cpus-per-gpu")
		d.CPUsPerGPU = 0
	default:
		d.CPUsPerTask = 0
	}
}
