package export

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/cluster/clustertest"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/site"
)

// interpreters lists every release of Lua that Slurm can be built with. Outside CI, -short makes do with those at hand.
func interpreters(t *testing.T) (found []string) {
	t.Helper()
	const advice = "scripts/install-packages test installs the Lua interpreters"
	for _, lua := range []string{"lua5.1", "lua5.2", "lua5.3", "lua5.4"} {
		if _, err := exec.LookPath(lua); err == nil {
			found = append(found, lua)
		} else if !testing.Short() || os.Getenv("CI") != "" {
			t.Fatalf("%v; %s", err, advice)
		}
	}
	if found == nil {
		t.Skip(advice)
	}
	return found
}

func runLua(t *testing.T, lua, program string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), lua, "-")
	cmd.Stdin = strings.NewReader(program)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", lua, err, out)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}

func onEachLua(t *testing.T, program string, check func(lua string, lines []string)) {
	t.Helper()
	for _, lua := range interpreters(t) {
		check(lua, runLua(t, lua, program))
	}
}

// twoTypes has 8 CPUs for each A100, and 4 for each V100.
const twoTypes = clustertest.Small + `NodeName=v[1-2] CPUs=16 RealMemory=64G Gres=gpu:v100:4 Features=intel
NodeName=g[1-2] Features=amd,nvlink; NodeName=c[1-2] Features=intel
PartitionName=all Nodes=c[1-2],g[1-2],v[1-2]; PartitionName=gpu Nodes=g[1-2],v[1-2]`

func inputOf(t *testing.T, rules string, conf ...string) Input {
	t.Helper()
	s := clustertest.Build(t, append([]string{twoTypes}, conf...)...)
	l := layout.New(s, cmp.Or(clustertest.Rules(t, rules), &site.Rules{}))
	return Input{Layout: l, Options: Options{Enforce: true}}
}

// livePartitions is the controller's table of them.
func livePartitions(s *cluster.Snapshot) expr {
	return table(each(s.Partitions, func(p cluster.Partition) expr {
		nodes := each(s.ClassesOf(&p), func(c *cluster.Class) expr { return expr(c.Nodes) })
		return keyed(quote(p.Name), table("state_up = 3, min_nodes = 0", field("nodes", quote(string(join(",", nodes...)))),
			field("flag_default", when(p.Default, "1")), field("default_time", positive(p.DefaultTime)),
			field("max_time", number(cmp.Or(p.MaxTime, job.Unlimited))), field("max_share", when(p.Unit == cluster.ByNode, "0")),
			field("def_mem_per_"+string(p.DefaultMemory.Per), positive(p.DefaultMemory.Size)),
			field("max_cpus_per_node", positive(p.MaxCPUsPerNode)), field("allow_accounts", text(strings.Join(p.AllowAccounts, ",")))))
	})...)
}

func controllerWith(t *testing.T, in Input) string {
	t.Helper()
	controller, err := os.ReadFile("testdata/controller.lua")
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%s\ndo %s\nend\nlive = %s\n", controller, Lua(in).Text, livePartitions(in.Snapshot))
}

// call is the fields of a job's description, or "RECORD => UPDATE", and a pattern for what the script logs.
type call struct{ fields, want string }

// decides makes the calls once the controller has changed as the prelude says.
func decides(t *testing.T, in Input, prelude string, calls ...call) {
	t.Helper()
	program := controllerWith(t, in) + prelude + "\n"
	for _, c := range calls {
		if record, changes, isUpdate := strings.Cut(c.fields, "=>"); isUpdate {
			program += "update({" + record + "}, {" + changes + "})\n"
		} else {
			program += "submit({" + c.fields + "})\n"
		}
	}
	onEachLua(t, program, func(lua string, lines []string) {
		for i, c := range calls {
			if !regexp.MustCompile("^" + c.want + "$").MatchString(lines[i]) {
				t.Fatalf("%s, %s %s:\n got %s\nwant %s", lua, prelude, c.fields, lines[i], c.want)
			}
		}
	})
}

