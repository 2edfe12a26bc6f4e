package guide

import (
	"strconv"

	"gsub/internal/job"
	"gsub/internal/script"
)

// withRanks turns the CPUs of an MPI job into tasks.
func withRanks(d draft) draft {
	r := d.resources()
	if d.typed().MPI && !d.statesTasks() && !r.WantsGPU() && r.CPUsPerTask > 0 {
		return d.without("cpus-per-task").set("ntasks-per-node", d.value("cpus-per-task"))
	}
	return d
}

// withTasks asks for as many tasks on each node as the command's launcher expects.
func withTasks(d draft) draft {
	r, typed := d.resources(), d.typed()
	gpus := job.CountGPUs(r.GRESPerNode)
	switch {
	case d.statesTasks():
		return d
	case gpus > 0 && (typed.MPI || typed.Kind == script.TaskPerGPU):
		return d.set("ntasks-per-node", strconv.Itoa(gpus))
	case r.MinNodes > 1:
		return d.set("ntasks-per-node", "1")
	}
	return d
}

// launch is the command, made fit for the job's nodes, tasks, GPUs and CPUs.
func launch(d draft) string {
	r := d.resources()
	return script.WriteLaunch(d.command, script.Size{
		SeveralNodes: max(r.MinNodes, r.MaxNodes) > 1,
		SeveralTasks: max(r.Tasks, r.TasksPerNode) > 1,
		GPUs:         r.WantsGPU(),
		CPUsPerTask:  d.has("cpus-per-task"),
	}).Text
}
