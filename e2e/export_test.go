package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

const (
	oddMessage = "100% \"sure\" ]] --[[ \\n 'é' %s %n"
	ratioRules = "[[rule]]\nid = 'v100'\nwhen.gpu_type = 'v100'\nrequire.cpus_per_gpu = '..4'\nlevel = 'deny'\n" +
		"message = '''" + oddMessage + "'''\n" +
		"[[rule]]\nid = 'a100'\nwhen.gpu_type = 'a100'\nrequire.cpus_per_gpu = '..16'\nlevel = 'deny'\n"
	greedy = "--gres=gpu:v100:1 -c5"
)

// The steps of each of these tests share one controller.
func TestTheExportsDenials(t *testing.T) {
	t.Parallel()
	r := startLuaRig(t, lab.Config{Layout: "mixed", NoNodes: true})
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"it is installed, and only logs", r.installsAndLogs},
		{"it holds in every spelling", r.deniesEverySpelling},
		{"it keeps CPU jobs off GPU nodes, and interactive ones short", r.holdsTheNodeAndTheCommand},
		{"it judges updates", r.judgesUpdates},
		{"it decides as gsub does, and leaves other jobs as they were", r.agreesWithGsub},
		{"it calls the site's script first", r.chains},
		{"it outlives changes to partitions", r.outlivesChanges},
	} {
		t.Run(step.name, step.run)
	}
}

func (r luaRig) installsAndLogs(t *testing.T) {
	r.write(t, "site.toml", "version = 1\n"+ratioRules)
	if got := r.install(t); got.Code == 0 || !strings.Contains(got.Stderr, "--chain") {
		t.Errorf("it replaces the site's own script unasked: %+v", got)
	}
	first := r.install(t, "--chain", "")
	before, _ := os.Stat(r.script())
	again := r.install(t, "--keep-options")
	after, _ := os.Stat(r.script())
	if !strings.HasPrefix(first.Stdout, "installed") || !strings.Contains(again.Stdout, "is unchanged") || !os.SameFile(before, after) {
		t.Errorf("first %+v, and then %+v", first, again)
	}
	r.expect(t, queued{partitions: "all", cpus: "5"}, greedy+" -J trial")
	r.logs(t, `log only: job of uid \d+ \(\S+ name=trial .*cpus_per_task=5 .*gpu:v100:1.*denied: `+regexp.QuoteMeta(oddMessage))
	r.says(t, "doctor", "ok lua .* only logs")

	r.enforce(t, ratioRules+"[[rule]]\nid = 'new'\nrequire.cpus = '..2'\nlevel = 'warn'")
	r.expect(t, queued{partitions: "all", cpus: "3"}, "-c3")
	r.logs(t, `warn: this job has 3 CPUs.*\[new\]`)
	r.expect(t, deniedByRule, greedy)
	if got := r.install(t, "--keep-options"); !strings.Contains(got.Stdout, "is unchanged: it changes and refuses") {
		t.Errorf("the timer's command: %+v", got)
	}
	r.says(t, "doctor", "ok lua .* enforces the rules")

	const byGroup = "[[rule]]\nid = 'lab'\nwhen.partition = 'gpu'\nrequire.group = 'lab'\nlevel = 'deny'"
	if notes := r.enforce(t, ratioRules+byGroup); !strings.Contains(notes, "rule lab: not enforced") {
		t.Errorf("the export says %q", notes)
	}
	r.says(t, "doctor", "note lua .*rule lab: not enforced.* applies the rules other than lab")
	r.says(t, "site metrics", `gsub_script_unenforced\{rule="lab"\} 1`)
}