const (
	oneGPU   = `tres_per_job="gres/gpu:1"`
	oneV100  = `tres_per_node="gres/gpu:v100:1"`
	offV100  = `exc_nodes=v\[1-2\]`
	v100Rule = "rule = [{id = 'v', when.gpu_type = 'v100', require.cpus_per_gpu = '..4', level = 'deny', message = 'too many'}]"
	denied   = `refused, denied: too many .* \[v\] fix: .*`
)

func TestADenialHoldsInEverySpelling(t *testing.T) {
	v100 := func(fields string) string { return oneV100 + ", " + fields }
	decides(t, inputOf(t, v100Rule), "", []call{
		{"", ""},
		{oneGPU, ""},
		{v100("cpus_per_task=4"), ""},
		{v100("cpus_per_task=5"), `refused, denied: too many \(this job has 5 CPUs for each GPU, and the site asks for at most 4\) ` +
			`\[v\] fix: use at most 4 CPUs for each GPU: --cpus-per-task=4`},
		{v100("num_tasks=5"), denied},
		{v100("ntasks_per_node=5, min_cpus=5"), denied},
		{v100("pn_min_cpus=5"), denied},
		{v100(`cpus_per_tres="gres/gpu:5"`), denied},
		{v100("shared=0"), denied + "remove --exclusive, or ask for all 4 GPUs of each node"},
		{v100("cpus_per_task=5, sockets_per_node=1"), denied},
		{v100("cpus_per_task=5, het_job_offset=1"), denied},
		{v100(`cpus_per_task=5, exc_nodes="n[1-999999999]"`), denied},
		{v100("num_tasks=8, min_cpus=1, bitflags=16384"), ""}, // --overcommit
		{v100("num_tasks=8, min_nodes=2, max_nodes=2"), denied + "--nodes=2 --ntasks-per-node=4"},
		{v100("num_tasks=8, min_cpus=8, ntasks_per_node=4, min_nodes=2, max_nodes=2"), ""},
		{`tres_per_node="gres:gpu:v100:1", cpus_per_task=5`, denied},
		{`tres_per_node="gres/gpu:v100:1,gres/gpu:v100:0", cpus_per_task=5`, denied},
		{`tres_per_node="gres/gpu:v100:2,gres/gpu:v100:1", cpus_per_task=5`, denied},
		{`tres_per_node="gres/gpu:v100:+1", cpus_per_task=5`, denied},
		{`tres_per_task="cpu=5,gres/gpu:v100=1", num_tasks=2, cpus_per_task=5`, denied},
		{`tres_per_socket="gres/gpu:v100:1", sockets_per_node=1, cpus_per_task=5`, denied},
		{`tres_per_job="gres/gpu:v100:4", shared=0, min_nodes=1, max_nodes=1`, ""},
		{`tres_per_job="gres/gpu:v100:4", cpus_per_task=8, min_nodes=2, max_nodes=2`, denied + "--gpus-per-node=v100:2 in place of --gpus"},
		{oneGPU + ", cpus_per_task=5", offV100},
		{"num_tasks=5, ntasks_per_tres=5", offV100},
		{oneGPU + `, cpus_per_task=5, exc_nodes="v1,v1"`, `exc_nodes=v1,v1,v\[1-2\]`},
		{oneGPU + `, cpus_per_task=5, exc_nodes="v[1-2]"`, ""},
		{oneGPU + `, cpus_per_task=5, exc_nodes="g[1,2]"`, denied},
		{oneGPU + `, cpus_per_task=5, req_nodes="v2"`, denied},
		{oneGPU + `, cpus_per_task=5, req_nodes="g1"`, ""},
		{oneGPU + `, cpus_per_task=5, prefer="intel"`, offV100 + " prefer="},
		{oneGPU + `, cpus_per_task=5, prefer="intel", features="amd"`, offV100 + " prefer="},
		{oneGPU + `, cpus_per_task=5, prefer="amd"`, offV100},
		{`tres_per_node="gres/gpu", cpus_per_task=5, req_nodes="g1,v1", min_nodes=2`, denied},
	}...)
}

