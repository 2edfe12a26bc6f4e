package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
	"gsub/internal/release"
)

// ruledCluster runs gsub under one rules file.
type ruledCluster struct {
	*labtest.Cluster
	path string
}

func withRules(t *testing.T, c *labtest.Cluster, text string) ruledCluster {
	t.Helper()
	path := filepath.Join(t.TempDir(), "site.toml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return ruledCluster{c, path}
}

func (c ruledCluster) gsub(t *testing.T, words string, env ...string) labtest.Result {
	t.Helper()
	return c.RunWith(t, labtest.Options{Env: append(env, "GSUB_SITE="+c.path)}, labtest.Gsub(t), strings.Fields(words)...)
}

func (c ruledCluster) submit(t *testing.T, words string, env ...string) labtest.Result {
	t.Helper()
	return c.gsub(t, words+" --hold --wrap=true", env...)
}

func exampleRules(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "examples", name+".toml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSiteRulesChangeJobs(t *testing.T) {
	mixed := labtest.Start(t, lab.Config{Layout: "mixed", NoNodes: true})
	const head = "version = 1\n"
	leftover, ratios := exampleRules(t, "leftover"), exampleRules(t, "gpu-ratios")
	for _, test := range []struct{ rules, request, fields, said string }{
		{leftover, "-c4 -t60", "Partition=cpu,leftover Nice=1000", `route "cpu-jobs"`},
		{leftover, "-c17 -t60", "Partition=cpu Nice=0", `route "cpu-jobs"`},
		{leftover, "-pgpu -t5:00:00", "Partition=cpu", `route "cpu-jobs"`},
		{leftover, "-pcpu -Gv100:1", "Partition=gpu TimeLimit=04:00:00", `rule "gpu-time"`},
		{leftover, "-G1 -t10", "Partition=gpu TimeLimit=00:10:00", `route "gpu-jobs"`},
		{ratios, "-Ga100:1", "CpusPerTres=16 MemPerTres=126976", `share "a100-bundle"`},
		{ratios, "-Ga100:1 -c2", "NumCPUs=2", "a100-target"},
		{head + "routing = false", "-G1", "Partition=all CpusPerTres=", ""},
		{head + "filling = false", "-G1", "Partition=gpu CpusPerTres=", ""},
		{head + "partition.leftover.auto = false", "-c2 -t10", "Partition=cpu", ""},
		{head + "partition.leftover.leftover = false", "-c2 -t10", "Partition=cpu", ""},
		{head + "rule = [{ id = 'chip', append.constraint = 'intel' }]", "-G1 -Camd|intel", "Features=(amd|intel)&intel", `rule "chip"`},
		{head + "rule = [{ id = 'a', when.time = '..1h', default.comment = 'short' }, { id = 'b', default.comment = 'long' }]",
			"-t30", "Comment=short", `rule "a"`},
		{head + "rule = [{ id = 'where', require.dir = '/work/*', level = 'note' }]", "-t30", "", "matches /work/*"},
	} {
		got := withRules(t, mixed, test.rules).submit(t, test.request, "GSUB_VERBOSE=1")
		fields := mixed.Job(t, got.JobID(t))
		for field := range strings.FieldsSeq(test.fields) {
			name, want, _ := strings.Cut(field, "=")
			// Releases differ in how they spell the GPU before an amount.
			if value := fields[name]; value != want && (want == "" || !strings.HasSuffix(value, ":"+want)) {
				t.Errorf("%s: %s=%s, want %s\n%s", test.request, name, value, want, got.Stderr)
			}
		}
		if !strings.Contains(got.Stderr, test.said) {
			t.Errorf("%s: gsub does not name %s:\n%s", test.request, test.said, got.Stderr)
		}
	}
}

func TestSiteFeatureKeepsCPUJobsOffGPUNodes(t *testing.T) {
	c := withRules(t, labtest.Start(t, lab.Config{Layout: "single", NoNodes: true}), exampleRules(t, "one-partition"))
	for request, want := range map[string]string{"-c2": "nogpu", "-Cbw|hw": "(bw|hw)&nogpu", "-Chw": "hw", "-G1": "(null)"} {
		if fields := c.Job(t, c.submit(t, request).JobID(t)); fields["Features"] != want || fields["ExcNodeList"] != "(null)" {
			t.Errorf("%s: Features=%s ExcNodeList=%s, want the features %s", request, fields["Features"], fields["ExcNodeList"], want)
		}
	}
}

// Each denial must say what to type, and that must then be accepted.
func TestSiteDenials(t *testing.T) {
	mixed := labtest.Start(t, lab.Config{Layout: "mixed", NoNodes: true})
	for _, test := range []struct{ rule, denied, advice, accepted string }{
		{"when.partition = 'gpu', require.gpus = '1..'", "-pgpu", "--gpus=1", "-pgpu --gpus=1"},
		{"when.gpu_type = 'a100', require.cpus_per_gpu = '8..'", "-Ga100:2 -N1 -c4", "--cpus-per-task=16", "-Ga100:2 -N1 -c16"},
		{"when.gpu_type = 'v100', require.cpus_per_gpu = 2", "-Gv100:1 --cpus-per-gpu=3", "--cpus-per-gpu=2", "-Gv100:1 --cpus-per-gpu=2"},
		{"when.gpu_type = 'a100', require.cpus_per_gpu = '..2'", "-G1 -c20", "--cpus-per-task=2", "-G1 -c4"}, // only an A100 node has 20
		{"require.mem_per_gpu = '..100 GB'", "--gres=gpu:2 --mem=300G", "--mem=200G", "--gres=gpu:2 --mem=200G"},
		{"when.gpus = 2, require.cpus = '..24'", "--gres=gpu:2 -c25", "--cpus-per-task=24", "--gres=gpu:2 -c24"},
		{"when.gpus = '1..', require.absent = ['cpus-per-gpu', 'mem']", "-G1 --mem=1G", "remove --mem=1G", "-G1"},
		{"require.given = 'partition'", "-c2", "add --partition", "-pcpu"},
		{"when.given = ['nodelist', 'exclude']", "-wcpu1", "remove --nodelist=cpu1", "-pall"},
		{"when.option.mem = 0", "--mem=0G", "remove --mem=0G", "--mem=10G"},
		{"when.job_name = 'MAINT'", "-JMAINT", "--job-name", "-Jmaint"},
		{"when.partition = 'cpu', require.time = '>24h'", "-pcpu -t1-0", "--time=1-00:01:00", "-pcpu -t1-00:01:00"},
		{"when.nodes = '2..', require.cpus_per_node = 'step 32'", "-N2 --ntasks-per-node=30", "--ntasks-per-node=32", "-N2 --ntasks-per-node=32"},
		{"when.partition = 'leftover', require.user = 'owner'", "-pleftover", "another --partition", "-pcpu"},
		{"when.partition = 'leftover', require.group = 'owners'", "-pleftover", "another --partition", "-pcpu"},
	} {
		c := withRules(t, mixed, "version = 1\nrule = [{ id = 'ours', level = 'deny', link = 'https://example.org/why', "+test.rule+" }]")
		before := c.MustRun(t, "squeue", "-h", "-o%i", "-Si")
		got := c.submit(t, test.denied+" --gsub-skip=ours")
		if got.Code == 0 || got.Stdout != "" || c.MustRun(t, "squeue", "-h", "-o%i", "-Si") != before {
			t.Errorf("%s: %s was submitted: %+v", test.rule, test.denied, got)
		}
		for _, want := range []string{"[ours]", test.advice, "https://example.org/why"} {
			if !strings.Contains(got.Stderr, want) {
				t.Errorf("%s: the denial lacks %q:\n%s", test.rule, want, got.Stderr)
			}
		}
		if got := c.submit(t, test.accepted); got.Code != 0 || got.Stderr != "" {
			t.Errorf("%s: %s: %+v", test.rule, test.accepted, got)
		}
	}
	if got := withRules(t, mixed, "version = 1\nlevels.strands-gpus = 'deny'").submit(t, "-Gv100:1 -c16"); got.Code == 0 {
		t.Errorf("a finding raised to deny: %+v", got)
	}
}

func TestSiteRulesBindWhatGsubAdds(t *testing.T) {
	mixed := labtest.Start(t, lab.Config{Layout: "mixed", NoNodes: true})
	for rule, request := range map[string]string{
		"when.partition = 'leftover', require.group = 'owners'": "-c2 -t10", // must stay out of leftover
		"when.gpu_type = 'v100', require.cpus_per_gpu = 2":      "-Gv100:1", // must be filled with 2, not 4
	} {
		if got := withRules(t, mixed, "version = 1\nrule = [{ id = 'ours', level = 'deny', "+rule+" }]").submit(t, request); got.Code != 0 {
			t.Errorf("%s: %s is denied for gsub's own addition:\n%s", rule, request, got.Stderr)
		}
	}
}

func TestSiteBrokenRulesStopNoJob(t *testing.T) {
	mixed := labtest.Start(t, lab.Config{Layout: "mixed", NoNodes: true})
	const denyGPUs = "rule = [{ id = 'no', when.gpus = 1, level = 'deny' }]\n"
	for cause, text := range map[string]string{
		"upgrade gsub":      "version = 2\n" + denyGPUs,
		"unknown key":       "version = 1\n" + denyGPUs + "routng = false",
		"not valid TOML":    "version = 1\n" + denyGPUs + "[[share",
		"larger than 1 MiB": "version = 1\n" + denyGPUs + strings.Repeat("\n", 1<<20),
	} {
		c := withRules(t, mixed, text)
		quiet, told := c.submit(t, "-G1"), c.submit(t, "-G1", "GSUB_VERBOSE=1")
		if fields := c.Job(t, quiet.JobID(t)); fields["Partition"] != "all" || fields["CpusPerTres"] != "" || quiet.Stderr != "" {
			t.Errorf("%s: %+v, %v", cause, quiet, fields)
		}
		if told.Code != 0 || strings.Count(told.Stderr, "\n") != 1 || !strings.Contains(told.Stderr, cause) {
			t.Errorf("%s: %+v", cause, told)
		}
		if got := c.gsub(t, "site check"); got.Code == 0 || !strings.Contains(got.Stdout+got.Stderr, cause) {
			t.Errorf("%s: site check: %+v", cause, got)
		}
	}
}

func TestSiteCheckReportsEveryErrorWithItsLine(t *testing.T) {
	c := withRules(t, labtest.Start(t, lab.Config{Layout: "mixed", NoNodes: true}), `version = 1
sbatch = "/no/sbatch"
filing = false
[[route]]
id = "route"
to = "gpuu"
[[share]]
when.gpu_type = "v100"
cpus = 8
`)
	got := c.gsub(t, "site check")
	if lines := regexp.MustCompile(`(?m)^.*site.toml:(\d+): .*\n`).ReplaceAllString(got.Stdout, "$1 "); got.Code != 1 || lines != "2 3 4 6 7 " {
		t.Errorf("%+v", got)
	}
	good := withRules(t, c.Cluster, exampleRules(t, "leftover"))
	if got := good.gsub(t, "site check"); got.Code != 0 {
		t.Errorf("%+v", got)
	}
	for _, words := range []string{"site check missing.toml", "site check --snapshot missing.json", "site chek", "site audit --reserve 0", "site audit --lines x",
		"site audit --lend x", "site audit --lend restricted --reserve 16 --lines slurm.conf"} {
		if got := good.gsub(t, words); got.Code != 2 || got.Stderr == "" {
			t.Errorf("%s: %+v", words, got)
		}
	}
}

func TestSiteInitDecidesAsNoFileDoes(t *testing.T) {
	for _, layout := range lab.Layouts() {
		if layout == "restricted" && !labtest.Version().Has(release.RestrictedCores) {
			continue
		}
		t.Run(layout, func(t *testing.T) {
			c := labtest.Start(t, lab.Config{Layout: layout, NoNodes: true})
			none := ruledCluster{c, os.DevNull}
			saved := filepath.Join(t.TempDir(), "cluster.json")
			if err := os.WriteFile(saved, []byte(none.gsub(t, "site snapshot").Stdout), 0o644); err != nil {
				t.Fatal(err)
			}
			drafted := withRules(t, c, none.gsub(t, "site init --snapshot "+saved).Stdout)
			if got := drafted.gsub(t, "site check"); got.Code != 0 {
				t.Errorf("%+v", got)
			}
			for _, request := range []string{"-c2 -t10", "-c40", "-G1", "-G2 -c32", "--gres=gpu:a100:1", "-pgpu", "--mem=0", "--exclusive"} {
				words := "check --json --snapshot " + saved + " --wrap=true " + request
				if got, want := drafted.gsub(t, words), none.gsub(t, words); got != want || !strings.Contains(want.Stdout, `"argv"`) {
					t.Errorf("%s:\n got %+v\nwant %+v", request, got, want)
				}
			}
		})
	}
}

func TestSiteSnapshotHoldsNoUserOrJob(t *testing.T) {
	labtest.RequireOrdinary(t)
	c := labtest.Start(t, lab.Config{Layout: "qos"})
	ordinary := labtest.Options{Ordinary: true}
	c.WaitState(t, c.RunWith(t, ordinary, "sbatch", "-Jsecret", "--wrap=sleep 300").JobID(t), "RUNNING")
	got := c.RunWith(t, ordinary, labtest.Gsub(t), "site", "snapshot")
	if regexp.MustCompile(`secret|sleep|"root"|`+c.Ordinary().Name).MatchString(got.Stdout) || !strings.Contains(got.Stdout, "h100") {
		t.Errorf("%+v", got)
	}
}

func TestSiteAuditGivesGsubPartitionsToRouteTo(t *testing.T) {
	for layout, borrower := range map[string]string{"single": "cpu,leftover", "uneven": "cpu,leftover16,leftover8"} {
		t.Run(layout, func(t *testing.T) {
			const audit = "site audit --reserve 4 --lines slurm.conf"
			lines := ruledCluster{labtest.Start(t, lab.Config{Layout: layout, NoNodes: true}), os.DevNull}.gsub(t, audit).Stdout
			c := ruledCluster{labtest.Start(t, lab.Config{Layout: layout, NoNodes: true, Extra: []string{lines}}), os.DevNull}
			if again := c.gsub(t, audit); again != (labtest.Result{}) {
				t.Errorf("a second audit: %+v", again)
			}
			if got := c.Job(t, c.submit(t, "-c8").JobID(t))["Partition"]; got != borrower {
				t.Errorf("a CPU job goes to %s, want %s", got, borrower)
			}
			if got := c.Job(t, c.submit(t, "-G1").JobID(t)); got["Partition"] != "gpu" || !strings.HasSuffix(got["CpusPerTres"], ":4") {
				t.Errorf("a GPU job: %v", got)
			}
		})
	}
}
