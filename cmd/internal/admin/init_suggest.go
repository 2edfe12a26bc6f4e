package admin

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/layout"
)

// ordinary picks the partition that most jobs of a kind should go to.
func (d *draft) ordinary(role layout.Role, ofKind func([]int) []int) *cluster.Partition {
	if home := d.mixedDefault(); home != nil {
		return d.homeOf(role, ofKind(home.Classes))
	}
	return d.homeOf(role, nil)
}

func (d *draft) routes() {
	cpuHome := d.ordinary(layout.CPU, d.cpuClasses)
	if cpuHome != nil {
		d.prose("Send jobs without a GPU to every one of these partitions that they fit. Unlike gsub's own",
			`routing, a route may move a job out of a partition that the user named; "" is none named.`)
		if len(d.Overflow()) > 0 {
			d.state("# They then no longer overflow onto GPU nodes: 'gsub site audit' has the lines that lend those cores.")
		}
		d.route("cpu-jobs", "gpus = 0", cpuHome, d.lenders()...)
	}
	if home := d.ordinary(layout.GPU, d.gpuClasses); home != nil {
		d.prose("Send GPU jobs where they hold back no CPU job.")
		d.route("gpu-jobs", `gpus = "1.."`, home)
	}
	if mixed := d.mixedDefault(); mixed != nil && !d.restrictsCores(mixed) {
		d.keepOffGPUNodes(mixed, cpuHome == nil)
	}
}

// lenders lists the partitions that give CPU jobs the spare cores of GPU nodes, and no more.
func (d *draft) lenders() []*cluster.Partition {
	lenders := slices.DeleteFunc(slices.Clone(d.Lenders()), func(p *cluster.Partition) bool {
		return cmp.Or(d.doubtOf(cluster.Lend, p), d.doubtOf(cluster.MoveTo, p)) != nil
	})
	if mixed := d.mixedDefault(); len(d.Lenders()) == 0 && mixed != nil && d.restrictsCores(mixed) {
		return []*cluster.Partition{mixed}
	}
	return lenders
}

// restrictsCores reports whether the controller keeps cores for the GPUs on each of the partition's GPU nodes.
func (d *draft) restrictsCores(p *cluster.Partition) bool {
	return !slices.ContainsFunc(d.ClassesOf(p), func(c *cluster.Class) bool {
		return c.HasGPUs() && !layout.Restricts(c)
	})
}

func (d *draft) route(id, jobs string, home *cluster.Partition, others ...*cluster.Partition) {
	named, to := []string{""}, []string{home.Name}
	if mixed := d.mixedDefault(); mixed != nil {
		named = append(named, mixed.Name)
	}
	for _, p := range others {
		to = append(to, p.Name)
	}
	d.adopt(cmp.Or(d.doubtOf(cluster.MoveFrom, d.Default()), d.doubtOf(cluster.MoveTo, home)),
		"[[route]]", "id = "+quote(id), "when = { "+jobs+", partition = "+quoteAll(named)+" }", "to = "+quoteAll(to))
}

// keepOffGPUNodes drafts the rule that stands in for a route where no partition has only the CPU nodes.
func (d *draft) keepOffGPUNodes(mixed *cluster.Partition, needed bool) {
	d.prose("Keep jobs without a GPU off the GPU nodes of "+quote(mixed.Name)+".",
		"One that fits no other node is refused.")
	lines := []string{"[[rule]]", `id = "cpu-jobs-on-cpu-nodes"`,
		"when = { gpus = 0, partition = " + quote(mixed.Name) + " }", "require = { node_gpus = 0 }", `level = "deny"`}
	if needed {
		d.adopt(d.doubtOf(cluster.Exclude, mixed), lines...)
	} else {
		d.suggest(lines...)
	}
}

func (d *draft) partitionTables() {
	for _, p := range d.leftovers() {
		d.prose(quote(p.Name)+" lends spare cores of GPU nodes.",
			"Keep it for short, small jobs that leave GPUs their memory.")
		d.adopt(nil, "[partition."+quote(p.Name)+"]")
		memory := job.MiB(math.MaxInt64)
		for _, i := range d.gpuClasses(p.Classes) {
			memory = min(memory, d.BorrowersMemory(p, &d.Classes[i]))
		}
		if p.CountsMemory && memory < math.MaxInt64 {
			d.adopt(nil, fmt.Sprintf(`fits.mem_per_cpu = "..%v"`, memory))
		}
		if p.MaxCPUsPerNode > 0 {
			d.suggest(fmt.Sprintf(`fits.cpus_per_node = "..%d"`, max(p.MaxCPUsPerNode/2, 1)))
		}
		d.suggest(fmt.Sprintf(`fits.time = "..%v"`, min(4*job.Hour, cmp.Or(p.MaxTime, job.Unlimited))))
	}
}

