package wrap

import (
	"bufio"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gsub/internal/job"
)

func forSrunAndSalloc(t *testing.T, test func(*testing.T, *oracle)) {
	t.Parallel()
	for _, command := range []job.Command{job.Srun, job.Salloc} {
		t.Run(command.String(), func(t *testing.T) {
			t.Parallel()
			o := newOracle(t)
			o.grammar.Command = command
			test(t, o)
		})
	}
}

// merged returns what the command prints with -v, and stops it before it waits for a controller.
func (o *oracle) merged(t *testing.T, call Call) string {
	t.Helper()
	cmd := o.Command(o.grammar.Command.String(), call.Args...)
	cmd.Env, cmd.Dir = append(cmd.Env, call.Env...), call.Dir
	stderr, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start ", cmd)
	}
	var said strings.Builder
	for lines := bufio.NewScanner(stderr); !strings.Contains(said.String(), "end of defined options") && lines.Scan(); {
		said.WriteString(strings.Replace(lines.Text(), cmd.Args[0]+": ", "sbatch: ", 1) + "\n")
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	return said.String()
}

// judgeCommand fails the test if gsub sees a fault that the command does not, or reads an accepted call otherwise.
// gsub need not foresee every refusal, as it does not judge the values of these commands' own options.
func (o *oracle) judgeCommand(t *testing.T, args, env []string) verdict {
	t.Helper()
	call := Call{Args: append([]string{"-v"}, args...), Env: env, Dir: o.dir}
	request, stderr := o.grammar.Read(call).Request, o.merged(t, call)
	shown, passed := shownOptions(stderr)
	refusedLater := o.Slurm == job.Slurm2205 && request.Has("cpus-per-gpu") && request.Has("cpus-per-task")
	var differences []string
	switch {
	case request.Unknown != "" && len(request.Faults) == 0:
		return unknown
	case !passed:
		return refused
	case len(request.Faults) > 0 && !refusedLater:
		differences = append(differences, "it is accepted, but gsub says: "+request.Faults[0].Message)
	case len(request.Foreign) > 0:
		differences = append(differences, "it knows "+request.Foreign[0].String())
	case request.Has("nodelist") && request.Has("ntasks"), o.Slurm == job.Slurm2205 && request.TasksPerNode > 0 && request.MaxNodes > request.MinNodes:
		// These rewrite --nodes to suit the tasks before they print it.
	default:
		differences = compare(request, shown, stderr)
	}
	if len(differences) > 0 {
		t.Errorf("%s\nargs %q\nenv %q\n%s", strings.Join(differences, "; "), args, env, stderr)
	}
	return accepted
}

func TestTablesAgreeWithSrunAndSalloc(t *testing.T) {
	forSrunAndSalloc(t, func(t *testing.T, o *oracle) {
		name := o.grammar.Command.String()
		extra, err := o.grammar.AskPlugins(t.Context(), o.Command(name).Path, append(o.Env(), "SLURM_NTASKS=x", "SALLOC_TIMELIMIT=x"))
		if err != nil || len(extra) > 0 {
			t.Errorf("%s has more options: %v, %v", name, extra, err)
		}
		// getopt's own complaints tell whether a name exists, and what it takes. --usage ends a call that has none.
		said := func(args ...string) string { return o.Run(t, name, args...).Stderr }
		everyName := slices.Concat(builtin[:], srunOwn[:], sallocOwn[:])
		slices.SortFunc(everyName, byName)
		for _, row := range slices.CompactFunc(everyName, func(a, b Spec) bool { return a.Name == b.Name }) {
			var got string
			complaints := said("--"+row.Name+"=1", "--usage")
			switch {
			case strings.Contains(complaints, "unrecognized option"), strings.Contains(complaints, "is ambiguous"):
				got = "none"
			case strings.Contains(complaints, "doesn't allow an argument"):
				got = fmt.Sprint(Flag)
			case strings.Contains(o.merged(t, Call{Args: []string{"-v", "--" + row.Name}}), "requires an argument"):
				got = fmt.Sprint(Required)
			default:
				got = fmt.Sprint(Optional)
			}
			want := "none"
			if found := o.grammar.matches(row.Name); len(found) == 1 {
				want = fmt.Sprint(found[0].Arity)
			}
			if got != want {
				t.Errorf("--%s has arity %s, and %s in the table: %s", row.Name, got, want, complaints)
			}
		}
		for _, letter := range []byte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") {
			spec, known := o.grammar.short(letter)
			complaints := o.merged(t, Call{Args: []string{"-v", "-" + string(letter)}})
			if known == strings.Contains(complaints, "invalid option") || (spec.Arity == Required) != strings.Contains(complaints, "requires an argument") {
				t.Errorf("-%c is %+v, but: %s", letter, spec, complaints)
			}
		}
	})
}

