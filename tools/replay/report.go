package main

import (
	"fmt"
	"strings"
)

// comparison holds the series of every policy on one layout. The first is plain sbatch's.
type comparison []series

func (c comparison) layout() string { return c[0][0].layout }

func (e estimate) times() string { return fmt.Sprintf("%.2f (%.2f–%.2f)", e.value, e.low, e.high) }

func (e estimate) percent() string {
	return fmt.Sprintf("%.0f%% (%.0f–%.0f)", 100*e.value, 100*e.low, 100*e.high)
}

func (s series) failures() (rejected, unfinished int) {
	for _, r := range s {
		rejected, unfinished = rejected+r.rejected, unfinished+r.unfinished
	}
	return rejected, unfinished
}

// markdown gives means over the seeds, but totals of rejected submissions and unfinished tasks.
func (c comparison) markdown() string {
	text := "### " + c.layout() + "\n\n" +
		"| Policy | Stranded GPU-s | Of sbatch's | Interval | Past preemption | CPU wait s, " +
		"mean / p95 | Times sbatch's | GPU wait s, mean / p95 | Times sbatch's " +
		"| Held GPU-s | GPU / CPU use % | CPUs per GPU | Restarts / lost work % | Rejected / unfinished |\n|---|" +
		strings.Repeat("--:|", 13) + "\n"
	for i, s := range c {
		var share, interval, beyond, cpuTimes, gpuTimes string
		if i > 0 {
			e := s.against(c[0], stranded)
			share = fmt.Sprintf("%.0f%%", 100*e.value)
			interval = fmt.Sprintf("%.0f–%.0f%%", 100*e.low, 100*e.high)
			if s[0].policy.borrows {
				beyond = s.against(c[0], lasting).percent()
			}
			cpuTimes = s.against(c[0], cpuWait).times()
			gpuTimes = s.against(c[0], gpuWait).times()
		}
		rejected, unfinished := s.failures()
		text += fmt.Sprintf("| %s | %.1f | %s | %s | %s | %.1f / %.1f | %s | %.1f / %.1f | %s | %.0f | %.0f / %.0f | "+
			"%.1f | %.0f / %.0f | %d / %d |\n",
			s[0].policy.title, s.mean(stranded), share, interval, beyond,
			s.mean(cpuWait), s.mean(func(r *run) float64 { return r.cpuWait95 }), cpuTimes,
			s.mean(gpuWait), s.mean(func(r *run) float64 { return r.gpuWait95 }), gpuTimes,
			s.mean(func(r *run) float64 { return r.held }),
			s.mean(func(r *run) float64 { return r.gpuUse }), s.mean(func(r *run) float64 { return r.cpuUse }),
			s.mean(func(r *run) float64 { return r.cpusPerGPU }),
			s.mean(func(r *run) float64 { return r.restarts }), s.mean(func(r *run) float64 { return r.lostWork }),
			rejected, unfinished)
	}
	return text
}