func (r luaRig) deniesEverySpelling(t *testing.T) {
	r.enforce(t, ratioRules)
	r.bothDeny(t, "v100", greedy, "-G1 -c5 -w v1", "-G1 -c5 -x a[1-2]", "-G1 -c5 -C intel", "-Gv100:1 --exclusive",
		"--gres=gpu:v100:1 -n5", "--gres=gpu:1 -c5 -w a1,v1", "--gpus-per-task=v100:1 -n1 -c5", "--gpus-per-node=v100:1 --mincpus=5",
		"-Gv100:1 --cpus-per-gpu=5", "--gpus-per-socket=v100:1 --sockets-per-node=1 -c5", "--gres=gpu:v100:1 --ntasks-per-node=5",
		greedy+" --array=1-2", "--gres=gpu:v100:1,gpu:v100:0 -c5", "-Gv100:1 --ntasks-per-gpu=5")
	r.bothDeny(t, "a100", "--gres=gpu:a100:2 -N2 -n64", "-Ga100:4 -N2 -n2 -c32")
	r.expect(t, deniedByRule, "-n1 : "+greedy)
	r.expect(t, queued{partitions: "all", cpus: "64"}, "--gres=gpu:a100:2 -n64 --nodes=2 --ntasks-per-node=32")
	keptOff := queued{partitions: "all", excluded: "v[1-2]", cpus: "8"}
	for _, request := range []string{"-G1 -c8", "-G1 -c8 --prefer=intel", "-G1 -c8 --prefer=amd", "-G1 -c8 -C amd --prefer=intel"} {
		r.expect(t, keptOff, request)
	}
	for _, command := range []string{"srun", "salloc"} {
		got := r.Run(t, command, append(strings.Fields(greedy), "true")...)
		if got.Code == 0 || !strings.Contains(got.Stderr, oddMessage) {
			t.Errorf("%s %s: %+v", command, greedy, got)
		}
	}
	r.replace(t, idleScript)
	if got, result := r.hold(t, r.gsub, "-pall -G1 -c8 --prefer=intel"); got != keptOff {
		t.Errorf("gsub with --prefer: %+v\n%s", got, result.Stderr)
	}
}

func (r luaRig) holdsTheNodeAndTheCommand(t *testing.T) {
	r.enforce(t, `rule = [{id = 'cpu', when.gpus = 0, require.node_gpus = 0, level = 'deny'},
		{id = 'amd', when.job_name = 'avx', require.node_feature = '!amd', level = 'deny'},
		{id = 'short', when.interactive = true, require.time = '..2h', level = 'deny'}]`)
	r.expect(t, queued{partitions: "all", excluded: "a[1-2],v[1-2]", cpus: "1"}, "", "--exclusive", "-t 3:00:00")
	r.expect(t, queued{partitions: "all", excluded: "v[1-2]", cpus: "1"}, "-C intel")
	r.expect(t, queued{partitions: "all", excluded: "a[1-2]", cpus: "1"}, "-G1 -J avx")
	r.expect(t, queued{partitions: "all", cpus: "1"}, "-G1", "-w cpu1")
	r.bothDeny(t, "cpu", "-w a1", "-C amd", "-pgpu", "-pgpu --exclusive", "-c40")
	for _, command := range [][]string{{"srun"}, {"salloc"}, {r.gsub, "srun"}, {r.gsub, "salloc"}} {
		got := r.RunWith(t, r.ruled, command[0], append(command[1:], "-t", "3:00:00", "true")...)
		if got.Code == 0 || !strings.Contains(got.Stderr, "use at most 2 hours of run time: --time=2:00:00") {
			t.Errorf("%s for three hours: %+v", command, got)
		}
	}
}

