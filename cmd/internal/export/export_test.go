package export

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gsub/internal/cluster"
)

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	rule := func(keys string) string { return "rule = [{id = 'r', " + keys + "}]" }
	const route = "route = [{id = 'r', to = 'cpu'}]\n"
	for _, c := range []struct{ rules, want, denial string }{
		{rule("when.group = 'lab', level = 'deny'"), `r: not enforced: the script cannot tell a job with the group "lab"`, "r"},
		{rule("require = {group = 'lab', gpus = 1}, level = 'deny'"), "rule r: enforced only in part", "r"},
		{rule("require.absent = ['cpus-per-gpu', 'mem'], level = 'deny'"), "tell a job with no --cpus-per-gpu", "r"},
		{rule("require.given = ['mem', 'output'], level = 'deny'"), "not enforced", "r"},
		{rule("when.option.mem = '1*', level = 'deny'"), "not enforced", "r"},
		{rule("when.job_name = '[éa]', level = 'deny'"), "not enforced", "r"},
		{rule("when.group = 'lab', level = 'warn'"), "not logged", ""},
		{rule("default.qos = 'gpu'"), "--qos=gpu is not added", ""},
		{"levels.strands-gpus = 'deny'", "finding strands-gpus: not enforced", "strands-gpus"},
		{"route = [{id = 'r', when.group = 'lab', to = 'cpu'}]", "route r: jobs that may match it are left as they are", ""},
		{"share = [{when.group = 'lab', cpus = 2}]", "share: jobs that may match it", ""},
		{route + "partition.cpu.fits = {given = 'output'}", "partition cpu: no job is sent there", ""},
	} {
		script := Lua(inputOf(t, c.rules))
		if len(script.Omissions) != 1 || !strings.Contains(script.Text, "\n-- Note: ") {
			t.Fatalf("%s: the omissions are %q", c.rules, script.Omissions)
		}
		if got := script.Omissions[0]; !strings.Contains(got.Text, c.want) || got.Denial != c.denial {
			t.Errorf("%s: %q, want %q of the denial %q", c.rules, got, c.want, c.denial)
		}
	}
	if got := Lua(inputOf(t, v100Rule)).Omissions; got != nil {
		t.Errorf("a plain denial leaves out %q", got)
	}
}

func TestOnlyThePartInDoubtIsNamed(t *testing.T) {
	const plugin = "JobSubmitPlugins=lua"
	script := Lua(inputOf(t, v100Rule)).Text
	for _, c := range []struct{ rules, conf, want string }{
		{v100Rule, "NodeName=g1 CPUAlloc=8", ""},
		{v100Rule, "PartitionName=gpu MaxTime=60 AllowAccounts=x; PartitionName=new Nodes=c1; Slurm=26.05", ""},
		{v100Rule, "NodeName=n1 CPUs=8 Gres=gpu:h100:1; PartitionName=new Nodes=n1", "nodes: on the new nodes n1,"},
		{v100Rule, "NodeName=v[1-2] Gres=gpu:v100:3", "nodes: it judges jobs on v[1-2] by"},
		{v100Rule, "PartitionName=gpu DefCpuPerGPU=2", "defaults: "},
		{v100Rule, "JobSubmitPlugins=logging", "plugin: "},
		{strings.Replace(v100Rule, "..4", "..5", 1), "", "rules: it applies an earlier form of the rules (v)"},
		{"filling = false", "", "rules: it applies an earlier form"},
	} {
		var got []string
		for _, doubt := range compare("f", script, inputOf(t, c.rules, plugin, c.conf).Layout).Doubts {
			got = append(got, string(doubt.Part)+": "+doubt.Text)
		}
		if len(got) > 1 || (c.want == "") != (got == nil) || !strings.HasPrefix(strings.Join(got, ""), c.want) {
			t.Errorf("%s %s: %q, want %q", c.rules, c.conf, got, c.want)
		}
	}
	edited := strings.Replace(script, "local function any", "local function some", 1)
	if got := compare("f", edited, inputOf(t, v100Rule, plugin).Layout).Doubts; len(got) != 1 || got[0].Part != Logic {
		t.Errorf("of an edited script: %q", got)
	}
}

