package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
	"gsub/internal/release"
)

func guidedFields(t *testing.T, c *labtest.Cluster, id, want string) {
	t.Helper()
	fields := c.Job(t, id)
	for _, field := range strings.Fields(want) {
		if name, value, _ := strings.Cut(field, "="); fields[name] != value {
			t.Errorf("job %s has %s=%s, want %s", id, name, fields[name], value)
		}
	}
}

func guidedWrite(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func guidedRead(t *testing.T, dir, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// guidedPassesCheck fails the test unless gsub check has no warning, and plain sbatch finds the job a place.
func guidedPassesCheck(t *testing.T, c *labtest.Cluster, dir, name string, env ...string) {
	t.Helper()
	for _, command := range [][]string{{labtest.Gsub(t), "check"}, {"sbatch", "--test-only"}} {
		if got := c.RunWith(t, labtest.Options{Dir: dir, Env: env}, command[0], command[1], "./"+name); got.Code != 0 {
			t.Errorf("%s: %+v\n%s", command[1], got, guidedRead(t, dir, name))
		}
	}
}

func TestGuidedSubmission(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "mixed", Extra: []string{lab.FastScheduler}})

	t.Run("a GPU job in seven answers", func(t *testing.T) {
		r := guidedStart(t, c, guidedSetup{})
		for _, step := range [][2]string{{"What should the job run?", "echo $SLURM_CPUS_PER_TASK"}, {"8 of 8 free now", "v100"},
			{"How many? (up to 4)", ""}, {"[4 CPUs, 46G]", ""}, {"[1 hour]", ""}, {"[echo]", ""}, {"where: partition gpu why:", ""}} {
			r.expect(step[0])
			r.answer(step[1])
		}
		id := r.jobID()
		c.WaitState(t, id, "COMPLETED")
		guidedFields(t, c, id, "Partition=gpu NumCPUs=4 MinMemoryNode=46G TimeLimit=01:00:00 JobName=echo")
		if got := guidedRead(t, r.dir, "echo-"+id+".out"); got != "4\n" {
			t.Errorf("the job printed %q", got)
		}
		guidedPassesCheck(t, c, r.dir, "echo.sbatch")
	})

	t.Run("bad answers get the limit, and submitting alone leaves no file", func(t *testing.T) {
		r := guidedStart(t, c, guidedSetup{})
		r.answer("echo 'open", "true", "v100", "many", "5", "2", "17", "1T", "16 apples", "4 cpus, 16 GB", "8 days", "4", "90m", "",
			"more", "sbatch", "-C amd", "--mail-typo=END", "stray", "--comment=a&b", "--hold", "submit only")
		r.expect("no: bash cannot read", "no: many is not a whole number", "at most 4 v100 GPUs", "at most 16 CPUs", "at most 187G",
			"not a size", "at most 7 days", "4 needs a unit", "have no v100", "mail-typo", "stray is not an option", "put quotes round")
		guidedFields(t, c, r.jobID(), "Partition=gpu NumCPUs=4 MinMemoryNode=16G TimeLimit=01:30:00 Reason=JobHeldUser")
		if files := r.files(); files != nil {
			t.Errorf("it left %q", files)
		}
	})

	t.Run("the review tells what the job will not find", func(t *testing.T) {
		dir := t.TempDir()
		guidedWrite(t, dir, "train.sh", "true\n")
		r := guidedStart(t, c, guidedSetup{dir: dir, args: []string{"--", "bash", "trian.sh"}})
		r.answer("no GPU", "", "", "", "quit")
		r.expect("[missing-file]", "train.sh")
		r.wait(0)
	})

	t.Run("a warning is heeded or turned off", func(t *testing.T) {
		r := guidedStart(t, c, guidedSetup{args: []string{"--", "true"}})
		r.answer("a100", "", "64", "change", "63", "keep", "2 days", "", "save only")
		r.expect("taking 64", "taking 63", "#GSUB skip=strands-gpus")
		r.wait(0)
		guidedPassesCheck(t, c, r.dir, "true.sbatch")
	})

	t.Run("going back, an array and two nodes", func(t *testing.T) {
		r := guidedStart(t, c, guidedSetup{args: []string{"--", "echo run $SLURM_ARRAY_TASK_ID part $SLURM_PROCID"}})
		r.answer("a100", "", "", "", "", "go back", "GPUs", "v100", "", "", "", "more", "array", "5-3", "3-3", "more", "nodes", "3", "2", "")
		r.expect("[8 CPUs, 62G]", "[4 CPUs, 46G]", "no: write numbers", "at most 2 nodes")
		id := r.jobID()
		c.WaitState(t, id, "COMPLETED")
		if got := guidedRead(t, r.dir, "echo-"+id+"_3.out"); !strings.Contains(got, "run 3 part 0\n") || !strings.Contains(got, "run 3 part 1\n") {
			t.Errorf("the job printed %q", got)
		}
		guidedPassesCheck(t, c, r.dir, "echo.sbatch")
	})

	t.Run("an existing script", func(t *testing.T) {
		const body = "\n# it's mine\necho \"$1\" # as it was\n"
		const old = "#!/bin/sh\n#SBATCH -J old -t 30 --comment='a b'\n#SBATCH -G v100:1 -c2 --mem-per-cpu=1G # small\n" + body
		dir := t.TempDir()
		guidedWrite(t, dir, "old.sh", old)
		r := guidedStart(t, c, guidedSetup{dir: dir, args: []string{"old.sh"}})
		r.answer("", "", "2h", "", "save only", "", "")
		r.expect("--gpus=v100:1", "[2 CPUs, 1G per CPU]", "[30 minutes]", "[old]", "old.sh exists")
		r.wait(0)
		got := guidedRead(t, dir, "old-2.sh")
		if guidedRead(t, dir, "old.sh") != old || !strings.HasPrefix(got, "#!/bin/sh\n") || !strings.HasSuffix(got, body) || !strings.Contains(got, "1G # small\n") {
			t.Errorf("it saved:\n%s", got)
		}
		id := c.RunWith(t, labtest.Options{Dir: dir}, "sbatch", "-H", "old-2.sh").JobID(t)
		guidedFields(t, c, id, "JobName=old TimeLimit=02:00:00 MinMemoryCPU=1G CPUs/Task=2")

		r = guidedStart(t, c, guidedSetup{dir: dir, args: []string{"old.sh"}})
		r.answer("no GPU", "8G", "", "", "save only", "overwrite")
		r.wait(0)
		if got := guidedRead(t, dir, "old.sh"); strings.Contains(got, "v100") || !strings.Contains(got, "--mem=8G") {
			t.Errorf("it saved:\n%s", got)
		}
		guidedPassesCheck(t, c, dir, "old.sh")
	})

	t.Run("the site's rules", func(t *testing.T) {
		rules := "GSUB_SITE=" + guidedWrite(t, t.TempDir(), "site.toml", `version = 1
rule = [{ id = "v", when.gpu_type = "v100", level = "deny" },
  { id = "a", when.gpu_type = "a100", require = { gpus = "..2", cpus_per_gpu = "..6" }, level = "deny" },
  { id = "t", require.time = "10m..4h", level = "deny" },
  { id = "c", require.given = "comment", level = "deny", message = "say what it is for" }]`)
		r := guidedStart(t, c, guidedSetup{args: []string{"--", "true"}, env: []string{rules}})
		r.answer("a100", "3", "1", "7", "", "5h", "5m", "4h", "", "more", "sbatch", "--comment=thesis", "save only")
		if menu := r.expect("How many? (up to 2)"); strings.Contains(menu, "v100") {
			t.Errorf("a denied type is on offer: %s", menu)
		}
		r.expect("at most 2 a100", "[6 CPUs, 62G]", "at most 6 CPUs", "at most 4 hours", "no:", "denied: say what it is for")
		if menu := r.expect("Which?"); strings.Contains(menu, "submit only") {
			t.Errorf("a denied job can be submitted: %s", menu)
		}
		r.wait(0)
		guidedPassesCheck(t, c, r.dir, "true.sbatch", rules)
	})

	t.Run("a terminal that answers no query", func(t *testing.T) {
		r := guidedStart(t, c, guidedSetup{mute: true})
		r.expect("What should the job run?")
		r.answer("true", "4", "", "", "", "", "3")
		r.wait(0)
		if got := guidedRead(t, r.dir, "true.sbatch"); !strings.Contains(got, "--gres=gpu:v100:1") {
			t.Errorf("it saved:\n%s", got)
		}
	})

	t.Run("no terminal", func(t *testing.T) {
		if got := c.Run(t, labtest.Gsub(t), "new"); got.Code != 2 || got.Stdout != "" || !strings.Contains(got.Stderr, "not a terminal") {
			t.Errorf("got %+v", got)
		}
	})
}

