package harms

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"gsub/internal/job"
	"gsub/internal/lab/labtest"
)

const (
	sitesInCI       = 8
	requestsPerSite = 6
)

// tally counts requests.
type tally struct {
	sync.Mutex
	sites, drawn, changed int
	compared              int // changed, and started under sbatch
	queued                int // CPU jobs that wait for the CPU nodes, as gsub means them to
	harmed                int
	unchanged             map[string]int // by their reasons
}

func (n *tally) count(counter *int) {
	n.Lock()
	defer n.Unlock()
	*counter++
}

// TestDrawnSites draws the site as well as the requests. GSUB_TEST_SEED picks another sample, and GSUB_TEST_SCALE a larger one.
func TestDrawnSites(t *testing.T) {
	labtest.NeedSlurm(t)
	t.Parallel()
	seed := os.Getenv("GSUB_TEST_SEED")
	scale, _ := strconv.Atoi(os.Getenv("GSUB_TEST_SCALE"))
	scale = max(1, scale)
	var names []string
	for i := range sitesInCI * scale {
		names = append(names, fmt.Sprintf("site%03d", i))
	}
	n := tally{unchanged: map[string]int{}}
	sideBySide(t, names, func(t *testing.T, name string) {
		d := draw(seed+name, labtest.Version())
		defer func() {
			if t.Failed() {
				t.Logf("the site:%s\nto replay it: GSUB_TEST_SLURM=%s GSUB_TEST_SEED=%q GSUB_TEST_SCALE=%d go test ./e2e/harms -run %s",
					d.site, d.slurm, seed, scale, t.Name())
			}
		}()
		judgeSite(d.open(t), d, &n)
		n.count(&n.sites)
	})
	t.Logf("%d sites, %d requests. gsub changed %d (%d%%). Of those, sbatch started %d; %d were harmed, and %d CPU jobs queued for CPU nodes.",
		n.sites, n.drawn, n.changed, 100*n.changed/max(1, n.drawn), n.compared, n.harmed, n.queued)
	t.Logf("left unchanged: %v", n.unchanged)
	if n.sites >= sitesInCI && n.compared == 0 {
		t.Error("gsub changed no job that runs, so the sample shows nothing")
	}
}

// trial is a request that gsub changes.
type trial struct {
	request string
	added   []string
}

// judgeSite tries each request beside the running jobs. One that waits there is tried again once they have ended,
// with the options that gsub added while they ran.
func judgeSite(v *venue, d *drawer, n *tally) {
	var waiting []trial
	for range requestsPerSite {
		n.count(&n.drawn)
		r := trial{request: d.request()}
		var reasons []string
		r.added, reasons = v.added(r.request)
		if len(r.added) == 0 {
			n.Lock()
			n.unchanged[cmp.Or(strings.Join(reasons, "+"), "nothing to change")]++
			n.Unlock()
			continue
		}
		n.count(&n.changed)
		if v.compare(d, r, n, v.gsub, len(d.others)+len(d.own) > 0) {
			waiting = append(waiting, r)
		}
	}
	if len(waiting) > 0 {
		v.cancel("running")
	}
	for _, r := range waiting {
		v.compare(d, r, n, "sbatch", false, r.added...)
	}
}