func (r luaRig) judgesUpdates(t *testing.T) {
	labtest.RequireOrdinary(t)
	r.enforce(t, ratioRules)
	user := labtest.Options{Ordinary: true}
	updates := func(request string, allowed bool, changes ...string) map[string]string {
		// A hold is not enough to keep the job waiting: on Slurm 22.05 a new Nice lifts it.
		id := r.RunWith(t, user, "sbatch", append(strings.Fields(request), "-H", "--begin=now+1day", "--wrap", "true")...).JobID(t)
		for _, change := range changes {
			var got labtest.Result
			labtest.WaitFor(t, "the controller to take an update", func() bool {
				got = r.RunWith(t, user, "scontrol", append([]string{"update", "job", id}, strings.Fields(change)...)...)
				return !strings.Contains(got.Stderr, "temporarily unavailable")
			})
			if (got.Code == 0) != allowed {
				t.Errorf("%s, then %s: %+v", request, change, got)
			}
		}
		return r.Job(t, id)
	}
	after := updates("-G1 -c5", false, "ExcNodeList=", "ExcNodeList=a1", "ReqNodeList=v1", "Features=intel", "CPUsPerTask=40",
		"MinCPUsNode=40", "NumCPUs=40", "NumTasks=8", "TasksPerNode=8", "Gres=gpu:v100:1")
	if after["ExcNodeList"] != "v[1-2]" || after["NumCPUs"] != "5" {
		t.Errorf("the job has become %v", after)
	}
	updates("-c20", false, "Gres=gpu:a100:1")
	updates("--gres=gpu:a100:4 -c64", false, "Gres=gpu:a100:1")
	updates("-c2 --mem=8G", true, "MinMemoryNode=1000", "MinMemoryNode=9000", "CPUsPerTask=30", "Partition=cpu", "JobName=other")
	updates("-G1 -c16 --mem=8G", true, "MinMemoryNode=1000", "CPUsPerTask=8 MinCPUsNode=8 NumCPUs=8", "TimeLimit=5", "Nice=5")
	updates("--gres=gpu:a100:1 -n8", true, "NumTasks=4", "Partition=gpu")
}

func (r luaRig) agreesWithGsub(t *testing.T) {
	r.Reset(t)
	r.enforce(t, "routing = false\n"+ratioRules+`[[rule]]
		id = 'wide'
		when.partition = 'gpu'
		require = { gpus = '1..6', mem_per_gpu = '..100G', time = '<2d' }
		level = 'deny'`)
	script, _ := os.ReadFile(r.script())
	g, wanted := r.requester(t), map[string]queued{}
	r.replace(t, idleScript)
	for range scaled(40) {
		request := strings.Join(g.request(), " ")
		plain := r.check(t, labtest.Options{}, append(strings.Fields(request), "--wrap", "true")...)
		if !slices.ContainsFunc(plain.Findings, func(f checkedFinding) bool { return f.Level == "error" || f.ID == "never-fits" }) {
			wanted[request], _ = r.hold(t, r.gsub, request) // with routing off, gsub adds only a denial's exclusion
		}
	}
	r.replace(t, string(script))
	for request, want := range wanted {
		if want.refusal != "Slurm" {
			r.expect(t, want, request)
		}
	}
	if len(wanted) < scaled(15) {
		t.Errorf("only %d requests could run", len(wanted))
	}
}

func (r luaRig) chains(t *testing.T) {
	const ownScript = `function slurm_job_submit(job) return job.name == "no" and slurm.ERROR or slurm.SUCCESS end
		function slurm_job_modify(job) return job.name == "no" and slurm.ERROR or slurm.SUCCESS end`
	const name = "it's ]] own.lua"
	r.enforce(t, ratioRules)
	own := r.write(t, name, ownScript)
	bothHold := func() {
		t.Helper()
		r.expect(t, queued{refusal: "Slurm"}, "-Jno")
		r.expect(t, deniedByRule, greedy)
	}
	r.install(t, "--enforce", "--chain", own)
	bothHold()
	id := r.Run(t, "sbatch", "-H", "--wrap", "true").JobID(t)
	if r.Run(t, "scontrol", "update", "job", id, "JobName=no").Code == 0 {
		t.Error("the site's refusal of an update was lost")
	}
	if got := r.install(t, "--enforce"); !strings.Contains(got.Stdout, "is unchanged") {
		t.Errorf("without --chain: %+v", got)
	}

	script, _ := os.ReadFile(r.script())
	r.write(t, name, "functon"+ownScript)
	for path, want := range map[string]string{own: "does not load: line 1", own + ".missing": "no such file"} {
		if got := r.install(t, "--enforce", "--chain", path); got.Code == 0 || !strings.Contains(got.Stderr, want) {
			t.Errorf("with --chain %s: %+v", path, got)
		}
	}
	r.replace(t, string(script))
	bothHold()
	r.logs(t, "running the exported copy")
	r.says(t, "doctor", "fault lua .* an earlier form of the site's own script")
	r.says(t, "site metrics", `stood_down\{part="chain"\} 1`)
	if err := os.Remove(own); err != nil {
		t.Fatal(err)
	}
	r.replace(t, string(script))
	bothHold()
}

