package past

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"gsub/advise"
	"gsub/advise/offer"
	"gsub/cmd/internal/why/joblog"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/site"
)

// Resource is what a job can run out of.
type Resource string

// The resources.
const (
	Time   Resource = "time"
	Memory Resource = "memory"
)

// Cure is what to change in a request that was too small.
type Cure struct {
	Lacked  Resource     // "" if the request was not at fault
	Options []job.Option // none if no more is to be had
	Notes   []string
}

// Lacked names what the job ran out of, or returns "".
func (s *Site) Lacked(j *Job) Resource {
	cause, diagnosis := s.Cause(j), j.Log.Diagnosis
	logSaysMemory := diagnosis != nil && slices.Contains([]string{joblog.HostMemory, "allocation-failed"}, diagnosis.ID)
	switch {
	case cause == Timeout:
		return Time
	case j.Allocated.Memory == 0:
		return ""
	case cause == OutOfMemory, cause == Failed && logSaysMemory:
		return Memory
	default:
		return ""
	}
}

// Cure raises what the job ran out of, in the option that the stated request uses.
func (s *Site) Cure(j *Job, stated *job.Request) Cure {
	switch s.Lacked(j) {
	case Time:
		return s.More(j, TimeOf(j))
	case Memory:
		return s.More(j, MemoryOf(j, stated, j.Allocated.CPUs))
	default:
		return Cure{}
	}
}

// Amount is the time or the memory that a job had, with the way to ask for another.
type Amount struct {
	Of    Resource
	Had   int64 // minutes, or MiB on a node
	Write func(int64) job.Option
}

// TimeOf is the job's time limit.
func TimeOf(j *Job) Amount {
	write := func(n int64) job.Option { return Option("time", job.Minutes(n).String()) }
	return Amount{Time, int64(j.timeLimit()), write}
}

// timeLimit falls back on the time that the job ran, where the limit was its partition's.
func (j *Job) timeLimit() job.Minutes {
	return cmp.Or(j.Limit, job.Minutes(max(1, j.Elapsed.Minutes())))
}

// MemoryOf is the job's memory, for a next job with so many CPUs. It keeps to the stated option, since sbatch
// refuses a second kind.
func MemoryOf(j *Job, stated *job.Request, cpus int) Amount {
	name, shares, nodes := "mem", 1, max(1, j.Allocated.Nodes)
	switch {
	case stated.Has("mem-per-cpu"):
		name, shares = "mem-per-cpu", cpus/nodes
	case stated.Has("mem-per-gpu"):
		name, shares = "mem-per-gpu", j.Allocated.GPUs/nodes
	}
	write := func(n int64) job.Option {
		return Option(name, job.MiB(fit.CeilDiv(n, int64(max(1, shares)))).String())
	}
	return Amount{Memory, int64(MemoryPerNode(j.Allocated)), write}
}

// More asks for twice the amount or, where the job's partition has no room for that, for what is to be had.
func (s *Site) More(j *Job, a Amount) Cure {
	cure, twice, snapshot := Cure{Lacked: a.Of}, 2*a.Had, s.Cluster()
	held := s.heldRequest(j)
	fits := func(n int) bool { return fit.AnyOK(fit.Each(snapshot, held.With(a.Write(int64(n))))) }
	if snapshot == nil || !fits(int(a.Had)) || fits(int(twice)) {
		cure.Options = []job.Option{a.Write(twice)}
		return cure
	}
	most := int64(fit.Largest(int(a.Had), int(twice), fits))
	if worthTrying := most > a.Had+a.Had/10; worthTrying {
		cure.Options = []job.Option{a.Write(most)}
		cure.Notes = []string{fmt.Sprintf("%s is the most %s that it can have in %s", a.Write(most), a.Of, j.Partition)}
		return cure
	}

	anywhere := held.With(a.Write(twice)).Without("partition")
	best := offer.Best(advise.Input{Request: anywhere, Cluster: snapshot, Rules: s.Rules})
	at := slices.IndexFunc(best.Fits, fit.Fit.OK)
	if at < 0 {
		const none = "no partition would give it twice the %s: split the work, or have it resume from checkpoints"
		cure.Notes = []string{fmt.Sprintf(none, a.Of)}
		return cure
	}
	home := best.Fits[at].Partition
	cure.Options = []job.Option{a.Write(twice), Option("partition", home.Name)}
	if best.Final.QOS != held.QOS {
		cure.Options = append(cure.Options, Option("qos", best.Final.QOS))
	}
	cure.Notes = []string{fmt.Sprintf("it can have no more %s in %s", a.Of, j.Partition)}
	if layout.New(snapshot, cmp.Or(s.Rules, &site.Rules{})).Preemptible(home) {
		cure.Notes = append(cure.Notes, "in "+home.Name+" another job may stop it at any time")
	}
	return cure
}

// heldRequest describes what the job held, enough to ask where more would fit.
func (s *Site) heldRequest(j *Job) *job.Request {
	nodes, partitions := max(1, j.Allocated.Nodes), j.Partition
	if stated := s.Stated(j); slices.Contains(stated.Partitions, j.Partition) {
		partitions = stated.Options["partition"].Value
	}
	options := []job.Option{
		Option("partition", partitions), Option("nodes", strconv.Itoa(nodes)), Option("time", j.timeLimit().String()),
		Option("cpus-per-task", strconv.Itoa(max(1, j.Allocated.CPUs/nodes))),
		Option("account", j.Account), Option("qos", j.QOS), Option("constraint", j.Constraint),
	}
	if gpus := j.Allocated.GPUs / nodes; gpus > 0 {
		options = append(options, Option("gres", job.GPU+":"+strconv.Itoa(gpus)))
	}
	options = slices.DeleteFunc(options, func(o job.Option) bool { return o.Value == "" })
	return (&job.Request{Slurm: s.Slurm}).With(options...)
}

// Option makes an option of the command line.
func Option(name, value string) job.Option {
	return job.Option{Name: name, Value: value, HasValue: true, Origin: job.Origin{Source: job.FromArguments}}
}

// Words writes each option as one word. It never returns nil, so that JSON has a list.
func Words(options []job.Option) []string {
	words := []string{}
	for _, option := range options {
		words = append(words, option.String())
	}
	return words
}