func TestATypeThatBeginsWithDigitsIsNoCount(t *testing.T) {
	in := inputOf(t, strings.ReplaceAll(v100Rule, "v100", "2080ti"), "NodeName=v[1-2] Gres=gpu:2080ti:4")
	decides(t, in, "", call{`tres_per_node="gres/gpu:2080ti", cpus_per_task=5`, denied},
		call{`tres_per_node="gres/gpu:2080ti:2", cpus_per_task=5`, ""})
}

func TestDenialsSurviveChange(t *testing.T) {
	greedy := oneV100 + ", cpus_per_task=5"
	for _, change := range []string{
		`live.new = { nodes = "c1" }`, "live.cpu = nil", "live.all.max_time = 5", `live.all.allow_accounts = "x"`,
		`live.all.nodes = "c[1-2],g[1-2],v[1-3]"`, "live.all.flag_default, live.gpu.flag_default = 0, 1",
	} {
		decides(t, inputOf(t, v100Rule), change, call{greedy, denied}, call{oneV100 + ", num_tasks=5", denied},
			call{oneGPU + ", cpus_per_task=5", offV100}, call{oneGPU, ""})
	}
	decides(t, inputOf(t, v100Rule), `live.all.nodes = "g[1-2],v2"`, call{oneGPU + ", cpus_per_task=5", "exc_nodes=v2"})
	decides(t, inputOf(t, v100Rule), `live.new = { nodes = "n[1-4]" }`, []call{
		{`partition="new", ` + greedy, denied},
		{`partition="new", cpus_per_task=99, ` + oneGPU, ""},
		{`partition="new", tres_per_node="gres/gpu:v100:8", num_tasks=64`, ""}, // they may hold 32 each
		{`features="new", cpus_per_task=5, ` + oneGPU, offV100},
	}...)
}

func TestRoutes(t *testing.T) {
	rules := `route = [{id = 'lab', when = {group = 'lab', time = 5}, to = 'cpu'},
		{id = 'cpu', when.gpus = 0, to = ['c*', 'spare']}]
		partition.spare.fits = {cpus = '..4'}`
	in := inputOf(t, rules, "PartitionName=spare Nodes=g[1-2] MaxCPUsPerNode=8 MaxTime=60")
	decides(t, in, "", []call{
		{"time_limit=60", "partition=cpu,spare"},
		{"time_limit=61", "partition=cpu"},
		{"time_limit=60, cpus_per_task=5", "partition=cpu"},
		{`partition="gpu"`, "partition=cpu"},
		{`partition="cpu"`, ""},
		{"time_limit=5", ""}, // it may be the first route's
		{"cpus_per_task=17", ""},
		{"num_tasks=20, min_cpus=20", ""}, // one node held it
		{"shared=0", ""},
		{`req_nodes="g1"`, ""},
		{"het_job_offset=0", ""},
		{oneGPU, ""},
	}...)
	for _, change := range []string{"live.cpu.state_up = 1", "live.cpu = nil", `live.cpu.allow_accounts = "x"`,
		"live.cpu.min_nodes = 2", "live.cpu.max_time = 5", "live.cpu.max_mem_per_cpu = 500", `live.cpu.nodes = "n1"`} {
		decides(t, in, change, call{"time_limit=61", ""})
	}
	decides(t, in, `live.cpu.allow_accounts = "x,Y"`, call{`account="y"`, "partition=cpu"})
	decides(t, in, "live.all.default_time, live.cpu.default_time, live.cpu.def_mem_per_cpu = 120, 60, 500",
		call{"", "min_mem_per_cpu=1024 partition=cpu time_limit=120"})
}

