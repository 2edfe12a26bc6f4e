package export

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/internal/cluster/clustertest"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
)

type drawer struct{ *rand.Rand }

func (d drawer) one(choices ...string) string { return choices[d.IntN(len(choices))] }

// maybe draws one of the choices, so many times in a hundred.
func (d drawer) maybe(percent int, choices ...string) string {
	if d.IntN(100) >= percent {
		return ""
	}
	return d.one(choices...) + " "
}

func (d drawer) denial(id int) string {
	when := d.one("gpus = 0", "gpus = '1..'", "gpu_type = 'v100'", "gpu_type = 'a*'", "partition = 'gpu'", "nodes = '2..'",
		"node_feature = 'intel'", "node_gpus = '1..'", "interactive = false", "gpus = '1..', partition = '!gpu'", "given = 'mem'")
	require := d.one("cpus_per_gpu = '..4'", "cpus_per_gpu = '..8'", "cpus_per_gpu = '2..'", "mem_per_gpu = '..16G'",
		"cpus = '..12'", "cpus_per_node = '..8'", "cpus_per_node = 'step 4'", "mem = '<40G'", "mem_per_node = '..20G'",
		"mem_per_cpu = '..2G'", "gpus = '1..'", "gpus = '..3'", "gpus_per_node = '..2'", "nodes = 1", "tasks = '..4'",
		"time = '..4h'", "node_gpus = 0", "node_feature = '!amd'", "node_feature = 'nvlink'", "gpu_type = 'a100'",
		"partition = 'cpu'", "given = 'time'", "absent = 'exclusive'", "interactive = true", "")
	if require == "" {
		return fmt.Sprintf("{id = 'r%d', level = 'deny', when = {%s, cpus = '>8'}}", id, when)
	}
	return fmt.Sprintf("{id = 'r%d', level = 'deny', when = {%s}, require = {%s}}", id, when, require)
}

func (d drawer) request() string {
	count := d.one("", "", "v100:", "a100:") + d.one("1", "1", "2", "3", "4", "6")
	gpus := d.maybe(65, "--gres=gpu:"+count, "--gpus="+count, "--gpus-per-task="+count+" -n"+d.one("1", "2", "4"))
	tasks := ""
	if !strings.Contains(gpus, "-n") {
		tasks = d.maybe(40, "-n2", "-n4", "-n5", "-n12", "-n40", "--ntasks-per-node=2", "--ntasks-per-node=6")
	}
	cpus := d.maybe(50, "-c2", "-c4", "-c5", "-c9", "-c20")
	memory := d.maybe(35, "--mem=8G", "--mem=50G", "--mem=100G", "--mem=0", "--mem-per-cpu=4G")
	if gpus != "" {
		cpus, memory = cmp.Or(cpus, d.maybe(20, "--cpus-per-gpu=6")), cmp.Or(memory, d.maybe(15, "--mem-per-gpu=20G"))
	}
	return gpus + tasks + cpus + memory + d.maybe(30, "-pgpu", "-pcpu", "-pall", "-pcpu,gpu") + d.maybe(25, "-N1", "-N2", "-N1-3") +
		d.maybe(50, "-t30", "-t300") + d.maybe(10, "-Cintel", "-Camd", "-Camd|intel") + d.maybe(8, "-xv1", "-xg[1-2]") +
		d.maybe(6, "-wv1", "-wg2", "-wc1") + d.maybe(8, "--exclusive") + d.maybe(5, "--prefer=intel")
}

// description is the request as sbatch of 24.11 hands it to the controller.
func description(r *job.Request) expr {
	gres := func(list []job.GRES) expr {
		return text(string(join(",", each(list, func(g job.GRES) expr {
			return expr(strings.Replace(fmt.Sprintf("gres/%s:%s:%d", g.Name, g.Type, g.Count), "::", ":", 1))
		})...)))
	}
	perGPU := func(n int) expr { return when(n > 0, quote(fmt.Sprint("gres/gpu:", n))) }
	memory := field("min_mem_per_"+string(r.Memory.Per), when(r.Memory.Per != "", number(r.Memory.Size)))
	if r.Memory.Per == job.PerGPU {
		memory = field("mem_per_tres", perGPU(int(r.Memory.Size)))
	}
	tasks := cmp.Or(r.Tasks, max(1, r.MinNodes)*max(1, r.TasksPerNode))
	return table(field("partition", text(strings.Join(r.Partitions, ","))), field("features", text(r.Constraint)),
		field("prefer", text(r.Options["prefer"].Value)), field("exc_nodes", text(r.Exclude)), field("req_nodes", text(r.NodeList)),
		field("tres_per_node", gres(r.GRESPerNode)), field("tres_per_job", gres(r.GRESPerJob)),
		field("tres_per_task", gres(r.GRESPerTask)), field("cpus_per_tres", perGPU(r.CPUsPerGPU)), memory,
		field("num_tasks", positive(r.Tasks)), field("ntasks_per_node", positive(r.TasksPerNode)),
		field("cpus_per_task", positive(r.CPUsPerTask)), field("pn_min_cpus", positive(r.CPUsPerTask)),
		field("min_cpus", number(tasks*max(1, r.CPUsPerTask))), field("bitflags", when(r.Tasks > 0, "16384")),
		field("min_nodes", positive(r.MinNodes)), field("max_nodes", positive(r.MaxNodes)),
		field("time_limit", positive(r.Time)), field("shared", when(r.WholeNodes, "0")))
}

// decision is what gsub and the script each make of one request that can run.
type decision struct {
	args string
	plan advise.Plan
	lua  string
}

