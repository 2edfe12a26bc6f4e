package past

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gsub/advise"
	"gsub/advise/offer"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/wrap"
)

// stated reads back the options that the user gave, as far as it can: the submit line has lost its quotes,
// and the script, unless accounting stores it, may have changed since.
func (s *Site) stated(j *Job) *job.Request {
	if j.stated != nil {
		return j.stated
	}
	args := strings.Fields(j.SubmitLine)
	if args = args[min(1, len(args)):]; len(args) == 0 && j.Known != nil && j.Known.Command != "" {
		args = []string{j.Known.Command}
	}
	grammar, script := wrap.Grammar{Slurm: s.Slurm}, job.Script{Text: "#!/bin/sh\n"}
	if at := slices.IndexFunc(args, func(word string) bool { return strings.HasPrefix(word, "--wrap") }); at >= 0 {
		rest := args[at+1:]
		script.Text += strings.Join(rest, " ")
		for len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
			rest = rest[1:]
		}
		args = slices.Concat(args[:at], rest)
	} else if text := s.Script(j); text != "" {
		script.Text = text
	} else if path, named := grammar.Split(args).Script(); named {
		if !filepath.IsAbs(path) {
			path = filepath.Join(j.WorkDir, path)
		}
		script.Text, _, _ = readPart(path, false) // without it, the command line still counts
	}
	j.stated = grammar.Parse(wrap.Call{Args: args, Dir: j.WorkDir}, script).Request
	return j.stated
}

func option(name, value string) job.Option {
	return job.Option{Name: name, Value: value, HasValue: true, Origin: job.Origin{Source: job.FromArguments}}
}

// amount is the time or the memory that a job had, with the way to ask for another.
type amount struct {
	what  string
	had   int64
	write func(int64) job.Option
}

func timeOf(j *Job) amount {
	return amount{"time", int64(j.timeLimit()), func(n int64) job.Option { return option("time", job.Minutes(n).String()) }}
}

// memoryOf keeps to the option that the job used, since sbatch refuses a second kind. Amounts are for a node.
func (s *Site) memoryOf(j *Job, cpus int) amount {
	name, shares, nodes := "mem", 1, max(1, j.Allocated.Nodes)
	switch stated := s.stated(j); {
	case stated.Has("mem-per-cpu"):
		name, shares = "mem-per-cpu", cpus/nodes
	case stated.Has("mem-per-gpu"):
		name, shares = "mem-per-gpu", j.Allocated.GPUs/nodes
	}
	return amount{"memory", int64(memoryPerNode(j.Allocated)), func(n int64) job.Option {
		return option(name, job.MiB(fit.CeilDiv(n, int64(max(1, shares)))).String())
	}}
}

// more asks for twice the amount or, where the job's partition has no room for that, for what is to be had.
func (s *Site) more(e *Ending, j *Job, a amount) {
	want, snapshot := 2*a.had, s.Cluster()
	placed := func(n int64) *job.Request { return j.request(s.Slurm).With(a.write(n)) }
	fits := func(n int64) bool { return fit.AnyOK(fit.Each(snapshot, placed(n))) }
	if snapshot == nil || !fits(a.had) || fits(want) {
		e.Next = append(e.Next, a.write(want).String())
		return
	}
	if most := int64(fit.Largest(int(a.had), int(want), func(n int) bool { return fits(int64(n)) })); most > a.had+a.had/10 {
		e.Next = append(e.Next, a.write(most).String())
		e.note(true, "%s is the most %s that it can have in %s", a.write(most), a.what, j.Partition)
		return
	}
	offer := offer.Best(advise.Input{Request: placed(want).Without("partition"), Cluster: snapshot, Rules: s.Rules})
	at := slices.IndexFunc(offer.Fits, fit.Fit.OK)
	if at >= 0 {
		e.Next = append(e.Next, a.write(want).String(), "--partition="+offer.Fits[at].Partition.Name)
		e.note(offer.Final.QOS != j.QOS, "there it needs --qos=%s", offer.Final.QOS)
	}
	e.note(at >= 0, "it can have no more %s in %s", a.what, j.Partition)
	e.note(at < 0, "no partition would give it twice the %s: split the work, or have it resume from checkpoints", a.what)
}

// request describes what the job had, enough to ask where more would fit.
func (j *Job) request(slurm job.Version) *job.Request {
	nodes := max(1, j.Allocated.Nodes)
	options := []job.Option{option("partition", j.Partition), option("nodes", strconv.Itoa(nodes)), option("time", j.timeLimit().String()),
		option("cpus-per-task", strconv.Itoa(cmp.Or(j.Allocated.CPUs/nodes, 1))),
		option("account", j.Account), option("qos", j.QOS), option("constraint", j.Constraint)}
	if gpus := j.Allocated.GPUs / nodes; gpus > 0 {
		options = append(options, option("gres", job.GPU+":"+strconv.Itoa(gpus)))
	}
	return (&job.Request{Slurm: slurm}).With(slices.DeleteFunc(options, func(o job.Option) bool { return o.Value == "" })...)
}
