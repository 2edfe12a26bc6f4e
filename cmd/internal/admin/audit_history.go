package admin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/job"
)

const (
	historyDays = 30
	// The audit waits this long for accounting, and then makes do with the days that it has read.
	historyPatience = time.Minute
)

// Requests is what GPU jobs have asked for on each kind of node.
type Requests struct {
	// Missing says why there is no history, as a clause. It is empty if accounting was read.
	Missing string
	Days    int // how far back the history goes

	kindOfNode map[string]nodeKind
	byKind     map[nodeKind]*requestSum
	// The jobs of a month name the same few node lists again and again.
	kindsOfList map[string][]nodeKind
}

// nodeKind is a node's hardware. Classes that differ only in features or partitions are of one kind.
type nodeKind struct {
	cpus, gpus int
	memory     job.MiB
	gpuTypes   string
}

func kindOf(class *cluster.Class) nodeKind {
	return nodeKind{class.CPUs, class.GPUs(), class.Memory, strings.Join(class.GPUTypes(), ",")}
}

// requestSum adds up what jobs held, each for as long as it ran.
type requestSum struct {
	jobs                               int
	gpuSeconds, cpuSeconds, mibSeconds float64
}

// meanRequest is what the jobs on one kind of node held with each GPU.
type meanRequest struct {
	jobs   int
	cpus   int
	memory job.MiB
}

// NewRequests returns an empty history of the cluster's GPU nodes.
func NewRequests(s *cluster.Snapshot) *Requests {
	r := &Requests{
		kindOfNode:  map[string]nodeKind{},
		byKind:      map[nodeKind]*requestSum{},
		kindsOfList: map[string][]nodeKind{},
	}
	for i := range s.Classes {
		if class := &s.Classes[i]; class.HasGPUs() {
			nodes, _ := job.ParseHosts(class.Nodes) // checked as the snapshot was read
			kind := kindOf(class)
			for name := range nodes.All() {
				r.kindOfNode[name] = kind
			}
		}
	}
	return r
}

// Add counts one run, if it held GPUs and its CPUs were its owner's choice.
func (r *Requests) Add(run *history.Run) {
	// gsub fills a job with all that the site keeps, so such jobs would only confirm today's settings.
	// A fill cannot be told from the same option typed, but most people state their CPUs in the script.
	statesCPUs := strings.Contains(run.SubmitLine, " --cpus-per-gpu=") ||
		strings.Contains(run.SubmitLine, " --cpus-per-task=")
	filled := run.ThroughGsub() && statesCPUs
	held := run.Allocated
	if !run.Ran() || held.GPUs == 0 || filled {
		return
	}
	seconds := max(1, run.Elapsed.Seconds())
	for _, kind := range r.kindsAmong(run.Nodes) {
		if r.byKind[kind] == nil {
			r.byKind[kind] = &requestSum{}
		}
		sum := r.byKind[kind]
		sum.jobs++
		sum.gpuSeconds += float64(held.GPUs) * seconds
		sum.cpuSeconds += float64(held.CPUs) * seconds
		sum.mibSeconds += float64(held.Memory) * seconds
	}
}

func (r *Requests) kindsAmong(list string) []nodeKind {
	const mostLists = 100_000
	kinds, seen := r.kindsOfList[list]
	if seen {
		return kinds
	}
	nodes, _ := job.ParseHosts(list) // a list that cannot be read names no node
	for name := range nodes.All() {
		if kind, known := r.kindOfNode[name]; known && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	if len(r.kindsOfList) < mostLists {
		r.kindsOfList[list] = kinds
	}
	return kinds
}

// on returns the mean request on a class's kind of node, rounded up. r may be nil.
func (r *Requests) on(class *cluster.Class) meanRequest {
	if r == nil || r.byKind[kindOf(class)] == nil {
		return meanRequest{}
	}
	sum := r.byKind[kindOf(class)]
	roundUp := func(seconds float64) float64 {
		const roundingError = 1e-6
		return math.Ceil(seconds/sum.gpuSeconds - roundingError)
	}
	return meanRequest{sum.jobs, int(roundUp(sum.cpuSeconds)), job.MiB(roundUp(sum.mibSeconds))}
}

// ReadRequests reads the last month from accounting, the latest day first. A fault is told in Missing.
func ReadRequests(ctx context.Context, reader history.Reader, s *cluster.Snapshot) *Requests {
	if !s.Settings.Accounting {
		return &Requests{Missing: "the cluster keeps no accounting"}
	}
	if !slices.Contains(s.Settings.TRES, gpuTRES) {
		return &Requests{Missing: "accounting does not count GPUs (AccountingStorageTRES)"}
	}
	ctx, cancel := context.WithTimeout(ctx, historyPatience)
	defer cancel()
	store, err := reader.Store(ctx, s.User.Name)
	if err != nil {
		return &Requests{Missing: err.Error()}
	}
	if store.Privacy == history.HidesJobs && !s.User.Admin {
		return &Requests{Missing: "accounting shows you only your own jobs (PrivateData); run the audit as an operator"}
	}
	r := NewRequests(s)
	until := time.Now().Add(time.Second)
	for ; r.Days < historyDays && err == nil; r.Days++ {
		day := history.Window{Since: until.Add(-24 * time.Hour), Until: until}
		isLatest := r.Days == 0
		err = reader.Runs(ctx, day, func(run *history.Run) error {
			// A run is counted on the day that it ended, and one that goes on, today.
			if endedThen := !run.End.IsZero() && run.End.Before(day.Until); endedThen || isLatest {
				r.Add(run)
			}
			return nil
		})
		until = day.Since
	}
	ranOutOfTime := errors.Is(ctx.Err(), context.DeadlineExceeded)
	if err != nil && (!ranOutOfTime || len(r.byKind) == 0) {
		return &Requests{Missing: fmt.Sprintf("accounting could not be read: %v", err)}
	}
	return r
}
