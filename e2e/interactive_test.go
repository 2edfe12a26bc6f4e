package e2e

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// linked returns the variable under which sbatch, srun and salloc are links to gsub.
func (r rig) linked(t *testing.T) string {
	t.Helper()
	r.MustRun(t, "bash", "-c", `mkdir -p links; for name in sbatch srun salloc; do ln -sf "$0" links/$name; done`, r.gsub)
	return "PATH=" + r.Owner().Home + "/links:" + strings.TrimSpace(r.MustRun(t, "printenv", "PATH"))
}

// where prints the job's partition and its CPUs on this node.
const where = `printenv SLURM_JOB_PARTITION SLURM_CPUS_ON_NODE`

func TestSrunAndSalloc(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	path := r.linked(t)
	r.write(t, "deny.toml", "version = 1\nrule = [{ id = 'no', when = { gpus = 0 }, level = 'deny', message = 'not today' }]")
	r.write(t, "batch.toml", "version = 1\nrule = [{ id = 'usual', default = { output = 'log', time = '7' } }]")
	r.write(t, "wrapper/srun", "#!/bin/bash\necho wrapped\nexec "+r.gsub+` srun "$@"`+"\n")

	t.Run("calls mean the same", func(t *testing.T) {
		for _, call := range []string{
			"srun --version", "salloc --help", "srun", "srun --nope true", "salloc --gpu true", "salloc -W true", "srun -p", "srun -t 1h true",
			"srun -Q false", "salloc -Q false", "srun -Q echo -c0 --gsub-off", "srun -Q -n1 true : -n1 true", "srun --jobid=999 true",
		} {
			words := strings.Fields(call)
			plain, ours := r.Run(t, words[0], words[1:]...), r.Run(t, r.gsub, words...)
			if strings.Contains(call, " -Q ") {
				plain.Stderr = "" // it names the node
			}
			sameAsSbatch(t, plain, ours)
		}
	})

	for _, c := range []struct{ name, command, stdout string }{
		{"GPU job", `$GSUB srun -G1 ` + where, "gpu 4"},
		{"CPU job", `srun -t 1-0 ` + where, "cpu 1"},
		{"salloc", `$GSUB salloc --gres=gpu:a100:2 srun ` + where, "gpu 16"},
		{"own variables", `SBATCH_GPUS=9 SLURM_GRES=gpu:v100:2 srun ` + where + `; SALLOC_GPUS=1 salloc srun ` + where, "gpu 8 gpu 4"},
		{"tasks stated", `GSUB_VERBOSE=1 srun -n1 --gres=gpu:2 ` + where + ` 2>&1 | grep -Eo '^(gpu|[0-9]+)$|use --cpus-per-task=8'`, "use --cpus-per-task=8 gpu 1"},
		{"off", `srun --gsub-off -G1 ` + where + `; srun -I60 -G1 ` + where, "all 1 all 1"},
		{"stdin", `printf 'one\ntwo\n' | srun -G1 cat; echo three | salloc cat`, "one two three"},
		{"exit status", `srun sh -c 'exit 7'; echo $?; salloc sh -c 'exit 9'; echo $?; SLURM_EXIT_ERROR=5 srun -p nope true; echo $?`, "7 9 5"},
		{"denial", `export GSUB_SITE=deny.toml; srun echo ran 2>&1 | grep -o 'not today'; salloc echo ran; echo $?`, "not today 1"},
		{"defaults for scripts", `GSUB_SITE=batch.toml srun sh -c 'squeue -hj $SLURM_JOB_ID -o %l'`, "7:00"},
		{"wrapper", `PATH=$PWD/wrapper:$PATH; $GSUB srun -G1 ` + where, "wrapped gpu 4"},
		{"steps of a filled shell", `salloc --gres=gpu:v100:2 sh -c 'srun echo a; srun -n1 -c4 echo b; srun --overlap --gres=none echo c'`, "a b c"},
		{"jobs of a filled shell", `for outer in salloc srun; do $outer --gres=gpu:1 sh -c 'for sbatch in ` + r.Command("sbatch").Path + ` sbatch; do
			$sbatch -QW -t 1-0 -o child --wrap "srun printenv SLURM_JOB_PARTITION" >/dev/null; cat child; done'; done`, "all cpu all cpu"},
		{"jobs of a shell that exports its GPUs", `salloc -G1 sbatch -QW -t 1-0 -o grandchild --wrap 'srun printenv SLURM_JOB_PARTITION' >/dev/null
			cat grandchild`, "cpu"},
		{"allocation in an allocation", `salloc salloc -G1 srun ` + where, "gpu 4"},
		{"check", `$GSUB check srun -G1 --json --pty bash | grep -Eo '"(srun|--mincpus=4)"' | uniq; $GSUB check salloc -G1 srun a | tail -n1;
			SLURM_JOB_ID=1 $GSUB check srun -G1 a | grep -o 'it is a step'`,
			`"srun" "--mincpus=4" no findings; gsub would run: salloc -G1 --partition=gpu --cpus-per-gpu=4 --ntasks=1 srun a it is a step`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if got := r.shell(t, c.command, path); strings.Join(strings.Fields(got.Stdout), " ") != c.stdout {
				t.Errorf("%s\ngave %+v, want %q", c.command, got, c.stdout)
			}
		})
	}
}