func TestShares(t *testing.T) {
	const rules = "share = [{when.gpu_type = 'a100', cpus = 8, mem = '20G'}, {when.gpu_type = 'v100', cpus = 4}]\n"
	const twoV100 = `tres_per_node="gres/gpu:v100:2"`
	each := func(cpus int) string { return fmt.Sprintf("cpus_per_task=%d min_cpus=%[1]d pn_min_cpus=%[1]d", cpus) }
	const oneTask = "cpus_per_task=4 min_cpus=4 num_tasks=1 pn_min_cpus=4"
	decides(t, inputOf(t, rules), "", []call{
		{oneGPU, oneTask},
		{`tres_per_node="gres:gpu:a100", cpus_per_task=1`, "mem_per_tres=gres:gpu:20480"},
		{`tres_per_node="gres/gpu:a100", min_mem_per_cpu=10240`, "cpus_per_task=2 min_cpus=2 num_tasks=1 pn_min_cpus=2"},
		{twoV100, each(8)},
		{twoV100 + ", num_tasks=2", "cpus_per_task=4 min_cpus=8 pn_min_cpus=4"},
		{twoV100 + ", num_tasks=8", ""},
		{twoV100 + ", num_tasks=4, min_nodes=2, max_nodes=2", ""},
		{twoV100 + `, script="#!/bin/sh\nsrun -l -c1 x"`, ""},
		{twoV100 + `, script="#!/bin/sh\nsrun bash -c x"`, each(8)},
		{twoV100 + `, script="#!/bin/sh\n#GSUB skip=fill\nx"`, ""},
		{oneV100 + ", script=false", ""}, // salloc
		{oneV100 + ", cpus_per_task=1", ""},
		{oneV100 + ", shared=0", ""},
	}...)
	decides(t, inputOf(t, rules), "live.all.max_cpus_per_node = 6", call{twoV100, ""})
	decides(t, inputOf(t, rules, "PartitionName=all DefCpuPerGPU=2"), "", call{oneV100, ""})
	decides(t, inputOf(t, rules+strings.Replace(v100Rule, "..4", "..3", 1)), "", call{oneV100, ""})
	decides(t, inputOf(t, rules+"rule = [{id = 'm', require.mem_per_gpu = '..9G', level = 'deny'}]"), "",
		call{`tres_per_node="gres/gpu:a100", cpus_per_task=1`, ""})
	decides(t, inputOf(t, rules+strings.Replace(v100Rule, "..4", "4..", 1)), "", call{oneV100, oneTask})
}

func TestUpdates(t *testing.T) {
	const four = oneV100 + `, tres_per_task="cpu=4", min_cpus=4, pn_min_cpus=4`
	const five = oneGPU + `, tres_per_task="cpu=5", min_cpus=5, pn_min_cpus=5`
	const twenty = oneGPU + `, tres_per_task="cpu=20", min_cpus=20, pn_min_cpus=20`
	const tasks = oneV100 + ", min_cpus=4, pn_min_cpus=4" // --ntasks-per-node=4
	decides(t, inputOf(t, v100Rule), "", []call{
		{"=> cpus_per_task=16, min_mem_per_node=9000", ""},
		{`=> tres_per_node="gres/gpu:v100:1", cpus_per_task=5`, denied},
		{four + "=> cpus_per_task=2, time_limit=5", ""},
		{four + "=> cpus_per_task=5", denied},
		{four + "=> num_tasks=2", denied},
		{four + "=> min_cpus=5", denied},
		{four + "=> ntasks_per_node=2", denied},
		{four + ", user_id=1 => cpus_per_task=5", ""},
		{tasks + "=> cpus_per_task=4", denied},
		{tasks + "=> ntasks_per_node=2", ""},
		{five + `=> partition="all"`, ""},
		{five + `=> exc_nodes=""`, denied + `or also set ExcNodeList=v\[1-2\]`},
		{five + `=> exc_nodes="v[1-2],g1"`, ""},
		{five + `=> req_nodes="v1"`, denied},
		{twenty + "=> cpus_per_task=8, min_cpus=8, pn_min_cpus=8", offV100},
	}...)
	decides(t, inputOf(t, strings.Replace(v100Rule, "..4", "4..", 1)), "",
		call{four + "=> cpus_per_task=1, min_cpus=1, pn_min_cpus=1", ""})
}

