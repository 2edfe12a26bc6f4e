package e2e

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gsub/internal/lab/labtest"
)

// skipMissing is for the scripts of other tests, whose programs and files are not there.
const skipMissing = "--gsub-skip=missing-file,missing-command,missing-module,missing-environment"

// warnings lists the ids of the findings above a note.
func (c checked) warnings() string {
	var ids []string
	for _, f := range c.Findings {
		if f.Level != "note" {
			ids = append(ids, f.ID)
		}
	}
	return strings.Join(ids, " ")
}

// folder makes one with these files in the owner's home. DIR in their text stands for its path.
func (r rig) folder(t *testing.T, name string, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(r.Owner().Home, name)
	for file, text := range files {
		r.write(t, filepath.Join(name, file), strings.ReplaceAll(text, "DIR/", dir+"/"))
	}
	return dir
}

func TestJobsThatWouldDieAtOnce(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	t.Run("cases", r.checkPreflightCases)
	t.Run("programs hear nothing", func(t *testing.T) {
		r.write(t, "dies.sh", "#!/bin/bash\npython3 absent.py\n")
		if got := r.Run(t, r.gsub, "--hold", "dies.sh"); got.Stderr != "" || got.Code != 0 {
			t.Errorf("%+v", got)
		}
		person := r.RunWith(t, labtest.Options{Env: []string{"GSUB_VERBOSE=1"}}, r.gsub, "dies.sh")
		if !strings.Contains(person.Stderr, "[missing-file]") || person.Code != 0 {
			t.Errorf("%+v", person)
		}
		snapshot, _ := filepath.Abs("../examples/cluster.json")
		if c := r.check(t, labtest.Options{}, "--snapshot", snapshot, "dies.sh"); len(c.Findings) > 0 {
			t.Errorf("under a snapshot: %+v", c.Findings)
		}
	})
	t.Run("mistyped", func(t *testing.T) {
		r.write(t, "train.sh", "#!/bin/bash\ntrue\n")
		for typed, want := range map[string]string{
			"chekc train.sh": "gsub check train.sh", "-t5 trian.sh": "gsub --time=5 train.sh",
			"check train": "gsub check train.sh", "-t5 check train.sh": "gsub check --time=5 train.sh",
		} {
			got := r.RunWith(t, labtest.Options{Env: []string{"GSUB_VERBOSE=1"}}, r.gsub, strings.Fields(typed)...)
			if !strings.Contains(got.Stderr, ": "+want+"\n") || got.Code == 0 {
				t.Errorf("gsub %s: %+v", typed, got)
			}
		}
	})
	for name, tool := range realTools() {
		t.Run(name, func(t *testing.T) { r.runTwins(t, name, tool) })
	}
}