// setsNoOption matches the variables that say how to reach Slurm, or that set something which no option names.
var setsNoOption = regexp.MustCompile(`SWITCH$|^SLURM_(CONF.*|SPANK_|JWT|WORKING_CLUSTER|JOB_NODELIST)$`)

// Every name in the three programs is tried, so a variable that the table lacks shows as well as one that it invents.
func TestVariablesAgreeWithSrunAndSalloc(t *testing.T) {
	forSrunAndSalloc(t, func(t *testing.T, o *oracle) {
		names := map[string]bool{}
		for _, command := range []job.Command{job.Sbatch, job.Srun, job.Salloc} {
			program := must(os.ReadFile(o.Command(command.String()).Path))
			for _, name := range regexp.MustCompile(`S(?:LURMD?|RUN|ALLOC|BATCH)_[A-Z0-9_]+`).FindAll(program, -1) {
				names[string(name)] = true
			}
			for _, spec := range (Grammar{Command: command}).Specs() {
				names[spec.Variable] = true
			}
		}
		read := 0
		for _, name := range slices.Sorted(maps.Keys(names)) {
			if name == "" || setsNoOption.MatchString(name) {
				continue
			}
			value := "1"
			options := o.grammar.readVariables([]string{name + "=1"}).options
			if len(options) > 0 && options[0].HasValue {
				usual, _ := values(options[0].Name)
				value, read = usual[0], read+1
			}
			got := o.judgeCommand(t, []string{"true"}, []string{name + "=" + value})
			if got == refused && len(options) == 0 && !strings.HasSuffix(name, "_POWER") {
				t.Errorf("%s=1 is refused, so it is read", name)
			}
		}
		if read < 30 {
			t.Errorf("only %d variables with values were tried", read)
		}
	})
}

func TestAgreesWithSrunAndSallocOnGeneratedCalls(t *testing.T) {
	forSrunAndSalloc(t, func(t *testing.T, o *oracle) {
		g, count := generator{Rand: rand.New(rand.NewPCG(*seed, 2))}, *requests/4
		anyRelease := Grammar{Command: o.grammar.Command}
		verdicts := map[verdict]int{}
		for range count {
			var args, env []string
			family := strings.Fields(pick(g, families()...))
			for range 1 + g.IntN(4) {
				spec, _ := anyRelease.named(pick(g, family...))
				if g.chance(25) {
					spec = pick(g, anyRelease.Specs()...)
				}
				usual, odd := values(spec.Name)
				value := pick(g, usual...)
				if g.chance(8) {
					value = pick(g, odd...)
				}
				variables := []string{spec.Variable}
				for _, row := range strongerVariables {
					if row.Name == spec.Name {
						variables = append(variables, row.Variable)
					}
				}
				switch name := pick(g, variables...); {
				case spec.Name == "x11", spec.Name == "debugger-test": // one looks for a display, and the other sets more options
				case name != "" && spec.Arity == Required && g.chance(35):
					env = append(slices.DeleteFunc(env, func(e string) bool { return strings.HasPrefix(e, name+"=") }), name+"="+value)
				default:
					args = append(args, g.spell(spec, value)...)
				}
			}
			args = append(args, strings.Fields(pick(g, "true", "true", "-- true", "true -c0 --gsub-off"))...)
			verdicts[o.judgeCommand(t, args, env)]++
		}
		if t.Log(verdicts); verdicts[accepted] < count/2 || verdicts[unknown] > count/4 {
			t.Errorf("the sample is too lopsided to prove agreement: %v", verdicts)
		}
	})
}

