package clustertest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/release"
)

func (e *entry) snapshot() *cluster.Snapshot {
	full := release.Full(e.values["Slurm"])
	s := &cluster.Snapshot{
		Name:      "lab",
		Taken:     time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC),
		SlurmFull: full,
		Slurm:     parse(e, "Slurm", release.Parse),
		User:      cluster.User{Name: "user", Groups: []string{"users"}},
		Settings: cluster.Settings{
			DefaultMemory:    cmp.Or(e.memory("DefMem"), job.Memory{Per: job.PerCPU, Size: job.GiB}),
			PartitionLimits:  cluster.Enforcement(strings.ToLower(e.text("EnforcePartLimits"))),
			Preemption:       strings.TrimPrefix(e.text("PreemptType"), "preempt/"),
			JobSubmit:        e.list("JobSubmitPlugins"),
			CLIFilters:       e.list("CliFilterPlugins"),
			PriorityFlags:    e.list("PriorityFlags"),
			PrivateData:      e.list("PrivateData"),
			IgnoresJobFactor: e.number("PriorityWeightPartition") == 0,
			Backfill:         true,
		},
	}
	s.Slurm = cmp.Or(s.Slurm, job.Slurm2411)
	unit, rest, _ := strings.Cut(strings.ToLower(cmp.Or(e.text("SelectTypeParameters"), "CR_Core_Memory")), ",")
	unit, s.Settings.CountsMemory = strings.CutSuffix(strings.TrimPrefix(unit, "cr_"), "_memory")
	s.Settings.Unit = cluster.Unit(unit)
	s.Settings.TasksPerCore = rest == "cr_one_task_per_core"
	return s
}

// node also takes what scontrol shows of the load.
// GresUsed is a count for each item of Gres, and Held is "partition=CPUs".
// BorrowedCPUs and BorrowedMem are held by jobs that give way. GPUSockets stands for Cores= in gres.conf.
func (e *entry) node() (cluster.Class, cluster.Use) {
	class := cluster.Class{
		CPUs:                  e.number("CPUs"),
		Sockets:               max(1, e.number("Sockets")),
		CPUsPerCore:           max(1, e.number("ThreadsPerCore")),
		Features:              e.list("Features"),
		Arch:                  e.text("Arch"),
		RestrictedCoresPerGPU: e.number("RestrictedCoresPerGPU"),
		MayBoot:               e.yes("MayBoot"),
		GPUSockets:            e.number("GPUSockets"),
	}
	if weight := e.text("Weight"); weight != "" {
		class.Weights = class.Weights.With(int(e.count(weight)))
	}
	class.CoresPerSocket = class.CPUs / class.Sockets / class.CPUsPerCore
	class.CPUs -= e.number("CoreSpecCount") * class.CPUsPerCore
	class.Memory = cmp.Or(e.size("RealMemory"), job.MiB(class.CPUs)*4*job.GiB)
	for _, item := range e.list("Gres") {
		last := strings.LastIndexByte(item, ':')
		name, kind, _ := strings.Cut(item[:max(0, last)], ":")
		class.GRES = append(class.GRES, job.GRES{Name: name, Type: kind, Count: e.count(item[last+1:])})
	}
	use := cluster.Use{
		State:  cluster.NodeState(strings.ToLower(cmp.Or(e.text("State"), "UP"))),
		CPUs:   e.number("CPUAlloc"),
		Memory: e.size("AllocMem"),
	}
	for _, item := range e.list("GresUsed") {
		use.GRES = append(use.GRES, e.count(item))
	}
	if partition, cpus, held := strings.Cut(e.text("Held"), "="); held {
		use.CPUsByPartition = map[string]int{partition: int(e.count(cpus))}
	}
	use.Borrowed = cluster.Idle{CPUs: e.number("BorrowedCPUs"), Memory: e.size("BorrowedMem")}
	return class, use
}

