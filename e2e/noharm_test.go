package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gsub/internal/job"
	"gsub/internal/lab/labtest"
)

// probe records what the job was granted, and how many tasks a plain srun starts.
const probe = `#!/bin/sh
scontrol -od show job $SLURM_JOB_ID >job-$SLURM_JOB_ID
srun echo task >tasks-$SLURM_JOB_ID
`

// grant is what a job that ran was given.
type grant struct {
	gpus, tasks int
	minutes     job.Minutes
	memory      job.MiB
	srunWorked  bool
	record      map[string]string
}

// fate submits the probe to the idle cluster, and returns nil if it is refused or never starts.
func (r rig) fate(t *testing.T, program string, request []string) *grant {
	t.Helper()
	result := r.Run(t, program, append(slices.Clone(request), "-o", "/dev/null", "probe.sh")...)
	if result.Code != 0 {
		if r.Run(t, "scontrol", "show", "partition").Code != 0 {
			t.Fatalf("the controller did not survive %s %s", program, strings.Join(request, " "))
		}
		return nil
	}
	id := result.JobID(t)
	var state map[string]string
	waits := false
	labtest.WaitFor(t, "the scheduler's verdict on "+strings.Join(request, " "), func() bool {
		if state = r.Job(t, id); state["JobState"] == "PENDING" && state["Reason"] != "None" {
			if !strings.HasPrefix(state["Reason"], "Partition") {
				r.awaitBackfill(t)
			}
			waits = r.Job(t, id)["JobState"] == "PENDING"
			return waits
		}
		return len(r.queue(t, "%i")) == 0
	})
	if waits {
		r.Reset(t)
		return nil
	}
	state = r.Job(t, id)
	g := &grant{tasks: strings.Count(r.read(t, "tasks-"+id), "task"), srunWorked: state["JobState"] == "COMPLETED", record: state}
	g.minutes, _ = job.ParseTime(state["TimeLimit"])
	for _, node := range regexp.MustCompile(` Nodes=(\S+) CPU_IDs=\S+ Mem=(\d+) GRES=(\S*)`).FindAllStringSubmatch(r.read(t, "job-"+id), -1) {
		hosts, _ := job.ParseHosts(node[1])
		memory, _ := strconv.Atoi(node[2])
		g.memory += job.MiB(memory * hosts.Len())
		for _, gres := range regexp.MustCompile(`gpu:(?:[^:]+:)?(\d+)\(IDX`).FindAllStringSubmatch(node[3], -1) {
			n, _ := strconv.Atoi(gres[1])
			g.gpus += n * hosts.Len()
		}
	}
	return g
}

// harm says how a job fared worse, or returns "".
func harm(plain, routed *grant) string {
	// Memory that follows the node (--mem=0, or none stated) is the scheduler's choice with or without gsub.
	followsNode := plain.record["MinMemoryNode"] == "0"
	switch {
	case routed == nil:
		return "it no longer starts"
	case plain.srunWorked && !routed.srunWorked:
		return "srun now fails"
	case routed.gpus != plain.gpus:
		return fmt.Sprintf("%d GPUs became %d", plain.gpus, routed.gpus)
	case plain.srunWorked && routed.tasks != plain.tasks:
		return fmt.Sprintf("%d tasks became %d", plain.tasks, routed.tasks)
	case routed.minutes < plain.minutes && plain.record["TimeMin"] == "N/A": // with --time-min, backfill chooses the time
		return fmt.Sprintf("%s became %s", plain.minutes, routed.minutes)
	case routed.memory < plain.memory && !followsNode:
		return fmt.Sprintf("%s of memory became %s", plain.memory, routed.memory)
	default:
		return ""
	}
}

// judge runs a request through sbatch and then through gsub, and reports whether sbatch started it.
func (r rig) judge(t *testing.T, request []string, added string) bool {
	t.Helper()
	plain := r.fate(t, "sbatch", request)
	if plain != nil {
		if how := harm(plain, r.fate(t, r.gsub, request)); how != "" {
			t.Errorf("%s, with %s: %s", strings.Join(request, " "), added, how)
		}
	}
	return plain != nil
}

