package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gsub/internal/lab/labtest"
)

func TestUnderTheNameSbatch(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	home := r.Owner().Home
	r.MustRun(t, "bash", "-c", `mkdir link again copy; ln -s "$0" link/sbatch; ln -s ../link/sbatch again/sbatch; cp "$0" copy/sbatch`, r.gsub)
	// Each wrapper calls the first sbatch on PATH that is not itself.
	const next = "#!/bin/bash\necho ran >>\"$HOME/wrapper.log\"\nfor s in $(type -ap sbatch); do [ \"$s\" -ef \"$0\" ] || break; done\n"
	r.write(t, "execs/sbatch", next+`exec "$s" "$@"`+"\n")
	r.write(t, "closes/sbatch", next+`(exec 197<&-; "$s" "$@"); exit`+"\n")
	r.write(t, "calls-gsub/sbatch", "#!/bin/sh\necho ran >>\"$HOME/wrapper.log\"\nexec "+r.gsub+" \"$@\"\n")
	for _, order := range []string{"link", "link again link", "copy link", "link copy", "link execs", "execs link", "link closes", "link execs again", "calls-gsub"} {
		var dirs []string
		for name := range strings.FieldsSeq(order) {
			dirs = append(dirs, filepath.Join(home, name))
		}
		before := len(r.queue(t, "%i"))
		r.write(t, "wrapper.log", "")
		result := r.shell(t, `PATH=$FIRST:$PATH; printf '#!/bin/sh\nenv\n' | timeout 60 sbatch -H -G1`, "FIRST="+strings.Join(dirs, ":"))
		if record := r.Job(t, result.JobID(t)); record["Partition"] != "gpu" || len(r.queue(t, "%i")) != before+1 || result.Stderr != "" {
			t.Errorf("PATH %s: in %s, with %+v", order, record["Partition"], result)
		}
		wrapped := strings.Contains(order, "exec") || strings.Contains(order, "closes") || strings.Contains(order, "calls")
		if runs := strings.Count(r.read(t, "wrapper.log"), "ran"); wrapped && (runs < 1 || runs > 2) {
			t.Errorf("PATH %s: the wrapper ran %d times", order, runs)
		}
	}

	link := filepath.Join(home, "link/sbatch")
	sameAsSbatch(t, r.Run(t, "sbatch", "version"), r.Run(t, link, "version"))
	if out := r.MustRun(t, link, "--gsub", "version"); !strings.HasPrefix(out, "gsub ") {
		t.Errorf("--gsub version printed %q", out)
	}
	r.MustRun(t, link, "-W", "-o", "env", "--wrap", "env")
	if env := r.read(t, "env"); strings.Contains(env, "\nGSUB") {
		t.Errorf("the job inherited a variable of gsub's:\n%s", env)
	}
}

func TestWithNoSbatch(t *testing.T) {
	t.Parallel()
	r := rig{labtest.Client(t), labtest.Gsub(t)}
	dir := t.TempDir()
	if err := os.Symlink(r.gsub, filepath.Join(dir, "sbatch")); err != nil {
		t.Fatal(err)
	}
	opts := labtest.Options{Env: []string{"PATH=" + dir}}
	if result := r.RunWith(t, opts, r.gsub, "--wrap", "true"); result.Code != 127 || result.Stdout != "" || !strings.Contains(result.Stderr, "load your site's Slurm module") {
		t.Errorf("%+v", result)
	}
	sample, _ := filepath.Abs("../examples/cluster.json")
	if c := r.check(t, opts, "--snapshot", sample, "-G1", "--wrap", "true"); c.code != 0 || c.added() != "--partition=gpu --cpus-per-gpu=4 --ntasks=1" {
		t.Errorf("on the sample cluster: %+v", c)
	}
	if c := r.check(t, opts, "-G1", "--wrap", "true"); c.code != 2 {
		t.Errorf("with no cluster: %+v", c)
	}
}
