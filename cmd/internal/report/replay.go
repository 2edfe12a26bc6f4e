package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/internal/layout"
)

// replay walks through time one page of history after another, and keeps only the events that lie ahead.
type replay struct {
	Report
	layout  layout.Layout
	classes []*class
	nodes   map[string]*node // nil for a node with no GPU
	events  []event
	reached int64 // the end of the last page
	queue   queue

	preemptible map[string]bool // by partition

	ledger   ledger
	overfull float64 // stranded hours on nodes that held more than they have
	goneRuns int     // runs on nodes that the cluster no longer has
}

// event is the start (sign 1) or the end (-1) of an allocation, a wait or an outage.
type event struct {
	at         int64
	sign       int
	allocation *allocation
	wait       *wait
	outage     *node
}

func newReplay(l layout.Layout, w history.Window) *replay {
	r := &replay{layout: l, reached: w.Since.Unix(), nodes: map[string]*node{}, ledger: newLedger()}
	r.Report = Report{Version: 1, Cluster: l.Name, Since: w.Since, Until: w.Until,
		Days: []Day{{Date: w.Since.Format(time.DateOnly)}}}
	r.queue.kinds, r.preemptible = map[waitKind]*wait{}, map[string]bool{}
	for _, p := range l.Select(l.GivesWay) {
		r.preemptible[p.Name] = true
	}
	for i := range l.Classes {
		var gpuClass *class
		if l.Classes[i].GPUs() > 0 {
			gpuClass = newClass(l, &l.Classes[i])
			r.classes = append(r.classes, gpuClass)
		}
		hosts, _ := job.ParseHosts(l.Classes[i].Nodes)
		for name := range hosts.All() {
			r.nodes[name] = nil
			if gpuClass != nil {
				idle := cluster.Idle{GPUs: gpuClass.GPUs(), CPUs: gpuClass.CPUs, Memory: gpuClass.Memory}
				r.nodes[name] = &node{class: gpuClass, idle: idle, since: w.Since.Unix()}
				gpuClass.nodes = append(gpuClass.nodes, r.nodes[name])
			}
		}
	}
	return r
}

func (r *replay) today() *Day { return &r.Days[len(r.Days)-1] }

// within cuts a span to the window. A zero end has not come.
func (r *replay) within(start, end time.Time) (from, until int64) {
	from, until = max(start.Unix(), r.Since.Unix()), r.Until.Unix()
	if !end.IsZero() {
		until = min(until, end.Unix())
	}
	return from, max(from, until)
}

func (r *replay) schedule(e event, start, end time.Time) {
	if from, until := r.within(start, end); from < until {
		last := e
		e.at, e.sign, last.at, last.sign = from, 1, until, -1
		r.events = append(r.events, e, last)
	}
}

// nodesOf returns a run's nodes, with nil for each that has no GPU, or nothing if none has one.
func (r *replay) nodesOf(run *history.Run) (nodes []*node, names []string) {
	names = []string{run.Nodes}
	if strings.ContainsAny(run.Nodes, "[,") {
		hosts, _ := job.ParseHosts(run.Nodes)
		names = slices.Collect(hosts.All())
	}
	gone, anyGPU := false, false
	for _, name := range names {
		n, known := r.nodes[name]
		nodes, gone, anyGPU = append(nodes, n), gone || !known, anyGPU || n != nil
	}
	if gone {
		r.goneRuns++
	}
	if !anyGPU {
		return nil, nil
	}
	return nodes, names
}

// advance plays the events up to the end of a page.
func (r *replay) advance(until time.Time) {
	end := until.Unix()
	slices.SortFunc(r.events, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(b.sign, a.sign))
	})
	r.beginPage(end)
	played := 0
	for ; played < len(r.events) && r.events[played].at < end; played++ {
		e := r.events[played]
		// A job that started while the pages were being read may name a moment that has been played.
		e.at = max(e.at, r.reached)
		r.sampleUpTo(e.at, end)
		switch {
		case e.allocation != nil:
			r.addHoursUpTo(e.allocation.node, e.at)
			e.allocation.node.take(e.allocation, e.sign)
		case e.outage != nil:
			r.addHoursUpTo(e.outage, e.at)
			e.outage.outages += e.sign
		default:
			r.queue.change(e.wait, e.sign, e.at)
		}
	}
	r.events, r.reached = slices.Delete(r.events, 0, played), end
	r.sampleUpTo(end, end)
	for _, c := range r.classes {
		for _, n := range c.nodes {
			r.addHoursUpTo(n, end)
		}
	}
	if date := until.Format(time.DateOnly); date != r.today().Date && until.Before(r.Until) {
		r.Days = append(r.Days, Day{Date: date})
	}
}
