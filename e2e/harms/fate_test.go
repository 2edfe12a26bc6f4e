package harms

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gsub/internal/job"
	"gsub/internal/lab/labtest"
)

// judged is the name of the jobs under test.
const judged = "judged"

// sleeping returns the arguments of a job that leaves a sign of having started, and then holds what it got.
func sleeping(name, options string) []string {
	return append(strings.Fields(options), "-J", name, "-o", "/dev/null", "--wrap", ": >began-$SLURM_JOB_ID; exec sleep 900")
}

// probing is sleeping for a job under test that first notes its task variables, and runs a step. See readInside.
func probing(options string) []string {
	const probe = `(echo "$SLURM_TASKS_PER_NODE"; echo "$SLURM_NTASKS"
timeout 40 srun printenv SLURM_NODEID || echo failed) >probe-$SLURM_JOB_ID
mv probe-$SLURM_JOB_ID began-$SLURM_JOB_ID
exec sleep 900`
	return append(strings.Fields(options), "-J", judged, "-o", "/dev/null", "--wrap", probe)
}

// inside is what a job found once it ran.
type inside struct {
	tasksPerNode, tasks string // SLURM_TASKS_PER_NODE and SLURM_NTASKS
	ranks               string // for each rank of a step, the index of its node; "failed" if the step did
}

func readInside(probe string) inside {
	lines := strings.SplitN(probe+"\n\n", "\n", 3)
	return inside{lines[0], lines[1], strings.Join(slices.Sorted(strings.FieldsSeq(lines[2])), " ")}
}

// task is a job, or a task of an array, that has started.
type task struct {
	id, partition, nodes  string
	gpus, cpus            int
	gpusPerNode, priority int
	inside                inside
	minutes               job.Minutes
	memory                job.MiB // zero if it follows the node, which is the scheduler's choice with or without gsub
	booting               bool    // its nodes are powered down, and in the lab they stay so
}

// fate is what became of a submission.
type fate struct {
	refusal string
	started []task
	waits   []string // the reason of each job that has not started
	ending  int
}

func (f fate) String() string {
	if f.refusal != "" {
		return "refused: " + f.refusal
	}
	text := fmt.Sprint(len(f.started), " started")
	for _, s := range f.started {
		text += fmt.Sprintf(" [%s %s %d CPUs %q]", s.partition, s.nodes, s.cpus, s.inside)
	}
	return fmt.Sprintf("%s, waiting for %q", text, f.waits)
}

var (
	jobField  = regexp.MustCompile(`(?:^| )(\w+)=(\S*)`)
	nodeGrant = regexp.MustCompile(` Nodes=(\S+) CPU_IDs=\S+ Mem=(\d+) GRES=(\S*)`)
	gpuGrant  = regexp.MustCompile(`gpu:(?:[^:]+:)?(\d+)\(IDX`)
)

// look reads the controller's records of the jobs of that name.
func (v *venue) look(name string) (f fate) {
	v.t.Helper()
	for record := range strings.Lines(v.MustRun(v.t, "scontrol", "-aod", "show", "job")) {
		fields := map[string]string{}
		for _, match := range jobField.FindAllStringSubmatch(record, -1) {
			fields[match[1]] = cmp.Or(fields[match[1]], match[2])
		}
		if fields["JobName"] != name {
			continue
		}
		switch fields["JobState"] {
		case "PENDING":
			f.waits = append(f.waits, fields["Reason"])
		case "RUNNING", "CONFIGURING":
			f.started = append(f.started, readTask(record, fields))
		case "COMPLETING":
			f.ending++
		}
	}
	return f
}

func readTask(record string, fields map[string]string) task {
	s := task{id: fields["JobId"], partition: fields["Partition"], nodes: fields["NodeList"], booting: fields["JobState"] == "CONFIGURING"}
	s.cpus, _ = strconv.Atoi(fields["NumCPUs"])
	s.priority, _ = strconv.Atoi(fields["Priority"])
	s.minutes, _ = job.ParseTime(fields["TimeLimit"])
	s.minutes = min(s.minutes, 365*24*60) // backfill writes a year for UNLIMITED, if it is the one to start the job
	for _, grant := range nodeGrant.FindAllStringSubmatch(record, -1) {
		hosts, _ := job.ParseHosts(grant[1])
		if memory, _ := strconv.Atoi(grant[2]); fields["MinMemoryNode"] != "0" {
			s.memory += job.MiB(memory * hosts.Len())
		}
		for _, gres := range gpuGrant.FindAllStringSubmatch(grant[3], -1) {
			n, _ := strconv.Atoi(gres[1])
			s.gpus += n * hosts.Len()
			s.gpusPerNode = max(s.gpusPerNode, n)
		}
	}
	return s
}