func (r luaRig) outlivesChanges(t *testing.T) {
	r.Reset(t)
	r.enforce(t, ratioRules)
	for _, change := range []string{
		"create PartitionName=new Nodes=v[1-2],a1", "update PartitionName=all MaxTime=600",
		"update PartitionName=all AllowGroups=root,daemon", "delete PartitionName=cpu",
	} {
		r.MustRun(t, "scontrol", strings.Fields(change)...)
		r.expect(t, deniedByRule, greedy, greedy+" -pnew")
		r.expect(t, queued{partitions: "new", excluded: "v[1-2]", cpus: "5"}, "-pnew -G1 -c5")
	}
	r.says(t, "doctor", "ok lua .* enforces the rules")

	// An export from before a2 and v2 came, and on another release.
	old := lab.Config{NoNodes: true}
	conf, _ := lab.Layout("mixed")
	old.Conf = strings.NewReplacer("a[1-2]", "a1", "v[1-2]", "v1").Replace(conf)
	old.Slurm, _ = lab.HostVersion()
	before := startLuaRig(t, old)
	before.enforce(t, "share = [{cpus = 2, mem = '8G'}]\n"+ratioRules)
	script, _ := os.ReadFile(before.script())
	r.write(t, "site.toml", before.read(t, "site.toml"))
	r.replace(t, string(script))
	r.expect(t, deniedByRule, greedy, greedy+" -w v2", "--gres=gpu:a100:1 -n32", "--gres=gpu:a100:2 -N2 -n64")
	r.expect(t, queued{partitions: "all", cpus: "128"}, "--gres=gpu:a100:4 -n128")
	r.expect(t, queued{partitions: "all", cpus: "2"}, "-G1")
	r.expect(t, queued{partitions: "all", excluded: "v1", cpus: "5"}, "-G1 -c5")
	r.says(t, "doctor", `fault lua .* on the new nodes a2,v2, .* fix: gsub site export lua --keep-options --install`)
	r.says(t, "site metrics", `part="rules"\} 0 gsub_script_stood_down\{part="nodes"\} 1`)
	r.install(t, "--keep-options")
	r.expect(t, queued{partitions: "all", excluded: "v[1-2]", cpus: "5"}, "-G1 -c5")
	r.says(t, "doctor", "ok lua .* enforces the rules")
}

