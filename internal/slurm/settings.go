package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/release"
)

const defaultArraySize = 1001

// parseSettings reads slurm.conf's keys, in lower case. Absent keys take the release's defaults.
func parseSettings(r *record, version job.Version) (cluster.Settings, error) {
	plugins := func(key string) []string {
		names := r.list(key)
		for i, name := range names {
			names[i] = name[strings.LastIndexByte(name, '/')+1:]
		}
		return names
	}
	defaults := r.nested("jobdefaults")
	s := cluster.Settings{
		DefaultMemory:       r.memory("defmempercpu", "defmempernode"),
		MaxMemory:           r.memory("maxmempercpu", "maxmempernode"),
		CPUsPerGPU:          cmp.Or(r.number("defcpupergpu"), defaults.number("DefCpuPerGPU")),
		MemoryPerGPU:        job.MiB(cmp.Or(r.number("defmempergpu"), defaults.number("DefMemPerGPU"))),
		JobSubmit:           plugins("jobsubmitplugins"),
		CLIFilters:          plugins("clifilterplugins"),
		Accounting:          slices.Contains(plugins("accountingstoragetype"), "slurmdbd"),
		Backfill:            !slices.Contains(plugins("schedulertype"), "builtin"),
		SchedulerParameters: r.list("schedulerparameters"),
		TakesTurns:          strings.Contains(strings.ToUpper(r.raw("preemptmode")), "GANG"),
		MaxArraySize:        defaultArraySize,
		AppendsLogs:         r.raw("jobfileappend") == "1" || strings.EqualFold(r.raw("jobfileappend"), "yes"),
		OverTimeLimit:       r.overTime("overtimelimit", 0),
		PrivateData:         parsePrivate(r.raw("privatedata")),
		PriorityFlags:       strings.Fields(strings.ToUpper(strings.Join(r.list("priorityflags"), " "))),
		Holds:               confHolds(r),
	}
	s.OwnExport = slices.Contains(s.JobSubmit, "lua") && runsOnlyExport()
	hasNoWeights := slices.Contains(plugins("prioritytype"), "basic")
	s.IgnoresJobFactor = hasNoWeights || r.number("priorityweightpartition") == 0
	s.IgnoresFairShare = hasNoWeights || r.number("priorityweightfairshare") == 0
	if r.raw("maxarraysize") != "" {
		s.MaxArraySize = r.number("maxarraysize")
	}
	if names := plugins("preempttype"); len(names) > 0 && names[0] != "none" {
		s.Preemption = names[0]
	}
	parameters := strings.ToUpper(r.text("selecttypeparameters"))
	s.Unit, s.CountsMemory = parseSelect(parameters)
	s.TasksPerCore = strings.Contains(parameters, "CR_ONE_TASK_PER_CORE")
	s.BindsGPUs = strings.Contains(parameters, "ENFORCE_BINDING_GRES")
	selectType := plugins("selecttype")
	if slices.Contains(selectType, "linear") || (len(selectType) == 0 && version.MayHave(release.LinearByDefault)) {
		s.Unit = cluster.ByNode
	}
	switch strings.ToLower(r.raw("enforcepartlimits")) {
	case "all":
		s.PartitionLimits = cluster.EnforceAll
	case "any", "yes", "true", "up", "1":
		s.PartitionLimits = cluster.EnforceAny
	}
	for _, item := range r.list("accountingstoragetres") {
		if strings.HasPrefix(item, "gres/") {
			s.TRES = append(s.TRES, item)
		}
	}
	if s.Accounting {
		s.Enforce = parseEnforce(r.raw("accountingstorageenforce"))
	}
	if err := cmp.Or(r.err, defaults.err); err != nil {
		return s, fmt.Errorf("slurm.conf: %w", err)
	}
	return s, nil
}

// parseSelect reads SelectTypeParameters, whose default is CR_Core_Memory.
func parseSelect(parameters string) (unit cluster.Unit, memory bool) {
	for item := range strings.SplitSeq(parameters, ",") {
		kind, memory := strings.CutSuffix(item, "_MEMORY")
		switch kind {
		case "CR_CPU":
			return cluster.ByCPU, memory
		case "CR_CORE":
			return cluster.ByCore, memory
		case "CR_SOCKET":
			return cluster.BySocket, memory
		}
	}
	return cluster.ByCore, true
}

// parsePrivate seeks each word's stem anywhere in the value, as Slurm does.
func parsePrivate(value string) (hidden []string) {
	value = strings.ToLower(value)
	for word := range strings.FieldsSeq("accounts events jobs nodes partitions reservations usage users") {
		if strings.Contains(value, strings.TrimSuffix(word, "s")) || strings.Contains(value, "all") {
			hidden = append(hidden, word)
		}
	}
	return hidden
}

func parseEnforce(value string) []string {
	words := strings.Split(strings.ToLower(value), ",")
	has := func(names ...string) bool {
		isNamed := func(word string) bool { return word == "all" || slices.Contains(names, word) }
		return slices.ContainsFunc(words, isNamed)
	}
	var enforced []string
	if has("associations", "limits", "safe", "qos", "wckeys", "1", "2") {
		enforced = append(enforced, "associations")
	}
	if has("limits", "safe", "2") {
		enforced = append(enforced, "limits")
	}
	if has("qos") {
		enforced = append(enforced, "qos")
	}
	return enforced
}