func TestLimitsThatAShareOrARouteMayMeetAreNamed(t *testing.T) {
	const rules = "share = [{cpus = 8, mem = '30G'}]\nroute = [{id = 'r', to = 'cpu'}]"
	held := func(cpus int64) cluster.Association {
		quota := cluster.Quota{Measure: cluster.AtOnce, TRES: "cpu", Limit: cpus}
		return cluster.Association{Account: "ml", Limits: cluster.Limits{Quotas: []cluster.Quota{quota}}}
	}
	for _, c := range []struct {
		rules, conf string
		association cluster.Association
		want        string
	}{
		{rules, "QOSName=normal MaxTRESPerJob=cpu=8", held(8), ""},
		{rules, "QOSName=normal MaxTRESPerJob=cpu=7", held(8), "a limit in the QOS normal"},
		{rules, "QOSName=normal MaxTRESPerUser=mem=20000", held(8), "a limit in the QOS normal"},
		{rules, "QOSName=normal", held(7), "a limit in the account ml"},
		{rules, "QOSName=normal", cluster.Association{Account: "ml", Partition: "all"}, "users of ml have associations"},
		{rules, "QOSName=normal", cluster.Association{Account: "ml", Partition: "cpu"}, ""},
		{v100Rule, "QOSName=normal MaxTRESPerJob=cpu=1", cluster.Association{Account: "ml", Partition: "all"}, ""},
	} {
		got := strings.Join(Hazards(inputOf(t, c.rules, c.conf).Layout, []cluster.Association{c.association}), "\n")
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s, %+v: %q, want %q", c.conf, c.association, got, c.want)
		}
	}
}

const ownScript = "function slurm_job_submit(job) return job.name == 'no' and slurm.ERROR or 0 end\n" +
	"function slurm_job_modify() return 0 end\n"

func TestAScriptIsValidatedWithoutReachingOut(t *testing.T) {
	interpreters(t)
	touched := filepath.Join(t.TempDir(), "touched")
	for script, want := range map[string]string{
		ownScript: "",
		"#!/usr/bin/lua\r\n" + ownScript + "slurm.log_info('x') return slurm.SUCCESS": "",
		"io.open('" + touched + "', 'w')":                                             "",
		"require 'site'":                                                              "",
		"\n\nfuncton x() end":                                                         "line 3:",
		ownScript + "misspelt()":                                                      "line 3:",
		ownScript + "return 1":                                                        "it returns 1",
		"function slurm_job_submit() end":                                             "must define both",
		"":                                                                            "must define both",
		"\x1bLua":                                                                     "compiled",
		Lua(inputOf(t, v100Rule)).Text:                                                "",
	} {
		err := Validate(t.Context(), "it", script)
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%.60q: %v, want %q", script, err, want)
		}
	}
	if _, err := os.Stat(touched); err == nil {
		t.Error("a script wrote a file while it was validated")
	}
}

func TestInstallDatesEachScriptAfterTheLast(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "job_submit.lua"), filepath.Join(dir, "real.lua")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	last := time.Now().Add(-time.Second)
	for i, path := range []string{target, link, link} {
		if err := Install(path, strings.Repeat("x", i)); err != nil {
			t.Fatal(err)
		}
		info, err := os.Stat(target)
		if err != nil || info.Size() != int64(i) || info.Mode() != 0o644 || info.ModTime().Unix() <= last.Unix() {
			t.Fatalf("after %v, the file is %+v: %v", last, info, err)
		}
		last = info.ModTime()
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "*")); !slices.Equal(left, []string{link, target}) {
		t.Errorf("the folder holds %q", left)
	}
}

func FuzzOptionsOf(f *testing.F) {
	f.Add("/etc/it's \"odd\"\n]].lua", true)
	f.Fuzz(func(t *testing.T, chain string, enforce bool) {
		in := inputOf(t, v100Rule)
		in.Options = Options{enforce, chain}
		if got, isExport := OptionsOf(Lua(in).Text); got != in.Options || !isExport {
			t.Errorf("%+v is read back as %+v", in.Options, got)
		}
	})
}