// Limits and settings that the script cannot see do no harm, since with only denials it changes no other job.
func TestTheExportUnderLimitsThatItCannotSee(t *testing.T) {
	t.Parallel()
	labtest.RequireOrdinary(t)
	r := startLuaRig(t, lab.Config{SharedDatabase: true, NoNodes: true, Conf: `#sacctmgr add cluster lab
#sacctmgr add account ml
#sacctmgr add user $USERS Account=ml
AccountingStorageTRES=gres/gpu
AccountingStorageEnforce=associations,limits,qos
SelectTypeParameters=CR_Socket_Memory
DefMemPerCPU=2000
GresTypes=gpu
NodeName=c1 Sockets=2 CoresPerSocket=16 RealMemory=128000
NodeName=a[1-2] Sockets=2 CoresPerSocket=32 RealMemory=512000 Gres=gpu:a100:4
NodeName=t1 Sockets=2 CoresPerSocket=8 RealMemory=128000 Gres=gpu:2080ti:4
PartitionName=all Nodes=ALL Default=YES OverSubscribe=YES
PartitionName=cpu Nodes=c1
PartitionName=gpu Nodes=a[1-2],t1 MinNodes=2`})
	const rules = "rule = [{id = 'r', when.gpus = '1..', require.cpus_per_gpu = '..8', level = 'deny'}]\n"
	r.enforce(t, rules)
	r.expect(t, deniedByRule, "--gres=gpu:2080ti -c9")
	r.expect(t, queued{partitions: "all", cpus: "16"}, "--gres=gpu:2080ti:2 -c16")

	user := r.Ordinary().Name
	for _, change := range []string{
		"modify account ml set GrpTRES=cpu=40", "modify qos normal set LimitFactor=2",
		"delete user " + user, "add user " + user + " Account=ml Partition=all MaxTRES=cpu=2",
	} {
		r.MustRun(t, "sacctmgr", strings.Fields("-i "+change)...)
	}
	student := r
	student.ruled.Ordinary = true
	labtest.WaitFor(t, "the controller to learn the association", func() bool {
		return strings.Contains(r.MustRun(t, "scontrol", "-o", "show", "assoc_mgr", "flags=assoc"), "Partition=all")
	})
	for range 2 {
		student.expect(t, queued{partitions: "all", cpus: "1"}, "", "-G1")
		r.expect(t, queued{partitions: "all", cpus: "1"}, "-G1")
		r.expect(t, deniedByRule, "-G1 -c9")
		r.says(t, "doctor", "ok lua .* enforces the rules")
		r.enforce(t, rules)
	}

	// The site's own share is for all, and both the export and the doctor say whom it would stop.
	notes := r.enforce(t, rules+"share = [{cpus = 4}]\nroute = [{id = 'c', when.gpus = 0, to = 'cpu'}]")
	if !strings.Contains(notes, "above a limit in the account ml") || !strings.Contains(notes, "name a partition") {
		t.Errorf("the export says %q", notes)
	}
	r.expect(t, queued{partitions: "all", cpus: "16"}, "--gres=gpu:a100:4")
	r.says(t, "doctor", "fault lua .* above a limit in the account ml")
}

const shown = "echo $SLURM_JOB_CPUS_PER_NODE $SLURM_TASKS_PER_NODE"

func TestTheDraftedRulesCurePlainSbatch(t *testing.T) {
	t.Parallel()
	for layout, c := range map[string]struct {
		flood string
		ahead int // how many of its tasks run at once
	}{"mixed": {"-c16 -a1-20", 10}, "uneven": {"-c16 -a1-20", 5}, "single": {"-c12 -a1-16", 8}} {
		t.Run(layout, func(t *testing.T) {
			t.Parallel()
			r := startLuaRig(t, lab.Config{Layout: layout, Extra: []string{"SchedulerParameters=bf_max_job_test=20"}})
			r.enforce(t, r.site(t, "init", "--adopt").Stdout)
			r.sleeper(t, "sbatch", c.flood)
			r.awaitRunning(t, c.ahead)
			gpuJob := r.WaitState(t, r.sleeper(t, "sbatch", "-G1"), "RUNNING")
			if want := map[string]string{"mixed": "4", "uneven": "4", "single": "6"}[layout]; gpuJob["NumCPUs"] != want {
				t.Errorf("a GPU job got %s CPUs, want %s", gpuJob["NumCPUs"], want)
			}
			if len(r.queue(t, "%i", "-t", "PD")) == 0 {
				t.Error("no CPU job waits, so the flood proves nothing")
			}
			r.Reset(t)
			if layout == "mixed" {
				r.startsACPUJobBehindGPUJobs(t)
				r.keepsTheNumberOfCopies(t)
			}
			const threaded = "-G1 -x gpunode[1-5,8]" // plain sbatch gives it 2 CPUs, and as many tasks
			if layout == "uneven" && r.output(t, threaded, shown) != "4 2\n" {
				t.Errorf("on a threaded node a job prints %q", r.output(t, threaded, shown))
			}
			r.doesNoHarm(t)
		})
	}
}

