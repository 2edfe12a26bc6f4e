package admin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/layout"
)

// splitDefault gives each kind of node in the default partition a partition of its own.
func (a *auditor) splitDefault() {
	if a.mixedDefault() == nil {
		return
	}
	home := *a.mixedDefault()
	if home.Unseen > 0 {
		a.note("Slurm hides %d nodes of %q, so the node lists here lack them; PrivateData=cloud shows them",
			home.Unseen, home.Name)
	}
	if classes := a.cpuClasses(home.Classes); a.homeOf(layout.CPU, classes) == nil {
		gpuNodes := a.gpuClasses(home.Classes)
		a.point(Point{
			ID: "cpu-partition",
			Problem: fmt.Sprintf("jobs without a GPU can take every core of %s in %q, and so idle %d GPUs; "+
				"no partition holds its CPU nodes alone",
				a.hostList(gpuNodes), home.Name, a.gpus(gpuNodes)),
			Lines: []Line{a.create(a.modelledOn(home, "cpu", classes))},
		})
	}
	// A GPU job may be sent to several partitions, one for each type.
	housed := a.heldBy(a.homes(layout.GPU)...)
	homeless := func(class int) bool { return !housed[class] }
	if classes := a.gpuClasses(home.Classes); slices.ContainsFunc(classes, homeless) {
		p := a.modelledOn(home, "gpu", classes)
		if raise := a.tiers().raise(&p); raise.possible && !raise.reorders {
			p.Tier = raise.to
		}
		a.point(Point{
			ID: "gpu-partition",
			Problem: fmt.Sprintf("a job that waits for one of the %d GPUs in %q holds back the CPU jobs behind it, "+
				"even while %s are idle; no partition holds its GPU nodes alone",
				a.gpus(classes), home.Name, a.hostList(a.cpuClasses(home.Classes))),
			Lines: []Line{a.create(p)},
		})
	}
}

// modelledOn returns a partition of other nodes with all of the model's other settings, and a name that is free.
func (l survey) modelledOn(model cluster.Partition, name string, classes []int) cluster.Partition {
	model.Name, model.Classes = name, classes
	model.Default, model.Hidden, model.State = false, false, cluster.PartitionUp
	for n := 2; l.Partition(model.Name) != nil; n++ {
		model.Name = name + "-" + strconv.Itoa(n)
	}
	if l.gpus(classes) == 0 {
		model.CPUsPerGPU, model.MemoryPerGPU = l.Settings.CPUsPerGPU, l.Settings.MemoryPerGPU
	}
	return model
}

// create adds a partition to the cluster, and returns its line.
func (a *auditor) create(p cluster.Partition) Line {
	a.Partitions = append(a.Partitions, p)
	a.resurvey()
	if p.OverSubscribe == "" && p.Unit == cluster.ByNode && a.Settings.Unit != cluster.ByNode {
		p.OverSubscribe = "EXCLUSIVE"
	}
	if !p.Preempts {
		p.PreemptMode = cluster.PreemptOff
	}
	line := Line{File: SlurmConf, Head: "PartitionName=" + p.Name}
	for _, s := range []struct {
		stated bool
		text   string
	}{
		{true, "Nodes=" + a.hostList(p.Classes)},
		{p.MaxCPUsPerNode > 0, setting("MaxCPUsPerNode", p.MaxCPUsPerNode)},
		{p.MaxCPUsPerSocket > 0, setting("MaxCPUsPerSocket", p.MaxCPUsPerSocket)},
		{p.MaxMemory != a.Settings.MaxMemory, memorySetting("MaxMem", p.MaxMemory)},
		{p.DefaultMemory != a.Settings.DefaultMemory, memorySetting("DefMem", p.DefaultMemory)},
		{p.CPUsPerGPU != a.Settings.CPUsPerGPU, setting("DefCpuPerGPU", p.CPUsPerGPU)},
		{p.MemoryPerGPU != a.Settings.MemoryPerGPU, setting("DefMemPerGPU", int(p.MemoryPerGPU))},
		{true, setting("PriorityTier", p.Tier)},
		{p.JobFactor > 1, setting("PriorityJobFactor", p.JobFactor)},
		{a.Settings.Preemption != "" && p.PreemptMode != "", "PreemptMode=" + strings.ToUpper(string(p.PreemptMode))},
		{p.DefaultTime > 0, "DefaultTime=" + p.DefaultTime.String()},
		{p.MaxTime > 0, "MaxTime=" + p.MaxTime.String()},
		{p.MinNodes > 0, setting("MinNodes", p.MinNodes)},
		{p.MaxNodes > 0, setting("MaxNodes", p.MaxNodes)},
		{p.OverSubscribe != "" && p.OverSubscribe != "NO", "OverSubscribe=" + p.OverSubscribe},
		{p.Billing != "", "TRESBillingWeights=" + p.Billing},
		{p.ExclusiveUser, "ExclusiveUser=YES"},
		{p.RootOnly, "RootOnly=YES"},
		{p.NoRoot, "DisableRootJobs=YES"},
		{p.NeedsReservation, "ReqResv=YES"},
		{p.SubmitHosts != "", "AllocNodes=" + p.SubmitHosts},
		{len(p.AllowGroups) > 0, "AllowGroups=" + strings.Join(p.AllowGroups, ",")},
		{len(p.AllowAccounts) > 0, "AllowAccounts=" + strings.Join(p.AllowAccounts, ",")},
		{len(p.DenyAccounts) > 0, "DenyAccounts=" + strings.Join(p.DenyAccounts, ",")},
		{len(p.AllowQOS) > 0, "AllowQos=" + strings.Join(p.AllowQOS, ",")},
		{len(p.DenyQOS) > 0, "DenyQos=" + strings.Join(p.DenyQOS, ",")},
		{p.QOS != "", "QOS=" + p.QOS},
	} {
		if s.stated {
			line.Settings = append(line.Settings, s.text)
		}
	}
	line.Settings = append(line.Settings, withoutKeysOf(line.Settings, p.Other)...)
	const unseen = "this snapshot is from an earlier gsub, so a new partition lacks its model's TRESBillingWeights, " +
		"PriorityJobFactor, OverSubscribe, PreemptMode and the like; take a new one"
	if a.Partitions[0].PreemptMode == "" && !slices.Contains(a.Notes, unseen) {
		a.Notes = append(a.Notes, unseen)
	}
	return line
}

func setting(key string, value int) string { return key + "=" + strconv.Itoa(value) }

func memorySetting(prefix string, memory job.Memory) string {
	if memory.Per == job.PerCPU {
		return setting(prefix+"PerCPU", int(memory.Size))
	}
	return setting(prefix+"PerNode", int(memory.Size))
}
