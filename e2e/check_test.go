package e2e

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

func TestCheckShowsTheRequestAndSubmitsNothing(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Layout: "mixed", NoNodes: true})
	r.write(t, "job.sh", "#!/bin/sh\n#SBATCH -t 5\n#SBATCH --gres=gpu:1\ntrue\n")
	c := r.check(t, labtest.Options{Env: []string{"SBATCH_ACCOUNT=lab"}}, "-J", "--json", "--gsub-skip=near-miss", "job.sh", "x")
	origins := c.Options["gres"].Origin + " " + c.Options["account"].Origin + " " + c.Options["job-name"].Origin
	if want := []string{"-J", "--json", "--partition=gpu", "--cpus-per-gpu=4", "--ntasks=1", "job.sh", "x"}; !reflect.DeepEqual(c.Argv, want) || c.code != 0 ||
		origins != "job.sh:3 SBATCH_ACCOUNT command line" {
		t.Errorf("%+v", c)
	}
	if c := r.check(t, labtest.Options{Env: []string{"GSUB_MODE=advise"}}, "job.sh"); len(c.Added) != 0 || len(c.Advised) != 3 || len(c.Argv) != 1 {
		t.Errorf("advising: %+v", c)
	}
	for call, want := range map[string]int{
		"-G1": 0, "-c1 job.sh": 0, "--mem=16 job.sh": 1, "-t 1h job.sh": 1, "--help": 0,
		"": 2, "absent.sh": 2, "--snapshot absent.json job.sh": 2, "-x n[1-999999999] job.sh": 2, "-n1 : -n1 job.sh": 2,
	} {
		if result := r.Run(t, r.gsub, append([]string{"check"}, strings.Fields(call)...)...); result.Code != want || (want == 2) != (result.Stderr != "") {
			t.Errorf("check %s: %+v, want %d", call, result, want)
		}
	}
	if jobs := r.queue(t, "%i"); len(jobs) > 0 {
		t.Errorf("check submitted %v", jobs)
	}
}

func TestFixMakesAScriptThatSbatchTakes(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Layout: "mixed", NoNodes: true})
	path := r.write(t, "real.sh", "\ufeff#!/bin/sh\r\n#SBATCH \u2013t\u00a05\r\n#SBACTH -c 3\r\ncd /\r\n#SBATCH --gres=gpu:1\r\ntrue\r\n")
	r.MustRun(t, "sh", "-c", "chmod 750 real.sh; ln -s real.sh job.sh")
	result := r.Run(t, r.gsub, "check", "--fix", "job.sh")
	info, err := os.Stat(path)
	if result.Code != 0 || !strings.Contains(result.Stdout, "\n+#SBATCH -c 3\n") || err != nil || info.Mode() != 0o750 {
		t.Fatalf("%+v, %v", result, err)
	}
	record := r.Job(t, r.Run(t, "sbatch", "-H", "real.sh").JobID(t))
	if record["TimeLimit"] != "00:05:00" || record["CPUs/Task"] != "3" || !strings.Contains(record["TresPerNode"], "gpu:1") {
		t.Errorf("the fixed script is:\n%s", r.read(t, "real.sh"))
	}
}

// With a slurm.conf that lacks the partitions, as on some login nodes, the settings come from the controller.
func TestSettingsAreTheSameFromFileAndController(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Layout: "condo", NoNodes: true, Extra: []string{"EnforcePartLimits=ANY", "MaxMemPerCPU=9000", "DefCpuPerGPU=2", "JobSubmitPlugins=logging"}})
	const snapshot = `$GSUB site snapshot | grep -v '"taken"'`
	whole := r.shell(t, snapshot)
	slim := r.shell(t, `grep -Ev '^(PartitionName|DefMem|MaxMem|Enforce|Preempt|DefCpu|JobSubmit)' $SLURM_CONF >slim.conf; SLURM_CONF=$PWD/slim.conf `+snapshot)
	if whole.Stdout != slim.Stdout || !strings.Contains(whole.Stdout, `"logging"`) {
		t.Errorf("from the file:\n%.900s\nfrom the controller:\n%.900s%s", whole.Stdout, slim.Stdout, slim.Stderr)
	}
}
