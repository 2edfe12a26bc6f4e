package slurm

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// nodeShape and nodeLoad are a node's fields as printed. Nodes are grouped by them
// before any is parsed, so that 10,000 nodes cost little more than reading their lines.
type nodeShape struct {
	cpus, effectiveCPUs, sockets, cores, memory, systemMemory string
	gres, features, restricted, arch                          string
	membership                                                int // index into the classifier's
}

type nodeLoad struct {
	state, cpus, memory, gres string
	weight, activeFeatures    string // they may differ within a class
}

// splitNode picks the fields of one line of scontrol -od show node.
// It stops before the free text at the line's end, which may imitate them.
func splitNode(line string) (name string, shape nodeShape, load nodeLoad) {
	for word := range strings.SplitSeq(line, " ") {
		key, value, _ := strings.Cut(word, "=")
		var field *string
		switch key {
		case "NodeName":
			field = &name
		case "CPUTot":
			field = &shape.cpus
		case "CPUEfctv":
			field = &shape.effectiveCPUs
		case "Sockets":
			field = &shape.sockets
		case "CoresPerSocket":
			field = &shape.cores
		case "RealMemory":
			field = &shape.memory
		case "MemSpecLimit":
			field = &shape.systemMemory
		case "Gres":
			field = &shape.gres
		case "AvailableFeatures":
			field = &shape.features
		case "RestrictedCoresPerGPU":
			field = &shape.restricted
		case "Arch":
			// Leaving out the usual one keeps a node that has not reported in the class of its like.
			if value != "x86_64" {
				field = &shape.arch
			}
		case "ActiveFeatures":
			field = &load.activeFeatures
		case "Weight":
			field = &load.weight
		case "State":
			field = &load.state
		case "CPUAlloc":
			field = &load.cpus
		case "AllocMem":
			field = &load.memory
		case "GresUsed":
			field = &load.gres
		case "BootTime", "CfgTRES", "Reason", "Comment", "Extra":
			return name, shape, load
		}
		if field != nil && *field == "" {
			*field = value
		}
	}
	return name, shape, load
}

func (shape nodeShape) parse() (cluster.Class, error) {
	restricted, _, _ := strings.Cut(shape.restricted, "(")
	r := record{fields: map[string]string{
		"CPUTot": shape.cpus, "CPUEfctv": shape.effectiveCPUs, "Sockets": shape.sockets, "CoresPerSocket": shape.cores,
		"RealMemory": shape.memory, "MemSpecLimit": shape.systemMemory, "Features": shape.features,
		"RestrictedCoresPerGPU": restricted,
	}}
	total := r.number("CPUTot")
	gres, err := parseInstalled(shape.gres)
	class := cluster.Class{
		CPUs:                  cmp.Or(r.number("CPUEfctv"), total),
		Sockets:               max(1, r.number("Sockets")),
		CoresPerSocket:        max(1, r.number("CoresPerSocket")),
		Memory:                job.MiB(r.number("RealMemory") - r.number("MemSpecLimit")),
		GRES:                  gres,
		GPUSockets:            gpuSockets(shape.gres),
		Features:              r.list("Features"),
		Arch:                  shape.arch,
		RestrictedCoresPerGPU: r.number("RestrictedCoresPerGPU"),
	}
	class.CPUsPerCore = max(1, total/class.Sockets/class.CoresPerSocket)
	if err = cmp.Or(err, r.err); err == nil && (total == 0 || shape.memory == "") {
		err = errors.New("its line has no CPUTot or no RealMemory")
	}
	return class, cmp.Or(err, class.ValidateHardware())
}

// gpuSockets counts the sockets in a list such as "gpu:a100:2(S:0),gpu:v100:2(S:0-1,3)".
func gpuSockets(gres string) int {
	items, _ := parseGRES(gres)
	var sockets job.Hosts
	for _, item := range items {
		if list, tied := strings.CutPrefix(item.detail, "S:"); tied && item.Name == job.GPU {
			own, _ := job.ParseHosts("s[" + list + "]")
			sockets = sockets.Union(own)
		}
	}
	return sockets.Len()
}

// parseState reads a state as scontrol prints it, "MIXED+DRAIN", or as sinfo does, "drain*".
func parseState(text string) cluster.NodeState {
	flags := strings.Split(strings.ToUpper(text), "+")
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(flags, func(flag string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(flag, prefix) })
		})
	}
	silent := has("NOT_RESPONDING") || strings.Contains(text, "*")
	switch {
	case has("DOWN", "DRAIN", "FAIL", "FUTURE", "INVAL", "UNKNOWN", "ERROR"), silent && !has("POWER"):
		return cluster.Down
	case has("RESERVED", "MAINT"):
		return cluster.Reserved
	default:
		return cluster.Up
	}
}