func TestWhatTheCommandRuns(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "run.sh", "#!/usr/bin/env bash\n#SBATCH -c0\nmpirun a\n")
	writeFile(t, dir, "run.py", "#!/usr/bin/python\nmpirun = 1\n")
	for _, c := range []struct {
		command             job.Command
		args, text, unknown string
	}{
		{job.Srun, "-W 3 python a;b -c0", "srun python 'a;b' -c0", ""},
		{job.Srun, "-I 3 echo", "srun 3 echo", ""},
		{job.Srun, "--pty /bin/bash -l", "", ""},
		{job.Srun, "bash -c x", "srun bash -c x", ""},
		{job.Srun, "-- echo : b", "srun echo : b", heterogeneous},
		{job.Srun, "--jobi 7 a", "srun a", "it is a step, not a job"},
		{job.Srun, "--gres-flags=allow-task-sharing a", "srun a", "its --gres-flags let tasks share GPUs"},
		{job.Srun, "--mpi=list", "", noJob},
		{job.Salloc, "-N2", "", ""},
		{job.Salloc, "echo : b", "echo : b", ""},
		{job.Salloc, "-n1 : -n2 a", "a", heterogeneous},
		{job.Salloc, "./run.sh", "./run.sh\n#!/usr/bin/env bash\n#SBATCH -c0\nmpirun a\n", ""},
		{job.Salloc, "./run.py", "./run.py", ""},
	} {
		r := Grammar{Command: c.command}.Read(Call{Args: strings.Fields(c.args), Dir: dir}).Request
		if r.Script.Text != c.text || r.Unknown != c.unknown || len(r.Faults) > 0 {
			t.Errorf("%v %s: %q, %q, %v", c.command, c.args, r.Script.Text, r.Unknown, r.Faults)
		}
	}
}

func TestIsStep(t *testing.T) {
	for _, c := range []struct {
		command   job.Command
		env, args string
		want      bool
	}{
		{job.Srun, "SLURM_JOB_ID=7", "a", true}, {job.Srun, "SLURM_JOB_ID=", "a", true}, {job.Srun, "SLURM_JOBID=7", "a", false},
		{job.Srun, "", "--jobi=7 a", true}, {job.Srun, "", "-lZ a", true}, {job.Srun, "", "a --jobid=7", false},
		{job.Salloc, "SLURM_JOB_ID=7", "", false}, {job.Sbatch, "SLURM_JOB_ID=7", "", false},
	} {
		if got := (Grammar{Command: c.command}).Split(strings.Fields(c.args)).IsStep([]string{c.env}); got != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestMarked(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"bin/srun", "a b/srun"} {
		if err := os.Chmod(writeFile(t, root, name, ""), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		command         job.Command
		dir, args, want string
	}{
		{job.Sbatch, "bin", "-c0 job.sh", "gsub/sbatch"}, {job.Srun, "bin", "a --nope", "gsub/srun"},
		{job.Sbatch, "bin", "job.sh a", "gsub/sbatch"}, {job.Sbatch, "bin", "job.sh a b", "gsub/./sbatch"},
		{job.Sbatch, "bin", "--nope=1", ""}, {job.Sbatch, "bin", "-p", ""}, {job.Sbatch, "bin", "--hold=1", ""}, {job.Srun, "bin", "--gpu a", ""},
		{job.Salloc, "bin", "a", "gsub/salloc"}, {job.Salloc, "bin", "--no-shell", "gsub/salloc"},
		{job.Salloc, "bin", "-G1", root + "/bin/./salloc"}, {job.Salloc, "a b", "", ""}, {job.Salloc, "alone", "", ""},
	} {
		program := Sbatch{Path: filepath.Join(root, c.dir, c.command.String()), command: c.command}
		if got := program.Marked(Grammar{Command: c.command}.Split(strings.Fields(c.args))).name; got != c.want {
			t.Errorf("%+v: %q", c, got)
		}
	}
}
