package main

import (
	"math"
	"math/rand/v2"
	"slices"
)

// series holds the runs of one policy on one layout, a run for each seed.
type series []*run

type measure func(*run) float64

func stranded(r *run) float64 { return r.stranded }
func lasting(r *run) float64  { return r.lasting }
func cpuWait(r *run) float64  { return r.cpuWait }
func gpuWait(r *run) float64  { return r.gpuWait }

// estimate is a figure with its 95% interval.
type estimate struct{ value, low, high float64 }

func mean(values []float64) (m float64) {
	for _, v := range values {
		m += v / float64(len(values))
	}
	return m
}

func (s series) mean(of measure) (m float64) {
	for _, r := range s {
		m += of(r) / float64(len(s))
	}
	return m
}

// against is the ratio of the two means.
// Both take the same seeds in each draw, so a hard workload weighs on both alike.
func (s series) against(plain series, of measure) estimate {
	return bootstrap(len(s), func(seeds []int) float64 {
		if ours := s.pick(seeds).mean(of); ours > 0 {
			return ours / plain.pick(seeds).mean(of)
		}
		return 0
	})
}

func (s series) pick(seeds []int) (picked series) {
	for _, i := range seeds {
		picked = append(picked, s[i])
	}
	return picked
}

// bootstrap gives a figure of n seeds, and the middle 95% of its values when they are drawn again with replacement.
func bootstrap(n int, figure func(seeds []int) float64) estimate {
	const draws = 4000
	seeds := make([]int, n)
	for i := range seeds {
		seeds[i] = i
	}
	value := figure(seeds)
	rng, values := rand.New(rand.NewPCG(1, 1)), make([]float64, draws)
	for draw := range values {
		for i := range seeds {
			seeds[i] = rng.IntN(n)
		}
		values[draw] = figure(seeds)
	}
	slices.Sort(values)
	tail := int(math.Round(0.025 * draws))
	return estimate{value, values[tail], values[draws-1-tail]}
}