func (r luaRig) startsACPUJobBehindGPUJobs(t *testing.T) {
	r.sleeper(t, "sbatch", "--gres=gpu:4 -c1 -a1-4")
	r.awaitRunning(t, 4)
	for range 30 {
		r.sleeper(t, "sbatch", "--gres=gpu:1")
	}
	if node := r.WaitState(t, r.sleeper(t, "sbatch", "-c8"), "RUNNING")["NodeList"]; !strings.HasPrefix(node, "cpu") {
		t.Errorf("the CPU job runs on %s", node)
	}
	r.Reset(t)
}

func (r luaRig) keepsTheNumberOfCopies(t *testing.T) {
	for _, c := range []struct{ request, script, want string }{
		{"--gres=gpu:a100:1", "srun -c1 sh -c '" + shown + "'", "8 1\n"},
		{"--gres=gpu:a100:2", "srun bash -c '" + shown + "'", "16 1\n"},
		{"--gres=gpu:a100:2", shown + " $SLURM_NTASKS", "16 1\n"},
		{"--gres=gpu:a100:2", "srun -c1 sh -c '" + shown + "'", "1 1\n"},
		{"--gpus-per-task=a100:1 -n2 -N1", "srun sh -c '" + shown + "'", "16 2\n16 2\n"},
	} {
		if got := r.output(t, c.request, c.script); got != c.want {
			t.Errorf("sbatch %s --wrap %q prints %q, want %q", c.request, c.script, got, c.want)
		}
	}
	for command, want := range map[string]string{
		"salloc --gres=gpu:a100:1 srun -c1": "1 1\n", "salloc --gres=gpu:a100:1 -n1 srun -c1": "8 1\n",
		"salloc --gres=gpu:a100:1 -J srun srun -c1": "1 1\n", "srun --gres=gpu:a100:1": "8 1\n",
	} {
		words := append(strings.Fields(command), "sh", "-c", shown)
		if got := r.Run(t, words[0], words[1:]...); got.Stdout != want {
			t.Errorf("%s: %+v, want %q", command, got, want)
		}
	}
}

// doesNoHarm runs drawn requests that the script changes, with it and without.
func (r luaRig) doesNoHarm(t *testing.T) {
	r.write(t, "probe.sh", probe)
	script, _ := os.ReadFile(r.script())
	g := r.requester(t)
	changes := func() int { return len(regexp.MustCompile(`gsub: job of uid .*\): \w+=`).FindAllString(r.log(t), -1)) }
	for ran, tries := 0, 0; ran < scaled(3); tries++ {
		if tries > scaled(200) {
			t.Fatalf("only %d of %d requests were changed and ran", ran, tries)
		}
		r.replace(t, string(script))
		request, before := g.request(), changes()
		r.Run(t, "sbatch", slices.Concat([]string{"--test-only"}, request, []string{"probe.sh"})...)
		// The drafted denial takes GPU nodes from a whole-node job on purpose.
		if changes() == before || slices.Contains(request, "--exclusive") {
			continue
		}
		r.replace(t, idleScript)
		if plain := r.fate(t, "sbatch", request); plain != nil {
			ran++
			r.replace(t, string(script))
			if how := harm(plain, r.fate(t, "sbatch", request)); how != "" {
				t.Errorf("%s: %s", strings.Join(request, " "), how)
			}
		}
	}
}
