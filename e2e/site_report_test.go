package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
	"gsub/internal/release"
)

type siteReport struct {
	Version  int
	GPUHours struct {
		Total, Allocated, Stranded, Down float64
		Unused                           *float64
		WhileWaiting                     float64 `json:"stranded_while_waiting"`
		Assumed                          float64 `json:"stranded_assumed"`
	} `json:"gpu_hours"`
	ByCause []strandedPart `json:"stranded_by_cause"`
	ByUser  []strandedPart `json:"stranded_by_user"`
	Jobs    struct {
		Total       int
		ThroughGsub int `json:"through_gsub"`
	}
	Restarts struct{ Count int }
	Rules    []struct {
		ID             string
		Refused, Users int
	}
	Notes     []string
	Estimated bool
	WorstJobs []struct {
		JobID string `json:"job_id"`
	} `json:"worst_jobs"`
	Cure *struct{ Cause string }
}

type strandedPart struct {
	Cause, User string
	GPUHours    float64 `json:"gpu_hours"`
}

func (r rig) siteReport(t *testing.T, opts labtest.Options, args ...string) (report siteReport) {
	t.Helper()
	got := r.RunWith(t, opts, r.gsub, append([]string{"site", "report", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(got.Stdout), &report); err != nil || got.Code != 0 || got.Stderr != "" {
		t.Fatalf("%v: %+v", err, got)
	}
	return report
}

func (r rig) reportFails(t *testing.T, opts labtest.Options, want string, args ...string) {
	t.Helper()
	got := r.RunWith(t, opts, r.gsub, append([]string{"site", "report"}, args...)...)
	if got.Code != 2 || got.Stdout != "" || !strings.Contains(got.Stderr, want) || strings.Count(got.Stderr, "\n") != 1 {
		t.Errorf("%v: got %+v, want one line with %q", args, got, want)
	}
}

// heldFor is how long the controller says that an ended job had its nodes.
func (r rig) heldFor(t *testing.T, id string) float64 {
	t.Helper()
	r.Accounted(t, id, "State")
	var start, end float64
	times := r.RunWith(t, labtest.Options{Env: []string{"SLURM_TIME_FORMAT=%s"}}, "squeue", "-h", "-t", "all", "-j", id, "-o", "%S %e")
	if _, err := fmt.Sscan(times.Stdout, &start, &end); err != nil {
		t.Fatalf("%v: %+v", err, times)
	}
	return end - start
}

func TestSiteReportMeasuresAKnownStranding(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Layout: "usage", StandIns: true, Extra: []string{lab.FastScheduler,
		"NodeName=v[3-4] Sockets=2 CoresPerSocket=8 RealMemory=192000 Gres=gpu:v100:4"}})
	submit := func(program, options, body string) string {
		name := "--job-name=<script>\x1b[2J\n9|9|\x1f"
		return r.Run(t, program, append(strings.Fields(options), name, "-o", "/dev/null", "--wrap", body)...).JobID(t)
	}
	cpuJob := submit("sbatch", "-w v1 -c 16", "sleep 4")
	greedy := submit("sbatch", "-w v2 -G 1 -c 16", "sleep 4")
	hog := submit(r.gsub, "-w a1 --mem 0", "sleep 4")
	busy := submit(r.gsub, "-w a2 -G 1", lab.UseGPUs(80, 1<<30)+"; sleep 4")
	idle := submit("sbatch", "-w a2 -G 2", "sleep 4")
	spanning := submit("sbatch", "-w v[3-4] -n 20", "sleep 4")
	seconds := map[string]float64{}
	for _, id := range []string{cpuJob, greedy, hog, busy, idle, spanning} {
		seconds[id] = r.heldFor(t, id)
	}

	rules := r.write(t, "draft.toml", "version = 1\n[[rule]]\nid = 'ratio'\nrequire = { cpus_per_gpu = '..15' }\n"+
		"when = { job_name = '<script>*', cpus = 16 }\nlevel = 'deny'\nmessage = '<b>too many</b>'\n")
	report := r.siteReport(t, labtest.Options{}, "--since", "1h", "--rules", rules, "--html", "page.html")
	near := func(what string, hours, gpus, want float64) {
		t.Helper()
		if t.Logf("%s: %.1f GPU-seconds, and %.0f by the controller", what, hours*3600, want); math.Abs(hours*3600-want) > gpus {
			t.Errorf("%s is off by more than a second for each GPU", what)
		}
	}
	causes := map[string]float64{}
	for _, part := range report.ByCause {
		causes[part.Cause] = part.GPUHours
	}
	near("cpu-jobs", causes["cpu-jobs"], 8, 4*seconds[cpuJob]+4*seconds[spanning])
	near("gpu-jobs", causes["gpu-jobs"], 3, 3*seconds[greedy])
	near("memory", causes["memory"], 4, 4*seconds[hog])
	near("allocated", report.GPUHours.Allocated, 4, seconds[greedy]+seconds[busy]+2*seconds[idle])
	near("total", report.GPUHours.Total, 24, 24*3601)
	if unused := report.GPUHours.Unused; (unused != nil) != r.Slurm.Has(release.Quirk{First: 2302, Evidence: "gres/gpuutil exists"}) {
		t.Errorf("unused is %v on %v", unused, r.Slurm)
	} else if unused != nil {
		near("unused", *unused, 2, 2*seconds[idle]) // no job on a v100 shows that its use is measured
	}
	if h := report.GPUHours; report.Version != 1 || h.Assumed != 0 || len(report.ByUser) != 1 || report.ByUser[0].User != r.Owner().Name ||
		math.Abs(report.ByUser[0].GPUHours-h.Stranded) > 1e-9 || report.Jobs.Total != 6 || report.Jobs.ThroughGsub != 2 {
		t.Errorf("got %+v", report)
	}
	if rule := report.Rules[0]; rule.ID != "ratio" || rule.Refused != 1 || rule.Users != 1 {
		t.Errorf("got %+v", report.Rules)
	}
	if page := r.read(t, "page.html"); !strings.Contains(page, "&lt;b&gt;too many") || !strings.HasSuffix(page, "</html>\n") {
		t.Errorf("got the page %s", page)
	}
	if text := r.MustRun(t, r.gsub, "site", "report"); !strings.Contains(text, "2 of 6 jobs (33.3%) went through gsub") {
		t.Errorf("got %s", text)
	}

	// A requeue is a restart and no new job, and srun and salloc are marked too.
	requeued := r.sleeper(t, "sbatch", "-p cpu")
	r.WaitState(t, requeued, "RUNNING")
	r.MustRun(t, "scontrol", "requeue", requeued)
	r.MustRun(t, "scontrol", "update", "nodename=a1", "state=drain", "reason=a|b")
	r.MustRun(t, r.gsub, "srun", "true")
	r.MustRun(t, r.gsub, "salloc", "true")
	r.RunWith(t, labtest.Options{Env: []string{"SHELL=/bin/true"}}, r.gsub, "salloc")
	labtest.WaitFor(t, "a restart, a drained node and three more marks in the report", func() bool {
		report = r.siteReport(t, labtest.Options{}, "--since", "now-1hour")
		return report.Restarts.Count == 1 && report.GPUHours.Down > 0 && report.Jobs.Total == 10 && report.Jobs.ThroughGsub == 5
	})
}

