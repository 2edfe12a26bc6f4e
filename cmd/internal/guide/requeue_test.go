package guide

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// With cgroups, Slurm kills whatever outlives the script. The test clusters have none, so scontrol is a stand-in here.
func TestARequeuedScriptWaitsWhileItsProgramSaves(t *testing.T) {
	const (
		work = `trap 'sleep 0.1; kill -USR1 $SCRIPT; sleep 0.2; touch saved; exit' TERM
while true; do sleep 0.2; kill -USR1 $SCRIPT; done`
		start = "export SCRIPT=$$; scontrol() { kill -TERM 0; }; trap 'test -e saved && touch waited' EXIT\n"
	)
	for _, command := range []string{"bash work", "cd . && bash work && touch went-on"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "work"), []byte(work), 0o644); err != nil {
			t.Fatal(err)
		}
		script := exec.Command("bash", "-c", start+requeue{runs: 2}.body(command, 60))
		script.Dir, script.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
		out, _ := script.CombinedOutput() // its status is not Slurm's concern after a requeue
		for file, want := range map[string]bool{"waited": true, "went-on": false} {
			if _, err := os.Stat(filepath.Join(dir, file)); (err == nil) != want {
				t.Errorf("%s: %s is not %v:\n%s", command, file, want, out)
			}
		}
	}
}