// shareOf is the smallest share of a type of GPU, or of any if the type is "".
func (d *draft) shareOf(gpuType string) layout.Share {
	least := layout.Share{CPUs: math.MaxInt, Spare: math.MaxInt, Memory: math.MaxInt64, SpareMemory: math.MaxInt64}
	for _, p := range d.forGPUJobs() {
		for _, class := range d.ClassesOf(p) {
			if class.GPUs() > 0 && (gpuType == "" || slices.Contains(class.GPUTypes(), gpuType)) {
				own := d.Share(class, p, nil)
				least.CPUs, least.Memory = min(least.CPUs, own.CPUs), min(least.Memory, own.Memory)
				least.Spare = min(least.Spare, own.Spare)
				least.SpareMemory = min(least.SpareMemory, own.SpareMemory)
			}
		}
	}
	return least
}

// forGPUJobs lists the partitions whose GPU jobs set the shares: the public ones if there are any, and no leftover one.
func (d *draft) forGPUJobs() []*cluster.Partition {
	all := d.Select(func(p *cluster.Partition) bool { return d.HasGPUNodes(p) && !d.IsLeftover(p) })
	public := slices.DeleteFunc(slices.Clone(all), func(p *cluster.Partition) bool { return !d.IsPublic(p) })
	if len(public) > 0 {
		return public
	}
	return all
}

// kinds lists the types of GPU that those partitions offer, or "" alone if none has a type.
func (d *draft) kinds() []string {
	var kinds []string
	for _, p := range d.forGPUJobs() {
		for _, class := range d.ClassesOf(p) {
			kinds = append(kinds, class.GPUTypes()...)
		}
	}
	slices.Sort(kinds)
	kinds = slices.Compact(kinds)
	if len(kinds) > 1 && kinds[0] == "" {
		return kinds[1:]
	}
	return kinds
}

func ofKind(gpuType string) string {
	if gpuType == "" {
		return `when = { gpus = "1.." }`
	}
	return "when = { gpu_type = " + quote(gpuType) + " }"
}

func (d *draft) shares() {
	for i, kind := range d.kinds() {
		if i == 0 {
			d.prose("What belongs to one GPU, less what is lent to CPU jobs. gsub works this out for each job from the",
				"nodes that it could get; these are the smallest amounts. The exported script gives only those stated here.")
		} else {
			d.prose()
		}
		share := d.shareOf(kind)
		memory := max(share.SpareMemory, 1)
		if memory > job.GiB {
			memory -= memory % job.GiB
		}
		d.adopt(d.doubtOf(cluster.Fill, d.forGPUJobs()...),
			"[[share]]", ofKind(kind), fmt.Sprintf("cpus = %d", share.Spare), fmt.Sprintf(`mem = "%v"`, memory))
	}
}

// ratios drafts a limit for each type of GPU. The last is for any job, and so holds on new types too.
func (d *draft) ratios() {
	kinds := d.kinds()
	if len(kinds) == 0 {
		return
	}
	d.prose("Most of the stranding that routing leaves is by GPU jobs that take the cores or memory of other GPUs.",
		`These limits end it: each is a GPU's part of the smallest node that has one. Try level = "warn" first.`)
	var largest layout.Share
	for _, kind := range kinds {
		share := d.shareOf(kind)
		largest.CPUs = max(largest.CPUs, share.CPUs)
		largest.Memory = max(largest.Memory, share.Memory)
	}
	for _, kind := range kinds {
		if share := d.shareOf(kind); share.CPUs < largest.CPUs || share.Memory < largest.Memory {
			d.ratio("cores-for-each-"+strings.Map(idLetter, kind), kind, share)
			d.prose()
		}
	}
	d.ratio("cores-for-each-gpu", "", largest)
}

func (d *draft) ratio(id, gpuType string, share layout.Share) {
	limits := fmt.Sprintf(`cpus_per_gpu = "..%d"`, share.CPUs)
	// A job must not break the rule by the memory that it gets unasked.
	givesMore := func(p *cluster.Partition) bool {
		unasked := cmp.Or(p.MemoryPerGPU, p.DefaultMemory.Size)
		return !p.CountsMemory || unasked == 0 || unasked > share.Memory
	}
	if !slices.ContainsFunc(d.forGPUJobs(), givesMore) {
		limits += fmt.Sprintf(`, mem_per_gpu = "..%v"`, share.Memory)
	}
	d.suggest("[[rule]]", "id = "+quote(id), ofKind(gpuType), "require = { "+limits+" }", `level = "deny"`,
		`message = "more would leave other GPUs of the node idle; ask for more GPUs to get more"`)
}

func idLetter(r rune) rune {
	r = unicode.ToLower(r)
	if ('a' <= r && r <= 'z') || ('0' <= r && r <= '9') {
		return r
	}
	return '-'
}

func (d *draft) rules() {
	d.ratios()
	var gpuOnly []string
	for _, p := range d.gpuPartitions() {
		if !p.Default {
			gpuOnly = append(gpuOnly, p.Name)
		}
	}
	if len(gpuOnly) > 0 {
		d.prose("Refuse jobs without a GPU in the GPU partitions.")
		d.suggest("[[rule]]", `id = "gpu-jobs-only"`, "when = { partition = "+quoteAll(gpuOnly)+" }",
			`require = { gpus = "1.." }`, `level = "deny"`)
	}
}
