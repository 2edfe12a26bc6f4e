package advise_test

import (
	"strings"
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
	"gsub/site"
)

func addedOrDenied(in advise.Input) string {
	plan := advise.Decide(in)
	if plan.Worst() == site.Deny {
		return "denied"
	}
	return advisetest.Words(plan.Added)
}

func TestAJobIsKeptOffTheNodesThatWouldDenyIt(t *testing.T) {
	advisetest.Table{
		Conf:  advisetest.InGPU + "NodeName=g2 Gres=gpu:t4:4",
		Rules: "rule = [{id = 'r', when.gpu_type = 't4', require.cpus_per_gpu = '..4', level = 'deny'}]",
	}.Shows(t, addedOrDenied, []advisetest.Row{
		{"", "-G1 -c4", ""},
		{"", "-G1 -c5", "--exclude=g2"},
		{"", "-G a100:1 -c5", ""},
		{"", "-G t4:1 -c5", "denied"},
		{"", "-G1 -c5 -x g1", "denied"},
		{"", "-G1 -c5 -w g2", "denied"},
		{"", "--gres=gpu:1 -N2 -c5", "denied"},
		{"", "-G1", "--cpus-per-gpu=4 --ntasks=1"},
	})
}

func TestCountsOfSocketsAreDeniedOnlyIfEveryReadingIs(t *testing.T) {
	advisetest.Table{Rules: "rule = [{id = 'r', require.cpus = '..8', level = 'deny'}]"}.Shows(t, addedOrDenied, []advisetest.Row{
		{"", "-p cpu --sockets-per-node=1 -c8", ""},
		{"", "-p cpu --sockets-per-node=1 -c9", "denied"},
	})
}

func TestADenialHoldsOnEveryNodeThatTheJobCouldGet(t *testing.T) {
	const ratios = `filling = false
rule = [{id = 'v', when.gpu_type = 'v100', require.cpus_per_gpu = '..4', level = 'deny'},
	{id = 'a', when.gpu_type = 'a100', require = {cpus_per_gpu = '..16', mem_per_gpu = '..100G'}, level = 'deny'}]`
	for args, want := range map[string]string{
		"-G1 -c4":                    "",
		"-G1 -c5":                    "--exclude=v[1-2]",
		"-G1 -c5 -x a1":              "--exclude=a1,v[1-2]",
		"-G1 -c5 --gsub-skip=v":      "--exclude=v[1-2]",
		"-G1 -c4 --mem=150G":         "--exclude=a[1-2]",
		"-G1 -c5 --mem=150G":         "v: on v100 nodes this job has 5 CPUs; a: on a100 nodes this job has 150G",
		"-G1 -c5 -C intel":           "v: this job has 5 CPUs",
		"-G1 -c5 -w a1":              "",
		"-G1 -c5 -w v1":              "v: on v100 nodes",
		"--gres=gpu:1 -c5 -w a1,v1":  "v: on v100 nodes",
		"--gres=gpu:1 -c5 -N3":       "v: on v100 nodes",
		"--gres=gpu:a100:1 -n32":     "a: this job has 32 CPUs",
		"--gres=gpu:a100:1 -n17 -N2": "",
		"--gres=gpu:a100:1 -n32 -N2": "a: one node of this job may get 31 CPUs for each GPU, and the site asks for at most 16 " +
			"(give each node the same: --nodes=2 --ntasks-per-node=16",
		"--gres=gpu:a100:1 -n32 -N2 --ntasks-per-node=16": "",
		"-Ga100:4 -N2 -c20": "a: one node of this job may get 20 CPUs for each GPU, and the site asks for at most 16 " +
			"(give each node the same: --nodes=2 --gpus-per-node=a100:2 in place of --gpus",
		"-Ga100:1 --ntasks-per-gpu=6 -n40":                  "a: this job has 40 CPUs",
		"-Ga100:8 -n128":                                    "",
		"-G1 -c5 --prefer=amd":                              "--exclude=v[1-2]",
		"-G1 -c5 --prefer=intel":                            "--exclude=v[1-2] --prefer=",
		"-G1 -c5 -C amd --prefer=intel":                     "--exclude=v[1-2] --prefer=",
		"-Gv100:1 --exclusive":                              "v: this job has 16 CPUs for each GPU, and the site asks for at most 4 (remove --exclusive, or ask for all 4",
		"-Gv100:4 -N1 --exclusive":                          "",
		"--gpus-per-socket=v100:1 --sockets-per-node=1 -c5": "v: this job has 5 CPUs",
	} {
		plan := advisetest.Scenario{Args: "-p gpu " + args, Rules: ratios}.Decide(t)
		var got []string
		for _, finding := range plan.Findings {
			if finding.Level == site.Deny {
				got = append(got, finding.ID+": "+finding.Message+" ("+finding.Fix)
			}
		}
		if len(plan.Added) > 0 || got == nil {
			got = append(got, advisetest.Words(plan.Added))
		}
		wanted := strings.Split(want, "; ")
		for i := range got {
			if len(got) != len(wanted) || !strings.HasPrefix(got[i], wanted[i]) || want == "" && got[i] != "" {
				t.Errorf("%s: %q, want %q", args, got, want)
				break
			}
		}
	}
}