func (d decision) written(field string) string {
	return strings.Join(regexp.MustCompile(`(?:^| )` + field + `=(\S*)`).FindStringSubmatch(d.lua + " " + field + "=")[1:], "")
}

func (d drawer) decisions(t *testing.T, in Input, count int) (all []decision) {
	t.Helper()
	program := controllerWith(t, in)
	for len(all) < count {
		args := d.request()
		r := clustertest.Request(in.Snapshot, args)
		if r.Understood() && (r.Tasks == 0 || r.Tasks >= r.MinNodes) && fit.AnyOK(fit.Each(in.Snapshot, r)) {
			plan := advise.Decide(advise.Input{Request: r, Cluster: in.Snapshot, Rules: in.Rules, Brief: true})
			all, program = append(all, decision{args: args, plan: plan}), program+"submit("+string(description(r))+")\n"
		}
	}
	for i, line := range runLua(t, d.one(interpreters(t)...), program) {
		all[i].lua = line
	}
	return all
}

func (d drawer) conf() string {
	return d.one("", "PartitionName=all DefaultTime=600", "PartitionName=gpu DefMemPerCPU=3G MaxTime=60",
		"PartitionName=gpu DefMemPerGPU=20G", "NodeName=v2 Gres=gpu:v100:2", "PartitionName=gpu OverSubscribe=EXCLUSIVE")
}

func hostsOf(list string) string {
	hosts, _ := job.ParseHosts(list)
	return hosts.String()
}

func TestGoAndLuaAgreeOnDenials(t *testing.T) {
	t.Parallel()
	d, counts := drawer{rand.New(rand.NewPCG(22, 1))}, map[string]int{}
	for range 100 {
		conf, rules := d.conf(), fmt.Sprintf("routing = false\nrule = [%s, %s]", d.denial(1), d.denial(2))
		for _, got := range d.decisions(t, inputOf(t, rules, conf), 40) {
			kind, agrees := got.agreesOnDenial()
			if counts[kind]++; !agrees {
				t.Errorf("%s\n%s\n%s\n gsub %v %+v\n Lua  %s", conf, rules, got.args, got.plan.Options(), got.denials(), got.lua)
			}
		}
	}
	if t.Log(counts); min(counts["denied"], counts["kept off nodes"], counts["left as it was"]) < 100 {
		t.Errorf("too few of some kind were drawn: %v", counts)
	}
}

func (d decision) denials() []check.Finding {
	return slices.DeleteFunc(slices.Clone(d.plan.Findings), func(f check.Finding) bool { return f.Level != site.Deny })
}

func (d decision) agreesOnDenial() (kind string, agrees bool) {
	switch denials := d.denials(); {
	case len(denials) > 0:
		// The script names one of the rules that the job breaks, and must give gsub's fix for it.
		return "denied", slices.ContainsFunc(denials, func(f check.Finding) bool {
			return strings.HasPrefix(d.lua, "refused") && strings.HasSuffix(d.lua, "["+f.ID+"] fix: "+f.Fix)
		})
	case len(d.plan.Added) > 0:
		dropsPreference := d.plan.Added[len(d.plan.Added)-1].Option.Name == "prefer"
		return "kept off nodes", hostsOf(d.written("exc_nodes")) == hostsOf(d.plan.Final.Exclude) &&
			dropsPreference == strings.HasSuffix(d.lua, " prefer=")
	default:
		return "left as it was", d.lua == ""
	}
}

// gsub holds back where it is not sure, and the script may then go ahead. Where gsub acts, the script does the same.
func TestGoAndLuaAgreeOnRoutesAndShares(t *testing.T) {
	d, moved, filled := drawer{rand.New(rand.NewPCG(22, 2))}, 0, 0
	for range 30 {
		rules := fmt.Sprintf(`route = [{id = 'a', when = {gpus = 0, %s}, to = 'cpu'}, {id = 'b', when.gpus = '1..', to = 'gpu'}]
			share = [{when.gpu_type = 'v100', cpus = %s}, {cpus = %s}]`,
			d.one("partition = ['', 'all']", "cpus = '..8'", "time = '..1h'"), d.one("2", "4"), d.one("3", "8"))
		for _, got := range d.decisions(t, inputOf(t, rules, d.one("", "PartitionName=gpu MaxTime=60")), 60) {
			if !slices.ContainsFunc(got.plan.Fits, fit.Fit.Sure) {
				continue // it may never start, wherever it is
			}
			routed := slices.ContainsFunc(got.plan.Added, func(c advise.Change) bool { return len(c.ID) == 1 })
			if routed {
				moved++
			}
			final := got.plan.Final
			hasOneGPU := job.CountGPUs(fit.AllGRES(final)) == 1 && max(final.Tasks, final.TasksPerNode, final.MaxNodes) <= 1
			gotShare := hasOneGPU && final.CPUsPerGPU > 0 && !strings.Contains(got.args, "--cpus-per-gpu")
			if gotShare {
				filled++
			}
			if (routed && got.written("partition") != strings.Join(final.Partitions, ",")) ||
				(gotShare && got.written("cpus_per_task") != fmt.Sprint(final.CPUsPerGPU)) {
				t.Errorf("%s\n%s\n gsub %v\n Lua  %s", rules, got.args, got.plan.Options(), got.lua)
			}
		}
	}
	if t.Log(moved, filled); moved < 300 || filled < 20 {
		t.Errorf("only %d jobs were moved, and %d filled", moved, filled)
	}
}
