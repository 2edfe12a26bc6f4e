package pending

import (
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/phrase"
)

// reasonCode is a reason without the list of nodes that may follow it.
func reasonCode(reason string) string {
	code, _, _ := strings.Cut(reason, ",")
	return code
}

func waitsForNodes(reason string) bool {
	code := reasonCode(reason)
	return slices.Contains([]string{"Resources", "Priority", "None", "ReqNodeNotAvail"}, code) ||
		strings.HasPrefix(code, "Nodes_required")
}

// isVerdict reports whether the reason is about the job itself, so that waiting does not cure it.
func isVerdict(reason string) bool {
	for _, sign := range []string{"PerJob", "PerNode", "QOSMin", "NotAllowed", "Invalid", "BadConstraints",
		"PartitionConfig", "PartitionTimeLimit", "PartitionNodeLimit", "MaxMemPerLimit", "DeadLine"} {
		if strings.Contains(reason, sign) {
			return true
		}
	}
	return false
}

// meaningOf puts Slurm's reason into plain words.
func meaningOf(j *cluster.Job) string {
	code := reasonCode(j.Reason)
	meanings := map[string]string{
		"None":                     "the scheduler has not looked at it yet",
		"Resources":                "it is next in line, and waits for running jobs to make room",
		"Priority":                 "other jobs are ahead of it in the queue",
		"Dependency":               "it waits for other jobs: " + j.Dependency,
		"DependencyNeverSatisfied": "it depends on something that can no longer happen: " + j.Dependency,
		"BeginTime":                "it may not start before " + j.Eligible,
		"JobHeldUser":              "its owner has put it on hold",
		"JobHeldAdmin":             "an administrator has put it on hold, and only one can release it",
		"JobHoldMaxRequeue":        "it was requeued too often, and is on hold",
		"JobArrayTaskLimit":        "as many tasks of its array are running as the array's own % limit allows",
		"Licenses":                 "the licenses that it needs are in use",
		"Reservation":              "its reservation has not begun, or is full",
		"ReqNodeNotAvail":          "nodes that it needs are down or drained, or reserved before it would end",
		"NodeDown":                 "a node that it needs is down",
		"PartitionDown":            "its partition is down",
		"PartitionInactive":        "its partition is inactive",
		"PartitionTimeLimit":       "it asks for more time than its partition allows",
		"PartitionNodeLimit":       "it asks for more or fewer nodes than its partition allows",
		"PartitionConfig":          "it asks for more than its partition has or allows",
		"MaxMemPerLimit":           "it asks for more memory than its partition allows",
		"BadConstraints":           "no set of nodes has what it asks for",
		"AccountNotAllowed":        "its partition is closed to its account",
		"QOSNotAllowed":            "its partition is closed to its QOS",
		"InvalidAccount":           "its account is not valid, or the controller has not yet checked it",
		"InvalidQOS":               "its QOS is not valid",
		"DeadLine":                 "it can no longer end before its deadline",
		"Cleaning":                 "it was requeued, and its last run is being cleaned up",
		"SchedDefer":               "the scheduler has put off looking at it",
	}
	switch meaning, known := meanings[code]; {
	case code == "BeginTime" && j.Restarts > 0:
		return "it was requeued, and Slurm holds it back until " + j.Eligible
	case known:
		return meaning
	case strings.HasPrefix(code, "Nodes_required"):
		return "the nodes that it needs are busy, down, or kept for jobs of other partitions that are ahead of it"
	case strings.HasSuffix(code, "_held"):
		return "it failed to start, and was put on hold"
	default:
		return limitMeaning(code)
	}
}

// limitMeaning reads the many names of accounting's limits, such as QOSMaxGRESPerUser, by their parts.
func limitMeaning(code string) string {
	first := func(pairs ...string) string {
		for i := 0; i+1 < len(pairs); i += 2 {
			if strings.Contains(code, pairs[i]) {
				return pairs[i+1]
			}
		}
		return ""
	}
	owner := first("QOS", "its QOS", "Assoc", "its account", "PerAccount", "its QOS")
	what := first("Minutes", "the time that resources are used for", "Wall", "time", "TimeLimit", "time",
		"GRES", "GPUs or other generic resources", "Cpu", "CPUs", "CPU", "CPUs", "Mem", "memory", "Node", "nodes",
		"Billing", "billed resources", "License", "licenses", "Jobs", "jobs", "JobLimit", "jobs", "", "resources")
	switch {
	case owner == "":
		return "gsub does not know this reason; see JOB REASON CODES in 'man squeue'"
	case strings.HasPrefix(code, "QOSMin"):
		return "it asks for less than " + owner + " demands of " + what
	case isVerdict(code):
		return "it asks for more than " + owner + " allows one job of " + what
	default:
		return "it would pass a limit of " + owner + " on " + what +
			", which other jobs share; it waits until enough of that is free"
	}
}

func remediesForReason(j *cluster.Job) []Remedy {
	switch code := reasonCode(j.Reason); {
	case code == "JobHeldUser", code == "JobHoldMaxRequeue", strings.HasSuffix(code, "_held"):
		return []Remedy{{"scontrol release " + phrase.ShellWord(j.ID), "it joins the queue"}}
	case code == "DependencyNeverSatisfied":
		return []Remedy{{"scancel " + phrase.ShellWord(j.ID), "it leaves the queue, where it would stay for ever"}}
	case code == "BeginTime":
		return []Remedy{{update(j, "StartTime=now"), "it may start at once"}}
	case code == "Priority" && j.Nice > 0:
		return []Remedy{{update(j, "Nice=0"), "it no longer lets later jobs go first"}}
	default:
		return nil
	}
}
