package completions

import (
	"fmt"
	"slices"
	"strings"

	"gsub/advise/vacancy"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
)

// question is the line so far, less the option whose value is sought.
type question struct {
	src     *Sources
	cluster *cluster.Snapshot
	request *job.Request
	option  string
}

func with(r *job.Request, name, value string) *job.Request {
	return r.With(job.Option{Name: name, Value: value, HasValue: true, Origin: job.Origin{Source: job.FromArguments}})
}

// try returns the partitions in which the line can run with this value.
func (q *question) try(value string) []fit.Fit {
	trial := with(q.request, q.option, value)
	if len(trial.Faults) > len(q.request.Faults) {
		return nil
	}
	return q.places(trial)
}

// places asks in the partitions that the request names. With none it asks everywhere, as one may yet be added.
func (q *question) places(r *job.Request) []fit.Fit {
	named := len(r.Partitions) > 0
	ask := fit.Everywhere
	if named {
		ask = fit.Each
	}
	var places []fit.Fit
	roles := layout.New(q.cluster, q.src.Rules)
	for _, f := range ask(q.cluster, r) {
		if !named && r.WantsGPU() && roles.IsLeftover(f.Partition) {
			continue
		}
		f, _ = q.amend(r, f)
		if f.OK() {
			places = append(places, f)
		}
	}
	return places
}

// amend allows for a line that is not finished: a partition may demand a GPU, an account or a QOS
// that is still to be typed. It returns the fit with those, and the options that it took.
func (q *question) amend(r *job.Request, f fit.Fit) (fit.Fit, string) {
	if f.OK() {
		return f, ""
	}
	var name string
	var values []string
	switch limit := f.Obstacle.Limit; {
	case limit == fit.LimitQOS && !r.WantsGPU() && q.cluster.HasGPUNodes(f.Partition):
		name, values = "gpus", []string{"1"}
	case limit == fit.LimitAccess && r.Account == "" && len(q.cluster.User.Accounts()) > 1:
		name, values = "account", q.cluster.User.Accounts()
	case (limit == fit.LimitAccess || limit == fit.LimitQOS) && r.QOS == "":
		name, values = "qos", q.ownQOS()
	}
	for _, value := range values {
		if r.Has(name) {
			break
		}
		next := with(r, name, value)
		if amended, more := q.amend(next, fit.In(q.cluster, next, f.Partition)); amended.OK() {
			return amended, " --" + name + "=" + value + more
		}
	}
	return f, ""
}

// ownQOS lists those that any of the user's associations has.
func (q *question) ownQOS() []string {
	var names []string
	for _, association := range q.cluster.User.Associations {
		names = append(names, association.QOS...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// classes returns the indexes of the classes of node that the job can use in any of the places.
func (q *question) classes(places []fit.Fit) []int {
	usable := map[*cluster.Class]bool{}
	for _, f := range places {
		for _, slot := range f.Slots {
			usable[slot.Class] = true
		}
	}
	var indexes []int
	for i := range q.cluster.Classes {
		if usable[&q.cluster.Classes[i]] {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// free counts what is free on the nodes that the job can use. Partitions overlap, so it makes one of them all.
func (q *question) free(places []fit.Fit) vacancy.Availability {
	union := *places[0].Partition
	union.Classes, union.Hidden = q.classes(places), false
	if len(places) > 1 {
		union.MaxCPUsPerNode = 0
	}
	s := *q.cluster
	s.Partitions = []cluster.Partition{union}
	return vacancy.Count(&s, q.src.Rules, &job.Request{})[0]
}

// describeFree speaks of GPUs alone to a job that wants them.
func describeFree(a vacancy.Availability, wantsGPU bool) string {
	cpus := fmt.Sprintf("%d of %d CPUs", a.FreeCPUs, a.CPUs)
	if len(a.GPUs) == 0 || a.Leftover {
		return cpus + " free"
	}
	gpus := describeGPUs(a.GPUs)
	if wantsGPU {
		return gpus + " free"
	}
	return cpus + ", " + gpus + " free"
}

func describeGPUs(counts []vacancy.GPUCount) string {
	const mostTypes = 2
	var parts []string
	var usable, total int
	for _, c := range counts {
		usable, total = usable+c.Usable, total+c.Total
		if c.Type != "" {
			parts = append(parts, fmt.Sprintf("%d of %d %s", c.Usable, c.Total, c.Type))
		}
	}
	if len(parts) != len(counts) || len(parts) > mostTypes {
		return fmt.Sprintf("%d of %d GPUs", usable, total)
	}
	return strings.Join(parts, ", ")
}

func describeWait(places []fit.Fit) string {
	if slices.ContainsFunc(places, fit.Fit.Now) {
		return "there is room now"
	}
	return "no room now"
}

// sentence joins the parts of a description that are not empty.
func sentence(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func describeLimit(limit job.Minutes) string {
	return when(limit > 0 && limit != job.Unlimited, "up to "+limit.Human())
}
