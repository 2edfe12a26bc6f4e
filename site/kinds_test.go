package site_test

import (
	"fmt"
	"strings"
	"testing"

	"gsub/internal/job"
	"gsub/site"
)

func parse(t *testing.T, text string) *site.Rules {
	t.Helper()
	rules, err := site.Parse("site.toml", []byte("version = 1\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

// facts describes a job from long options without their dashes, and user=, group= and dir=.
// It is right for the simple requests of these tests.
func facts(t *testing.T, words string) *site.Facts {
	t.Helper()
	f := &site.Facts{Request: &job.Request{}}
	for i, word := range strings.Fields(words) {
		switch name, value, valued := strings.Cut(word, "="); name {
		case "user":
			f.User = value
		case "group":
			f.Groups = strings.Split(value, ",")
		case "dir":
			f.Dir = value
		default:
			origin := job.Origin{Source: job.FromScript, Name: "job.sh", Line: i + 1}
			f.Request = f.Request.With(job.Option{Name: name, Value: value, HasValue: valued, Origin: origin})
		}
	}
	r := f.Request
	if !r.Understood() {
		t.Fatalf("%s: %v %s", words, r.Faults, r.Unknown)
	}
	gpus, nodes, tasks := 0, max(r.MinNodes, 1), max(r.Tasks, r.TasksPerNode*max(r.MinNodes, 1), 1)
	for _, item := range append(r.GRESPerJob, r.GRESPerNode...) {
		gpus, f.GPUType = int(item.Count), item.Type
	}
	cpus := max(tasks*max(r.CPUsPerTask, 1), gpus*r.CPUsPerGPU)
	f.Partitions, f.Account, f.QOS = r.Partitions, r.Account, r.QOS
	f.GPUs, f.GPUsPerNode, f.Nodes, f.Tasks = site.Known(gpus), site.Known(gpus/nodes), site.Known(nodes), site.Known(tasks)
	f.CPUs, f.CPUsPerNode = site.Known(cpus), site.Known(cpus/nodes)
	memory := float64(r.Memory.Size) * float64(map[job.MemoryScope]int{job.PerNode: nodes, job.PerCPU: cpus, job.PerGPU: gpus}[r.Memory.Per])
	if memory > 0 {
		f.Memory, f.MemoryPerNode, f.MemoryPerCPU = site.Known(memory), site.Known(memory/float64(nodes)), site.Known(memory/float64(cpus))
	}
	if gpus > 0 {
		f.CPUsPerGPU, f.MemoryPerGPU = site.Known(float64(cpus)/float64(gpus)), site.Amount{Value: memory / float64(gpus), Known: memory > 0}
	}
	f.Time = site.Amount{Value: float64(r.Time), Known: r.Time > 0}
	return f
}

// outcome says all that the rules have to say of a job.
func outcome(rules *site.Rules, f *site.Facts) string {
	var said []string
	if route := rules.Route(f); route != nil {
		var to []string
		for _, name := range route.Targets([]string{"main", "main-cpu", "long-cpu", "cpu_gpu"}) {
			if rules.Partitions[name].Fits.Match(f) == job.Yes {
				to = append(to, name)
			}
		}
		said = append(said, "to "+strings.Join(to, ","))
	}
	if share := rules.Share(f); share != nil {
		said = append(said, fmt.Sprint("share ", share.CPUs, " ", share.Memory))
	}
	for i := range rules.Rules {
		rule := &rules.Rules[i]
		for _, option := range rule.Additions(f) {
			f.Request, said = f.Request.With(option), append(said, option.String())
		}
		if v, broken := rule.Broken(f); broken {
			said = append(said, fmt.Sprintf("%v at %v: %s; %s", rule.Level, v.Origin, v.Message, v.Fix))
		}
	}
	return strings.Join(said, " + ")
}

// rule writes a [[rule]] from its keys.
func rule(keys ...string) string { return "[[rule]]\nid = 'r'\n" + strings.Join(keys, "\n") + "\n" }

const deny = "level = 'deny'"

func TestKindsOfRule(t *testing.T) {
	type jobs = map[string]string
	for kind, test := range map[string]struct {
		text string
		jobs jobs
	}{
		"GPU partition needs a GPU": {rule("when.partition = 'gpu*'", "require.gpus = '1..'", deny), jobs{
			"partition=gpu gpus=1": "", "partition=cpu": "", "time=5": "",
			"partition=cpu,gpu2": `deny at job.sh:1: this job has 0 GPUs, and the site asks for at least 1 in partition "gpu2"; use at least 1 GPU: --gpus=1, or choose another --partition`,
		}},
		"CPU job renamed": {`route = [
			{ id = "a", when = { gpus = 0, partition = ["", "main"] }, to = "main-cpu" },
			{ id = "b", when = { gpus = 0, partition = "long" }, to = "long-cpu" }]`, jobs{
			"": "to main-cpu", "partition=long": "to long-cpu", "partition=long gpus=1": "", "partition=other": "",
		}},
		"all partitions that fit": {"[[route]]\nid = 'a'\nto = ['long-cpu', '*cpu*']", jobs{"": "to long-cpu,main-cpu,cpu_gpu"}},
		"leftover cores": {"[[route]]\nid = 'a'\nto = 'main-cpu, cpu_gpu'\n[partition.cpu_gpu]\nleftover = true\n" +
			"fits = { cpus = '..20', mem = '..180 GB', nodes = '..2', time = '..4h' }", jobs{
			"cpus-per-task=20 mem=180G time=240": "to main-cpu,cpu_gpu",
			"cpus-per-task=21 mem=180G time=240": "to main-cpu",
			"mem=1G time=241":                    "to main-cpu",
		}},
		"minimum CPUs per GPU": {rule("when.gpu_type = ['h100', 'h200']", "require.cpus_per_gpu = '14..'", deny), jobs{
			"gpus=h100:2 cpus-per-task=28": "", "gpus=v100:1": "", "gpus=1": "",
			"gpus=h200:2 cpus-per-task=27": "deny at job.sh:2: this job has 13.5 CPUs for each GPU, and the site asks for at least 14; use at least 14 CPUs for each GPU: --cpus-per-task=28",
			"gpus=h200:1":                  "deny at request: this job has 1 CPU for each GPU, and the site asks for at least 14; use at least 14 CPUs for each GPU: --cpus-per-gpu=14",
		}},
		"exact CPUs per GPU, with memory counted as cores": {rule("require = { cpus_per_gpu = 32, mem_per_gpu = '..56G' }", deny), jobs{
			"gpus=2 cpus-per-gpu=32": "", "cpus-per-task=3": "",
			"gpus=1 ntasks=3 cpus-per-task=16":      "deny at job.sh:3: this job has 48 CPUs for each GPU, and the site asks for 32; use 32 CPUs for each GPU: --ntasks=2",
			"gpus=1 ntasks=3 cpus-per-task=5":       "deny at job.sh:3: this job has 15 CPUs for each GPU, and the site asks for 32; use 32 CPUs for each GPU: --cpus-per-gpu=32 in place of --cpus-per-task",
			"gpus=1 cpus-per-gpu=32 mem-per-cpu=2G": "deny at job.sh:3: this job has 64G of memory for each GPU, and the site asks for at most 56G; use at most 56G of memory for each GPU: --mem-per-cpu=1792M",
		}},
		"maximum per GPU": {rule("require = { cpus_per_gpu = '..16', mem_per_gpu = '..240G' }", deny), jobs{
			"gpus=2 cpus-per-task=32 mem=480G": "",
			"gpus=2 cpus-per-task=40":          "deny at job.sh:2: this job has 20 CPUs for each GPU, and the site asks for at most 16; use at most 16 CPUs for each GPU: --cpus-per-task=32",
			"gpus=2 mem=500G":                  "deny at job.sh:2: this job has 250G of memory for each GPU, and the site asks for at most 240G; use at most 240G of memory for each GPU: --mem=480G",
			"gpus=1 mem=245761":                "deny at job.sh:2: this job has 245761M of memory for each GPU, and the site asks for at most 240G; use at most 240G of memory for each GPU: --mem=240G",
		}},
		"target and a looser limit": {rule("require.cpus_per_gpu = '..12'", "level = 'note'", "fix = 'try 12'") + rule("require.cpus_per_gpu = '..18'", deny), jobs{
			"gpus=1 cpus-per-gpu=13": "note at job.sh:2: this job has 13 CPUs for each GPU, and the site asks for at most 12; try 12",
			"gpus=1 cpus-per-gpu=19": "note at job.sh:2: this job has 19 CPUs for each GPU, and the site asks for at most 12; try 12 + " +
				"deny at job.sh:2: this job has 19 CPUs for each GPU, and the site asks for at most 18; use at most 18 CPUs for each GPU: --cpus-per-gpu=18",
		}},
		"bundle per GPU type": {"[[share]]\nwhen.gpu_type = '*1g.5gb'\ncpus = 1\nmem = '15gb'\n[[share]]\nwhen.gpu_type = 'a100*'\ncpus = 12\nmem = '124G'", jobs{
			"gpus=a100_1g.5gb:1": "share 1 15G", "gpus=a100:2": "share 12 124G", "gpus=1": "", "": "",
		}},
		"cap that is not linear": {rule("when.gpus = 1", "require.cpus = '..20'", deny) + rule("when.gpus = 2", "require.cpus = '..24'", deny), jobs{
			"gpus=1 cpus-per-task=20": "", "gpus=2 cpus-per-task=24": "",
			"gpus=2 cpus-per-gpu=20": "deny at job.sh:2: this job has 40 CPUs, and the site asks for at most 24; use at most 24 CPUs: --cpus-per-gpu=12",
		}},
		"no explicit CPU or memory with GPUs": {rule("when.gpus = '>0'", "require.absent = ['cpus_per_task', '--mem']", deny), jobs{
			"gpus=1": "", "mem=1G": "", "gpus=1 mem=1G": "deny at job.sh:2: --mem is not allowed; remove --mem=1G",
		}},
		"required option": {rule("require.given = ['account', 'qos']", deny), jobs{
			"qos=a": "", "": "deny at request: this job needs --account or --qos; add --account or --qos",
		}},
		"forbidden option": {rule("when.given = ['nodelist', 'exclude']", deny), jobs{
			"": "", "exclude=n1": "deny at job.sh:1: --exclude is not allowed; remove --exclude=n1",
		}},
		"forbidden value": {rule("when.option.mem = 0", deny) + rule("require.job_name = '!MAINT'", deny), jobs{
			"mem=10G job-name=maintain": "", "": "",
			"mem=0G":         "deny at job.sh:1: --mem=0G is not allowed; remove --mem=0G, or give it another value",
			"job-name=MAINT": `deny at job.sh:1: the job name "MAINT" is not allowed; choose another job name with --job-name`,
		}},
		"floor on special nodes": {rule("when.partition = 'big'", "require.mem_per_node = '700000M..'", deny) + rule("when = { qos = 'Long', time = '..24h' }", deny), jobs{
			"partition=big mem=700000": "", "qos=long time=1441": "", "qos=long": "",
			"partition=big mem=1G": `deny at job.sh:2: this job has 1G of memory on each node, and the site asks for at least 683.6G in partition "big"; use at least 700000M of memory on each node: --mem=684G, or choose another --partition`,
			"qos=long time=60":     "deny at job.sh:2: this job has 1 hour of run time, which is not allowed; use at least 24 hours 1 minute of run time: --time=1-00:01:00",
		}},
		"whole nodes": {rule("when.nodes = '2..'", "require.cpus_per_node = [40, 56, 96]", deny) + rule("when.account = 'wide'", "require.cpus = 'step 128'", deny), jobs{
			"nodes=2 ntasks-per-node=56": "", "account=wide ntasks=256": "",
			"nodes=2 ntasks-per-node=50": "deny at job.sh:2: this job has 50 CPUs on each node, and the site asks for 40, 56 or 96; use 56 CPUs on each node: --ntasks-per-node=56",
			"account=wide ntasks=200":    "deny at job.sh:2: this job has 200 CPUs, and the site asks for a multiple of 128; use 256 CPUs: --ntasks=256",
		}},
		"companion option": {rule("when.partition = 'gpu'", "default = { qos = 'gpu', mem = '16 GB', no_requeue = true }"), jobs{
			"partition=gpu": "--qos=gpu + --mem=16G + --no-requeue", "partition=gpu qos=x mem-per-cpu=1G requeue": "", "": "",
		}},
		"companion constraint": {rule("append.constraint = 'scratch'"), jobs{
			"": "--constraint=scratch", "constraint=a": "--constraint=a&scratch", "constraint=a&scratch": "", "constraint=a*2": "",
			"constraint=a|scratch": "--constraint=(a|scratch)&scratch", "constraint=[a|b]": "--constraint=[a|b]&scratch",
		}},
		"companion resources": {rule("append = { licenses = 'disk:1', gres = 'tmp:10', exclude = 'n9' }"), jobs{
			"licenses=disk:2 gres=gpu:1 exclude=n[1-2]": "--gres=gpu:1,tmp:10 + --exclude=n[1-2],n9",
		}},
		"time tiers": {rule("when.time = '..48h'", "default.qos = 'short'") + rule("when.time = '..7 days'", "default.qos = 'long'"), jobs{
			"time=2-0": "--qos=short", "time=2-1": "--qos=long", "time=8-0": "", "": "",
		}},
		"owner-only partition": {rule("when.partition = 'lab'", "require.user = ['ann', 'bo']", deny) + rule("require.group = ['staff', '!guests']", "level = 'warn'"), jobs{
			"partition=lab user=bo group=x,staff": "", "partition=lab": "",
			"partition=lab user=cy": `deny at job.sh:1: you may not run this job in partition "lab"; choose another --partition, or ask the cluster's administrators for access`,
			"group=staff,guests":    "warn at request: you may not run this job; ask the cluster's administrators for access",
		}},
		"every member of a list": {rule("require.partition = ['a', 'b*']", deny), jobs{
			"partition=a,b1": "", "": "",
			"partition=a,c": `deny at job.sh:1: the partition "c" is not allowed; use --partition=a or any partition that matches b*`,
		}},
		"working directory": {rule("require.dir = '/work/*'", "level = 'warn'"), jobs{
			"dir=/work/a/b": "", "": "", "dir=/home/a": `warn at request: the working directory "/home/a" is not allowed; use any working directory that matches /work/*`,
		}},
		"too many GPUs": {rule("require.gpus = '<3'", deny), jobs{
			"gres=gpu:a100:4": "deny at job.sh:1: this job has 4 GPUs, and the site asks for less than 3; use at most 2 GPUs: --gres=gpu:a100:2",
		}},
	} {
		t.Run(kind, func(t *testing.T) {
			rules := parse(t, test.text)
			for words, want := range test.jobs {
				if got := outcome(rules, facts(t, words)); got != want {
					t.Errorf("%s:\n got %s\nwant %s", words, got, want)
				}
			}
		})
	}
}

func TestUnknownFactsTriggerNothing(t *testing.T) {
	for _, term := range []string{
		"gpus = 0", "gpus_per_node = 1", "cpus = 1", "cpus_per_node = 1", "cpus_per_gpu = '..1'", "nodes = 1", "tasks = 1",
		"mem = '..1G'", "mem_per_node = '1G..'", "mem_per_cpu = '1G'", "mem_per_gpu = '1G'", "time = '..1h'",
		"partition = '!a'", "partition = 'a'", "gpu_type = '!a'", "account = '!a'", "qos = 'a'", "user = 'a'", "group = '!a'", "dir = '/a'",
		"job_name = '!a'", "option.mem = '!0'", "given = 'mem'", "absent = 'mem'",
	} {
		rules := parse(t, rule("when."+term, deny)+rule("require."+term, deny)+"[[share]]\ncpus = 1\nwhen."+term)
		if got := outcome(rules, &site.Facts{}); got != "" {
			t.Errorf("%s: %s", term, got)
		}
	}
}

func TestOneFailingTermIsEnough(t *testing.T) {
	matcher := parse(t, rule("require = { time = '..1h', gpus = 1 }", deny)).Rules[0].Require
	for gpus, want := range []job.Verdict{job.No, job.Unknown} {
		if got := matcher.Match(&site.Facts{GPUs: site.Known(gpus)}); got != want {
			t.Errorf("%d GPUs and no time: %v, want %v", gpus, got, want)
		}
	}
}

func TestMatcherString(t *testing.T) {
	matcher := parse(t, rule("when = { gpus = '1..', mem = '1G..2G', partition = ['', 'g*', '!go'], qos = '!a', absent = ['mem', 'time'] }", deny)).Rules[0].When
	const want = `at least 1 GPU, and 1G to 2G of memory, and the partition left unstated or "g*" except "go", and any QOS except "a", and no --mem or --time`
	if got := matcher.String(); got != want {
		t.Errorf("got %s", got)
	}
}