func TestMatchersOfNames(t *testing.T) {
	rules := `rule = [{id = 'a', when = {account = 'Phys*', user = '!root'}, require.qos = ['long', 'x?'], level = 'deny'},
		{id = 'b', when.option.mem = '2G', level = 'deny'},
		{id = 'c', when.job_name = 'timed', require.given = 'time', level = 'deny'},
		{id = 'd', require = {dir = ['/home', '/work/*'], nodes = ['<3', '4.. step 2']}, level = 'deny'},
		{id = 'e', when.interactive = true, require.time = '..1h', level = 'deny'}]`
	by := func(id string) string { return `refused.*\[` + id + `\] fix: .*` }
	decides(t, inputOf(t, rules), "", []call{
		{`account="PHYSICS", qos="short"`, by("a")}, {`default_account="physics", default_qos="short"`, by("a")},
		{`account="physics", qos="x1"`, ""}, {`account="physics"`, ""}, {`account="physics", qos="short", user_name="root"`, ""},
		{"min_mem_per_node=2048", by("b")}, {"min_mem_per_node=20480", ""},
		{`name="timed"`, by("c")}, {`name="timed", time_limit=65534`, ""},
		{`work_dir="/tmp"`, by("d")}, {`work_dir="/work/../tmp"`, by("d")}, {"min_nodes=3, max_nodes=3", by("d")},
		{`work_dir="/work/a/b", min_nodes=4, max_nodes=4`, ""},
		{"script=false, time_limit=61", by("e") + "--time=1:00:00"}, {"script=false, time_limit=60", ""},
	}...)
}

func TestMilderRulesAreLoggedWhileDenialsBind(t *testing.T) {
	rules := strings.Replace(v100Rule, "[", "[{id = 'try', require.cpus = '..2', level = 'warn'}, ", 1)
	decides(t, inputOf(t, rules), "", call{"cpus_per_task=2", ""}, call{oneV100 + ", cpus_per_task=5", denied},
		call{"cpus_per_task=3", `warn: this job has 3 CPUs, and the site asks for at most 2 \[try\].*`})
}

func TestLoggingRefusesNothingAndNamesTheJob(t *testing.T) {
	in := inputOf(t, v100Rule)
	in.Enforce = false
	decides(t, in, "", call{oneV100 + `, cpus_per_task=5, name="a\n%s"`,
		`gsub: log only: job of uid 1000 \(user name=a %s cpus_per_task=5 tres_per_node=gres/gpu:v100:1\): denied: too many .*`})
}

func TestItFailsOpen(t *testing.T) {
	decides(t, inputOf(t, v100Rule), "", call{"bitflags={}", "gsub: the job of uid 1000 is accepted unchanged: .*"})
}

func TestABrokenChainKeepsTheSitesPolicy(t *testing.T) {
	in := inputOf(t, v100Rule)
	in.Chain, in.Chained = filepath.Join(t.TempDir(), "site.lua"), Chained{ownScript, true}
	for _, now := range []string{"missing", ownScript, "functon", "error('x')", "function slurm_job_submit() return 0 end"} {
		if err := os.WriteFile(in.Chain, []byte(now), 0o644); err != nil || (now == "missing" && os.Remove(in.Chain) != nil) {
			t.Fatal(err)
		}
		logged := "gsub: running the exported copy.*"
		if now == ownScript {
			logged = ""
		}
		decides(t, in, "", call{`name="no"`, "refused, " + logged}, call{oneV100 + ", cpus_per_task=5", denied})
	}
	// With no copy the export itself fails to load, and Slurm keeps the script that it has.
	in.Chained.Public = false
	program := "slurm = {} print((pcall((loadstring or load)(" + string(quote(Lua(in).Text)) + "))))"
	onEachLua(t, program, func(lua string, lines []string) {
		if lines[0] != "false" || strings.Contains(program, "job.name == 'no'") {
			t.Errorf("%s loads it without the site's script, or it holds a private one", lua)
		}
	})
}
