package e2e

import (
	"slices"
	"strings"
	"testing"

	"gsub/internal/lab/labtest"
)

// inBackground lets fate drive srun or salloc as it does sbatch: it starts COMMAND, and prints the job's id once there is one.
const inBackground = `#!/bin/bash
: >said
COMMAND "${@:1:$#-3}" ./PROBE >>said 2>&1 </dev/null &
until alive=$(jobs -r); id=$(grep -oPm1 '^(probing|srun: job|salloc: Pending job allocation) \K\d+' said) || [ -z "$alive" ]; do sleep 0.02; done
echo "$id"
[ -n "$id" ]
`

// Under srun each task runs the probe, and under salloc the submit host does.
const (
	srunProbe = `#!/bin/sh
[ "$SLURM_PROCID" != 0 ] || scontrol -od show job $SLURM_JOB_ID >job-$SLURM_JOB_ID
echo task >>tasks-$SLURM_JOB_ID
echo probing $SLURM_JOB_ID
`
	sallocProbe = `#!/bin/sh
echo probing $SLURM_JOB_ID
scontrol -od show job $SLURM_JOB_ID >job-$SLURM_JOB_ID
srun echo task >tasks-$SLURM_JOB_ID
`
)

// judgeInteractive runs, with gsub and without, the first so many requests that get a wanted addition and that start.
func (r rig) judgeInteractive(t *testing.T, command, wanted string, count int, next func() []string) {
	t.Helper()
	r.write(t, command+"-probe", map[string]string{"srun": srunProbe, "salloc": sallocProbe}[command])
	driver := func(name, line string) string {
		return r.write(t, name, strings.NewReplacer("COMMAND", line, "PROBE", command+"-probe").Replace(inBackground))
	}
	plainly, throughGsub := driver("plainly", command), driver("through-gsub", r.gsub+" "+command)
	ran := 0
	for tries := 0; ran < count; tries++ {
		if tries > 100*count {
			t.Fatalf("only %d of %d requests got %q and ran", ran, tries, wanted)
		}
		request := next()
		args := slices.Concat([]string{"--snapshot", "cluster.json", command}, request, []string{"./" + command + "-probe"})
		added := r.check(t, labtest.Options{}, args...).added()
		// To learn from a run that a job never starts takes seconds.
		if !strings.Contains(added, wanted) || r.Run(t, "srun", append(slices.Clone(request), "--test-only")...).Code != 0 {
			continue
		}
		plain := r.fate(t, plainly, request)
		if plain == nil {
			continue
		}
		ran++
		changed := r.fate(t, throughGsub, request)
		how := harm(plain, changed)
		if _, fill, filled := strings.Cut(added, "--mincpus="); how == "" && filled && changed.record["MinCPUsNode"] != strings.Fields(fill)[0] {
			how = "Slurm dropped the fill, and has " + changed.record["MinCPUsNode"]
		}
		if how != "" {
			t.Errorf("%s %s, with %s: %s\n%s", command, strings.Join(request, " "), added, how, r.read(t, "said"))
		}
	}
	t.Logf("%s: %d changed requests were run", command, ran)
}

func TestSrunAndSallocDoNoHarm(t *testing.T) {
	t.Parallel()
	for _, layout := range propertyLayouts() {
		t.Run(layout, func(t *testing.T) {
			t.Parallel()
			r := startRig(t, layout)
			g := r.requester(t)
			for _, command := range []string{"srun", "salloc"} {
				r.judgeInteractive(t, command, "--", scaled(2), g.request)
			}
		})
	}
}

func TestFillingSrunAndSallocDoesNoHarm(t *testing.T) {
	t.Parallel()
	for name, extra := range map[string][]string{
		"threads":           {"NodeName=a[1-2] ThreadsPerCore=2", "NodeName=v[1-2] ThreadsPerCore=2"},
		"memory limit":      {"MaxMemPerCPU=4000", "NodeName=a[1-2] CoreSpecCount=2", "NodeName=v[1-2] Gres=gpu:v100:2"},
		"one task per core": {"NodeName=a[1-2] ThreadsPerCore=2", "SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startRig(t, "mixed", extra...)
			g := r.requester(t)
			for _, command := range []string{"srun", "salloc"} {
				r.judgeInteractive(t, command, "cpus", scaled(3), func() []string {
					return append(g.gpuOptions(&g.cluster.Classes[oneOf(g, 0, len(g.cluster.Classes)-1)]), strings.Fields(
						oneOf(g, "", "", "-N1", "-N2", "-N1-2")+" "+oneOf(g, "", "", "", "-n1", "--ntasks-per-node=2")+" "+
							oneOf(g, "", "", "--mem=12G", "--mem=40G", "--mem-per-cpu=3G", "--mem-per-cpu=20G", "--mem-per-gpu=10G")+" "+
							oneOf(g, "", "", "--hint=nomultithread", "--threads-per-core=1", "--ntasks-per-core=1", "--hint=compute_bound", "-m cyclic"))...)
				})
			}
		})
	}
}
