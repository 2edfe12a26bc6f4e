package view

import (
	"fmt"
	"strconv"
	"strings"

	"gsub/internal/fit"
	"gsub/internal/job"
)

// Reducible is an option of the user's that can be lowered until the job fits.
type Reducible struct {
	Name  string
	Value int
	step  int // values are multiples of it
	write func(value int) string
}

// Reducibles lists the options in force that bear on a limit, the likeliest cause first.
func Reducibles(r *job.Request, limit fit.Limit) []Reducible {
	var all []Reducible
	add := func(name string, value, step int, write func(int) string) {
		if o, ok := r.Options[name]; ok && o.Origin.Source != job.FromGsub && value > step {
			all = append(all, Reducible{name, value, step, write})
		}
	}
	cpus := func() {
		add("cpus-per-task", r.CPUsPerTask, 1, strconv.Itoa)
		add("cpus-per-gpu", r.CPUsPerGPU, 1, strconv.Itoa)
		add("ntasks-per-node", r.TasksPerNode, 1, strconv.Itoa)
		add("ntasks", r.Tasks, 1, strconv.Itoa)
		add("mincpus", r.MinCPUs, 1, strconv.Itoa)
	}
	memory := func() {
		step := 1
		if r.Memory.Size >= 4*job.GiB {
			step = int(job.GiB)
		}
		write := func(n int) string { return job.MiB(n).String() }
		add(MemoryOption(r.Memory).Name, int(min(r.Memory.Size, fit.Unbounded)), step, write)
	}
	gpus := func() {
		add("gres", job.CountGPUs(r.GRESPerNode), 1, func(n int) string { return WriteGRES(r.GRESPerNode, n, true) })
		plain := func(name string, list []job.GRES) {
			add(name, job.CountGPUs(list), 1, func(n int) string { return WriteGRES(list, n, false) })
		}
		plain("gpus-per-node", r.GRESPerNode)
		plain("gpus", r.GRESPerJob)
		plain("gpus-per-task", r.GRESPerTask)
	}
	nodes := func() { add("nodes", r.MaxNodes, 1, strconv.Itoa) }
	time := func() {
		add("time", int(min(r.Time, fit.Unbounded)), 1, func(n int) string { return job.Minutes(n).String() })
	}
	causes := map[fit.Limit][]func(){
		fit.LimitTime:   {time},
		fit.LimitTasks:  {cpus},
		fit.LimitCPUs:   {cpus, memory},
		fit.LimitMemory: {memory, cpus},
		fit.LimitGRES:   {gpus, cpus},
		fit.LimitNodes:  {nodes, gpus, cpus, memory},
		fit.LimitQOS:    {gpus, nodes, cpus, memory},
	}
	for _, group := range causes[limit] {
		group()
	}
	return all
}

// WriteGRES writes a list again with another number of GPUs: for --gres, or else for --gpus and its kin.
func WriteGRES(list []job.GRES, gpus int, named bool) string {
	var items []string
	for _, item := range list {
		if item.Name == job.GPU {
			item.Count = int64(gpus)
		} else if !named {
			continue
		}
		text := strings.TrimPrefix(fmt.Sprintf("%s:%d", item.Type, item.Count), ":")
		if named {
			text = item.Name + ":" + text
		}
		items = append(items, text)
	}
	return strings.Join(items, ",")
}

// Reduce finds the largest value, no less than floor, with which the request passes.
func (k Reducible) Reduce(r *job.Request, floor int, passes func(*job.Request) bool) (job.Option, int, bool) {
	at := func(steps int) job.Option { return Option(k.Name, k.write(steps*k.step)) }
	works := func(steps int) bool {
		lowered := r.With(at(steps))
		return lowered.Understood() && passes(lowered)
	}
	least := max(1, fit.CeilDiv(floor, k.step))
	if k.Name == "ntasks" {
		least = max(least, r.MinNodes) // with fewer, sbatch would drop nodes
	}
	if least*k.step >= k.Value || !works(least) {
		return job.Option{}, 0, false
	}
	steps := fit.Largest(least, (k.Value-1)/k.step, works)
	return at(steps), steps * k.step, true
}
