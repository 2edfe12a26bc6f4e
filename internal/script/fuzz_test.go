package script

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"gsub/internal/job"
)

func addSeeds(f *testing.F) {
	for body := range gpuBodies() {
		f.Add(bash + body + "\n#SBATCH -G1\n")
	}
	f.Add(bash + "trap a USR1; srun -ln2 sh x $((SLURM_ARRAY_TASK_ID)) &\nxargs -0P8 apptainer exec -eB a i.sif A=1 b\n")
	for _, c := range flawCases() {
		f.Add(c.text)
	}
	for _, c := range fixCases() {
		f.Add(c.broken)
	}
}

func FuzzScan(f *testing.F) {
	addSeeds(f)
	f.Fuzz(checkScan)
}

func checkScan(t *testing.T, text string) {
	body, lines := scanText(text), lineOf(text, len(text))
	if p := body.GPUProgram; p.Name != "" && (!body.HintsAtGPU || p.Line < 1 || p.Line > lines) {
		t.Errorf("got %+v in %d lines", body, lines)
	}
	setting := Setting{
		Slurm: map[string]string{"SLURM_NTASKS": "4", "SLURM_CPUS_PER_TASK": "", ArrayIndex: ""},
		Dir:   "/job", Args: []string{"a"}, ArgsKnown: true, Files: folder{"x": text},
	}
	inJob := Read(job.Script{Text: text}, setting)
	inJob.TrapsOf("USR1")
	for _, run := range inJob.Runs {
		if run.Line < 1 || run.Line > lines || strings.ContainsAny(run.Name, placeholders) {
			t.Errorf("got %+v in %d lines", run, lines)
		}
	}
	WriteLaunch(text, Size{SeveralNodes: true, GPUs: true, CPUsPerTask: true})
	for _, ignored := range body.Ignored {
		if line := Line(strings.TrimPrefix(text, byteOrderMark), ignored.Line); line != ignored.Text {
			t.Errorf("got %+v, but the line is %q", ignored, line)
		}
	}
	for _, flaw := range Flaws(text) {
		if flaw.Line < 1 || flaw.Line > lines || strings.ContainsFunc(flaw.Message, unicode.IsControl) {
			t.Errorf("got %+v in %d lines", flaw, lines)
		}
	}
}

func FuzzFix(f *testing.F) {
	addSeeds(f)
	f.Fuzz(checkFix)
}

func checkFix(t *testing.T, text string) {
	fixed, changes := Fix(text)
	if (fixed == text) != (len(changes) == 0) {
		t.Errorf("%q became %q by %q", text, fixed, changes)
	}
	if again, changes := Fix(fixed); again != fixed || changes != nil {
		t.Errorf("%q became %q by %q", fixed, again, changes)
	}
	if strings.HasPrefix(text, "#!") && !strings.Contains(text, "\r") && !slices.Equal(commandLines(text), commandLines(fixed)) {
		t.Errorf("the commands of %q became %q", text, fixed)
	}
}

func commandLines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		line = trimIndent(line)
		return line == "" || hasAnyPrefix(line, "#", "SBATCH")
	})
}

// TestRandomScripts joins pieces that matter to us, which changing single bytes seldom makes.
func TestRandomScripts(t *testing.T) {
	pieces := []string{
		bash, "\n", "\n", "\n#SBATCH ", "\n#SBATCH ", "\n #SBATCH ", "\n#SBACTH ", "\n#sbatch ", "\nSBATCH ", "\n# SBATCH ", "-c2 ", "-p ", "--mem", "-J a",
		" ", "=", "x", "#", "\r", "\\", "'", `"`, "`", "$(", "(", ")", "${", "}", "{ ", "\u00a0", "\u200b", "\ufeff", "\u2013", "“", "”",
		"\ntrue\n", "\nif a; then ", "\nfi\n", "case a in ", ";;", " esac", "[[ ", " ]]", " <<E", "\nE\n", " || ", " && ", "torchrun ", "bash -c ", "srun ",
		"\nA=", "$A", "$((", "A*", "))", "${A:-", "export ", "eval ", "--nnodes ", "apptainer exec ", "bwa mem ", "python ", "-m ", "'' ", "mpirun ",
		"$SLURM_ARRAY_TASK_ID", "trap ", "sh x", "make -sj", "i.sif ", "dorado ", "--dist-url ",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := 0; i < 20_000 && !t.Failed(); i++ {
		var text strings.Builder
		if i%4 != 0 {
			text.WriteString(bash)
		}
		for range random.IntN(16) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkScan(t, text.String())
		checkFix(t, text.String())
	}
}
