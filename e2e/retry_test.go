package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// researcher types commands in a folder of their own. Their jobs append what they did to the file "ran".
type researcher struct {
	rig
	t             *testing.T
	dir           string
	isAccounted   bool
	hasSubmitLine bool
}

func (u researcher) save(name, body string) {
	u.t.Helper()
	u.write(u.t, filepath.Join(filepath.Base(u.dir), name), "#!/bin/bash\n"+body+"\n")
}

func (u researcher) try(command string) labtest.Result {
	u.t.Helper()
	result := u.RunWith(u.t, labtest.Options{Dir: u.dir}, "bash", "-c", `gsub() { "$0" "$@"; }; `+command, u.gsub)
	u.t.Logf("$ %s\n%s%s", command, result.Stdout, result.Stderr)
	return result
}

// fails submits a job, and waits until it has ended.
func (u researcher) fails(command string) string {
	u.t.Helper()
	id := u.try(command).JobID(u.t)
	u.await(id)
	return id
}

func (u researcher) await(ids ...string) {
	u.t.Helper()
	for _, id := range ids {
		for range 1 + scaled(1)/2 {
			u.awaitQuietly(id)
		}
		labtest.WaitFor(u.t, "the end of job "+id, func() bool { return u.hasEnded(id) })
	}
}

func (u researcher) hasEnded(id string) bool { return u.Run(u.t, "squeue", "-hj", id).Stdout == "" }

// awaitQuietly gives a large array more time than one WaitFor has.
func (u researcher) awaitQuietly(id string) {
	u.Run(u.t, "timeout", "60", "sh", "-c", `while [ -n "$(squeue -hj $0)" ]; do sleep 0.3; done`, id)
}

var submittedJob = regexp.MustCompile(`(?m)^Submitted batch job (\d+)$`)

// retry runs a command that must submit so many jobs and say something, and returns their ids.
func (u researcher) retry(command string, jobs int, says string) (ids []string) {
	u.t.Helper()
	result := u.try(command)
	for _, match := range submittedJob.FindAllStringSubmatch(result.Stdout, -1) {
		ids = append(ids, match[1])
	}
	if said := strings.Join(strings.Fields(result.Stdout+result.Stderr), " "); len(ids) != jobs || !strings.Contains(said, says) {
		u.t.Fatalf("%s: want %d jobs and %q", command, jobs, says)
	}
	return ids
}

// refused runs a retry that must submit nothing, and returns the commands that it offers.
func (u researcher) refused(command, says string) (offered []string) {
	u.t.Helper()
	result := u.try(command)
	if result.Code != 2 || result.Stdout != "" || !strings.Contains(result.Stderr, says) {
		u.t.Fatalf("%s: want a refusal with %q", command, says)
	}
	for line := range strings.Lines(result.Stderr) {
		if strings.HasPrefix(line, "  gsub retry") {
			offered = append(offered, strings.TrimSpace(line))
		}
	}
	return offered
}

func (u researcher) ran(want ...string) {
	u.t.Helper()
	text, _ := os.ReadFile(filepath.Join(u.dir, "ran"))
	got := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' })
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		u.t.Errorf("the jobs did %q, want %q", got, want)
	}
}

// forget waits until only accounting has a job, on the cluster that has it.
func (u researcher) forget(id string) {
	u.t.Helper()
	if u.isAccounted {
		u.awaitForgotten(u.t, id)
		// On a busy machine it hears of the end later than the controller forgets it.
		// Accounted waits for an End, which Slurm 24.11 never writes for a job that it cancels at submission.
		labtest.WaitFor(u.t, "accounting to have the end of job "+id, func() bool {
			states := u.MustRun(u.t, "sacct", "-nXo", "State", "-j", id)
			return states != "" && !strings.Contains(states, "PENDING") && !strings.Contains(states, "RUNNING")
		})
	}
}

const (
	untilMended = "[ -e mended ] || exit 1; "
	evenFail    = "[ -e mended ] || (( SLURM_ARRAY_TASK_ID % 2 )) || exit 1; echo $SLURM_ARRAY_TASK_ID >>ran"
	untilGo     = "until [ -e go ]; do sleep 0.3; done; "
)

