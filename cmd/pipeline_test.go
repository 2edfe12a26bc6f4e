package cmd

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gsub/cmd/internal/app"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// defaultsUser has a defaults file, without which sbatch refuses each of mendedCalls.
type defaultsUser struct {
	*labtest.Cluster
	self string
	opts labtest.Options
}

func mendedCalls() []string {
	return []string{"only.sh", "-H --gpus-per-socket=1 --wrap=true", "-H --gpus-per-task=1 --wrap=true"}
}

func newDefaultsUser(t *testing.T, conf ...string) defaultsUser {
	c := labtest.Start(t, lab.Config{Layout: "mixed", NoNodes: true, Extra: conf})
	home := t.TempDir()
	self, err := os.Executable()
	for name, text := range map[string]string{
		".slurm/defaults": "chdir=" + home + "/work\nsockets-per-node=1\nntasks=1\n",
		"work/only.sh":    "#!/bin/sh\n#SBATCH -H -G1\ntrue\n",
	} {
		path := filepath.Join(home, name)
		err = errors.Join(err, os.Mkdir(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	env := []string{labtest.HomeHere(t), "GSUB_TEST_DEFAULTS=" + home + "/.slurm/defaults"}
	return defaultsUser{c, self, labtest.Options{Dir: home, Env: env}}
}

func (u defaultsUser) gsub(t *testing.T, args string) labtest.Result {
	return u.RunWith(t, u.opts, u.self, strings.Fields(args)...)
}

func TestNoAlarmForWhatTheDefaultsFileMends(t *testing.T) {
	t.Parallel()
	u := newDefaultsUser(t, "CliFilterPlugins=user_defaults")
	for _, call := range mendedCalls() {
		result := u.gsub(t, call)
		if partition := u.Job(t, result.JobID(t))["Partition"]; result.Stderr != "" || partition != "gpu" {
			t.Errorf("%s: went to %s, with %q", call, partition, result.Stderr)
		}
		for _, verb := range []string{"check ", "free "} {
			if result := u.gsub(t, verb+call); result.Code == app.ExitUnable || strings.Contains(result.Stdout, "error") {
				t.Errorf("%s%s: %+v", verb, call, result)
			}
		}
	}
}

func TestFaultsStandWhereTheDefaultsFileIsNotRead(t *testing.T) {
	t.Parallel()
	u := newDefaultsUser(t)
	if result := u.gsub(t, "only.sh"); result.Code == 0 || !strings.Contains(result.Stderr, "[bad-script]") {
		t.Errorf("submitting: %+v", result)
	}
	if result := u.gsub(t, "check only.sh"); result.Code != app.ExitUnable || !strings.Contains(result.Stderr, "cannot read the script only.sh") {
		t.Errorf("checking: %+v", result)
	}
}

func TestNoAlarmWhileTheDefaultsFileMayCount(t *testing.T) {
	t.Parallel()
	u := newDefaultsUser(t, "CliFilterPlugins=user_defaults")
	u.opts.Env = append(u.opts.Env, "PATH="+onlySbatch(t, u.Cluster), "GSUB_VERBOSE=1")
	for _, call := range mendedCalls() {
		if result := u.gsub(t, call); result.Code != 0 || strings.Contains(result.Stderr, "error") {
			t.Errorf("%s: %+v", call, result)
		}
		if result := u.gsub(t, "check "+call); result.Code != app.ExitUnable || strings.Contains(result.Stdout, "error") {
			t.Errorf("check %s: %+v", call, result)
		}
	}
}

// onlySbatch returns a PATH on which the cluster cannot be read.
func onlySbatch(t *testing.T, c *labtest.Cluster) string {
	dir := t.TempDir()
	if err := os.Symlink(c.Command("sbatch").Path, dir+"/sbatch"); err != nil {
		t.Fatal(err)
	}
	return dir
}