func TestOnlyADenialNarrowsAJob(t *testing.T) {
	rule := func(level, most string) string {
		return "rule = [{id = 'v', when.gpu_type = 'v100', require.cpus_per_gpu = '.." + most + "', level = '" + level + "'}]"
	}
	testChanges(t, []changeCase{
		{advisetest.Scenario{Args: "-G1 -c5", Rules: rule("warn", "4")}, "--partition=gpu"},
		{advisetest.Scenario{Args: "-G1", Rules: rule("deny", "2")}, "--partition=gpu --cpus-per-gpu=2 --ntasks=1"}, // the fill costs it no node
		{advisetest.Scenario{Args: "--gres=gpu:1 -N1 -n5", Rules: rule("deny", "4")}, "--partition=gpu --exclude=v[1-2] --cpus-per-gpu=8"},
	})
}

func TestRulesAboutTheNodeAndTheCommand(t *testing.T) {
	const noCPUJobs = "routing = false\nrule = [{id = 'r', when.gpus = 0, require.node_gpus = 0, level = 'deny'}]"
	const noAMD = "routing = false\nrule = [{id = 'r', require.node_feature = '!amd', level = 'deny'}]"
	const onlyBatch = "routing = false\nrule = [{id = 'r', when.interactive = false, require.time = '..1h', level = 'deny'}]"
	for _, c := range []struct{ rules, args, want string }{
		{noCPUJobs, "", "--exclude=a[1-2],v[1-2]"},
		{noCPUJobs, "--exclusive", "--exclude=a[1-2],v[1-2]"},
		{noCPUJobs, "-C intel", "--exclude=v[1-2]"},
		{noCPUJobs, "-p cpu", ""},
		{noCPUJobs, "-G1", ""},
		{noCPUJobs, "-w a1", "denied"},
		{noCPUJobs, "-C amd", "denied"},
		{noCPUJobs, "-c40", "denied"},
		{noCPUJobs, "-p gpu", "denied"},
		{noAMD, "-G1", "--exclude=a[1-2]"},
		{noAMD, "-G a100:1", "denied"},
		{onlyBatch, "-t61", "denied"},
		{strings.Replace(onlyBatch, "interactive = false", "interactive = true", 1), "-t61", ""},
	} {
		plan := advisetest.Scenario{Args: c.args, Rules: c.rules}.Decide(t)
		got := advisetest.Words(plan.Added)
		if plan.Worst() == site.Deny {
			got += "denied"
		}
		if got != c.want {
			t.Errorf("%s, %s: %q, want %q", c.rules, c.args, got, c.want)
		}
	}
}
