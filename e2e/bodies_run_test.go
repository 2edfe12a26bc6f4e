package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gsub/internal/lab/labtest"
)

// ranBody is a job whose log shows whether it did what it was meant to. It is faulty unless from is changed to to.
type ranBody struct {
	id, options, body string
	from, to          string
	proof             string // in the log of the healthy twin alone
}

func ranBodies() []ranBody {
	const (
		warned  = "-p cpu -t5 --signal=B:USR1@295"
		trap    = "trap 'echo caught; exit' USR1\n"
		requeue = "echo run${SLURM_RESTART_COUNT:-0}\n[ $SLURM_RESTART_COUNT ] || { scontrol requeue $SLURM_JOB_ID; ./work; }"
	)
	return []ranBody{
		{"launch-mismatch", "-p cpu -N1 -n2", "srun -n4 echo ran", "-n2", "-n4", "ran\n"},
		{"launch-mismatch", "-p cpu -N1 -n2", "srun -N2 echo ran", "-N1", "-N2", "ran\n"},
		{"launch-mismatch", "-p cpu -N1 -n4", "srun -c2 echo ran", "-n4", "-n4 -c2", "ran\n"},
		{"launch-mismatch", "-p cpu --mem=2G", "srun --mem=4G echo ran", "2G", "4G", "ran\n"},
		{"launch-mismatch", "-p gpu -c4 --gres=gpu:1", "bash two-gpus.sh", "gpu:1", "gpu:2", "ran\n"},
		{"index-without-array", "-p cpu", "cat input$SLURM_ARRAY_TASK_ID", "cpu", "cpu -a1", "ran\n"},
		{"missing-wait", "-p cpu", "srun ./slow &", "&", "& wait", "finished\n"},
		{"requeue-empties-log", "-p cpu -J requeued", requeue, "cpu", "cpu --open-mode=append", "run0\n"},
		{"missed-signal", "-p cpu -t5 --signal=USR1@295", trap + "./work & wait", "=USR1", "=B:USR1", "caught\n"},
		{"missed-signal", warned, "trap '[ -e stop ] || echo caught; exit' USR1\n./work", "\n./work", "\n./work & wait", "caught\n"},
		{"missed-signal", warned, "./traps.sh", "./", "exec ./", "caught\n"},
	}
}

func TestAFaultyBodyFailsAndItsTwinDoesNot(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	r.write(t, "work", "#!/bin/sh\nuntil [ -e stop ]; do sleep 0.5; done\n")
	r.write(t, "traps.sh", "#!/bin/bash\ntrap 'echo caught; exit' USR1\n./work & wait\n")
	r.write(t, "slow", "#!/bin/sh\nsleep 8\necho finished\n")
	r.write(t, "two-gpus.sh", "srun --gres=gpu:2 echo ran\n")
	r.write(t, "input1", "ran\n")
	logOf := func(kind string, i int) string {
		text, _ := os.ReadFile(filepath.Join(r.Owner().Home, fmt.Sprint(kind, i, ".log"))) // absent until the job starts
		return string(text)
	}

	// The faulty jobs start first, so that Slurm has signalled them by the time it signals their twins.
	for _, kind := range []string{"faulty", "healthy"} {
		for i, c := range ranBodies() {
			text := "#!/bin/bash\n#SBATCH " + c.options + "\n" + c.body + "\n"
			if kind == "healthy" {
				before, after, _ := strings.Cut(strings.TrimPrefix(text, "#!/bin/bash\n"), c.from)
				text = "#!/bin/bash\n" + before + c.to + after
			}
			name := fmt.Sprint(kind, i)
			r.write(t, name, text)
			found := r.check(t, labtest.Options{}, name).finding(c.id)
			if (found != nil) != (kind == "faulty") || (found != nil && found.Level != "warn") {
				t.Errorf("got %+v for\n%s", found, text)
			}
			r.Run(t, "sbatch", "-o", name+".log", name).JobID(t)
		}
		labtest.WaitFor(t, "the jobs to start", func() bool { return startRequeued(t, r) == 0 })
	}
	for i, c := range ranBodies() {
		labtest.WaitFor(t, c.body, func() bool { return startRequeued(t, r) == 0 && strings.Contains(logOf("healthy", i), c.proof) })
	}
	r.write(t, "stop", "")
	labtest.WaitFor(t, "the requeued jobs to end", func() bool {
		return startRequeued(t, r) == 0 && len(r.queue(t, "%i", "-n", "requeued")) == 0
	})
	for i, c := range ranBodies() {
		faulty, healthy := logOf("faulty", i), logOf("healthy", i)
		if strings.Contains(faulty, c.proof) || !strings.Contains(healthy, c.proof) {
			t.Errorf("%s: the faulty job wrote %q, and its twin %q", c.body, faulty, healthy)
		}
	}
}

// startRequeued spares a requeued job the two minutes that Slurm makes it wait, and counts the jobs that wait.
func startRequeued(t *testing.T, r rig) int {
	t.Helper()
	for _, id := range r.queue(t, "%i", "-t", "PD", "-n", "requeued") {
		if r.Job(t, id)["Restarts"] == "0" {
			continue
		}
		time.Sleep(2 * time.Second) // a node refuses the job in the second in which its last run ended
		r.Run(t, "scontrol", "update", "job="+id, "StartTime=now")
	}
	return len(r.queue(t, "%i", "-t", "PD"))
}
