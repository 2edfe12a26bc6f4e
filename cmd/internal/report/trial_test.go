package report

import (
	"fmt"
	"strings"
	"testing"

	"gsub/internal/history"
	"gsub/internal/job"
)

func line(text string) edit { return func(r *history.Run) { r.SubmitLine = text } }

func TestARequestIsRebuiltFromTheLineAndTheTotals(t *testing.T) {
	trial := begin(t, "PartitionName=all DefaultTime=60", "[[rule]]\nid='mail'\nwhen={given='mail-type'}\nlevel='warn'").trial
	limit := func(minutes job.Minutes) edit { return func(r *history.Run) { r.Limit = minutes } }
	requested := func(cpus, gpus int) edit {
		return func(r *history.Run) {
			r.Requested = history.Resources{Nodes: 1, CPUs: cpus, GPUs: gpus, Memory: job.MiB(cpus) * job.GiB}
		}
	}
	for want, run := range map[string]*history.Run{
		"": ran("ann", "c1", 1, 0, 1, 2, limit(60)),
		"--time=2:00:00 --gpus=2 --cpus-per-task=12 --mem=20G": ran("ann", "g1", 12, 2, 1, 2, limit(120), memory(20*job.GiB)),
		"--partition=cpu --nodes=2 --ntasks=20":                ran("ann", "c[1-2]", 20, 0, 1, 2, func(r *history.Run) { r.Partition = "cpu" }),
		"--gpus=1 --cpus-per-gpu=16":                           ran("ann", "g1", 16, 1, 1, 2, requested(1, 1)),
		"--gpus=1 --exclusive":                                 ran("ann", "g1", 32, 4, 1, 2, requested(1, 1)),
		"--cpus-per-task=4 --ntasks=3":                         ran("ann", "c1", 12, 0, 1, 2, line("sbatch -c4 -J x -o y job.sh -G1")),
		"--gres=gpu:a100:1 --mail-type=END": ran("ann", "g1", 1, 1, 1, 2,
			line("gsub/sbatch --gres gpu:a100:1 --mail-type=END --wrap ls -c 9")),
		"--constraint=amd": ran("ann", "c1", 1, 0, 1, 2, line("sbatch -C amd job.sh"),
			func(r *history.Run) { r.Constraint = "amd" }),
		"--cpus-per-task=2": ran("ann", "c1", 2, 0, 1, 2, line("srun -c2 --pty bash")),
	} {
		if got := strings.Join(trial.request(run), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

const triedRules = `
[[route]]
id = "small"
when = { gpus = 0, cpus = "..4", partition = "" }
to = ["cpu"]
[[rule]]
id = "ratio"
when = { gpus = "1.." }
require = { cpus_per_gpu = "..8" }
level = "deny"
[[rule]]
id = "bob-long"
when = { user = "bob", time = "1d.." }
level = "warn"
[[rule]]
id = "hour"
when = { gpus = "2.." }
default = { time = "1h" }
`

func TestRulesAreTriedOnEachJob(t *testing.T) {
	long := func(r *history.Run) { r.Limit, r.ID = 2*job.Day, "7_1" }
	r := begin(t, "", triedRules).play(ran("ann", "c1", 2, 0, 1, 2), ran("ann", "c1", 2, 0, 1, 2), ran("ann", "c1", 8, 0, 1, 2, long),
		ran("bob", "c1", 8, 0, 1, 2, long), ran("ann", "g1", 9, 1, 1, 2), ran("bob", "g1", 18, 2, 1, 2), ran("cy", "g2", 16, 2, 1, 2, long))
	var got []string
	for _, rule := range r.Rules[:4] {
		got = append(got, fmt.Sprintf("%s %d/%d/%d by %d", rule.ID, rule.Changed, rule.Warned, rule.Refused, rule.Users))
	}
	if want := "small 2/0/0 by 1, ratio 0/0/2 by 2, bob-long 0/1/0 by 1, hour 1/0/0 by 1"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	if e := r.Rules[2].Examples; len(e) != 1 || e[0].JobID != "7_1" || e[0].User != "bob" || r.Rules[2].Doubt != "" || r.Rules[3].Doubt == "" {
		t.Errorf("got %+v", r.Rules)
	}
}

func TestNamesStayTextInThePage(t *testing.T) {
	r := begin(t, "", "").play(ran("<img src=x>\x1b[2J\"&", "g1", 32, 0, 1, 2))
	r.Cluster, r.Notes = "</title><script>", []string{"100% <b>"}
	page := pageOf(t, r)
	for _, want := range []string{"&lt;img src=x&gt;&lt;U&#43;001B&gt;[2J&#34;&amp;", "&lt;/title&gt;&lt;script&gt;", "100% &lt;b&gt;"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	for _, unwanted := range []string{"<img", "<script", "\x1b", "%!", "NaN", "//", "url(", "ZgotmplZ"} {
		if strings.Contains(page+pageOf(t, begin(t, "", "").play()), unwanted) {
			t.Errorf("the page has %q", unwanted)
		}
	}
}

func pageOf(t *testing.T, r *Report) string {
	t.Helper()
	page, err := r.HTML()
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func TestEachCauseHasACure(t *testing.T) {
	tally := begin(t, "DefMemPerCPU=0; Slurm=26.05", "")
	for _, cause := range []Cause{CPUJobs, GPUJobs, Memory} {
		if c := cure(tally.layout, CauseHours{cause, 1}); len(c.Points) == 0 || len(c.Points[0].Lines) == 0 {
			t.Errorf("the audit has nothing against %s", cause)
		}
	}
}

func BenchmarkTrial(b *testing.B) {
	trial := begin(b, "", triedRules).trial
	for i := 0; b.Loop(); i++ {
		trial.try(ran("ann", "g1", 1+i%16, i%2, 1, 2, line(fmt.Sprintf("sbatch --job-name=run-%d -t 60 job.sh", i))))
	}
}
