//go:build clients

package clients

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// The program of each client prints job=ID and answer=42 from inside its job.
func TestClients(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "mixed", Extra: []string{lab.FastScheduler}})
	for _, test := range []struct {
		name    string
		conda   string // the package of a Python client
		command string
		printed string
		record  string // plain sbatch would give Partition=all, and none of the rest
	}{
		{name: "submitit-cpu", conda: "submitit=1.5.4", command: "python run_submitit.py cpu",
			printed: "gpus=0", record: "Partition=cpu"},
		{name: "submitit-gpu", conda: "submitit=1.5.4", command: "python run_submitit.py gpu",
			printed: "gpus=1 cpus=4", record: "Partition=gpu NumCPUs=4"},
		{name: "dask", conda: "dask-jobqueue=0.9.0", command: "python run_dask.py", record: "Partition=cpu"},
		{name: "parsl", conda: "parsl=2026.4.20", command: "python run_parsl.py", record: "Partition=cpu"},
		// This executor looks up the default partition and names it.
		{name: "snakemake-slurm", command: "snakemake --slurm --jobs=1 --max-status-checks-per-second=1",
			record: "Partition=all ExcNodeList=a[1-2],v[1-2]"},
		{name: "snakemake-cluster", command: "snakemake --cluster=sbatch --jobs=1", record: "Partition=cpu"},
		{name: "batchtools", command: "Rscript run_batchtools.R", record: "Partition=cpu"},
	} {
		t.Run(test.name, func(t *testing.T) {
			defer c.Reset(t)
			output := runClient(t, c, test.conda, test.command)
			match := regexp.MustCompile(`job=(\d+) answer=42\b`).FindStringSubmatch(output)
			if match == nil {
				t.Fatalf("no result in:\n%s", output)
			}
			if !strings.Contains(output, test.printed) {
				t.Errorf("the job did not see %s:\n%s", test.printed, output)
			}
			id := match[1]
			// A client that mistook gsub's words for sbatch's would hold another id.
			if !regexp.MustCompile(`(submitted=|SLURM jobid |external jobid 'Submitted batch job )` + id + `\b`).MatchString(output) {
				t.Errorf("the client does not know its job as %s:\n%s", id, output)
			}
			record := c.Job(t, id)
			for field := range strings.FieldsSeq(test.record) {
				if name, want, _ := strings.Cut(field, "="); record[name] != want {
					t.Errorf("the controller has %s=%s, want %s", name, record[name], want)
				}
			}
			refuseAlarms(t, c, id, record["WorkDir"])
		})
	}
}

// runClient returns all that a client prints, in a folder with the files of testdata and with gsub first on PATH as sbatch.
func runClient(t *testing.T, c *labtest.Cluster, conda, command string) string {
	t.Helper()
	dir, link := t.TempDir(), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(labtest.Gsub(t), filepath.Join(link, "sbatch")); err != nil {
		t.Fatal(err)
	}
	path := []string{link, filepath.Join(c.Dir, "bin"), os.Getenv("PATH")}
	if conda != "" {
		path = append([]string{filepath.Join(condaEnv(t, conda), "bin")}, path...)
	}
	options := labtest.Options{Dir: dir, Env: []string{"PATH=" + strings.Join(path, ":"), "GSUB_SITE=" + os.DevNull}}
	got := c.RunWith(t, options, "timeout", append([]string{"--kill-after=10", "300"}, strings.Fields(command)...)...)
	if got.Code != 0 {
		t.Fatalf("%s: exit status %d\n%s%s", command, got.Code, got.Stdout, got.Stderr)
	}
	if strings.Contains(got.Stdout+got.Stderr, "gsub:") {
		t.Errorf("gsub spoke to a program:\n%s%s", got.Stdout, got.Stderr)
	}
	return got.Stdout + got.Stderr
}

func condaEnv(t *testing.T, client string) string {
	t.Helper()
	install := exec.Command("../../scripts/conda-env", "python=3.12", client)
	install.Stderr = os.Stderr
	dir, err := install.Output()
	if err != nil {
		t.Fatalf("installing %s: %v", client, err)
	}
	return strings.TrimSpace(string(dir))
}

// refuseAlarms checks the script of a job that has worked, about which any warning would be false.
func refuseAlarms(t *testing.T, c *labtest.Cluster, id, dir string) {
	t.Helper()
	script := filepath.Join(t.TempDir(), "job.sh")
	c.MustRun(t, "scontrol", "write", "batch_script", id, script)
	got := c.RunWith(t, labtest.Options{Dir: dir, Env: []string{"GSUB_SITE=" + os.DevNull}}, labtest.Gsub(t), "check", "--json", script)
	var report struct{ Findings []struct{ ID, Level string } }
	if err := json.Unmarshal([]byte(got.Stdout), &report); err != nil || got.Code != 0 {
		text, _ := os.ReadFile(script)
		t.Errorf("gsub check: exit status %d\n%s%s\non the script:\n%s", got.Code, got.Stdout, got.Stderr, text)
	}
	t.Logf("findings: %v", report.Findings)
}