// With accounting the controller forgets ended jobs within seconds, so that retry has to do without it.
func TestRetry(t *testing.T) {
	t.Parallel()
	for name, cfg := range map[string]lab.Config{
		"accounting": {Layout: "usage", SharedDatabase: true, Extra: []string{"MinJobAge=2"}},
		"none":       {Layout: "mixed", Extra: []string{"MinJobAge=3600"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg.StandIns, cfg.Extra = true, append(cfg.Extra, lab.FastScheduler, "KillWait=1")
			r := rigOf(t, cfg)
			isAccounted := name == "accounting"
			// In the rush below, a first reading of the cluster may outlast a submission's patience.
			labtest.WaitFor(t, "gsub to read the cluster", func() bool { return r.Run(t, r.gsub, "free").Code == 0 })
			// These mostly wait, so they run at once, however few of the tests may.
			done := make(chan bool)
			for name, test := range retryCases() {
				go func() {
					done <- t.Run(name, func(t *testing.T) {
						dir := filepath.Dir(r.write(t, name+"/.keep", ""))
						test(researcher{r, t, dir, isAccounted, isAccounted || labtest.Version() >= job.Slurm2605})
					})
				}()
			}
			for range retryCases() {
				<-done
			}
		})
	}
}

func retryCases() map[string]func(researcher) {
	return map[string]func(researcher){
		"sweep": retrySweep, "wrap": retryWrap, "arguments": retryArguments, "scripts": retryScripts,
		"environment": retryEnvironment, "settings": retrySettings, "throttle": retryThrottle, "aftercorr": retryAftercorr,
		"cancelled": retryCancelled, "running": retryWhileRunning, "two": retryTwoInputs, "twice": retryNeverTwice,
		"stranger": retryStranger, "gpu": retryWithAGPU,
	}
}

// The sweep has 30 tasks. With GSUB_TEST_SCALE=10 it has 300, and some of them really reach their time limit.
func retrySweep(u researcher) {
	tasks, slow := scaled(30), "false"
	if tasks > 30 {
		slow = `[ "$(squeue -hj ${SLURM_JOB_ID} -o %l | sort -u | head -1)" = 1:00 ]`
	}
	u.save("sweep.sh", fmt.Sprintf(`#SBATCH --array=1-%d --mem=1G --time=%d
case $SLURM_ARRAY_TASK_ID in
*3) (( SLURM_MEM_PER_NODE > 1024 )) || { %s; } ;;
*5) [ -e mended ] || { echo "ModuleNotFoundError: No module named 'scipy'" >&2; exit 1; } ;;
*17) [ -e mended ] || { %s; exit 0; } ;;
*29) %s && sleep 600 ;;
esac
echo $SLURM_ARRAY_TASK_ID $SLURM_MEM_PER_NODE >>ran`, tasks, 1+29*(30/tasks), lab.OutOfMemory, printTraceback, slow))
	u.save("merge.sh", "wc -l <ran >>merged")
	sweep := u.try("gsub sweep.sh").JobID(u.t)
	merge := u.try("gsub -d afterok:" + sweep + " merge.sh").JobID(u.t)
	u.await(sweep)

	type row struct {
		JobID       string `json:"job_id"`
		Name, State string
		Tasks       map[string]int
	}
	listed := func(id string) row {
		rows := answerOf[struct{ Jobs []row }](u.t, u.rig, "jobs").Jobs
		return rows[slices.IndexFunc(rows, func(r row) bool { return r.JobID == id })]
	}
	labtest.WaitFor(u.t, "jobs to count the failures", func() bool {
		got := listed(sweep).Tasks
		return got["out-of-memory"] == tasks/10 && got["failed"] == tasks/10 && got["error-in-log"] == (tasks+83)/100
	})
	why := answerOf[endedAnswer](u.t, u.rig, "why", "sweep.sh")
	batches := 2 + min(1, listed(sweep).Tasks["timeout"])
	if len(why.Tasks) != 2+batches || why.Command != "gsub retry "+sweep || (tasks > 30) != (batches == 3) {
		u.t.Fatalf("%+v", why)
	}

	u.retry("touch mended; gsub retry --dry-run "+sweep, 0, "--mem=2G")
	again := u.retry(why.Command, batches, "job "+merge+" (merge.sh) now waits for")
	u.retry(why.Command, 0, "nothing to submit")
	u.await(append(again, merge)...)
	u.retry(why.Command, 0, fmt.Sprint(tasks, " succeeded"))
	var want []string
	for task := 1; task <= tasks; task++ {
		memory := 1024
		if task%10 == 3 {
			memory = 2048
		}
		want = append(want, fmt.Sprint(task, memory))
	}
	u.ran(want...)
	if got := u.try("cat merged").Stdout; got != fmt.Sprintln(tasks) || listed(merge).State != "COMPLETED" {
		u.t.Errorf("the merge saw %q", got)
	}
}

