package e2e

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

func propertyLayouts() []string {
	return []string{"mixed", "uneven", "single", "tiers", "wholenode", "condo"}
}

// requester makes random requests out of one cluster's own names and sizes.
type requester struct {
	*rand.Rand
	cluster *cluster.Snapshot
}

// requester is seeded by the test's name, and by GSUB_TEST_SEED for another sample.
func (r rig) requester(t *testing.T) requester {
	t.Helper()
	s, err := cluster.Load(r.write(t, "cluster.json", r.MustRun(t, r.gsub, "site", "snapshot")))
	if err != nil {
		t.Fatal(err)
	}
	seed := fnv.New64a()
	_, _ = seed.Write([]byte(t.Name() + os.Getenv("GSUB_TEST_SEED")))
	return requester{rand.New(rand.NewPCG(seed.Sum64(), 1)), s}
}

func oneOf[T any](g requester, items ...T) T { return items[g.IntN(len(items))] }

// request leans on the edges of one class of node, where a model of the scheduler is most likely wrong.
// It leaves out --spread-job, which with --gpus can crash the controller of 24.11, with or without gsub.
func (g requester) request() []string {
	var words []string
	maybe := func(percent int, format string, args ...any) bool {
		chosen := g.IntN(100) < percent
		if chosen {
			words = append(words, strings.Fields(fmt.Sprintf(format, args...))...)
		}
		return chosen
	}
	class := &g.cluster.Classes[g.IntN(len(g.cluster.Classes))]
	wantsGPU := g.IntN(2) == 0
	for wantsGPU && class.GPUs() == 0 {
		class = &g.cluster.Classes[g.IntN(len(g.cluster.Classes))]
	}
	names := g.cluster.PartitionNames()
	named := 25
	if g.cluster.Default() == nil {
		named = 65
	}
	homes := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.Contains(g.cluster.ClassesOf(g.cluster.Partition(name)), class)
	})
	_ = maybe(named, "-p %s", oneOf(g, append(homes, oneOf(g, names...))...)) || maybe(named/2, "-p %s,%s", oneOf(g, names...), oneOf(g, names...))
	if wantsGPU {
		words = append(words, g.gpuOptions(class)...)
	}
	cpus := oneOf(g, 1, 2, 3, 4, 8, 12, class.CPUs/2, class.CPUs, class.CPUs+1)
	if !wantsGPU || g.IntN(3) == 0 {
		_ = maybe(60, "-c%d", cpus) || maybe(15, "--mincpus=%d", cpus) || wantsGPU && maybe(60, "--cpus-per-gpu=%d", oneOf(g, 1, 2, 4, 16, 40))
	}
	maybe(25, "-N%s", oneOf(g, "1", "1", "1", "2", "2", "3", "1-2", "2-4", "9"))
	_ = maybe(25, "-n%d", oneOf(g, 1, 2, 3, 4, 5, 6, 8, 12, 40, class.CPUs+2)) && maybe(85, "") ||
		maybe(15, "--ntasks-per-node=%d", oneOf(g, 1, 2, 4, 12, class.CPUs))
	_ = maybe(25, "--mem=%d", oneOf(g, 0, 500, 8000, 48000, int64(class.Memory)/2, int64(class.Memory), int64(class.Memory)+1)) ||
		maybe(20, "--mem-per-cpu=%s", oneOf(g, "500", "4G", "20G", "100G")) || wantsGPU && maybe(10, "--mem-per-gpu=%s", oneOf(g, "8G", "60G", "300G"))
	maybe(55, "-t %s", oneOf(g, "5", "10", "60", "4:00:00", "4:01:00", "12:00:00", "2-0", "3-0", "8-0", "15-0"))
	if features := g.cluster.Features(); len(features) > 0 {
		_ = maybe(10, "-C %s", oneOf(g, features...)) || maybe(6, "-C %s%s%s", oneOf(g, features...), oneOf(g, "&", "|"), oneOf(g, features...))
	}
	maybe(7, "-x %s", oneOf(g, g.cluster.Classes...).Nodes)
	maybe(18, "%s", oneOf(g, "--exclusive", "--hint=nomultithread", "--threads-per-core=1", "-O", "--time-min=5", "--exclusive=user",
		"--ntasks-per-core=1", "--sockets-per-node=2", "--contiguous", "--gres-flags=enforce-binding"))
	return words
}

func (g requester) gpuOptions(class *cluster.Class) []string {
	item := oneOf(g, class.GRES...)
	for item.Name != job.GPU {
		item = oneOf(g, class.GRES...)
	}
	kind := ""
	if item.Type != "" && g.IntN(5) < 2 {
		kind = item.Type + ":"
	}
	n := oneOf(g, 1, 1, 1, 1, 2, 2, 3, int(item.Count), int(item.Count)+1)
	return strings.Fields(oneOf(g,
		fmt.Sprintf("--gres=gpu:%s%d", kind, n), fmt.Sprintf("--gres=gpu:%s%d", kind, n), fmt.Sprintf("-G %s%d", kind, n), fmt.Sprintf("-G %s%d", kind, n),
		fmt.Sprintf("--gpus-per-node=%s%d", kind, n), fmt.Sprintf("--gpus-per-task=%s%d -n%d", kind, oneOf(g, 1, 1, 2), oneOf(g, 1, 2, 4, 5)),
		fmt.Sprintf("-G%d --ntasks-per-gpu=%d", n, oneOf(g, 1, 2, 6))))
}