// checkPreflightCases holds each faulty script and its healthy twin to their labels, which a model wrote.
func (r rig) checkPreflightCases(t *testing.T) {
	var home map[string]string
	homeData, _ := os.ReadFile("testdata/preflight-home.json")
	data, err := os.ReadFile("testdata/preflight.jsonl")
	if err != nil || json.Unmarshal(homeData, &home) != nil {
		t.Fatal("cannot read the cases", err)
	}
	for line := range bytes.Lines(data) {
		var c struct {
			Name, Script, Finding string
			Argv, Unset           []string
			Files                 map[string]string
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		files := maps.Clone(home)
		maps.Copy(files, c.Files)
		files["SCRIPT"] = c.Script
		dir := r.folder(t, c.Name, files)
		env := []string{"HOME=" + dir, "PATH=" + dir + "/bin:" + r.Dir + "/bin:/usr/bin:/bin", "BASH_ENV=",
			"MODULEPATH=" + dir + "/modules", "CONDA_EXE=" + dir + "/conda/bin/conda"}
		if !slices.Contains(c.Unset, "BASH_FUNC_module%%") {
			env = append(env, "BASH_FUNC_module%%=() { :; }")
		}
		if got := r.check(t, labtest.Options{Dir: dir, Env: env}, c.Argv...); got.warnings() != c.Finding {
			t.Errorf("%s: want %q, got %+v", c.Name, c.Finding, got.Findings)
		}
	}
}

// twins are a job that dies, the finding that it must get, and a job that differs only in being healthy.
type twins struct{ finding, faulty, healthy string }

// realTool is what a login shell has set up, with jobs that use it.
type realTool struct {
	needs string // a program that the tests' packages do not include
	login string
	jobs  []twins
}

func realTools() map[string]realTool {
	moduleJobs := []twins{
		{"missing-module", "module load gcc/13", "module load gcc/12"},
		{"missing-module", "module load fftw", "module load gcc fftw\nfft"},
		{"missing-command", "module load gcc\nfft", "module load gcc fftw/3\nsrun fft"},
	}
	const mambaHook = "eval \"$(micromamba shell hook --shell bash)\"\n"
	return map[string]realTool{
		"shell": {login: ":", jobs: []twins{
			{"syntax-error", "if true; then\n./sim", "if true; then\n./sim\nfi"},
			{"missing-file", "cd dta", "cd data"},
			{"missing-file", "./sim < absent", "./sim > made\n./sim < made"},
			{"missing-file", "./plain", "bash plain"},
			{"missing-file", `cd "$(dirname "$0")"; ./sim`, `cd "$SLURM_SUBMIT_DIR"; ./sim`},
			{"missing-command", "sim", "srun sim"},
			{"missing-command", "module list", ". /usr/share/lmod/lmod/init/bash\nmodule list"},
			{"missing-environment", ". vnev/bin/activate\nfft", ". venv/bin/activate\nfft"},
			{"export-without-all", "#SBATCH --export=NIL\nexport A=1\nSRUN /usr/bin/printenv A",
				"#SBATCH --export=NIL\nexport A=1 SLURM_EXPORT_ENV=ALL\nSRUN /usr/bin/printenv A"},
		}},
		"lmod":    {login: ". /usr/share/lmod/lmod/init/bash", jobs: moduleJobs},
		"modules": {needs: "modulecmd", login: `eval "$(modulecmd bash autoinit)"; . "$MODULESHOME/init/bash"`, jobs: moduleJobs},
		"micromamba": {
			needs: "micromamba",
			// To create it again would take the environment from the jobs that already run.
			login: "export MAMBA_ROOT_PREFIX=$PWD/mamba; [ -d mamba/envs/stats ] || micromamba create -qy --offline -n stats",
			jobs: []twins{
				{"missing-command", "micromamba activate stats", mambaHook + "micromamba activate stats"},
				{"missing-environment", mambaHook + "micromamba activate stat", "micromamba run -n stats true"},
				{"missing-command", mambaHook + "micromamba activate stats\nfft", mambaHook + "micromamba activate stats\n./sim"},
			},
		},
	}
}

// runTwins checks each job and then runs it, from a shell that has the real tool.
func (r rig) runTwins(t *testing.T, name string, tool realTool) {
	if _, err := exec.LookPath(tool.needs); tool.needs != "" && err != nil {
		t.Skip(err)
	}
	dir := r.folder(t, name, map[string]string{
		"sim": "#!/bin/sh\n", "plain": "true\n", "data/in": "", "sw/fft": "#!/bin/sh\n",
		"venv/bin/activate": "PATH=DIR/sw:$PATH\n",
		"modules/gcc/12":    "#%Module\nprepend-path MODULEPATH DIR/for-gcc\n",
		"for-gcc/fftw/3.3":  "#%Module\nprepend-path PATH DIR/sw\n",
	})
	if err := os.Chmod(filepath.Join(dir, "plain"), 0o644); err != nil {
		t.Fatal(err)
	}
	// Under --export=NIL the job has no variable that would lead srun to this cluster.
	srun := "SLURM_CONF=" + r.Dir + "/slurm.conf " + r.Dir + "/bin/srun"
	states := map[string]string{}
	for _, pair := range tool.jobs {
		for body, finding := range map[string]string{pair.faulty: pair.finding, pair.healthy: ""} {
			r.write(t, name+"/job.sh", "#!/bin/bash -e\n"+strings.ReplaceAll(body, "SRUN", srun)+"\n")
			shell := "export MODULEPATH=$PWD/modules; " + tool.login + ` >&2; "$0" check --json job.sh >&3; sbatch job.sh`
			submitted := r.RunWith(t, labtest.Options{Dir: dir}, "bash", "-c", "exec 3>checked; "+shell, r.gsub)
			var c checked
			if err := json.Unmarshal([]byte(r.read(t, name+"/checked")), &c); err != nil || c.warnings() != finding {
				t.Errorf("%q: want %q, got %+v, %v", body, finding, c.Findings, err)
			}
			states[submitted.JobID(t)] = map[bool]string{true: "COMPLETED", false: "FAILED"}[finding == ""]
		}
	}
	for id, want := range states {
		if got := r.WaitState(t, id, "COMPLETED", "FAILED")["JobState"]; got != want {
			t.Errorf("job %s is %s, want %s:\n%s", id, got, want, r.read(t, name+"/slurm-"+id+".out"))
		}
	}
}