func retryWrap(u researcher) {
	plain := u.fails(`gsub -J 'my  job' --wrap '` + untilMended + `echo "a  b" $SLURM_JOB_NAME \$0 >>ran'`)
	unsure := u.fails(`sbatch --wrap '` + untilMended + `echo >>ran c -o x'`)
	u.forget(unsure)
	u.forget(plain)
	again := u.retry("touch mended; gsub retry "+plain, 1, "")
	command := "gsub retry " + unsure
	if u.isAccounted {
		command = u.refused(command, "where the text of its --wrap ends")[1]
	}
	u.await(append(again, u.retry(command, 1, "")...)...)
	u.ran("a  b my job $0", "c -o x")
}

func retryArguments(u researcher) {
	u.save("a.sh", untilMended+`echo $# "$1" >>ran`)
	one, two, quoted := u.try(`sbatch a.sh '$(x);"'`).JobID(u.t), u.try("gsub a.sh x y").JobID(u.t), u.fails("gsub a.sh 'p q'")
	u.await(one, two)
	u.try("touch mended")
	if !u.hasSubmitLine && labtest.Version() != job.Slurm2205 {
		u.refused("gsub retry "+one, "does not show them")
		u.await(u.retry("gsub retry "+one+" a.sh z", 1, "")...)
		u.ran("1 z")
		return
	}
	again := u.retry("cd /; gsub retry "+one, 1, "in the folder "+u.dir)
	command := "gsub retry " + two
	if !u.hasSubmitLine {
		command = u.refused(command, "arguments were parted")[0]
	}
	again = append(again, u.retry(command, 1, "")...)
	again = append(again, u.retry(u.refused("gsub retry "+quoted, "arguments were parted")[1], 1, "")...)
	u.await(again...)
	u.ran(`1 $(x);"`, "2 x", "1 p q")
}

func retryScripts(u researcher) {
	for _, name := range []string{"stdin", "gone", "edited", "reused"} {
		u.save(name+".sh", "#SBATCH --mem=1G\n"+untilMended+"echo "+name+" >>ran")
	}
	stdin, gone := u.try("gsub <stdin.sh").JobID(u.t), u.try("gsub gone.sh").JobID(u.t)
	edited, reused := u.try("gsub edited.sh").JobID(u.t), u.try("gsub reused.sh").JobID(u.t)
	u.await(stdin, gone, edited, reused)
	u.forget(stdin)
	u.forget(gone)
	u.try("sleep 1; rm gone.sh; touch mended")
	u.save("edited.sh", "#SBATCH --mem=3G\necho mended $SLURM_MEM_PER_NODE >>ran")
	u.save("reused.sh", "true other work")
	u.try("gsub reused.sh")
	u.refused("gsub retry "+reused, "may now do other work")
	again := u.retry("gsub retry "+edited, 1, "has changed since")
	if u.isAccounted {
		u.refused("gsub retry "+gone, "is gone")
		u.refused("gsub retry "+stdin, "standard input")
		u.await(append(again, u.retry("gsub retry "+stdin+" stdin.sh", 1, "")...)...)
		u.ran("mended 3072", "stdin")
		return
	}
	u.await(append(again, u.retry("gsub retry "+stdin+" "+gone, 2, "Slurm's copy")...)...)
	u.ran("mended 3072", "stdin", "gone")
}

func retryEnvironment(u researcher) {
	u.save("e.sh", untilMended+"echo $SAMPLE >>ran")
	u.save("count.sh", "[ $SLURM_ARRAY_TASK_ID != $SLURM_ARRAY_TASK_COUNT ]")
	inherited, exported := u.try("SAMPLE=a gsub e.sh").JobID(u.t), u.try("gsub --export=ALL,SAMPLE=b e.sh").JobID(u.t)
	counted := u.fails("gsub -a 1-2 count.sh")
	u.await(inherited, exported)
	u.refused("gsub retry "+counted, "$SLURM_ARRAY_TASK_COUNT")
	offered := u.refused("touch mended; SAMPLE=wrong gsub retry "+inherited, "$SAMPLE")
	again := u.retry("export SAMPLE=a; "+offered[0], 1, "")
	command := "SAMPLE=wrong gsub retry " + exported
	if !u.hasSubmitLine {
		u.refused(command, "$SAMPLE")
		command += " --export=ALL,SAMPLE=b"
	}
	u.await(append(again, u.retry(command, 1, "")...)...)
	u.ran("a", "b")
}

