package main

import (
	"math/rand/v2"

	"gsub/internal/job"
)

// drawTrace makes a cluster and jobs from rounded statistics of the trace.
// Unlike the trace's, its jobs come in no bursts.
func drawTrace(mix mix) trace {
	const jobs = 10_000
	random := rand.New(rand.NewPCG(1, 1))
	var t trace
	for _, kind := range []struct {
		count, gpus, cpus, gib int
		model                  string
	}{
		{550, 8, 96, 384, "g2"}, {390, 2, 104, 512, "t4"}, {110, 2, 16, 120, "p100"}, {40, 8, 128, 768, "g3"},
		{30, 4, 32, 128, "v100m16"}, {30, 8, 96, 768, "v100m32"}, {20, 2, 64, 256, "p100"}, {20, 1, 8, 32, "v100m16"},
		{20, 4, 96, 384, "t4"}, {160, 0, 32, 256, ""}, {80, 0, 96, 512, ""}, {35, 0, 96, 384, ""}, {35, 0, 64, 512, ""},
	} {
		for range kind.count {
			t.nodes = append(t.nodes, hardware{size{kind.gpus, kind.cpus, job.MiB(kind.gib) * job.GiB}, kind.model})
		}
	}
	random.Shuffle(len(t.nodes), func(i, j int) { t.nodes[i], t.nodes[j] = t.nodes[j], t.nodes[i] })

	of := func(gpus, cpus, gib int) size { return size{gpus, cpus, job.MiB(gib) * job.GiB} }
	cpuJobs := []weighted[size]{{18, of(0, 8, 29)}, {35, of(0, 13, 56)}, {21, of(0, 16, 48)}, {26, of(0, 32, 48)}}
	gpuJobs := []weighted[size]{
		{320, of(1, 4, 11)}, {40, of(1, 6, 12)}, {90, of(1, 8, 28)}, {30, of(1, 10, 41)}, {390, of(1, 12, 45)},
		{65, of(1, 16, 54)}, {40, of(1, 19, 63)}, {14, of(1, 25, 91)},
		{3, of(2, 17, 79)}, {2, of(4, 38, 166)}, {6, of(8, 80, 331)},
	}
	lengths := []weighted[int]{{54, 1}, {13, 2}, {7, 3}, {4, 4}, {5, 5}, {5, 7}, {2, 9}, {10, longestJob}}
	partOfCPUJobs := 0.13
	switch mix {
	case mixCPU250:
		partOfCPUJobs = 0.25
	case mixCPU300:
		partOfCPUJobs = 0.30
	}
	for range jobs {
		sizes := gpuJobs
		if random.Float64() < partOfCPUJobs {
			sizes = cpuJobs
		}
		t.jobs = append(t.jobs, request{size: draw(random, sizes), ticks: draw(random, lengths)})
	}
	return t
}

type weighted[T any] struct {
	weight int
	value  T
}

func draw[T any](random *rand.Rand, choices []weighted[T]) (chosen T) {
	total := 0
	for _, choice := range choices {
		total += choice.weight
		if random.IntN(total) < choice.weight {
			chosen = choice.value
		}
	}
	return chosen
}
