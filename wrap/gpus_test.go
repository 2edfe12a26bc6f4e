package wrap

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// sbatch -v shows GPU requests as typed, so here the controller says what they mean.
func TestGPUCountsAgreeWithTheController(t *testing.T) {
	t.Parallel()
	c := labtest.Start(t, lab.Config{Extra: []string{
		lab.FastScheduler, "NodeName=a[1-2] Gres=gpu:a100:16", "NodeName=v[1-2] Gres=gpu:v100:16",
	}})
	granted := regexp.MustCompile(`JOB_GRES=gpu:(\w+):(\d+)`)
	submitted := map[string]*job.Request{}
	for _, args := range []string{
		"--gres=gpu", "--gres=gpu:v100", "--gres=gpu:a100:2", "--gres=gpu:1,gpu:2", "--gres=gpu:2,gpu:0", "--gres=gpu:0",
		"--gres=gres/gpu:2", "--gres=gres:gpu:2", "--gres=gpu=2", "--gres=gpu:v100=3", "--gres=gpu:1,", "--gres=",
		"--gres=none -G1", "-G v100", "-G a100=2", "-G0", "--gpus= --gpus-per-node=2,", "--gpus-per-node=2 --gres=gpu:1",
		"--gpus-per-task=2", "--gpus-per-task=v100:1", "--gpus-per-task=v100", "--gpus-per-task=0",
		"--tres-per-task=gres/gpu:2", "--tres-per-task=cpu=2,gres:gpu:v100:1", "--tres-per-task=gres/gpu",
	} {
		argv := append(strings.Fields(args), "-N1", "-n1", "--wrap=sleep 60")
		r := Grammar{Slurm: c.Slurm, PluginsKnown: true}.Parse(Call{Args: argv}, job.Script{}).Request
		if r.Understood() && len(r.Foreign) == 0 {
			submitted[c.Run(t, "sbatch", argv...).JobID(t)] = r
		}
	}
	for id, r := range submitted {
		c.WaitState(t, id, "RUNNING")
		var want, got job.GRES
		for _, list := range [][]job.GRES{r.GRESPerNode, r.GRESPerJob, r.GRESPerTask} {
			for _, item := range list {
				want = item
			}
		}
		if match := granted.FindStringSubmatch(c.MustRun(t, "scontrol", "-d", "show", "job", id)); match != nil {
			got.Type, got.Count = match[1], must(strconv.ParseInt(match[2], 10, 64))
		}
		if got.Count != want.Count || want.Type != "" && got.Type != want.Type {
			t.Errorf("%v: gsub reads %+v, and the job got %+v", r.Options, want, got)
		}
	}
	if len(submitted) < 15 {
		t.Errorf("only %d spellings were understood", len(submitted))
	}
}