func (e *entry) partition(settings *cluster.Settings) cluster.Partition {
	mode := cluster.PreemptMode(strings.ToLower(cmp.Or(e.text("PreemptMode"), "OFF")))
	p := cluster.Partition{
		Name:             e.name,
		Default:          e.yes("Default"),
		Hidden:           e.yes("Hidden"),
		State:            cluster.PartitionState(strings.ToLower(cmp.Or(e.text("State"), "UP"))),
		DefaultTime:      parse(e, "DefaultTime", job.ParseTime),
		MaxTime:          parse(e, "MaxTime", job.ParseTime),
		MinNodes:         e.number("MinNodes"),
		MaxNodes:         e.number("MaxNodes"),
		MaxCPUsPerNode:   e.number("MaxCPUsPerNode"),
		MaxCPUsPerSocket: e.number("MaxCPUsPerSocket"),
		DefaultMemory:    cmp.Or(e.memory("DefMem"), settings.DefaultMemory),
		MaxMemory:        e.memory("MaxMem"),
		CPUsPerGPU:       e.number("DefCpuPerGPU"),
		MemoryPerGPU:     e.size("DefMemPerGPU"),
		Tier:             cmp.Or(e.number("PriorityTier"), 1),
		JobFactor:        cmp.Or(e.number("PriorityJobFactor"), 1),
		PreemptMode:      mode,
		Preempts:         mode != cluster.PreemptOff,
		Unit:             settings.Unit,
		CountsMemory:     settings.CountsMemory,
		ExclusiveUser:    e.yes("ExclusiveUser"),
		RootOnly:         e.yes("RootOnly"),
		NoRoot:           e.yes("DisableRootJobs"),
		NeedsReservation: e.yes("ReqResv"),
		SubmitHosts:      e.text("AllocNodes"),
		AllowGroups:      e.list("AllowGroups"),
		AllowAccounts:    e.list("AllowAccounts"),
		DenyAccounts:     e.list("DenyAccounts"),
		AllowQOS:         e.list("AllowQos"),
		DenyQOS:          e.list("DenyQos"),
		QOS:              e.text("QOS"),
		OverSubscribe:    cmp.Or(e.text("OverSubscribe"), "NO"),
		Billing:          e.text("TRESBillingWeights"),
	}
	if p.DefaultMemory.Size == 0 {
		p.DefaultMemory = job.Memory{} // DefMemPerNode=0: all of the node
	}
	p.Oversubscribes = strings.HasPrefix(p.OverSubscribe, "FORCE")
	if p.OverSubscribe == "EXCLUSIVE" {
		p.Unit = cluster.ByNode
	}
	return p
}

func (e *entry) qos() cluster.QOS {
	q := cluster.QOS{Name: e.name, Flags: e.list("Flags"), FlagsKnown: true, MembersKnown: true, Limits: cluster.Limits{
		MaxWall:    parse(e, "MaxWall", job.ParseTime),
		MinPerJob:  e.tres("MinTRESPerJob"),
		MaxPerJob:  e.tres("MaxTRESPerJob"),
		MaxPerNode: e.tres("MaxTRESPerNode"),
		Quotas:     e.quotas(),
	}}
	for _, quota := range q.Quotas {
		if quota.Name == "MaxTRESPerUser" {
			q.MaxPerUser = with(q.MaxPerUser, quota.TRES, quota.Limit)
		}
	}
	return q
}

// quotas reads limits such as GrpTRES=cpu=8(2) and MaxJobsPerUser=4, each with its use in brackets.
func (e *entry) quotas() (all []cluster.Quota) {
	for _, key := range slices.Sorted(maps.Keys(e.values)) {
		measure, isQuota := map[string]cluster.Measure{
			"GrpTRES": cluster.AtOnce, "MaxTRESPerUser": cluster.AtOnce, "MaxTRESPerAccount": cluster.AtOnce,
			"GrpJobs": cluster.AtOnce, "MaxJobsPerUser": cluster.AtOnce, "MaxSubmitJobsPerUser": cluster.Submitted,
			"GrpTRESRunMins": cluster.RunMinutes, "GrpTRESMins": cluster.Budget, "GrpWall": cluster.Budget,
			"MaxTRESMinsPerJob": cluster.MinutesPerJob,
		}[key]
		if !isQuota {
			continue
		}
		for _, item := range e.list(key) {
			at := strings.LastIndexByte(item, '=')
			limit, used, _ := strings.Cut(strings.TrimSuffix(item[at+1:], ")"), "(")
			all = append(all, cluster.Quota{Name: key, Measure: measure, TRES: item[:max(0, at)],
				Limit: e.count(limit), Used: e.count(used)})
		}
	}
	return all
}

// reservation takes StartTime and EndTime in minutes after the snapshot was taken.
func (e *entry) reservation(now time.Time) cluster.Reservation {
	at := func(key string) time.Time { return now.Add(time.Duration(e.number(key)) * time.Minute) }
	r := cluster.Reservation{Name: e.name, Nodes: e.text("Nodes"), From: at("StartTime"), Until: at("EndTime"),
		Flags: e.list("Flags"), Users: e.list("Users")}
	r.Active = !r.From.After(now)
	return r
}
