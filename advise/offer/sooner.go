package offer

import (
	"fmt"
	"slices"
	"strings"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

// Kind is what an alternative gives up.
type Kind string

// The kinds.
const (
	OtherGPUType Kind = "gpu-type"
	FewerGPUs    Kind = "fewer-gpus"
	NotExclusive Kind = "not-exclusive"
)

// Alternative is a change with which a job that must wait would fit what is free now.
// That promises no start: other jobs may be ahead of it.
type Alternative struct {
	Kind    Kind
	Options []job.Option // to give; none for NotExclusive, which takes an option away
	Text    string       // a clause: "with v100 GPUs (--gres=gpu:v100:2) it fits what is free now"
}

// Sooner lists what fits now, for a request that has to wait for nodes. Each alternative is decided anew, as gsub would
// on its submission. asItStands is for a job in the queue, whose request nothing will be added to.
func Sooner(in advise.Input, asItStands bool) (alternatives []Alternative) {
	in.Brief = true
	s := seeker{in, asItStands}
	r := in.Request
	if fits := s.fitsOf(r); !fit.AnyOK(fits) || s.fitsNow(r) || fit.Waits(r) {
		return nil
	}
	const fitsNow = " it fits what is free now"
	if r.WholeNodes && s.fitsNow(r.Without("exclusive")) {
		alternatives = append(alternatives, Alternative{Kind: NotExclusive,
			Text: "without --exclusive" + fitsNow + ", with only the CPUs and memory that it asks for"})
	}
	for _, gpuType := range s.otherTypes() {
		if options := s.place(withType(r, gpuType)); options != nil {
			text := fmt.Sprintf("with %s GPUs (%s)", gpuType, words(options)) + fitsNow
			alternatives = append(alternatives, Alternative{OtherGPUType, options, text})
		}
	}
	for _, option := range view.Reducibles(r, fit.LimitGRES) {
		if _, isOfGPUs := gpuOptions(r)[option.Name]; !isOfGPUs {
			continue
		}
		fewer, count, found := option.Reduce(r, 1, func(r *job.Request) bool { _, fits := s.cpusToFit(r); return fits })
		if found {
			cpus, _ := s.cpusToFit(r.With(fewer))
			options := append([]job.Option{fewer}, cpus...)
			text := fmt.Sprintf("with %s in place of %d (%s)", phrase.Count(count, "GPU"), option.Value, words(options))
			return append(alternatives, Alternative{FewerGPUs, options, text + fitsNow})
		}
	}
	return alternatives
}

type seeker struct {
	advise.Input
	asItStands bool
}

// fitsOf is where a request would go. One that the site denies goes nowhere.
func (s seeker) fitsOf(r *job.Request) []fit.Fit {
	in := s.Input
	in.Request = r
	plan := advise.Decide(in)
	if !plan.Compared || plan.Worst() == site.Deny || r.Has("reservation") {
		return nil
	}
	if s.asItStands {
		return fit.Each(s.Cluster, r)
	}
	return plan.Fits
}

func (s seeker) fitsNow(r *job.Request) bool {
	now := view.New(r, s.Cluster, s.Rules)
	return slices.ContainsFunc(s.fitsOf(r), now.StartsNow)
}

// place adds to the options what else the job needs to fit now: fewer CPUs, or another partition.
// It returns nil if that is not enough.
func (s seeker) place(options []job.Option) []job.Option {
	r := s.Request.With(options...)
	homes := [][]job.Option{nil}
	judged := advise.AsItStands(r, s.Cluster, s.Rules)
	for _, home := range check.OtherHomes(judged, func(f fit.Fit) bool { return judged.Layout.IsOrdinary(f.Partition) }) {
		homes = append(homes, []job.Option{view.Option("partition", home.Partition.Name)})
	}
	for _, home := range homes {
		if s.fitsNow(r.With(home...)) {
			return slices.Concat(options, home)
		}
	}
	if cpus, fits := s.cpusToFit(r); fits {
		return append(options, cpus...)
	}
	return nil
}

// cpusToFit reports whether a request fits now, if need be with fewer CPUs: those were chosen for other GPUs.
func (s seeker) cpusToFit(r *job.Request) (lowered []job.Option, fits bool) {
	if s.fitsNow(r) {
		return nil, true
	}
	const leastPart = 4 // of what it asked for
	for _, option := range view.Reducibles(r, fit.LimitCPUs) {
		if option.Name != "cpus-per-gpu" && option.Name != "cpus-per-task" {
			continue
		}
		if fewer, _, found := option.Reduce(r, max(2, option.Value/leastPart), s.fitsNow); found {
			return []job.Option{fewer}, true
		}
	}
	return nil, false
}

// otherTypes lists the types of GPU that the cluster has and the job does not name. A job that names none may get any.
func (s seeker) otherTypes() (types []string) {
	named := fit.GPUTypes(s.Request)
	if len(named) != 1 {
		return nil
	}
	for i := range s.Cluster.Classes {
		for _, gpuType := range s.Cluster.Classes[i].GPUTypes() {
			if gpuType != "" && gpuType != named[0] && !slices.Contains(types, gpuType) {
				types = append(types, gpuType)
			}
		}
	}
	return types
}

// gpuOptions gives, by the name of each option that can ask for GPUs, what it asks for.
func gpuOptions(r *job.Request) map[string][]job.GRES {
	return map[string][]job.GRES{
		"gres": r.GRESPerNode, "gpus-per-node": r.GRESPerNode, "gpus": r.GRESPerJob, "gpus-per-task": r.GRESPerTask,
	}
}

// withType writes the request's options for GPUs again, with another type.
func withType(r *job.Request, gpuType string) (options []job.Option) {
	for _, option := range r.InOrder() {
		list := slices.Clone(gpuOptions(r)[option.Name])
		if job.CountGPUs(list) == 0 {
			continue
		}
		for i := range list {
			if list[i].Name == job.GPU {
				list[i].Type = gpuType
			}
		}
		options = append(options,
			view.Option(option.Name, view.WriteGRES(list, job.CountGPUs(list), option.Name == "gres")))
	}
	return options
}

func words(options []job.Option) string {
	var all []string
	for _, option := range options {
		all = append(all, option.String())
	}
	return strings.Join(all, " ")
}
