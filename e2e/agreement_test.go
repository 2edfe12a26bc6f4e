package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/cluster/clustertest"
	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
	"gsub/internal/layout"
	"gsub/internal/release"
	"gsub/site"
)

// Each verb's words are held against internal/layout, whose own tests have the right values.
func TestEveryVerbGivesTheSameRolesAndShares(t *testing.T) {
	t.Parallel()
	for _, name := range lab.Layouts() {
		if name == "restricted" && !labtest.Version().Has(release.RestrictedCores) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigOf(t, lab.Config{Layout: name, NoNodes: true, SharedDatabase: true})
			s, err := cluster.Load(r.write(t, "cluster.json", r.MustRun(t, r.gsub, "site", "snapshot")))
			if err != nil {
				t.Fatal(err)
			}
			plain := verbs{r, layout.New(s, &site.Rules{}), nil}
			t.Run("no rules file", plain.agree)

			// The file gives every GPU another share, and takes each leftover partition's role away.
			rules := "share = [{cpus = 2, mem = '9G'}]\n"
			for _, p := range plain.withRole(layout.Leftover) {
				rules += fmt.Sprintf("partition.%q.leftover = false\n", p)
			}
			env := []string{"GSUB_SITE=" + r.write(t, "site.toml", "version = 1\n"+rules)}
			t.Run("a rules file", verbs{r, layout.New(s, clustertest.Rules(t, rules)), env}.agree)
		})
	}
}

// saved spares the controller the many calls. gsub new takes no snapshot, and asks it.
const saved = "--snapshot=cluster.json"

type verbs struct {
	rig
	model layout.Layout
	env   []string
}

func (v verbs) withRole(role layout.Role) (names []string) {
	for _, p := range v.model.Select(func(p *cluster.Partition) bool { return v.model.Role(p) == role }) {
		names = append(names, p.Name)
	}
	return names
}

func (v verbs) say(t *testing.T, words string) string {
	t.Helper()
	result := v.RunWith(t, labtest.Options{Env: v.env}, v.gsub, append(strings.Fields(words), saved)...)
	if result.Code != 0 {
		t.Fatalf("gsub %s: %+v", words, result)
	}
	return result.Stdout
}

func (v verbs) checkOf(t *testing.T, options string) checked {
	t.Helper()
	return v.check(t, labtest.Options{Env: v.env}, append(strings.Fields(options), saved, "-t5", "--wrap=./work")...)
}

// captures lists the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func (v verbs) agree(t *testing.T) {
	draft, lines := v.say(t, "site init"), v.say(t, "site audit --strict --lines slurm.conf")
	v.agreeOnRoles(t, draft, lines)
	kinds := v.model.GRESTypes(job.GPU)
	if len(kinds) == 0 {
		kinds = []string{""}
	}
	compared := 0
	for _, kind := range kinds {
		compared += v.agreeOnShare(t, kind, draft)
	}
	if compared == 0 {
		t.Error("gsub new offered no type of GPU, so nothing was compared")
	}
	// The audit's default for a partition is what check fills in there, unless the audit first lends out cores of its nodes.
	newlyLent, err := job.ParseHosts(strings.Join(captures(` Nodes=(\S+) .*MaxCPUsPerNode=`, lines), ","))
	if err != nil {
		t.Fatal(err)
	}
	loses := func(class *cluster.Class) bool {
		nodes, _ := job.ParseHosts(class.Nodes) // the snapshot's own
		return nodes.Minus(newlyLent).Len() < class.Count
	}
	for _, line := range captures(`(?m)^PartitionName=(\S+ .*DefCpuPerGPU=\d+)`, lines) {
		name, cpus := strings.Fields(line)[0], captures(`DefCpuPerGPU=(\d+)`, line)[0]
		if p := v.model.Partition(name); p == nil || slices.ContainsFunc(v.model.ClassesOf(p), loses) {
			continue
		}
		if filled := captures(`--cpus-per-gpu=(\d+)`, v.checkOf(t, "-G1 -p "+name).added()); len(filled) > 0 && filled[0] != cpus {
			t.Errorf("in %s the audit gives a GPU %s CPUs, and check %s", name, cpus, filled[0])
		}
	}
}