func TestSiteReportOnFaults(t *testing.T) {
	t.Parallel()
	labtest.RequireOrdinary(t)
	conf, _ := lab.Layout("usage")
	r := rigOf(t, lab.Config{NoNodes: true, Conf: conf + "#slurmdbd PrivateData=jobs\n"})
	owner, ordinary := labtest.Options{}, labtest.Options{Ordinary: true}
	r.sleeper(t, "sbatch", "-c 1")
	r.reportFails(t, ordinary, "PrivateData=jobs in slurmdbd.conf")
	r.MustRun(t, "sacctmgr", "-i", "add", "user", r.Ordinary().Name, "account=root", "adminlevel=operator")
	labtest.WaitFor(t, "an operator to see the job", func() bool { return r.siteReport(t, ordinary, "--since=1h").Jobs.Total == 1 })

	r.reportFails(t, owner, `--since: "last tuesday" is not a time`, "--since", "last tuesday")
	r.reportFails(t, owner, "must come before --until", "--since=1d", "--until=2d")
	r.reportFails(t, owner, "cannot write nowhere/page.html: no such file", "--html", "nowhere/page.html")
	r.reportFails(t, owner, "bad.toml:2", "--rules", r.write(t, "bad.toml", "version = 1\n[[rule\n"))

	t.Run("Ctrl-C", func(t *testing.T) {
		// Only a stand-in can be held at the first day of jobs.
		slow := r.write(t, "slow/sacct", "#!/bin/sh\ncase $* in *--starttime*) echo $$ >pid.new; mv pid.new pid; exec sleep 600;; esac\n")
		cmd := r.Command("sh", "-c", `PATH=$1:$PATH TERM=xterm exec "$0" site report --html page.html`, r.gsub, filepath.Dir(slow))
		terminal := labtest.StartAtTerminal(t, cmd, 0, 0)
		exists := func(name string) bool { _, err := os.Stat(filepath.Join(r.Owner().Home, name)); return err == nil }
		labtest.WaitFor(t, "sacct to start", func() bool { return exists("pid") })
		_, _ = terminal.WriteString("\x03")
		shown, _ := io.ReadAll(terminal)
		_ = cmd.Wait()
		pid, _ := strconv.Atoi(strings.TrimSpace(r.read(t, "pid")))
		if cmd.ProcessState.ExitCode() != 130 || syscall.Kill(pid, 0) == nil || exists("page.html") ||
			!strings.Contains(string(shown), "gsub: reading") {
			t.Errorf("%v, with %q shown; the page exists: %t", cmd.ProcessState, shown, exists("page.html"))
		}
	})

	text, _ := os.ReadFile(filepath.Join(r.Dir, "slurmdbd.pid"))
	slurmdbd, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || syscall.Kill(slurmdbd, syscall.SIGKILL) != nil {
		t.Fatalf("cannot end slurmdbd, whose id is %q", text)
	}
	r.reportFails(t, owner, "slurmdbd, which keeps the accounting, does not answer")
}

