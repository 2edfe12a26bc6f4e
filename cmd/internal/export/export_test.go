package export

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/site"
)

func says(t *testing.T, in Input, wanted ...string) {
	t.Helper()
	script, notes := Lua(in)
	if len(notes) != len(wanted) {
		t.Fatalf("the notes are %q, want %q", notes, wanted)
	}
	for i, note := range notes {
		if !strings.Contains(note, wanted[i]) || !strings.Contains(script, "\n-- Note: "+note[:12]) {
			t.Errorf("the note is %q, want %q, and in the script", note, wanted[i])
		}
	}
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	rule := func(keys string) string { return "rule = [{id = 'r', " + keys + "}]" }
	for rules, want := range map[string]string{
		rule("when.group = 'lab', level = 'deny'"):                       `rule r: not enforced: the script cannot tell a job with the group "lab"`,
		rule("require = {group = 'lab', gpus = 1}, level = 'deny'"):      "rule r: enforced only in part",
		rule("require.absent = ['cpus-per-gpu', 'mem'], level = 'deny'"): "only in part: the script cannot tell a job with no --cpus-per-gpu",
		rule("require.given = ['mem', 'output'], level = 'deny'"):        "not enforced",
		rule("when.option.mem = '1*', level = 'deny'"):                   "not enforced",
		rule("when.job_name = '[éa]', level = 'deny'"):                   "not enforced",
		rule("when.gpus = 1, level = 'warn'"):                            "only gsub prints it",
		rule("default.qos = 'gpu'"):                                      "--qos=gpu is not added",
		"levels.strands-gpus = 'deny'":                                   "finding strands-gpus: not enforced",
		"route = [{id = 'r', when.group = 'lab', to = 'cpu'}]":           "route r: jobs that may match it are left as they are",
		"share = [{when.group = 'lab', cpus = 2}]":                       "share: jobs that may match it",
		"partition.cpu.fits = {given = 'output'}":                        "partition cpu: no job is sent there",
	} {
		t.Run(rules, func(t *testing.T) { says(t, inputOf(t, rules), want) })
	}
	says(t, inputOf(t, v100Rule))
}

func TestLimitsCapOrStopAChange(t *testing.T) {
	a100 := `qos="normal", tres_per_job="gres/gpu:a100:1"`
	fill := func(n int) string { return fmt.Sprintf("cpus_per_tres=gres/gpu:%d partition=gpu", n) }
	associations := func(list ...cluster.Association) func(*Input) { return func(in *Input) { in.Associations = list } }
	quota := func(name string, measure cluster.Measure, cpus int64) func(*Input) {
		return associations(cluster.Association{Limits: cluster.Limits{Quotas: []cluster.Quota{{Name: name, Measure: measure, TRES: "cpu", Limit: cpus}}}})
	}
	for _, c := range []struct {
		conf, want, note string
		edit             func(*Input)
	}{
		{conf: "QOSName=normal", want: fill(8)},
		{conf: "QOSName=normal MaxTRESPerJob=cpu=6", want: fill(6), note: "limits keep a fill to at most 6 CPUs"},
		{conf: "QOSName=other MaxTRESPerJob=cpu=6", want: fill(8), note: "the QOS other: limits keep"},
		{conf: "QOSName=normal MaxTRESPerUser=cpu=12,gres/gpu=4", want: fill(3), note: "at most 3 CPUs for each GPU"},
		{conf: "QOSName=normal", want: fill(2), note: "at most 2 CPUs for each GPU", edit: quota("GrpTRES", cluster.AtOnce, 32)},
		{conf: "QOSName=normal", want: fill(8), note: "at most 100 CPUs for each GPU", edit: quota("GrpTRES", cluster.AtOnce, 1600)},
		{conf: "QOSName=normal", want: "partition=gpu", note: "no job is filled", edit: quota("GrpTRESMins", cluster.Budget, 1600)},
		{conf: "PartitionName=all PriorityTier=5", want: "cpus_per_tres=gres/gpu:8", note: "PriorityTier"},
		{conf: "PartitionName=gpu DefMemPerCPU=64G", want: "cpus_per_tres=gres/gpu:8"},
		{conf: "QOSName=normal MaxTRESPerJob=billing=100", want: "partition=gpu", note: "no job is filled"},
		{conf: "QOSName=g MaxTRESPerJob=cpu=5; PartitionName=gpu QOS=g", want: fill(5), note: "partition gpu: limits keep"},
		{conf: "QOSName=g MinTRESPerJob=gres/gpu=2; PartitionName=gpu QOS=g", want: "cpus_per_tres=gres/gpu:8"},
		{conf: "QOSName=g MaxTRESPerUser=gres/gpu=2; PartitionName=gpu QOS=g", want: "cpus_per_tres=gres/gpu:8", note: "moves there only from"},
		{conf: "QOSName=normal; PartitionName=gpu AllowAccounts=biology", want: "cpus_per_tres=gres/gpu:8"},
		{conf: "QOSName=normal", want: fill(2), note: "at most 2 CPUs",
			edit: associations(cluster.Association{Limits: cluster.Limits{MaxPerJob: cluster.TRES{"cpu": 2}}})},
		{conf: "QOSName=normal", want: "cpus_per_tres=gres/gpu:8", note: "associations with a Partition", edit: associations(cluster.Association{Partition: "all"})},
		{conf: "QOSName=normal", want: "", note: "export on the cluster, as root", edit: associations()},
		{want: "cpus_per_tres=gres/gpu:8", note: "TRESBillingWeights", edit: func(in *Input) { in.Partition("gpu").Billing = "CPU=1,GRES/gpu=8" }},
		{want: "partition=gpu", note: "held back (fill): X=y: odd", edit: func(in *Input) {
			in.Settings.Holds = []cluster.Hold{{Stops: []cluster.Change{cluster.Fill}, Setting: "X=y", Reason: "odd"}}
		}},
	} {
		t.Run(c.conf+" "+c.note, func(t *testing.T) {
			in := inputOf(t, "", c.conf)
			if c.edit != nil {
				c.edit(&in)
			}
			if _, notes := Lua(in); c.note == "" != (len(notes) == 0) || !strings.Contains(strings.Join(notes, "\n"), c.note) {
				t.Errorf("the notes are %q", notes)
			}
			decides(t, in, "", [2]string{a100, c.want})
		})
	}
}

