package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// standIn records, for each copy of a program, its node, the GPUs that it sees and its arguments.
const standIn = `#!/bin/sh
echo "$SLURMD_NODENAME [$CUDA_VISIBLE_DEVICES] $*" > "ran-$SLURM_PROCID"
`

// guidedSave writes a script for a command, adds the files that it needs, checks it, and returns its path.
func guidedSave(t *testing.T, c *labtest.Cluster, command, answers, path string) string {
	t.Helper()
	r := guidedStart(t, c, guidedSetup{args: []string{"--", command}, env: []string{path}})
	r.answer(strings.Split(answers+"save only", ",")...)
	r.wait(0)
	name := r.files()[0]
	for file := range strings.FieldsSeq("fit.py cli.py sweep.py solver") {
		if err := os.WriteFile(filepath.Join(r.dir, file), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	guidedPassesCheck(t, c, r.dir, name, path)
	return filepath.Join(r.dir, name)
}

func TestGuidedLaunches(t *testing.T) {
	t.Parallel()
	c := labtest.Start(t, lab.Config{Layout: "mixed", Extra: []string{lab.FastScheduler}})
	bin := t.TempDir()
	for name := range strings.FieldsSeq("torchrun accelerate deepspeed python vllm mpirun bwa") {
		if err := os.WriteFile(filepath.Join(bin, name), []byte(standIn), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	path := "PATH=" + bin + ":" + strings.TrimSpace(c.MustRun(t, "printenv", "PATH"))
	const (
		twoV100s   = "v100,2,,,,"
		twoNodes   = "more,nodes,2,"
		torch      = " [0,1] --nnodes=2 --nproc_per_node=2 --rdzv_backend=c10d --rdzv_endpoint=v1:PORT --rdzv_id=JOB fit.py --lr 1"
		accelerate = " [0,1] launch --multi_gpu --num_machines=2 --num_processes=4 --machine_rank=RANK --main_process_ip=v1 --main_process_port=PORT fit.py"
		deepspeed  = " [0,1] --hostfile=DIR/hosts-JOB --no_ssh --node_rank=RANK --master_addr=v1 --master_port=PORT fit.py"
		lightning  = " [0,1] cli.py fit --trainer.strategy=ddp --trainer.devices=2 --trainer.num_nodes=2"
	)
	for _, tc := range []struct {
		command, answers string
		want             []string // for each copy, in the order of their ranks
	}{
		{"torchrun --standalone fit.py --lr 1", twoV100s + twoNodes, []string{"v1" + torch, "v2" + torch}},
		{"torchrun --nproc_per_node=3 fit.py", "v100,,,,,", []string{"v1 [0,1,2] --standalone --nproc_per_node=3 fit.py"}},
		{"accelerate launch fit.py", twoV100s + twoNodes, []string{"v1" + accelerate, "v2" + accelerate}},
		{"deepspeed fit.py", twoV100s + twoNodes, []string{"v1" + deepspeed, "v2" + deepspeed}},
		{"python cli.py fit --trainer.strategy=ddp", twoV100s + twoNodes, []string{"v1" + lightning, "v1" + lightning, "v2" + lightning, "v2" + lightning}},
		{"vllm serve m", twoV100s, []string{"v1 [0,1] serve m --tensor-parallel-size=2"}},
		{"mpirun ./solver", "no GPU,6,,," + twoNodes, []string{"cpu1 [] -np 12 ./solver"}},
		{"python sweep.py $SLURM_ARRAY_TASK_ID", "no GPU,,,,,7-7,", []string{"cpu1 [] sweep.py 7"}},
		{"bwa mem ref a.fq", "no GPU,6,,,", []string{"cpu1 [] mem -t 6 ref a.fq"}},
		{"bwa mem -t 12 ref a.fq", "no GPU,,,,", []string{"cpu1 [] mem -t 12 ref a.fq"}},
	} {
		t.Run(tc.command, func(t *testing.T) {
			if !strings.Contains(tc.command, "ARRAY") {
				guidedSave(t, c, tc.command, tc.answers+"more,outlive,by itself,,", path)
			}
			name := guidedSave(t, c, tc.command, tc.answers, path)
			dir := filepath.Dir(name)
			partition := "--partition=gpu"
			if strings.HasPrefix(tc.answers, "no GPU") {
				partition = "--partition=cpu"
			}
			id := c.RunWith(t, labtest.Options{Dir: dir, Env: []string{path}}, "sbatch", partition, name).JobID(t)
			c.WaitState(t, id, "COMPLETED")
			n, _ := strconv.Atoi(id)
			var got, want []string
			records, _ := filepath.Glob(filepath.Join(dir, "ran-*"))
			for _, record := range records {
				got = append(got, strings.TrimSpace(guidedRead(t, "", record)))
			}
			for rank, line := range tc.want {
				want = append(want, strings.NewReplacer("PORT", strconv.Itoa(20000+n), "JOB", id, "DIR", dir, "RANK", strconv.Itoa(rank)).Replace(line))
			}
			if !slices.Equal(got, want) {
				t.Errorf("got  %q\nwant %q from:\n%s", got, want, guidedRead(t, "", name))
			}
			if strings.HasPrefix(tc.command, "deepspeed") && guidedRead(t, dir, "hosts-"+id) != "v1 slots=2\nv2 slots=2\n" {
				t.Errorf("its hosts are %q", guidedRead(t, dir, "hosts-"+id))
			}
		})
	}
}

func TestGuidedBorrowing(t *testing.T) {
	t.Parallel()
	c := labtest.Start(t, lab.Config{Layout: "scavenge"})
	r := guidedStart(t, c, guidedSetup{args: []string{"--", "true"}})
	r.answer("no GPU", "", "", "", "borrow", "save and submit")
	r.expect("be stopped and restarted", "#GSUB borrow", "stop borrowing")
	if job := c.Job(t, r.jobID()); !strings.Contains(job["Partition"], "scavenge") || job["Requeue"] != "1" {
		t.Errorf("the job is %v", job)
	}
}