// compare runs a request under sbatch, and then through the program with further options.
// It reports whether the verdict has to wait until the running jobs have ended.
func (v *venue) compare(d *drawer, r trial, n *tally, program string, busy bool, options ...string) (undecided bool) {
	with := func(more ...string) []string { return probing(r.request + " " + strings.Join(more, " ")) }
	plain := v.try(0, "sbatch", with())
	wanted := len(plain.started)
	if wanted == 0 {
		return busy && plain.refusal == ""
	}
	routed := v.try(wanted, program, with(options...))
	harm := loss(plain, routed)
	if harm != "" {
		// Memory can follow the node, as when whole sockets are handed out. It is no loss if sbatch might have got that node, and as little.
		poorest := slices.MinFunc(routed.started, func(a, b task) int { return cmp.Compare(a.memory, b.memory) })
		if there := v.try(0, "sbatch", with("--nodelist="+poorest.nodes)); len(there.started) > 0 {
			harm = loss(there, routed)
		} else if busy && poorest.gpus == 0 && strings.Contains(harm, "memory") {
			return true // the running jobs may be what spreads it over more nodes, each with its memory
		}
	}
	pinned := func(nodes string) fate { return v.try(0, "sbatch", with("--nodelist="+nodes)) }
	harm = cmp.Or(harm, d.otherHardware(r.request, routed, pinned), d.lostPriority(plain, routed))
	if harm == "" {
		harm = changeInside(plain, routed, pinned)
		if harm != "" && busy {
			return true // sbatch cannot be tried on a node that the running jobs take
		}
	}
	lost := harm != ""
	if len(routed.started) < wanted {
		harm = cmp.Or(harm, "fewer start")
		// Keeping CPU jobs off GPU nodes is gsub's purpose. They may lose those nodes, and nothing else, and must still start in the end.
		if routed.refusal == "" && !lost && (busy || len(routed.started) > 0) && slices.ContainsFunc(plain.started, intrudes) {
			if fair := v.try(0, "sbatch", with("--exclude="+d.gpuNodes)); len(routed.started) >= len(fair.started) {
				if len(routed.started) == 0 {
					return true
				}
				harm = ""
				n.count(&n.queued)
			}
		}
	}
	n.count(&n.compared)
	if harm != "" {
		n.count(&n.harmed)
		v.t.Errorf("HARM: %s, with %s: %s\nunder sbatch: %s\nunder gsub: %s", r.request, strings.Join(r.added, " "), harm, plain, routed)
	}
	return false
}

// intrudes reports whether a task with no GPU is on a GPU node.
func intrudes(s task) bool { return s.gpus == 0 && strings.ContainsAny(s.nodes, "gh") }

// otherHardware names a node unlike the rest that a task got, though sbatch would not have let it have that one.
// pinned runs the request under sbatch on given nodes.
func (d *drawer) otherHardware(request string, routed fate, pinned func(nodes string) fate) string {
	for _, s := range routed.started {
		nodes, _ := job.ParseHosts(s.nodes)
		for node, isNewTo := range d.unlike {
			if nodes.Contains(node) && isNewTo(request, s) && len(pinned(node).started) == 0 {
				return "it got the other hardware of " + node
			}
		}
	}
	return ""
}

// lostPriority passes over leftover, which is on a job's list only beside the partition that gives it its turn.
func (d *drawer) lostPriority(plain, routed fate) string {
	lowest := slices.MinFunc(plain.started, func(a, b task) int { return a.priority - b.priority }).priority
	for _, s := range routed.started {
		if d.weighsPartitions && s.partition != "leftover" && s.priority < lowest {
			return fmt.Sprintf("its priority of %d became %d", lowest, s.priority)
		}
	}
	return ""
}

// changeInside says what a task found under gsub that none finds under sbatch, or returns "".
// The slots can follow the node, as where a core has two threads. So sbatch is also tried on the task's own nodes and,
// for a GPU job on g1, on h1 too: a fill has to settle on the count of one of the nodes that the job may get.
func changeInside(plain, routed fate, pinned func(nodes string) fate) string {
	usual := slices.Clone(plain.started)
	for _, s := range routed.started {
		same := func(twin task) bool { return sameInside(twin, s) }
		if slices.ContainsFunc(usual, same) {
			continue
		}
		usual = append(usual, pinned(s.nodes).started...)
		if s.nodes == "g1" && s.gpus > 0 && !slices.ContainsFunc(usual, same) {
			usual = append(usual, pinned("h1").started...)
		}
		if !slices.ContainsFunc(usual, same) {
			return fmt.Sprintf("on %s it found %+v", s.nodes, s.inside)
		}
	}
	return ""
}

func sameInside(plain, routed task) bool {
	was, is := plain.inside, routed.inside
	if was.ranks == "failed" {
		is.ranks = was.ranks // a step that fails under sbatch has nothing to lose
	}
	if routed.gpus == 0 && plain.nodes != routed.nodes {
		// A CPU job is not filled. How its tasks spread over other nodes is the scheduler's choice.
		return is.tasks == was.tasks && len(is.ranks) == len(was.ranks)
	}
	// A fill may state the tasks that the job has anyway, but not beside several GPUs: Lightning would start no workers.
	statesTasks := was.tasks == "" && routed.gpusPerNode == 1
	return is.tasksPerNode == was.tasksPerNode && is.ranks == was.ranks && (is.tasks == was.tasks || statesTasks)
}
