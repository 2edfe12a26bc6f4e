package admin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// deepenBackfill makes sure that the schedulers look past a queue of GPU jobs.
func (a *auditor) deepenBackfill() {
	const (
		usualBackfill, usualQueue = 500, 100 // Slurm's defaults
		waitingPerGPU             = 20
		deepest                   = 5000 // beyond this a pass costs the controller more than it gains
	)
	gpus := a.gpus(a.allClasses())
	parameters := slices.Clone(a.Settings.SchedulerParameters)
	var problems []string
	raise := func(name string, usual, wanted int, who string) {
		isIt := func(parameter string) bool { return strings.HasPrefix(strings.ToLower(parameter), name+"=") }
		depth := usual
		if at := slices.IndexFunc(parameters, isIt); at >= 0 {
			depth, _ = strconv.Atoi(parameters[at][len(name)+1:]) // what Slurm cannot read needs setting too
		}
		if depth < wanted {
			parameters = append(slices.DeleteFunc(parameters, isIt), setting(name, wanted))
			problems = append(problems, fmt.Sprintf("%s looks at only the first %d waiting jobs", who, depth))
		}
	}
	roundedUp := (gpus*waitingPerGPU + 99) / 100 * 100
	raise("bf_max_job_test", usualBackfill, min(max(roundedUp, usualBackfill), deepest), "backfill")
	raise("default_queue_depth", usualQueue, usualQueue, "the main scheduler")
	var lines []Line
	if len(problems) > 0 {
		lines = append(lines, clusterSetting("SchedulerParameters="+strings.Join(parameters, ",")))
	}
	if !a.Settings.Backfill {
		lines = append(lines, clusterSetting("SchedulerType=sched/backfill"))
		problems = []string{"sched/builtin starts jobs strictly in order"}
	}
	a.point(Point{
		ID: "backfill",
		Problem: fmt.Sprintf("%s, so a queue for the %d GPUs can hide jobs that could start",
			strings.Join(problems, " and "), gpus),
		Lines: lines,
	})
}
