package past

import (
	"math"
	"slices"
	"strconv"

	"gsub/internal/fit"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
)

// oneCPU allows for a helper thread beside a program that has no others.
const oneCPU = 1.1

// leastSeconds is the shortest run whose mean use of CPUs says anything, as accounting keeps whole seconds.
const leastSeconds = 3

// advise raises what a job ran out of. It lowers a request only on the word of a job that did all its work.
func (s *Site) advise(e *Ending, g *Group, known *gpuNodes) {
	j, asked, used := g.jobs[len(g.jobs)-1], g.Asked, &g.Used
	finished := slices.DeleteFunc(slices.Clone(g.jobs), func(j *Job) bool { return j.Cause() != Completed })
	measured := func(has func(Used) bool) bool {
		return slices.ContainsFunc(finished, func(j *Job) bool { return has(s.measure(j)) })
	}
	if g.Causes[Timeout] > 0 {
		s.more(e, j, timeOf(j))
	} else if minutes := roomyTime(used.Seconds); len(finished) > 0 && 3*minutes <= 2*asked.Minutes {
		e.Next = append(e.Next, "--time="+minutes.String())
	}
	cpus := asked.CPUs
	if used.Nodes != nil {
		cpus = s.adviseCPUs(e, g, measured(func(u Used) bool { return u.CPUs != nil }))
	}
	switch {
	case asked.Memory == 0:
	case g.Causes[OutOfMemory] > 0:
		s.more(e, j, s.memoryOf(j, cpus))
	case measured(func(u Used) bool { return u.Memory != nil }) && 3*roomyMemory(*used.Memory) <= 2*asked.Memory:
		e.Next = append(e.Next, s.memoryOf(j, cpus).write(int64(roomyMemory(*used.Memory))).String())
	case cpus < asked.CPUs && !s.stated(j).Has("mem", "mem-per-gpu"): // the memory that came with the CPUs would go with them
		e.Next = append(e.Next, s.memoryOf(j, cpus).write(int64(asked.Memory)).String())
	}
	idle := 0
	for _, j := range g.jobs {
		if s.gpusIdled(j, known) {
			idle++
		}
	}
	if idle == len(g.jobs) {
		used.GPUPercent, used.GPUMemory = new(int), new(job.MiB)
		e.note(true, "never used its %s: ask for none, or find out why the program sees none", phrase.Count(asked.GPUs, "GPU"))
	} else {
		e.note(idle > 0, "%d of these jobs never used their GPUs", idle)
	}
	e.note(len(finished) == 0 && len(e.Next) == 0 && g.Causes[stillRunning] == 0, "no job here completed, so gsub advises no smaller request")
}

// adviseCPUs names the cause of idle nodes and CPUs. It returns the CPUs that the next job would have, on as many nodes as this one.
func (s *Site) adviseCPUs(e *Ending, g *Group, mayLower bool) int {
	j, asked, nodes, busy := g.jobs[len(g.jobs)-1], g.Asked, *g.Used.Nodes, *g.Used.CPUs
	launched := 0
	for _, j := range g.jobs {
		launched = max(launched, int(peak(j.launched(), func(step *history.Step) int64 { return int64(step.Tasks) })))
	}
	// A GPU's data is loaded in bursts, which a mean hides.
	need, tasks := max(1, 2*asked.GPUs), max(1, launched)
	if busy > oneCPU {
		need = max(need, int(math.Ceil(busy*1.25)))
	}
	next := func(name string, count int) {
		if mayLower {
			e.Next = append(e.Next, option(name, strconv.Itoa(count)).String())
		}
	}
	// A job that failed in its first minutes may not have come to its work.
	if telling := mayLower || g.Used.Seconds >= 600; nodes > 0 && nodes < asked.Nodes {
		e.note(true, "ran on %d of %d nodes: only srun, or a launcher that uses it, reaches the others", nodes, asked.Nodes)
		if stated := s.stated(j); !stated.Has("gpus") { // those would not fit on fewer
			if next("nodes", nodes); stated.Tasks > nodes {
				next("ntasks", max(tasks, stated.Tasks*nodes/asked.Nodes))
			}
		}
		return asked.CPUs
	} else if 2*need > asked.CPUs || !telling {
		return asked.CPUs
	} else if g.Used.Seconds < leastSeconds {
		e.note(true, "ended too soon to tell how many CPUs it needs")
		return asked.CPUs
	}
	stated := s.stated(j)
	statedTasks, cpus := max(stated.Tasks, stated.TasksPerNode*asked.Nodes, asked.Nodes), asked.CPUs
	unlaunched := launched == 0 && statedTasks > 1 && !script.Read(stated.Script, script.Setting{}).Launcher
	switch {
	case unlaunched:
		e.note(true, "had %d tasks, and no srun started any: a program with threads needs one task, and --cpus-per-task", statedTasks)
	case busy < 0.25*float64(tasks):
		e.note(true, "mostly waited: for files, the network, a GPU or a person")
	case busy <= oneCPU*float64(tasks):
		e.note(true, "kept one CPU busy for each task at most: the program may need to be told to use threads")
	}
	switch each := fit.CeilDiv(need, tasks); {
	case stated.WholeNodes:
		e.note(true, "--exclusive gave it every CPU of its nodes")
	case stated.Has("cpus-per-gpu") && asked.GPUs > 0:
		next("cpus-per-gpu", fit.CeilDiv(need, asked.GPUs))
		cpus = fit.RoundUp(need, asked.GPUs)
	case unlaunched || launched == 0 && stated.Script.Text == "" && asked.Nodes == 1: // its script is gone, and may have stated tasks
		if next("ntasks", 1); stated.TasksPerNode > 1 {
			next("ntasks-per-node", 1)
		}
		fallthrough
	case statedTasks <= tasks && each*tasks < asked.CPUs:
		next("cpus-per-task", each)
		cpus = each * tasks
	}
	if !mayLower {
		return asked.CPUs
	}
	return cpus
}

// roomyTime adds a half, and rounds up to a figure that a person would write.
func roomyTime(seconds int64) job.Minutes {
	minutes, unit := fit.CeilDiv(seconds*3/2, 60), int64(10)
	if minutes > 4*int64(job.Hour) {
		unit = int64(job.Hour)
	}
	return job.Minutes(max(1, fit.CeilDiv(minutes, unit)) * unit)
}

// roomyMemory adds a quarter, since samples miss brief peaks.
func roomyMemory(peak job.MiB) job.MiB {
	size, unit := int64(peak+peak/4), int64(256)
	if size > 2*int64(job.GiB) {
		unit = int64(job.GiB)
	}
	return job.MiB(fit.CeilDiv(size, unit) * unit)
}
