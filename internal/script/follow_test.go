package script

import (
	"fmt"
	"strings"
	"testing"

	"gsub/internal/job"
)

func TestFollowedScripts(t *testing.T) {
	files := folder{
		"run.sh": "x $1 $A $B\n", "set.sh": "A=1\ncd sub\n", "sub/in.sh": "\nx\n", "tool": bash + "x\n",
		"outer.sh": "bash \"$(dirname \"$0\")/sub/in.sh\"\n", "crlf.sh": byteOrderMark + "#!/bin/sh\r\nx a\r\n",
		"exits.sh": "exit 1\n", "loop.sh": "x\n. ./loop.sh\n",
	}
	for body, want := range map[string]string{
		"A=1; export B=2; bash -eu run.sh a": "x [a] _ [2] at run.sh:1",
		"A=1; B=2; source run.sh":            "x [one] [1] [2] at run.sh:1",
		". ./set.sh; x $A; sh in.sh":         "x [1] in /job/sub; x in /job/sub at sub/in.sh:2",
		"sh set.sh; x $A":                    "x _",
		"./tool; srun tool; tool":            "x at tool:2; x at tool:2",
		"bash $WORK/in.sh; sh < sub/in.sh":   "x at sub/in.sh:2; x at sub/in.sh:2",
		"if a; then ./outer.sh & fi":         "x unsure background at sub/in.sh:2",
		"sh crlf.sh":                         "x [a] at crlf.sh:2",
		"sh exits.sh; x; . ./exits.sh; x":    "x",
		"echo y > tool; ./tool":              "",
		"sh absent.sh; x":                    "x",
		". ./loop.sh":                        strings.Repeat("; x at loop.sh:1", maxFileDepth)[2:],
	} {
		if got := calls(readIn(files, body)); got != want {
			t.Errorf("%q:\n got %s\nwant %s", body, got, want)
		}
	}
}

func TestCallsAreFoundInAnyFileThatTheJobStarts(t *testing.T) {
	for _, c := range []struct{ body, file, start string }{
		{"./next.sh", "next.sh", bash},
		{"source next.sh", "next.sh", ""},
		{"cd sub && sh next.sh", "sub/next.sh", ""},
		{"cd $SLURM_TMPDIR/copy; python3 -u a.py", "a.py", ""},
		{"python -m pkg.main", "pkg/main.py", ""},
		{"python -m pkg", "pkg/__main__.py", ""},
		{"torchrun --nproc 2 a.py", "a.py", ""},
		{"apptainer exec i.sif Rscript a.R", "a.R", ""},
		{"./driver", "driver", "#!/usr/bin/perl\n"},
		{"helper", "/home/u/bin/helper", bash},
		{"parallel 'bash next.sh {}' ::: a", "next.sh", ""},
		{"cp old.sh next.sh; sh next.sh", "next.sh", ""},
		{"make all", "Makefile", ""},
	} {
		for call, found := range map[string]func(Body) bool{
			"sbatch": func(b Body) bool { return b.CallsSbatch },
			"srun":   func(b Body) bool { return b.CallsSrun && b.Launcher },
			"mpirun": func(b Body) bool { return b.Reaches },
		} {
			if b := readIn(folder{c.file: c.start + call + " a\n"}, c.body); !found(b) || b.UnreadFile != "" {
				t.Errorf("%s: no %s in %+v", c.body, call, b)
			}
			b := readIn(folder{c.file: c.start + "# " + call + "\n"}, c.body)
			if b.CallsSbatch || b.CallsSrun {
				t.Errorf("%s: a comment on %s counts", c.body, call)
			}
		}
	}
}

func TestAFileThatIsNotReadIsUnknown(t *testing.T) {
	files := folder{
		"hung.sh": hung, "hung.py": hung, "/home/u/bin/stuck": hung, "large.py": strings.Repeat("x\n", maxFileSize),
		"old.csh": "setenv A 1\n", "broken.sh": "if a\n", "deep.sh": "sh deep.sh\n",
		"a.out": "\x7fELF\x00" + strings.Repeat("sbatch ", maxFileSize), "/home/u/bin/shim": bash + "exec \"$(lookup)/a.sh\"\n",
	}
	var many, heavy string
	for i := range maxFiles + 1 {
		files[fmt.Sprint(i, ".py")], files[fmt.Sprint(i, ".R")] = "pass\n", strings.Repeat("\n", maxAllFiles/maxFiles)
		many += fmt.Sprintf("python %d.py\n", i)
		heavy += fmt.Sprintf("Rscript %d.R\n", i)
	}
	for body, want := range map[string]string{
		"sh hung.sh": "hung.sh, which gsub did not read: no answer", "python hung.py": "no answer", "stuck": "no answer",
		"python large.py": "too large", "./old.csh": "csh", "bash broken.sh": "cannot parse", "sh deep.sh": "scripts deep",
		"bash $STEP": "only when the job runs", many: "32 files", heavy: "2 MiB",
		"./a.out": "", "sh absent.sh": "", "shim": "", "source ~/.bashrc; . $CONDA/bin/activate": "", "cat hung.sh": "",
		"source $(conda info --base)/etc/profile.d/conda.sh": "", `eval "$(conda shell.bash hook)"`: "",
		"source activate ml": "", ". $EBROOTGROMACS/bin/GMXRC": "", "source $MODULESHOME/init/bash": "",
		". $SPACK_ROOT/share/spack/setup-env.sh": "", "source $ONEAPI/setvars.sh": "", `source "$VENV/bin/activate"`: "",
	} {
		b := readIn(files, body)
		if (b.UnreadFile == "") != (want == "") || !strings.Contains(b.UnreadFile, want) || b.CallsSbatch {
			t.Errorf("%.40q: got %q, want %q", body, b.UnreadFile, want)
		}
	}
}

func TestWhatTheJobInherits(t *testing.T) {
	env := []string{"A=old", "A=1", "B=2", "HOME=/h"}
	for export, want := range map[string]string{
		"":          "x [1] [2] [/h] [/from]",
		"ALL,B=3":   "x [1] [3] [/h] [/from]",
		"NONE":      "x _ _ [/h] [/from]",
		"A":         "x [1] _ [/h] [/from]",
		"B='3,4',A": "x [1] _ [/h] [/from]",
	} {
		r := &job.Request{Dir: "/job", Options: map[string]job.Option{}}
		if export != "" {
			r.Options["export"] = job.Option{Value: export}
		}
		b := Read(job.Script{Text: "x $A $B $HOME $SLURM_SUBMIT_DIR"}, SettingOf(r, "/from", env, nil))
		if got := calls(b); got != want {
			t.Errorf("--export=%s: got %s, want %s", export, got, want)
		}
	}
}