func TestUpdatesAreRefusedOnlyForWhatADenialIsAbout(t *testing.T) {
	for keys, want := range map[string]string{
		"require.time = '..4h'": "", "require.time = '>24h'": "time_limit", "when.time = '..1h'": "time_limit", "require.given = 'time'": "",
		"when.job_name = 'x'": "name", "when.partition = 'gpu', require.user = 'x'": "partition user_name",
	} {
		rules := inputOf(t, "rule = [{id = 'r', level = 'deny', "+keys+"}]").Rules
		if got := strings.Join(fieldsBehind(&rules.Rules[0]), " "); got != want {
			t.Errorf("%s freezes %q, want %q", keys, got, want)
		}
	}
}

func TestDrift(t *testing.T) {
	script, _ := Lua(inputOf(t, v100Rule))
	for _, c := range []struct{ rules, conf, want string }{
		{v100Rule, "NodeName=g1 CPUAlloc=8", ""},
		{v100Rule, "PartitionName=gpu MaxTime=60; PartitionName=new Nodes=c[1-2]", "gpu new"},
		{v100Rule, "NodeName=v[1-2] Gres=gpu:v100:3", "the nodes"},
		{v100Rule, "Slurm=26.05", "Slurm's release"},
		{strings.Replace(v100Rule, "..4", "..5", 1), "", "the rules"},
	} {
		if got := strings.Join(slices.Concat(both(Drift(script, inputOf(t, c.rules, c.conf).Layout))...), " "); got != c.want {
			t.Errorf("%s: %q has drifted, want %q", c.conf, got, c.want)
		}
	}
	wider, _ := Lua(inputOf(t, "", "PartitionName=old Nodes=c[1-2]"))
	if partitions, _ := Drift(wider, inputOf(t, "").Layout); len(partitions) != 1 {
		t.Errorf("with a partition gone: %q", partitions)
	}
}

func both(a, b []string) [][]string { return [][]string{a, b} }

func randomText(random *rand.Rand, most int, pieces ...string) (text string) {
	for range random.IntN(most + 1) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func TestTextStaysText(t *testing.T) {
	random, program, want := rand.New(rand.NewPCG(1, 1)), "", []string{}
	for range 300 {
		s := randomText(random, 8, `"`, "'", `\`, "%", "]]", "\n", "\r", "\x00", "1", "é", "\xff", "\u2028", "--", "n")
		program += fmt.Sprintf("print(((%s):gsub('.', function(c) return ('%%02x'):format(c:byte()) end)))\n", quote(s))
		want = append(want, fmt.Sprintf("%x", s))
	}
	onEachLua(t, program+"print('end')", func(lua string, lines []string) {
		if !slices.Equal(lines, append(want, "end")) {
			t.Errorf("%s reads other bytes", lua)
		}
	})
}

func TestPatternsMatchAsGlobsDo(t *testing.T) {
	random, program := rand.New(rand.NewPCG(1, 2)), ""
	var cases [][2]string
	for len(cases) < 5000 {
		glob := randomText(random, 4, "a", "b", "*", "?", "[a-c]", "[^a]", `[\]^]`, `\*`, "[", "]", "%", ".", "-", "^", "$", "é", "/", "(")
		name := randomText(random, 3, "a", "b", "d", "*", "%", ".", "-", "^", "$", "]", "é", "/", "(")
		if _, err := path.Match(glob, ""); err == nil && name != "" {
			if translated, ok := pattern(glob); ok {
				program, cases = program+fmt.Sprintf("print((%s):find(%s) ~= nil)\n", quote(name), quote(translated)), append(cases, [2]string{glob, name})
			}
		}
	}
	onEachLua(t, program, func(lua string, lines []string) {
		for i, c := range cases {
			if lines[i] != fmt.Sprint(site.Glob(c[0], c[1])) {
				t.Errorf("%s: %q matches %q: %s", lua, c[0], c[1], lines[i])
			}
		}
	})
}

func FuzzPattern(f *testing.F) {
	f.Add(`a*[^\]-a]?é`)
	f.Fuzz(func(t *testing.T, glob string) {
		if translated, ok := pattern(glob); ok && strings.ContainsAny(string(quote(translated)), "\n\r\x00") {
			t.Errorf("%q is written as %s", glob, quote(translated))
		}
	})
}