func retrySettings(u researcher) {
	u.save("s.sh", "#SBATCH --comment='my run' -D sub\n"+untilMended+
		`echo $SLURM_JOB_NAME $SLURM_JOB_PARTITION $SLURM_MEM_PER_NODE $SLURM_CPUS_ON_NODE `+
		`$(squeue -hj $SLURM_JOB_ID -o '%l %k' | cut -d, -f1) >>../ran`)
	u.try("mkdir sub")
	const variables = "SBATCH_JOB_NAME=named SBATCH_PARTITION=cpu SBATCH_MEM_PER_NODE=5G SBATCH_TIMELIMIT=90 "
	// The two are replicas, and the retry of one does not stand for the other.
	const submit = variables + "sbatch --hold -c2 $PWD/s.sh"
	first, second := u.try(submit).JobID(u.t), u.try(submit).JobID(u.t)
	u.try("sleep 1; scontrol release " + first + " " + second)
	u.save("g.sh", "exit 1")
	gpu := u.fails("SBATCH_GRES=gpu:1 sbatch g.sh")
	u.await(first, second)
	u.forget(first)
	u.forget(gpu)
	again := u.retry("touch sub/mended; SBATCH_PARTITION=gpu SBATCH_MEM_PER_NODE=1G gsub retry "+first, 1, "")
	u.await(append(again, u.retry("gsub retry "+second+" -c3 --mem=1G -t 5", 1, "")...)...)
	u.ran("named cpu 5120 2 1:30:00 my run", "named cpu 1024 3 5:00 my run")
	if u.isAccounted {
		u.refused("gsub retry "+gpu, "1 GPU")
	} else {
		u.retry("gsub retry --dry-run "+gpu, 0, "--gres=gpu:1")
	}
}

func retryThrottle(u researcher) {
	u.save("t.sh", "[ $SLURM_ARRAY_TASK_ID = 1 ] || exit 1\n"+lab.OutOfMemory)
	id := u.fails("gsub -a 1-2%1 --mem=1G t.sh")
	again := u.retry("gsub retry "+id+" --hold", 2, "")
	first, second := u.Job(u.t, again[0]), u.Job(u.t, again[1])
	if first["ArrayTaskThrottle"] != "1" || second["ArrayTaskThrottle"] != "1" || !strings.Contains(second["Dependency"], again[0]) {
		u.t.Errorf("two tasks could run at once:\n%v\n%v", first, second)
	}
	// What fails again gets twice as much again.
	u.try("scontrol release " + strings.Join(again, " "))
	u.await(again...)
	u.retry("gsub retry --dry-run "+id, 0, "--mem=4G")
}

func retryAftercorr(u researcher) {
	u.save("a.sh", evenFail)
	u.save("b.sh", "grep -qx $SLURM_ARRAY_TASK_ID ran && echo after $SLURM_ARRAY_TASK_ID >>ran")
	first := u.try("gsub -a 1-4 a.sh").JobID(u.t)
	second := u.try("gsub -a 1-4 -d aftercorr:" + first + " b.sh").JobID(u.t)
	last := u.try("gsub -d afterok:" + second + " --wrap 'echo $(wc -l <ran) in all >>ran'").JobID(u.t)
	u.await(first)
	u.retry("touch mended; gsub retry "+first+"_2", 1, "now waits for")
	u.retry("gsub retry "+first, 1, "now waits for")
	u.await(last)
	u.ran("1", "2", "3", "4", "after 1", "after 2", "after 3", "after 4", "8 in all")
}

func retryCancelled(u researcher) {
	u.save("a.sh", "[ -e mended ] && "+strings.TrimSuffix(untilGo, "; ")+"\n"+evenFail)
	u.save("m.sh", "echo $(wc -l <ran) in all >>ran")
	first := u.try("gsub -a 1-2 a.sh").JobID(u.t)
	merge := u.fails("gsub --kill-on-invalid-dep=yes -d afterok:" + first + " m.sh")
	u.forget(merge)
	u.retry("gsub retry "+merge, 0, "first run: gsub retry "+first)
	u.retry("touch mended; gsub retry "+first, 1, "has been cancelled; to submit it again behind the new jobs: gsub retry "+merge)
	again := u.retry("gsub retry "+merge, 1, "--dependency=afterok:")
	u.try("touch go")
	u.await(again...)
	u.ran("1", "2", "2 in all")
}

