package site

import (
	"path/filepath"
	"strconv"
	"strings"

	"gsub/internal/job"
)

// Amount is a count, a size in MiB or a time in minutes. The zero Amount is unknown.
type Amount struct {
	Value float64
	Known bool
}

// Known makes an amount that is known.
func Known[T ~int | ~int64 | ~float64](value T) Amount { return Amount{float64(value), true} }

// Facts is what is known of a job. Whatever is left unset is unknown.
type Facts struct {
	Request *job.Request
	// Partitions are, for a route, those that the user named, and none matches "".
	// For a rule or a share they are where the job will go, and none is unknown.
	Partitions []string

	GPUs, GPUsPerNode                                 Amount
	CPUs, CPUsPerNode, CPUsPerGPU                     Amount
	Nodes, Tasks                                      Amount
	Memory, MemoryPerNode, MemoryPerCPU, MemoryPerGPU Amount
	Time                                              Amount

	GPUType, Account, QOS, User, Dir string
	Groups                           []string

	// NodeGPUs and NodeFeatures are those of the node. OnNode makes both known.
	NodeGPUs     Amount
	NodeFeatures []string
}

// OnNode states the kind of node that the job gets.
func (f *Facts) OnNode(gpus int, features []string) {
	f.NodeGPUs, f.NodeFeatures = Known(gpus), features
}

// Amount returns the fact that a key of numbers stands for, so that it can be read or set.
// It is nil for any other key.
func (f *Facts) Amount(key Key) *Amount {
	amounts := [...]*Amount{
		GPUs: &f.GPUs, GPUsPerNode: &f.GPUsPerNode, NodeGPUs: &f.NodeGPUs,
		CPUs: &f.CPUs, CPUsPerNode: &f.CPUsPerNode, CPUsPerGPU: &f.CPUsPerGPU,
		Nodes: &f.Nodes, Tasks: &f.Tasks,
		Memory: &f.Memory, MemoryPerNode: &f.MemoryPerNode, MemoryPerCPU: &f.MemoryPerCPU, MemoryPerGPU: &f.MemoryPerGPU,
		Time: &f.Time,
	}
	if !key.Numeric() {
		return nil
	}
	return amounts[key]
}

// word returns the fact that a term of single names asks about. A known "" means that the job has none.
func (f *Facts) word(t *Term) (word string, known bool) {
	switch t.Key {
	case GPUType:
		return f.GPUType, f.GPUType != "" || f.GPUs == Known(0)
	case Interactive:
		if f.Request != nil {
			word = strconv.FormatBool(f.Request.Command != job.Sbatch)
		}
	case Account:
		word = strings.ToLower(f.Account)
	case QOS:
		word = strings.ToLower(f.QOS)
	case User:
		word = f.User
	case Dir:
		word = f.Dir
	case JobName:
		word = f.jobName()
	case OptionValue:
		return f.optionValue(t.Option), f.Request != nil
	default:
	}
	return word, word != ""
}

// jobName is the name that the job will have in the queue.
func (f *Facts) jobName() string {
	if f.Request == nil {
		return ""
	}
	switch option, given := f.Request.First("job-name"); {
	case given:
		return option.Value
	case f.Request.Script.Wrapped:
		return "wrap"
	case f.Request.Script.Path != "":
		return filepath.Base(f.Request.Script.Path)
	default:
		return ""
	}
}

func (f *Facts) optionValue(name string) string {
	option, _ := f.option(name)
	return canonicalValue(name, option.Value)
}

// option returns the first of the named options that is in force.
func (f *Facts) option(names ...string) (job.Option, bool) {
	if f.Request == nil {
		return job.Option{}, false
	}
	return f.Request.First(names...)
}

// canonicalValue gives all spellings of a memory size one form, so that option.mem = "0" matches --mem=0G.
func canonicalValue(option, value string) string {
	if !isSizeOption(option) {
		return value
	}
	for _, text := range [...]string{value, value + "M"} {
		if size, err := job.ParseHumanSize(text); err == nil {
			return size.String()
		}
	}
	return value
}

func isSizeOption(name string) bool {
	return name == "mem" || name == "mem-per-cpu" || name == "mem-per-gpu" || name == "tmp"
}