func TestGuidedStopsAtAnyPoint(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "mixed", NoNodes: true})
	questions := []string{"job run?", "need a GPU?", "How many?", "and memory?", "How long", "A name", "What now?"}
	answers := []string{"true", "a100", "", "", "", ""}
	for how, stop := range map[string]func(*guidedRun){
		"Ctrl-C":  func(r *guidedRun) { _, _ = r.keys.WriteString("\x03") },
		"Ctrl-D":  func(r *guidedRun) { _, _ = r.keys.WriteString("\x04") },
		"SIGTERM": func(r *guidedRun) { _ = r.process.Process.Signal(syscall.SIGTERM) },
		"hang-up": func(r *guidedRun) { r.keys.Close() },
	} {
		for _, terminal := range []string{"xterm", "dumb"} {
			for i, question := range questions {
				r := guidedStart(t, c, guidedSetup{env: []string{"TERM=" + terminal}})
				for j := range i {
					r.expect(questions[j])
					r.answer(answers[j])
				}
				r.expect(question)
				stop(r)
				if how == "hang-up" {
					r.wait(130, -1) // the signal may come after the end of input
				} else {
					r.wait(130)
					r.expect("nothing was submitted")
					r.mu.Lock()
					printed := string(r.printed)
					r.mu.Unlock()
					if r.mode() != r.modeBefore || strings.LastIndex(printed, "\x1b[?25l") > strings.LastIndex(printed, "\x1b[?25h") {
						t.Errorf("%s at %q did not restore the terminal", how, question)
					}
				}
				if files := r.files(); files != nil {
					t.Errorf("%s at %q left %q", how, question, files)
				}
			}
		}
	}
	if jobs := c.MustRun(t, "squeue", "--noheader", "--states=all"); jobs != "" {
		t.Errorf("submitted: %s", jobs)
	}
}