func retryWhileRunning(u researcher) {
	u.save("a.sh", "[ $SLURM_ARRAY_TASK_ID = 4 ] && { "+untilGo+"[ -e again ] || exit 1; }\n"+evenFail)
	first := u.try("gsub -a 1-4 a.sh").JobID(u.t)
	merge := u.try("gsub -d afterok:" + first + " --wrap 'echo $(wc -l <ran) in all >>ran'").JobID(u.t)
	labtest.WaitFor(u.t, "all but one task to end", func() bool { return slices.Equal(u.queue(u.t, "%i", "-j", first), []string{first + "_4"}) })
	labtest.WaitFor(u.t, "why to say that more may fail", func() bool {
		return strings.Contains(u.try("gsub why "+first).Stdout, "1 did not succeed so far")
	})
	u.await(u.retry("touch mended; gsub retry "+first, 1, "now waits for")...)
	u.try("touch go")
	u.await(first)
	u.retry("touch again; gsub retry "+first, 1, "--array=4 ")
	u.await(merge)
	u.ran("1", "2", "3", "4", "4 in all")
}

// The controller of 22.05 takes a job that it has forgotten to have succeeded.
func retryTwoInputs(u researcher) {
	u.save("a.sh", untilMended+"echo a >>ran")
	u.save("b.sh", untilMended+"echo b >>ran")
	a, b := u.try("gsub -H a.sh").JobID(u.t), u.try("gsub -H b.sh").JobID(u.t)
	merge := u.try("gsub -d afterok:" + a + ":" + b + " --wrap 'echo $(wc -l <ran) in all >>ran'").JobID(u.t)
	u.try("scontrol release " + a + " " + b)
	u.await(a, b)
	u.forget(b)
	u.retry("gsub retry "+merge, 0, "to run that again: gsub retry")
	u.await(u.retry("touch mended; gsub retry "+a, 1, "first run: gsub retry "+b)...)
	u.retry("gsub retry "+b, 1, "now waits for")
	u.await(merge)
	u.ran("a", "b", "2 in all")
}

func retryNeverTwice(u researcher) {
	u.save("a.sh", evenFail)
	first := u.fails("gsub -a 1-4 a.sh")
	// Neither a refused retry nor a failed one by hand passes its options on.
	u.retry("gsub retry "+first+" --mem=900G", 0, "refused")
	u.fails("gsub -a 4 --mem=20M a.sh")
	if plan := u.try("gsub retry --dry-run " + first).Stdout; strings.Contains(plan, "--mem=") || !strings.Contains(plan, "--array=2,4") {
		u.t.Error(plan)
	}
	u.await(u.try("touch mended; gsub -a 2 a.sh").JobID(u.t))
	again := u.retry("gsub retry "+first+" & gsub retry "+first+"; wait", 1, "--array=4 ")
	u.await(again...)
	u.forget(again[0])
	u.retry("gsub retry "+first+" "+again[0]+" --array=1-4", 0, "nothing to submit")
	u.ran("1", "2", "3", "4")
}

// gsub sent the job to the CPU partition, which must not outlast the user's cure.
func retryWithAGPU(u researcher) {
	u.save("a.sh", "exit 1")
	id := u.fails("gsub a.sh")
	u.try("sleep 1")
	u.save("a.sh", "#SBATCH --gres=gpu:1\necho $SLURM_JOB_PARTITION >>ran")
	command := "gsub retry " + id
	if !u.hasSubmitLine {
		command += " -p gpu" // nothing shows that the partition was gsub's choice
	}
	u.await(u.retry(command, 1, "")...)
	u.ran("gpu")
}

func retryStranger(u researcher) {
	labtest.RequireOrdinary(u.t)
	id := u.RunWith(u.t, labtest.Options{Ordinary: true}, "sbatch", "--wrap", "false").JobID(u.t)
	u.await(id)
	u.refused("gsub retry "+id, "belongs to "+u.Ordinary().Name)
	if got := answerOf[endedAnswer](u.t, u.rig, "why", id); got.Cause != "failed" || got.Command != "" {
		u.t.Errorf("%+v", got)
	}
	mine := u.RunWith(u.t, labtest.Options{Ordinary: true}, u.gsub, "retry", "last")
	if !submittedJob.MatchString(mine.Stdout) || !strings.HasPrefix(mine.Stdout, "job "+id) {
		u.t.Errorf("its owner gets %+v", mine)
	}
	u.try("srun -J steps false")
	u.refused("gsub retry steps", "srun or salloc")
}
