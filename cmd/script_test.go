package cmd

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs the verbs over saved snapshots, with no Slurm on PATH. Each file in testdata is one topic.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: setUpScript,
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// setUpScript gives a script the folders examples and snapshots, and a PATH that holds only gsub and sh.
func setUpScript(env *testscript.Env) error {
	gsub, gsubErr := exec.LookPath("gsub")
	shell, shellErr := exec.LookPath("sh")
	bin := filepath.Join(env.WorkDir, "bin")
	env.Setenv("PATH", bin)
	env.Setenv("SLURM_CONF", filepath.Join(env.WorkDir, "no-slurm.conf"))
	env.Setenv("GSUB_SITE", "")
	env.Setenv("XDG_RUNTIME_DIR", env.WorkDir)
	return errors.Join(gsubErr, shellErr,
		os.Mkdir(bin, 0o755),
		os.Symlink(gsub, filepath.Join(bin, "gsub")),
		os.Symlink(shell, filepath.Join(bin, "sh")),
		os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS("../examples")),
		os.CopyFS(filepath.Join(env.WorkDir, "snapshots"), os.DirFS("../advise/testdata")))
}

// exits is "exits STATUS PROGRAM ARG...", since testscript's own "!" takes any failure for any other.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM ARG...")
	}
	status := 0
	var failure *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &failure) {
		status = failure.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", status, args[0])
	}
}