func TestGuidedScriptsSuitEveryLayout(t *testing.T) {
	for _, layout := range lab.Layouts() {
		t.Run(layout, func(t *testing.T) {
			if layout == "restricted" && !labtest.Version().Has(release.RestrictedCores) {
				return // this release has no such setting
			}
			// Until a node with several types of GPU has registered, the controller does not add them up.
			c := labtest.Start(t, lab.Config{Layout: layout, NoNodes: layout != "condo"})
			var env []string
			if layout == "qos" {
				env = []string{"SBATCH_ACCOUNT=physics"} // which spares that question
			}
			for choice, choices := 1, 2; choice <= choices; choice++ {
				r := guidedStart(t, c, guidedSetup{args: []string{"--", "true"}, env: append(env, "TERM=dumb")})
				choices = strings.Count(r.expect("Which, from"), ") ")
				r.answer(strconv.Itoa(choice))
				// Take the most GPUs on offer, and then every default.
				if r.expect("]", "? ", "["); choice > 1 {
					if _, most, asked := strings.Cut(r.text(), "How many? (up to "); asked {
						most, _, _ = strings.Cut(most, ")")
						r.answer(most)
					}
				}
				r.answer("", "", "", "save only")
				r.wait(0)
				if choices < 2 || strings.Contains(r.text(), "no:") {
					t.Errorf("choice %d of %d: %s", choice, choices, r.text())
				}
				guidedPassesCheck(t, c, r.dir, "true.sbatch", env...)
			}
		})
	}
}

func TestGuidedFindsAccountAndQOS(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "qos", NoNodes: true, Extra: []string{
		"#sacctmgr add qos special", "#sacctmgr add user $USERS Account=biology QOS=normal,special DefaultQOS=normal",
		"PartitionName=biology AllowQos=special"}})
	r := guidedStart(t, c, guidedSetup{args: []string{"--", "true"}})
	r.answer("physics", "no GPU", "", "20 days", "", "", "go back", "account", "biology", "no GPU", "", "20 days", "save only")
	r.expect("Which account", "at most 7 days", "where: partition cpu", "(up to 30 days)", "where: partition biology")
	r.wait(0)
	guidedPassesCheck(t, c, r.dir, "true.sbatch")
	guidedFields(t, c, c.RunWith(t, labtest.Options{Dir: r.dir}, "sbatch", "-H", "true.sbatch").JobID(t), "Account=biology QOS=special Partition=biology")
}

func TestGuidedKeepsOutOfPrivatePartitions(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "condo", NoNodes: true})
	r := guidedStart(t, c, guidedSetup{args: []string{"--", "true"}})
	r.answer("no GPU", "", "5 days", "", "go back", "GPUs", "h200", "", "", "5 days", "1 day", "quit")
	r.expect("where: partition scavenge why:", "another job may stop this one", "at most 1 day", "where: partition scavenge_gpu")
	r.wait(0)
	if files := r.files(); files != nil {
		t.Errorf("quitting left %q", files)
	}
}