func TestSiteReportWithinMaxQueryTimeRange(t *testing.T) {
	t.Parallel()
	labtest.RequireOrdinary(t)
	conf, _ := lab.Layout("usage")
	r := rigOf(t, lab.Config{NoNodes: true, Conf: conf + "#slurmdbd MaxQueryTimeRange=05:00:00\n#slurmdbd PrivateData=events\n"})
	ordinary := labtest.Options{Ordinary: true}
	r.sleeper(t, "sbatch", "-c 1")
	labtest.WaitFor(t, "accounting to have the job", func() bool { return r.MustRun(t, "sacct", "-an") != "" })
	report := r.siteReport(t, ordinary, "--since=30h")
	if report.Jobs.Total != 1 || !strings.Contains(fmt.Sprint(report.Notes), "PrivateData=events") {
		t.Errorf("got %+v", report)
	}
	path := filepath.Join(r.Dir, "slurmdbd.conf")
	settings, _ := os.ReadFile(path)
	if err := os.WriteFile(path, []byte(lab.Merge(string(settings), "MaxQueryTimeRange=00:10:00")), 0o600); err != nil {
		t.Fatal(err)
	}
	r.MustRun(t, "sacctmgr", "reconfigure")
	r.reportFails(t, ordinary, "MaxQueryTimeRange in slurmdbd.conf")
}

func TestSiteReportNeedsGPUsInAccounting(t *testing.T) {
	t.Parallel()
	conf, _ := lab.Layout("mixed")
	for extra, want := range map[string]string{"": "AccountingStorageType", "#sacctmgr add cluster lab\n": "gres/gpu to AccountingStorageTRES"} {
		rigOf(t, lab.Config{NoNodes: true, Conf: conf + extra}).reportFails(t, labtest.Options{}, want)
	}
}
