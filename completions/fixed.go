package completions

import (
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/release"
)

// fixed completes a value from a set that needs no cluster.
func (src *Sources) fixed(option, typed string) Answer {
	separators, all := choices(option, typed)
	if len(all) == 0 {
		return Answer{}
	}
	// sbatch takes these in either case, and a shell completes only what starts as typed.
	ignoresCase := slices.Contains([]string{"mail-type", "propagate", "signal"}, option)
	if _, last := cutLast(typed, separators); ignoresCase && last != strings.ToUpper(last) {
		for i := range all {
			all[i].Value = strings.ToLower(all[i].Value)
		}
	}
	a := listed(typed, separators, all)
	blank := &job.Request{Slurm: src.Release()}
	a.Candidates = slices.DeleteFunc(a.Candidates, func(c Candidate) bool {
		isTooNew := option == "exclusive" && c.Value == "topo" && !blank.Slurm.MayHave(release.ExclusiveTopo)
		return !c.isOpen() && (isTooNew || len(with(blank, option, c.Value).Faults) > 0)
	})
	return a
}

// choices returns an option's words, and what may part several of them.
func choices(option, typed string) (separators string, all []Candidate) {
	switch option {
	case "acctg-freq":
		return ",", table("task=|seconds between samples of tasks", "energy=|of energy use",
			"network=|of network use", "filesystem=|of file system use")
	case "begin", "deadline":
		return "", table("now+1hour|in an hour", "now+1day|in a day", "noon|12:00", "midnight|00:00",
			"tomorrow|the start of the next day")
	case "cpu-bind":
		return ",", table("cores|each task to cores", "threads|to threads", "sockets|to sockets",
			"ldoms|to NUMA domains", "none|no binding",
			"map_cpu:|a CPU for each task", "mask_cpu:|a mask for each task", "verbose,|report the binding")
	case "mpi":
		return "", table("pmix|PMIx", "pmi2|PMI-2", "none|no support", "list|show what is installed")
	case "cpu-freq":
		// These are the governors that Slurm allows by default.
		return "", append(speeds(), table("OnDemand|follow the load", "Performance|stay fast")...)
	case "distribution":
		if strings.Contains(typed, ",") {
			return ",", table("Pack|fill each node in turn", "NoPack|spread evenly")
		}
		if head, last := cutLast(typed, ":"); head != "" {
			return "", Answer{Candidates: matching(table("block|fill each in turn", "cyclic|a task to each in turn",
				"fcyclic|a CPU from each in turn"), last)}.behind(head).Candidates
		}
		return "", table("block|fill each node in turn", "cyclic|a task to each node in turn",
			"plane=|so many tasks to each node in turn", "arbitrary|as SLURM_HOSTFILE lists")
	case "exclusive":
		return "", table("user|share only with your own jobs", "mcs|share only within your security label",
			"topo|take whole blocks of the network")
	case "gpu-bind":
		return ",", table("closest|the GPUs nearest each task", "none|every GPU to every task",
			"single:|so many tasks to a GPU",
			"per_task:|so many GPUs to a task", "map_gpu:|a GPU for each task", "mask_gpu:|a mask for each task",
			"verbose,|report the binding")
	case "gpu-freq":
		return ",=", append(speeds(), table("memory=|the clock of GPU memory", "verbose|report the clocks")...)
	case "gres-flags":
		return ",", table("enforce-binding|only CPUs near the devices", "disable-binding|any CPUs",
			"multiple-tasks-per-sharing|tasks may share a GPU") // sbatch refuses one-task-per-sharing at most sites
	case "hint":
		return "", table("nomultithread|one thread of each core", "multithread|every thread of each core",
			"compute_bound|every core of each socket", "memory_bound|one core of each socket")
	case "kill-on-invalid-dep":
		return "", table("yes|cancel the job", "no|leave it waiting")
	case "mail-type":
		return ",", table("BEGIN|it starts", "END|it ends", "FAIL|it fails", "ALL|the usual events", "NONE|no mail",
			"REQUEUE|it is requeued",
			"TIME_LIMIT|its time is up", "TIME_LIMIT_90|90% of its time is gone", "TIME_LIMIT_80|80% of its time is gone",
			"TIME_LIMIT_50|half of its time is gone", "ARRAY_TASKS|for each task of an array",
			"INVALID_DEPEND|a dependency can never be met",
			"STAGE_OUT|its burst buffer is emptied")
	case "mem-bind":
		return ",", table("local|memory near the task", "none|any memory", "rank|by task number",
			"prefer|other memory if need be",
			"map_mem:|a NUMA node for each task", "mask_mem:|a mask for each task", "verbose,|report the binding")
	case "no-kill":
		return "", table("off|end the job if a node fails")
	case "oom-kill-step":
		return "", table("1|end the whole step", "0|end only the task")
	case "open-mode":
		return "", table("append|add to existing output", "truncate|replace existing output")
	case "profile":
		return ",", table("all|everything", "none|nothing", "energy|energy use", "task|CPU, memory and I/O",
			"lustre|file system use", "network|network use")
	case "propagate":
		return ",", table("ALL|every limit", "NONE|no limit", "AS|address space", "CORE|core file size",
			"CPU|CPU time", "DATA|data size", "FSIZE|file size",
			"MEMLOCK|locked memory", "NOFILE|open files", "NPROC|processes", "RSS|resident memory", "STACK|stack size")
	case "requeue":
		return "", table("expedite|restart ahead of other jobs")
	case "signal":
		all = table("USR1@|then the seconds of warning", "USR2@|then the seconds of warning",
			"TERM@|then the seconds of warning",
			"INT@|then the seconds of warning", "HUP@|then the seconds of warning")
		if !strings.Contains(typed, ":") {
			all = append(table("B:|to the script, not to its steps", "R:|before a reservation begins"), all...)
		}
		return ":", all
	case "time":
		for _, limit := range usualTimes() {
			all = append(all, Candidate{limit.String(), limit.Human()})
		}
	case "wait-all-nodes":
		return "", table("1|wait for every node", "0|start with the first")
	}
	return "", all
}

func speeds() []Candidate {
	return table("low|the slowest clock", "medium|a middling clock", "high|the fastest clock",
		"highm1|one step below the fastest")
}

// table reads rows of the form "value|description".
func table(rows ...string) []Candidate {
	all := make([]Candidate, len(rows))
	for i, row := range rows {
		all[i].Value, all[i].Description, _ = strings.Cut(row, "|")
	}
	return all
}

// variables completes --export. The environment's names come only once one is begun, and never with their values.
func (src *Sources) variables(typed string) Answer {
	var all []Candidate
	if !strings.Contains(typed, ",") {
		all = table("ALL|the whole environment", "NONE|a fresh login environment", "NIL|only Slurm's own variables")
	}
	if _, last := cutLast(typed, ","); last != "" {
		for _, entry := range slices.Sorted(slices.Values(src.Env)) {
			name, _, _ := strings.Cut(entry, "=")
			all = append(all, Candidate{Value: name})
		}
	}
	return listed(typed, ",", all)
}
