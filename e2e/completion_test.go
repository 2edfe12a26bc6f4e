package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// completionValues asks as a shell would, and returns the candidates without their descriptions.
func completionValues(t *testing.T, c *labtest.Cluster, words ...string) []string {
	t.Helper()
	got := c.Run(t, labtest.Gsub(t), append([]string{"__completeNoDesc"}, words...)...)
	lines := strings.Split(strings.TrimSpace(got.Stdout), "\n")
	if got.Code != 0 || got.Stderr != "" || !strings.HasPrefix(lines[len(lines)-1], ":") {
		t.Fatalf("%q: %+v", words, got)
	}
	return lines[:len(lines)-1]
}

// completionExpect retries, since a busy machine can make one Tab give up.
func completionExpect(t *testing.T, c *labtest.Cluster, line, want string) {
	t.Helper()
	var got string
	labtest.WaitFor(t, "an answer to "+line, func() bool {
		got = strings.Join(completionValues(t, c, strings.Split(line, " ")...), " ")
		return got != "" || want == ""
	})
	if got != want {
		t.Errorf("%q offers %q, want %q", line, got, want)
	}
}

func TestCompletionOfLiveNames(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "mixed", NoNodes: true, Extra: []string{"Licenses=matlab:3"}})
	me := c.Owner().Name
	for _, reservation := range []string{"mine Nodes=cpu1 Users=" + me, "gpus Nodes=v1 Users=" + me, "theirs Nodes=cpu2 Users=daemon"} {
		c.MustRun(t, "scontrol", strings.Fields("create reservation StartTime=now+1day Duration=60 ReservationName="+reservation)...)
	}
	single := c.Run(t, "sbatch", "--hold", "--wrap=true").JobID(t)
	array := c.Run(t, "sbatch", "--hold", "--array=1-5", "--wrap=true").JobID(t)

	completionExpect(t, c, "--reservation ", "mine gpus")
	completionExpect(t, c, "-G1 --reservation ", "gpus")
	completionExpect(t, c, "-L ", "matlab")
	for _, start := range []string{"srun", "--gsub srun", "check srun", "check --snapshot x --json srun"} {
		completionExpect(t, c, start+" -W 5 --pty -G1 -p ", "all gpu")
		completionExpect(t, c, start+" --pt", "--pty")
	}
	completionExpect(t, c, "salloc --no-s", "--no-shell")
	for _, command := range []string{"srun", "salloc"} {
		if got := c.Run(t, labtest.Gsub(t), "--gsub", "__completeAt", "1", command, "--").Stdout; !strings.Contains(got, "--x11") || strings.Contains(got, "--gsub") {
			t.Errorf("the real %s is offered %q", command, got)
		}
	}
	completionExpect(t, c, "why ", array+" "+single)
	completionExpect(t, c, "-d afterok:"+array+":", "afterok:"+array+":"+single)
	completionExpect(t, c, "completion ", "bash zsh fish")
	completionExpect(t, c, "free --json -G1 -p ", "all gpu")
	completionExpect(t, c, "--gsub check --fix -G1 -p ", "all gpu")
	if got, want := slices.Contains(completionValues(t, c, "--"), "--segment"), c.Slurm.Within(job.Slurm2411, 0); got != want {
		t.Errorf("Slurm %s: offering --segment is %v", c.Slurm, got)
	}

	// Real sbatch judges what was offered.
	for _, line := range []string{"-G1 -t 1-0 -p ", "-c20 --gres=gpu:", "-pcpu -C ", "-Gv100:1 -w ", "--mail-type=", "--hint=", "--gres-flags=", "-m ", "--profile=",
		"--begin=", "--cpu-freq=", "-G1 --gpu-freq=", "-n1 -G1 --gpu-bind=c", "--mem-bind=", "--propagate=", "--signal=B:", "--open-mode=", "--exclusive=u",
		"--acctg-freq=", "--export=", "--no-kill=", "--wait-all-nodes=", "--kill-on-invalid-dep=", "-pleftover -t ", "-m block:", "-m block,"} {
		words := strings.Split(line, " ")
		values := completionValues(t, c, words...)
		if len(values) == 0 {
			t.Errorf("%q offers nothing", line)
		}
		for _, value := range values {
			if strings.ContainsAny(value[len(value)-1:], ":=@") {
				value += "1"
			}
			if value != "arbitrary" && !strings.HasSuffix(value, ",") { // these take more than a number
				c.Run(t, "sbatch", slices.Concat(words[:len(words)-1], []string{value, "--hold", "--wrap=true"})...).JobID(t)
			}
		}
	}

	// Warm, it starts no child: these would leave a mark.
	bin := t.TempDir()
	for _, name := range []string{"scontrol", "sinfo", "squeue", "sbatch"} {
		completionWrite(t, filepath.Join(bin, name), "#!/bin/sh\n: >"+bin+"/ran\n")
	}
	c.MustRun(t, labtest.Gsub(t), "free")
	got := c.RunWith(t, labtest.Options{Env: []string{"PATH=" + bin}}, labtest.Gsub(t), "__complete", "-p", "g")
	if _, err := os.Stat(filepath.Join(bin, "ran")); err == nil || !strings.HasPrefix(got.Stdout, "gpu\t") {
		t.Errorf("a warm completion ran a command, or gave %q", got.Stdout)
	}
}

func TestCompletionWithoutController(t *testing.T) {
	for name, fault := range map[string]func(*lab.Cluster) error{"dead": (*lab.Cluster).KillController, "frozen": (*lab.Cluster).Freeze} {
		t.Run(name, func(t *testing.T) {
			c := labtest.Start(t, lab.Config{Layout: "single", NoNodes: true})
			if err := fault(c.Cluster); err != nil {
				t.Fatal(err)
			}
			for _, line := range []string{"-p ", "--reservation ", "why ", "-d afterok:", "-L "} {
				completionExpect(t, c, line, "")
			}
			completionExpect(t, c, "--partit", "--partition")
			completionExpect(t, c, "--open-mode ", "append truncate")
		})
	}
}

func TestCompletionOfAccounts(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "qos", NoNodes: true})
	c.MustRun(t, labtest.Gsub(t), "free")
	completionExpect(t, c, "-A p", "physics")
	completionExpect(t, c, "-A b", "")
	completionExpect(t, c, "-A physics -q ", "normal")
	completionExpect(t, c, "-A physics -p ", "cpu gpu teaching") // the GPU that gpu demands may yet be typed
}