// Filling is where an added option is most likely to break a job, so its shapes get a sample of their own.
func TestFillingDoesNoHarm(t *testing.T) {
	t.Parallel()
	for name, extra := range map[string][]string{
		"cores":             nil,
		"threads":           {"NodeName=a[1-2] ThreadsPerCore=2", "NodeName=v[1-2] ThreadsPerCore=2"},
		"one task per core": {"NodeName=a[1-2] ThreadsPerCore=2", "SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE"},
		"uneven GPUs":       {"NodeName=v[1-2] Gres=gpu:v100:2"},
		"memory limit":      {"MaxMemPerCPU=4000", "NodeName=a[1-2] CoreSpecCount=2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startRig(t, "mixed", extra...)
			r.write(t, "probe.sh", probe)
			g := r.requester(t)
			for ran, tries := 0, 0; ran < scaled(6); tries++ {
				if tries > scaled(200) {
					t.Fatalf("only %d of %d requests were filled and ran", ran, tries)
				}
				request := append(g.gpuOptions(&g.cluster.Classes[oneOf(g, 0, len(g.cluster.Classes)-1)]), strings.Fields(
					oneOf(g, "", "", "-N1", "-N2", "-N1-2")+" "+oneOf(g, "", "", "-n1", "-n2", "-n3", "-n4", "-n8", "--ntasks-per-node=2", "--ntasks-per-node=4")+" "+
						oneOf(g, "", "", "--mem=12G", "--mem=40G", "--mem-per-cpu=3G", "--mem-per-cpu=20G", "--mem-per-gpu=10G")+" "+
						oneOf(g, "", "", "", "--hint=nomultithread", "--threads-per-core=1", "--ntasks-per-core=1", "--hint=compute_bound", "-m cyclic"))...)
				added := r.check(t, labtest.Options{}, append(slices.Clone(request), "probe.sh")...).added()
				if strings.Contains(added, "--cpus-per-") && r.judge(t, request, added) {
					ran++
				}
			}
		})
	}
}

func TestFillingLeavesAScriptsStepsAsTheyWere(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	for _, body := range []string{
		"srun -c1 echo task", "export SLURM_CPUS_PER_TASK=1; srun echo task", "export SRUN_CPUS_PER_TASK=1; srun echo task",
		"srun -n $SLURM_TASKS_PER_NODE echo task",
	} {
		r.write(t, "probe.sh", strings.Replace(probe, "srun echo task", body, 1))
		if !r.judge(t, []string{"-G1"}, body) {
			t.Errorf("%s did not run under sbatch", body)
		}
	}
}

func TestNoHarm(t *testing.T) {
	t.Parallel()
	for _, layout := range propertyLayouts() {
		t.Run(layout, func(t *testing.T) {
			t.Parallel()
			r := startRig(t, layout)
			r.write(t, "probe.sh", probe)
			g, changed, ran := r.requester(t), 0, 0
			for range scaled(150) {
				request := g.request()
				added := r.check(t, labtest.Options{}, append([]string{"--snapshot", "cluster.json"}, append(request, "probe.sh")...)...).added()
				trial := slices.Concat([]string{"--test-only"}, request, []string{"probe.sh"})
				if added == "" || r.Run(t, "sbatch", trial...).Code != 0 {
					continue
				}
				changed++
				// --test-only approves some jobs that never start, so a refusal is checked by a real run too.
				if r.Run(t, r.gsub, trial...).Code == 0 && ran >= scaled(8) {
					continue
				}
				if r.judge(t, request, added) {
					ran++
				}
			}
			t.Logf("gsub changed %d requests that sbatch accepts; %d were really run", changed, ran)
			if ran == 0 {
				t.Error("no request that gsub changes was run")
			}
		})
	}
}
