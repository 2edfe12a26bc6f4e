package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

type freePartition struct {
	Name     string
	FreeCPUs int   `json:"free_cpus"`
	FitsNow  *bool `json:"fits_now"`
	Largest  *struct {
		CPUs   int
		Memory int `json:"memory_mib"`
	}
	GPUs []struct {
		Type                          string
		InUse                         int `json:"in_use"`
		Total, Usable, Stranded, Down int
	}
}

func (r rig) free(t *testing.T, options ...string) map[string]freePartition {
	t.Helper()
	var report struct{ Partitions []freePartition }
	if err := json.Unmarshal([]byte(r.MustRun(t, r.gsub, append([]string{"free", "--json"}, options...)...)), &report); err != nil {
		t.Fatal(err)
	}
	byName := map[string]freePartition{}
	for _, p := range report.Partitions {
		byName[p.Name] = p
	}
	return byName
}

func TestFreeCountsStrandedGPUs(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	for _, c := range []struct {
		options    string
		jobs       int
		a100, v100 int
	}{{"-c16 -a1-16", 16, 8, 8}, {"-p leftover --mem 0 -a1-2", 2, 8, 0}, {"-G v100:1 -c16 -a1-2", 2, 0, 6}, {"-w v1 -c14", 1, 0, 2},
		{"-w v1 --exclusive", 1, 0, 4}, {"-w v1 --exclusive -G1", 1, 0, 0}} {
		r.sleeper(t, "sbatch", c.options)
		r.awaitRunning(t, c.jobs)
		if gpus := r.free(t)["all"].GPUs; gpus[0].Stranded != c.a100 || gpus[1].Stranded != c.v100 {
			t.Errorf("after %s: %+v", c.options, gpus)
		}
		r.Reset(t)
	}
}

func TestFreeMatchesScontrolOnABusyCluster(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	for _, options := range []string{"-G a100:3 -c5", "-G v100:1 -c2 -a1-3", "-p cpu -c9 -a1-4", "-p leftover -c20 -w a2"} {
		r.sleeper(t, "sbatch", options)
	}
	r.awaitRunning(t, 9)
	r.MustRun(t, "scontrol", "update", "NodeName=v2", "State=DRAIN", "Reason=test")
	var freeCPUs, inUse, down int
	for node := range strings.Lines(r.MustRun(t, "scontrol", "-od", "show", "node")) {
		number := func(pattern string) int {
			n, _ := strconv.Atoi(regexp.MustCompile(pattern + `(\d+)|$`).FindStringSubmatch(node)[1])
			return n
		}
		if inUse += number(`GresUsed=gpu:\w+:`); strings.Contains(node, "DRAIN") {
			down += number(` Gres=gpu:\w+:`) - number(`GresUsed=gpu:\w+:`)
		} else {
			freeCPUs += number(`CPUTot=`) - number(`CPUAlloc=`)
		}
	}
	free := r.free(t)
	all := free["all"]
	a100, v100 := all.GPUs[0], all.GPUs[1]
	if all.FreeCPUs != freeCPUs || a100.InUse+v100.InUse != inUse || inUse != 6 || v100.Down != down || a100.Usable != 5 || free["leftover"].FreeCPUs != 44 {
		t.Errorf("scontrol has %d CPUs free, %d GPUs in use and %d down; gsub has %+v", freeCPUs, inUse, down, free)
	}
	largest := free["cpu"].Largest
	r.WaitState(t, r.sleeper(t, "sbatch", fmt.Sprintf("-p cpu -c%d --mem=%d", largest.CPUs, largest.Memory)), "RUNNING")

	fitting := r.free(t, "-G", "a100:4", "-N1", "-c", "64", "-t", "3-0")
	if now := fitting["all"].FitsNow; len(fitting) != 1 || now == nil || *now {
		t.Errorf("a job that fits only all, and not now: %+v", fitting)
	}
}

func TestFreeAndExcludeStaySmallOnABigCluster(t *testing.T) {
	t.Parallel()
	for _, layout := range []string{"large", "condo"} {
		r := rigOf(t, lab.Config{Layout: layout, NoNodes: true})
		table := r.MustRun(t, r.gsub, "free")
		if strings.Count(table, "\n") > 24 || regexp.MustCompile(`.{81}|\x1b`).MatchString(table) {
			t.Errorf("on %s:\n%s", layout, table)
		}
		if layout == "large" {
			if got := r.check(t, labtest.Options{}, "-p", "all", "--wrap", "true").added(); got != "--exclude=a[0001-1500],h[001-500]" {
				t.Errorf("added %.200s", got)
			}
		}
	}
}
