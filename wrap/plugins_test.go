package wrap

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"gsub/internal/job"
	"gsub/internal/lab/labtest"
	"gsub/internal/release"
)

func (o *oracle) plugins(t *testing.T, v job.Version) []Spec {
	t.Helper()
	specs, err := Grammar{Slurm: v}.AskPlugins(t.Context(), o.Command("sbatch").Path,
		append(o.Env(), "SBATCH_DEBUG=yes"))
	if err != nil {
		t.Fatal(err)
	}
	return specs
}

func TestTableAgreesWithSbatch(t *testing.T) {
	t.Parallel()
	o := newOracle(t)
	if extra := o.plugins(t, o.Slurm); len(extra) > 0 {
		t.Errorf("sbatch has more options: %v", extra)
	}
	for _, spec := range (Grammar{}).Specs() {
		// The bad time stops sbatch unless the option takes it for a value.
		o.judge(t, sample{Argv: []string{"--" + spec.Name, "--time=x", "SCRIPT"}, Script: gpuScript})
	}
}

func TestRealPlugin(t *testing.T) {
	t.Parallel()
	o := newOracle(t)
	library := labtest.Library(t, string(must(os.ReadFile("testdata/plugin.c"))), fmt.Sprintf("-DRELEASE=%d", int(o.Slurm)/100<<16|int(o.Slurm)%100<<8))
	writeFile(t, o.Dir, "plugstack.conf", "required "+library+"\n")

	required, optional := Required, Optional
	if !o.Slurm.Has(release.Autocomplete) {
		required, optional = Valued, Valued
	}
	want := []Spec{
		{Name: "image", Arity: required}, {Name: "writable"}, {Name: "scratch", Arity: optional},
		{Name: "gpu", Arity: required}, {Name: "partner", Arity: required},
	}
	for _, v := range []job.Version{o.Slurm, 0} {
		if o.grammar.Plugins = o.plugins(t, v); !reflect.DeepEqual(o.grammar.Plugins, want) {
			t.Fatalf("as release %v: got %+v", v, o.grammar.Plugins)
		}
	}

	for _, command := range []job.Command{job.Srun, job.Salloc} {
		got, err := Grammar{Command: command, Slurm: o.Slurm}.AskPlugins(t.Context(), o.Command(command.String()).Path, o.Env())
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%v: got %+v, %v", command, got, err)
		}
	}

	script := "#!/bin/sh\n#SBATCH --ima x --writable\n#SBATCH -G1\n"
	for args, want := range map[string]verdict{
		"--image=x --scratch=1 --gpu=2 SCRIPT": accepted, "--writable SCRIPT": accepted, "--part=a SCRIPT": refused,
		"--other SCRIPT": refused, "--other=x SCRIPT": refused, "--image -c2 SCRIPT": unknown, "--scratch SCRIPT": unknown,
	} {
		if want == unknown && required == Required {
			want = accepted
		}
		if got := o.judge(t, sample{Argv: strings.Fields(args), Script: script}); got != want {
			t.Errorf("%s is %s, want %s", args, got, want)
		}
	}

	call := Call{Args: []string{"--writable", "job.sh"}, Dir: o.dir}
	first := Grammar{Slurm: o.Slurm}.Read(call)
	if second := o.grammar.Reread(call, first); !first.NeedsPlugins || second.NeedsPlugins || !second.Request.Understood() || !second.Request.WantsGPU() {
		t.Errorf("first %+v, then %+v", first.Request, second.Request)
	}
}

// A wrapper that pipes through a logger, or a busy host, delivers the list after the command has ended.
func TestPluginsAreReadToTheEnd(t *testing.T) {
	path := writeFile(t, t.TempDir(), "sbatch", "#!/bin/sh\n(sleep 0.3; echo --partition=; echo \"--$NAME$SBATCH_DEBUG=\") &\n")
	if err := os.Chmod(path, 0o755); err != nil {
		t.Fatal(err)
	}
	got, err := Grammar{Slurm: 2411}.AskPlugins(t.Context(), path,
		[]string{"PATH=" + os.Getenv("PATH"), "NAME=image", "SBATCH_DEBUG=yes"})
	if want := []Spec{{Name: "image", Arity: Required}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzPluginLists(f *testing.F) {
	f.Add("--partition=\n--a=\n--a \n--b\n\nOptions provided by plugins:\n      --c=X  text\n")
	f.Fuzz(func(t *testing.T, text string) {
		table, _ := Grammar{}.pluginsInTable(text)
		help, _ := pluginsInHelp(text)
		for _, spec := range append(table, help...) {
			if spec.Name == "" || !strings.Contains(text, "--"+spec.Name) {
				t.Errorf("invented %+v", spec)
			}
		}
	})
}
