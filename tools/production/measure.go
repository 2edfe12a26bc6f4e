package main

import "slices"

// moment is the cluster after one pass of the scheduler.
type moment struct{ gpusAllocated, cpusAllocated, stranded int }

// measure counts a node's idle GPUs as stranded if some waiting job asks for no more GPUs than that, and no such job
// finds its CPUs and memory there. No more are stranded than the waiting jobs ask for.
func measure(nodes []node, queue []*submitted) (m moment) {
	free := map[string]size{}
	for _, n := range nodes {
		free[n.name] = n.size
	}
	var waiting []size
	gpusWanted := 0
	for _, j := range queue {
		switch {
		case !j.waits():
			free[j.node] = free[j.node].minus(j.size)
			m.gpusAllocated += j.gpus
			m.cpusAllocated += j.cpus
		case j.gpus > 0:
			waiting = append(waiting, j.size)
			gpusWanted += j.gpus
		}
	}
	for _, room := range free {
		isWanted := slices.ContainsFunc(waiting, func(asked size) bool { return asked.gpus <= room.gpus })
		if isWanted && !slices.ContainsFunc(waiting, room.holds) {
			m.stranded += room.gpus
		}
	}
	m.stranded = min(m.stranded, gpusWanted)
	return m
}

// result is that of one run. The first three are means over its measured moments.
type result struct {
	GPUsAllocated float64 `json:"gpus_allocated_percent"`
	CPUsAllocated float64 `json:"cpus_allocated_percent"`
	Stranded      float64 `json:"stranded_gpus"`
	GPUWait       float64 `json:"gpu_wait_minutes"`
	CPUWait       float64 `json:"cpu_wait_minutes"`
	Refused       int     `json:"refused"`
}

// summarise counts the wait of a job that never started up to the last tick.
func summarise(nodes []node, moments []moment, jobs []*submitted, ticks int) result {
	total := totalOf(nodes)
	var gpuWaits, cpuWaits []int
	for _, j := range jobs {
		wait := j.started - j.arrived
		if j.waits() {
			wait = ticks - j.arrived
		}
		if j.gpus > 0 {
			gpuWaits = append(gpuWaits, wait)
		} else {
			cpuWaits = append(cpuWaits, wait)
		}
	}
	minutes := func(ticks int) float64 { return float64(ticks * minutesInTick) }
	percent := func(part, all int) float64 { return 100 * float64(part) / float64(all) }
	return result{
		GPUsAllocated: mean(moments, func(m moment) float64 { return percent(m.gpusAllocated, total.gpus) }),
		CPUsAllocated: mean(moments, func(m moment) float64 { return percent(m.cpusAllocated, total.cpus) }),
		Stranded:      mean(moments, func(m moment) float64 { return float64(m.stranded) }),
		GPUWait:       mean(gpuWaits, minutes),
		CPUWait:       mean(cpuWaits, minutes),
	}
}

func mean[T any](items []T, figure func(T) float64) (m float64) {
	for _, item := range items {
		m += figure(item) / float64(len(items))
	}
	return m
}
