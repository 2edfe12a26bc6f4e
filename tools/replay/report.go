package main

import (
	"fmt"
	"slices"
	"strings"
)

// series holds the runs of one policy on one layout, a run for each seed.
type series []*run

// comparison holds the series of every policy on one layout.
type comparison []series

func (c comparison) layout() string { return c[0][0].layout }

func (s series) mean(measure func(*run) float64) float64 {
	var values []float64
	for _, r := range s {
		values = append(values, measure(r))
	}
	return mean(values)
}

func stranded(r *run) float64 { return r.stranded }
func cpuWait(r *run) float64  { return r.cpuWait }

// markdown gives means over the seeds, but totals of rejected submissions and unfinished tasks.
func (c comparison) markdown() string {
	text := "### " + c.layout() + "\n\n" +
		"| Policy | Stranded GPU-s | Of sbatch's | Held GPU-s | GPU wait s, mean / p95 | CPU wait s, mean / p95 " +
		"| GPU / CPU use % | Makespan s | CPUs per GPU | Rejected / unfinished |\n|---|" + strings.Repeat("--:|", 9) + "\n"
	plain := slices.IndexFunc(c, func(s series) bool { return s[0].policy.name == "sbatch" })
	for _, s := range c {
		share := "-"
		if plain >= 0 && c[plain].mean(stranded) > 0 {
			share = fmt.Sprintf("%.0f%%", 100*s.mean(stranded)/c[plain].mean(stranded))
		}
		var rejected, unfinished int
		for _, r := range s {
			rejected, unfinished = rejected+r.rejected, unfinished+r.unfinished
		}
		text += fmt.Sprintf("| %s | %.1f | %s | %.0f | %.1f / %.1f | %.1f / %.1f | %.0f / %.0f | %.0f | %.1f | %d / %d |\n",
			s[0].policy.title, s.mean(stranded), share, s.mean(func(r *run) float64 { return r.held }),
			s.mean(func(r *run) float64 { return r.gpuWait }), s.mean(func(r *run) float64 { return r.gpuWait95 }),
			s.mean(cpuWait), s.mean(func(r *run) float64 { return r.cpuWait95 }),
			s.mean(func(r *run) float64 { return r.gpuUse }), s.mean(func(r *run) float64 { return r.cpuUse }),
			s.mean(func(r *run) float64 { return r.makespan }), s.mean(func(r *run) float64 { return r.cpusPerGPU }),
			rejected, unfinished)
	}
	return text
}