// watch looks until done, and until every script that was started has begun. A look costs a process, so they are spaced out.
func (v *venue) watch(name, what string, done func(fate) bool) (f fate) {
	v.t.Helper()
	signs := func(s task) []string {
		paths, _ := filepath.Glob(filepath.Join(v.Dir, "home", "*", "began-"+s.id))
		return paths
	}
	notBegun := func(s task) bool { return len(signs(s)) == 0 && !s.booting }
	labtest.WaitFor(v.t, what, func() bool {
		time.Sleep(250 * time.Millisecond)
		f = v.look(name)
		return done(f) && !slices.ContainsFunc(f.started, notBegun)
	})
	for i, s := range f.started {
		for _, path := range signs(s) {
			probe, _ := os.ReadFile(path)
			f.started[i].inside = readInside(string(probe))
		}
	}
	return f
}

var totalCycles = regexp.MustCompile(`Total cycles: +(\d+)`)

// settle returns once all the jobs of that name have started, or the scheduler has left some waiting.
func (v *venue) settle(name string) fate {
	v.t.Helper()
	return v.settleAfter(name, 2, func(fate) bool { return false })
}

// settleAfter returns once nothing waits, or there is enough, or the main scheduler has made so many passes.
// They are a second apart, and backfill has its turns between them.
func (v *venue) settleAfter(name string, passes int, enough func(fate) bool) fate {
	v.t.Helper()
	first := -1
	return v.watch(name, "the scheduler's verdict", func(f fate) bool {
		if len(f.waits) == 0 || enough(f) || passes == 0 {
			return true
		}
		cycles, _ := strconv.Atoi(totalCycles.FindStringSubmatch(v.MustRun(v.t, "sdiag"))[1])
		if first < 0 {
			first = cycles
		}
		if cycles >= first+passes {
			passes = 0 // the next look comes after them
		}
		return false
	})
}

// try submits jobs as the user, gives the scheduler time to start as many as are wanted, and clears them away.
// With none wanted, it takes what the scheduler gives.
func (v *venue) try(wanted int, program string, submissions ...[]string) fate {
	v.t.Helper()
	defer v.cancel(judged)
	for _, args := range submissions {
		if r := v.run(program, args...); r.Code != 0 {
			return fate{refusal: cmp.Or(strings.Join(strings.Fields(r.Stderr), " "), "without a word")}
		}
	}
	if wanted == 0 {
		return v.settle(judged)
	}
	return v.settleAfter(judged, 6, func(f fate) bool { return len(f.started) >= wanted })
}

func (v *venue) cancel(name string) {
	v.t.Helper()
	labtest.WaitFor(v.t, "the jobs to end", func() bool {
		f := v.look(name)
		if len(f.waits) > 0 { // these go first, or they would start in the others' place
			v.Run(v.t, "scancel", "--state=PENDING", "--name="+name)
		}
		if len(f.started) > 0 {
			v.Run(v.t, "scancel", "--name="+name)
		}
		return len(f.started)+len(f.waits)+f.ending == 0
	})
}

func (v *venue) waitForTheEnd(name string) {
	v.t.Helper()
	labtest.WaitFor(v.t, "the jobs to end", func() bool {
		time.Sleep(250 * time.Millisecond)
		f := v.look(name)
		return len(f.started)+len(f.waits)+f.ending == 0
	})
}

// added returns the options that gsub would add now, and the id of each reason for which it would hold one back.
func (v *venue) added(request string) (options, reasons []string) {
	v.t.Helper()
	r := v.run(v.gsub, append([]string{"check", "--json"}, probing(request)...)...)
	var report struct {
		Added    []struct{ Option string }
		HeldBack []struct{ Cause string } `json:"held_back"`
	}
	if err := json.Unmarshal([]byte(r.Stdout), &report); err != nil {
		v.t.Fatalf("gsub check %s: %v\n%s%s", request, err, r.Stdout, r.Stderr)
	}
	for _, change := range report.Added {
		options = append(options, change.Option)
	}
	for _, held := range report.HeldBack {
		reasons = append(reasons, held.Cause)
	}
	slices.Sort(reasons)
	return options, slices.Compact(reasons)
}

// write makes a file that the user can read and run.
func (v *venue) write(name, text string) string {
	v.t.Helper()
	return v.writeIn(v.Owner().Home, name, text)
}

func (v *venue) writeIn(folder, name, text string) string {
	v.t.Helper()
	path := filepath.Join(folder, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
		v.t.Fatal(err)
	}
	return path
}

// loss says what a job that started under gsub lacks beside its twin under sbatch, or returns "".
func loss(plain, routed fate) string {
	if len(plain.started) == 0 || len(routed.started) == 0 {
		return ""
	}
	was, is := least(plain.started), least(routed.started)
	switch {
	case is.gpus < was.gpus:
		return fmt.Sprintf("%d GPUs became %d", was.gpus, is.gpus)
	case is.minutes != was.minutes:
		return fmt.Sprintf("%s became %s", was.minutes, is.minutes)
	case is.memory < was.memory && is.memory > 0:
		return fmt.Sprintf("%s of memory became %s", was.memory, is.memory)
	default:
		return ""
	}
}

// least is what each of the tasks can count on.
func least(tasks []task) task {
	l := tasks[0]
	for _, s := range tasks {
		l.gpus, l.minutes, l.memory = min(l.gpus, s.gpus), min(l.minutes, s.minutes), min(l.memory, s.memory)
	}
	return l
}