func TestAStepIsNeverTouched(t *testing.T) {
	t.Parallel()
	r := rig{labtest.Client(t), labtest.Gsub(t)}
	r.write(t, "bin/srun", "#!/bin/sh\nprintf '%s|' \"$@\"; env | grep -v '^_=' | sort\n")
	// To open these rules would be to wait for ever.
	if err := syscall.Mkfifo(filepath.Join(r.Owner().Home, "rules"), 0o600); err != nil {
		t.Fatal(err)
	}
	const setup = "PATH=$PWD/bin:$PATH; export GSUB_SITE=rules GSUB_VERBOSE=1 SLURM_CPUS_PER_GPU=4 SLURM_NTASKS=2; "
	for _, step := range []string{"SLURM_JOB_ID=7 timeout 60 %s -G1 -p nope a ''", "SLURM_JOB_ID= timeout 60 %s -c0 a", "timeout 60 %s --jobi 7 a"} {
		plain, ours := r.shell(t, setup+strings.Replace(step, "%s", "srun", 1)), r.shell(t, setup+strings.Replace(step, "%s", "$GSUB srun", 1))
		if ours != plain || !strings.Contains(ours.Stdout, "SLURM_NTASKS=2") {
			t.Errorf("%s:\nsrun: %+v\ngsub: %+v", step, plain, ours)
		}
	}
	if cache, _ := os.ReadDir(r.Owner().RuntimeDir()); len(cache) > 0 {
		t.Errorf("a step made %v", cache)
	}
}

func TestAShellAtATerminal(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed", "LaunchParameters=use_interactive_step")
	env := []string{r.linked(t), "SHELL=/bin/sh", "TERM=xterm", "NO_COLOR=1"}
	// What is typed in salloc's shell would inherit a fill.
	for line, want := range map[string]struct{ cpus, added string }{
		"srun -G1 --pty sh": {"4", "--mincpus=4"},
		"salloc -G1":        {"1", "--partition=gpu"},
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			cmd := r.Command("bash", "-c", "exec "+line)
			cmd.Env = append(cmd.Env, env...)
			keys := labtest.StartAtTerminal(t, cmd, 31, 97)
			screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), keys.Close(), screen.Close() })
			go func() { _, _ = io.Copy(screen, keys) }()
			press := func(text, want string) {
				t.Helper()
				_, _ = keys.WriteString(text)
				labtest.WaitFor(t, want, func() bool {
					shown, _ := os.ReadFile(screen.Name())
					return strings.Contains(string(shown), want)
				})
			}
			// The first line is typed ahead, while gsub still runs.
			press("echo got $SLURM_JOB_PARTITION $SLURM_CPUS_ON_NODE $(stty size)\n", "got gpu "+want.cpus+" 31 97")
			press("", want.added)
			press("srun --overlap echo step $((6*7)) </dev/null\n", "step 42")
			press("sh -c 'echo asleep $((1+1)); exec sleep 600'\n", "asleep 2")
			press("\x03", "^C")
			press("echo ended $?; exit 3\n", "ended 130")
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 3 {
				t.Errorf("it ended with %v", cmd.ProcessState)
			}
		})
	}
}

func TestAccountingShowsWhatCameThroughGsub(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Layout: "usage", Extra: []string{lab.FastScheduler}})
	const id = " printenv SLURM_JOB_ID"
	for command, want := range map[string]string{
		"$GSUB --parsable --wrap true": "gsub/sbatch ", "$GSUB --gsub-off --parsable --wrap true": "sbatch ",
		"$GSUB srun" + id: "gsub/srun ", "$GSUB salloc" + id: "gsub/salloc ", "echo" + id + " | $GSUB salloc": r.Dir + "/bin/./salloc ",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			id := r.shell(t, command).JobID(t)
			var line string
			labtest.WaitFor(t, "the job in sacct", func() bool {
				line = r.MustRun(t, "sacct", "-nPXj", id, "-o", "SubmitLine")
				return strings.TrimSpace(line) != ""
			})
			if !strings.HasPrefix(line, want) {
				t.Errorf("the submit line is %q, want %q first", line, want)
			}
		})
	}
}
