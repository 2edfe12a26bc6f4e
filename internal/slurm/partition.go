package slurm

import (
	"cmp"
	"fmt"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// parsePartition reads one line of scontrol -o show partition, and returns its nodes too.
// inherited lists the keys that slurm.conf sets under PartitionName=DEFAULT.
func parsePartition(line string, settings *cluster.Settings, inherited string) (cluster.Partition, job.Hosts, error) {
	r := newRecord(line)
	p := cluster.Partition{
		Name:             r.text("PartitionName"),
		Default:          r.yes("Default"),
		Hidden:           r.yes("Hidden"),
		State:            cluster.PartitionState(strings.ToLower(r.text("State"))),
		DefaultTime:      r.minutes("DefaultTime"),
		MaxTime:          r.minutes("MaxTime"),
		MinNodes:         r.number("MinNodes"),
		MaxNodes:         r.number("MaxNodes"),
		MaxCPUsPerNode:   r.number("MaxCPUsPerNode"),
		MaxCPUsPerSocket: r.number("MaxCPUsPerSocket"),
		DefaultMemory:    cmp.Or(r.memory("DefMemPerCPU", "DefMemPerNode"), settings.DefaultMemory),
		MaxMemory:        cmp.Or(r.memory("MaxMemPerCPU", "MaxMemPerNode"), settings.MaxMemory),
		Tier:             r.number("PriorityTier"),
		JobFactor:        r.number("PriorityJobFactor"),
		OverSubscribe:    r.text("OverSubscribe"),
		PreemptMode:      parsePreemptMode(r.list("PreemptMode")),
		OverTimeLimit:    r.overTime("OverTimeLimit", settings.OverTimeLimit),
		Other:            otherSettings(line, inherited),
		Billing:          r.text("TRESBillingWeights"),
		Unit:             settings.Unit,
		CountsMemory:     settings.CountsMemory,
		ExclusiveUser:    r.yes("ExclusiveUser") || r.text("Exclusive") == "USER",
		RootOnly:         r.yes("RootOnly"),
		NoRoot:           r.yes("DisableRootJobs"),
		NeedsReservation: r.yes("ReqResv"),
		SubmitHosts:      r.text("AllocNodes"),
		AllowGroups:      r.list("AllowGroups"),
		AllowAccounts:    r.list("AllowAccounts"),
		DenyAccounts:     r.list("DenyAccounts"),
		AllowQOS:         r.list("AllowQos"),
		DenyQOS:          r.list("DenyQos"),
		QOS:              r.text("QoS"),
	}
	if p.MaxTime >= job.Unlimited {
		p.MaxTime = 0
	}
	defaults := r.nested("JobDefaults")
	p.CPUsPerGPU = cmp.Or(defaults.number("DefCpuPerGPU"), settings.CPUsPerGPU)
	p.MemoryPerGPU = cmp.Or(job.MiB(defaults.number("DefMemPerGPU")), settings.MemoryPerGPU)
	if own := r.text("SelectTypeParameters"); own != "" && p.Unit != cluster.ByNode {
		p.Unit, p.CountsMemory = parseSelect(own)
	}
	p.Preempts = p.PreemptMode != cluster.PreemptOff
	if settings.Preemption == "" {
		p.PreemptMode = cluster.PreemptOff
	}
	addOwnHolds(&p, partitionHolds(r, p.State)...)
	sharing := p.OverSubscribe
	p.Oversubscribes = strings.HasPrefix(sharing, "FORCE") && sharing != "FORCE:1"
	exclusive := r.text("Exclusive")
	if sharing == "EXCLUSIVE" || r.yes("ExclusiveTopo") || exclusive == "NODE" || exclusive == "TOPO" {
		p.Unit = cluster.ByNode
	}
	if p.Name == "" || p.State == "" {
		return p, job.Hosts{}, fmt.Errorf("%.60q is not a partition", line)
	}
	nodes, err := job.ParseHosts(r.raw("Nodes"))
	if err = cmp.Or(err, r.err, defaults.err); err != nil {
		return p, nodes, fmt.Errorf("partition %s: %w", p.Name, err)
	}
	return p, nodes, nil
}

// parsePreemptMode reads a PreemptMode list. GANG alone only takes turns.
func parsePreemptMode(words []string) cluster.PreemptMode {
	for _, word := range words {
		switch mode := cluster.PreemptMode(strings.ToLower(word)); mode {
		case cluster.PreemptCancel, cluster.PreemptRequeue, cluster.PreemptSuspend:
			return mode
		}
	}
	return cluster.PreemptOff
}

// otherSettings picks those that no field of a Partition gives back, and those that undo an inherited one.
func otherSettings(line, inherited string) (other []string) {
	const keys = `Alternate CpuBind Exclusive ExclusiveTopo GraceTime LLN OverTimeLimit PowerDownOnIdle
		ResumeTimeout SelectTypeParameters SuspendTime SuspendTimeout Topology`
	for word := range strings.FieldsSeq(line) {
		key, value, _ := strings.Cut(word, "=")
		switch {
		case value == "NONE" || value == "GLOBAL" || key == "Default" || strings.Contains(key, "Mem"):
		case value == "NO" || (value == "0" && key != "OverTimeLimit" && key != "SuspendTime"):
			if listed(inherited, key) {
				other = append(other, word)
			}
		case listed(keys, key), (value == "UNLIMITED" || value == "ALL") && listed(inherited, key):
			other = append(other, word)
		}
	}
	return other
}
