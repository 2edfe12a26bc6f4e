package guide

import (
	"cmp"
	"maps"
	"slices"

	"gsub/advise/offer"
	"gsub/internal/job"
	"gsub/internal/script"
)

// draft is a script in the making. Its methods return changed copies, so that an answer can be tried.
type draft struct {
	source   string       // the script that the user started from, if any
	original *job.Request // of that script alone
	command  string       // otherwise the shell line to run
	file     string       // where to save, once that is chosen

	dropped map[string]bool // options of the source that no longer count
	options []job.Option    // stated by answers, after those of the source
	skips   []string        // warnings that the user has seen and overruled
	borrows bool            // the user agrees to be preempted
	ownSize bool            // the CPUs and memory are the user's own, and not a share that follows the GPUs
	requeue requeue
}

func stated(name, value string) job.Option {
	return job.Option{Name: name, Value: value, HasValue: true}
}

func memoryOptions() []string { return []string{"mem", "mem-per-cpu", "mem-per-gpu"} }

func cpuOptions() []string { return []string{"cpus-per-task", "cpus-per-gpu"} }

// conflicting lists the options that sbatch refuses, or ignores, beside this one.
func conflicting(name string) []string {
	for _, group := range [][]string{memoryOptions(), cpuOptions()} {
		if slices.Contains(group, name) {
			return group
		}
	}
	return []string{name}
}

func (d draft) with(options ...job.Option) draft {
	for _, o := range options {
		d = d.without(conflicting(o.Name)...)
		d.options = append(d.options, o)
	}
	return d
}

func (d draft) set(name, value string) draft { return d.with(stated(name, value)) }

func (d draft) without(names ...string) draft {
	dropped := map[string]bool{}
	maps.Copy(dropped, d.dropped)
	for _, name := range names {
		dropped[name] = true
	}
	d.dropped = dropped
	d.options = slices.DeleteFunc(slices.Clone(d.options), func(o job.Option) bool {
		return slices.Contains(names, o.Name)
	})
	return d
}

// placed names the partition and QOS of an offer.
func (d draft) placed(best offer.Offer) draft {
	for _, change := range best.Stated {
		d = d.with(change.Option)
	}
	return d
}

// skipping turns a warning off.
func (d draft) skipping(id string) draft {
	d.skips = slices.Compact(slices.Sorted(slices.Values(append([]string{id}, d.skips...))))
	return d
}

// first returns the first of the named options that the script states.
func (d draft) first(names ...string) (job.Option, bool) {
	for _, name := range names {
		i := slices.IndexFunc(d.options, func(o job.Option) bool { return o.Name == name })
		if i >= 0 {
			return d.options[i], true
		}
		if d.original != nil && !d.dropped[name] && d.original.Has(name) {
			return d.original.Options[name], true
		}
	}
	return job.Option{}, false
}

func (d draft) value(name string) string {
	o, _ := d.first(name)
	return o.Value
}

func (d draft) has(names ...string) bool {
	_, ok := d.first(names...)
	return ok
}

func (d draft) statesTasks() bool { return d.has("ntasks", "ntasks-per-node", "ntasks-per-gpu") }

func (d draft) resources() job.Resources { return (&job.Request{}).With(d.options...).Resources }

// typed is what the command says of itself. It is zero for a script of the user's own, whose body is kept.
func (d draft) typed() script.Launch { return script.WriteLaunch(d.command, script.Size{}) }

// fileName does not end in .sh, which the program that the job runs may do.
func (d draft) fileName() string { return cmp.Or(d.file, stem(d.value("job-name"))+".sbatch") }