func (v verbs) agreeOnRoles(t *testing.T, draft, lines string) {
	leftovers, gpuOnly := v.withRole(layout.Leftover), v.withRole(layout.GPU)
	var free struct {
		Partitions []struct {
			Name     string
			Leftover bool
		}
	}
	if err := json.Unmarshal([]byte(v.say(t, "free --json")), &free); err != nil || len(free.Partitions) == 0 {
		t.Fatalf("free lists %v: %v", free, err)
	}
	for _, p := range free.Partitions {
		if p.Leftover != slices.Contains(leftovers, p.Name) {
			t.Errorf("free has %+v, and the leftover partitions are %v", p, leftovers)
		}
		// A job with no GPU is out of place in just the GPU partitions, where it can run, shares the node and does not give way.
		c := v.checkOf(t, "--mem=100 -p "+p.Name)
		warned := c.finding("gpu-partition-no-gpu") != nil
		runs := !slices.ContainsFunc(c.Findings, func(f checkedFinding) bool { return f.Level == "error" })
		in := v.model.Partition(p.Name)
		if runs && in.Unit != cluster.ByNode && !v.model.IsBorrowable(in) && warned != slices.Contains(gpuOnly, p.Name) {
			t.Errorf("check finds %+v in %s, and the GPU partitions are %v", c.Findings, p.Name, gpuOnly)
		}
	}
	if drafted := captures(`"(\S+)" lends spare cores`, draft); !slices.Equal(drafted, leftovers) {
		t.Errorf("site init has the leftover partitions %v, want %v", drafted, leftovers)
	}
	_, rule, _ := strings.Cut(draft, `"gpu-jobs-only"`)
	for _, claim := range []struct {
		who         string
		names, role []string
	}{
		{"site init keeps for GPU jobs", captures(`"(\S+?)"[,\]]`, rule), gpuOnly},
		{"the audit gives a default of CPUs to", captures(`PartitionName=(\S+) .*DefCpuPerGPU`, lines), gpuOnly},
		{"the audit caps the memory of", captures(`PartitionName=(\S+) .*MaxMemPerCPU`, lines), leftovers},
		{"check borrows from", captures(`GPU nodes \(partition ([\w-]+)`, fmt.Sprint(v.checkOf(t, "").Added)), leftovers},
	} {
		for _, name := range claim.names {
			if v.model.Partition(name) != nil && !slices.Contains(claim.role, name) {
				t.Errorf("%s %s, which is not among %v", claim.who, name, claim.role)
			}
		}
	}
}

// agreeOnShare wants from each verb the share of some node with that type of GPU: where the nodes are alike, the same one.
// It returns 1 if gsub new offers the type.
func (v verbs) agreeOnShare(t *testing.T, kind, draft string) int {
	var cpus, memory []string
	for i := range v.model.Partitions {
		p := &v.model.Partitions[i]
		for _, class := range v.model.ClassesOf(p) {
			if slices.Contains(class.GPUTypes(), kind) && !v.model.IsLeftover(p) {
				share := v.model.Share(class, p, nil)
				cpus, memory = append(cpus, fmt.Sprint(share.Spare)), append(memory, fmt.Sprint(int64(share.SpareMemory/job.GiB)))
			}
		}
	}
	want := func(verb string, shares []string, pattern, text string, always bool) {
		t.Helper()
		got := captures(pattern, text)
		if always && len(got) == 0 || len(got) > 0 && !slices.Contains(shares, got[0]) {
			t.Errorf("%s gives a %s %v, and the shares are %v, in: %s", verb, cmp.Or(kind, "GPU"), got, shares, text)
		}
	}
	when := `gpu_type = "` + regexp.QuoteMeta(kind) + `"`
	if kind == "" {
		when = `gpus = "1.."`
	}
	want("site init", cpus, when+` }\n#cpus = (\d+)`, draft, true)
	want("site init", memory, when+` }\n#cpus = \d+\n#mem = "(\d+)G`, draft, true)

	gres := "--gres=" + strings.TrimSuffix("gpu:"+kind, ":") + ":1"
	want("check", cpus, `waiting for data \(a GPU's share is (\d+)`, fmt.Sprint(v.checkOf(t, gres+" -c1 --mem=100").Findings), false)
	want("check", cpus, `--cpus-per-gpu=(\d+)`, v.checkOf(t, gres+" --mem=100").added(), false)
	want("check", memory, `unusable \(a GPU's share is (\d+)[.\d]*G`, fmt.Sprint(v.checkOf(t, gres+" -c1 --mem=0").Findings), false)

	guide := guidedStart(t, v.Cluster, guidedSetup{args: []string{"--", "./work"}, env: append([]string{"TERM=dumb"}, v.env...)})
	label := cmp.Or(kind, "any GPU")
	menu := guide.expect("Which, from")
	if strings.Contains(menu, "Which account") {
		guide.answer("")
		menu = guide.expect("Which, from")
	}
	if !strings.Contains(menu, ") "+label+" ") {
		return 0
	}
	guide.answer(label)
	labtest.WaitFor(t, "a question on the size", func() bool { return regexp.MustCompile(`How many|CPUs?[,\]]`).MatchString(guide.text()) })
	if strings.Contains(guide.text(), "How many") {
		guide.answer("1")
	}
	labtest.WaitFor(t, "the proposed size", func() bool { return regexp.MustCompile(`\[\d+ CPU.*\]`).MatchString(guide.text()) })
	want("new", cpus, `\[(\d+) CPU`, guide.text(), true)
	want("new", memory, `CPUs?, (\d+)G\]`, guide.text(), false)
	return 1
}
