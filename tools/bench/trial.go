package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"gsub/internal/lab"
)

// programs are the paths of the binaries that the benchmark builds.
type programs struct{ gsub, peak, floor string }

// trial is one case on its cluster.
type trial struct {
	benchCase
	programs
	cluster *lab.Cluster
	user    lab.User
	env     []string
}

func newTrial(bc benchCase, c *lab.Cluster, p programs) (*trial, error) {
	t := &trial{benchCase: bc, programs: p, cluster: c, user: c.Owner()}
	if bc.action == throttled {
		t.user = c.Ordinary()
		if t.user == c.Owner() {
			return nil, errors.New("the rate limit spares the administrator, so this case takes root, to act as another user")
		}
	}
	t.env = append(c.EnvAs(t.user), "GSUB_SITE="+t.file("site.toml"))
	if bc.person != nil {
		if err := bc.person.prepare(t); err != nil {
			return nil, err
		}
	}
	return t, errors.Join(
		os.WriteFile(t.file("site.toml"), []byte(rulesFile(cmp.Or(bc.rules, usualRules))), 0o644),
		os.WriteFile(t.file("job.sh"), []byte(bc.script()), 0o644))
}

func (t *trial) file(name string) string { return filepath.Join(t.user.Home, name) }

func (t *trial) command(name string, args ...string) *exec.Cmd {
	cmd := t.cluster.CommandAs(t.user, name, args...)
	cmd.Env = t.env[:len(t.env):len(t.env)]
	return cmd
}

func (t *trial) dropCache() error {
	return os.RemoveAll(filepath.Join(t.user.RuntimeDir(), fmt.Sprint("gsub-", t.user.UID)))
}

// confirm makes sure that gsub does its whole work on this case, since passing the job through would look fast.
func (t *trial) confirm() error {
	cmd := t.command(t.gsub, "job.sh")
	want := []string{"--cpus-per-gpu=", lastRuleNote}
	if !t.unheld {
		want = append(want, "--partition=gpu")
	}
	if t.person != nil {
		want = append(want, personsFindings()...)
	}
	if t.action == complete {
		cmd, want = t.command(t.gsub, "__complete", "-p", ""), []string{"leftover"}
	}
	cmd.Env = append(cmd.Env, "GSUB_VERBOSE=1")
	out, err := cmd.CombinedOutput()
	for _, text := range want {
		if err == nil && !strings.Contains(string(out), text) {
			err = fmt.Errorf("it did not say %q", text)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w:\n%s", cmd, err, out)
	}
	return nil
}

// peakMB returns the most memory that gsub itself holds in a submission: see the peak command.
func (t *trial) peakMB() (float64, error) {
	sbatch := filepath.Join(t.cluster.Dir, "bin", "sbatch")
	standIn := t.file("stand-in")
	if err := errors.Join(os.Mkdir(standIn, 0o755), os.Symlink(t.peak, standIn+"/sbatch")); err != nil {
		return 0, err
	}
	defer os.RemoveAll(standIn)
	if err := t.dropCache(); err != nil {
		return 0, err
	}
	var peaks []float64
	for range 2 { // cold, then warm
		// A child starts with the peak of its parent, so a small shell forks it.
		cmd := t.command("sh", "-c", `PATH=$1:$PATH; "$2" job.sh; exit`, "sh", standIn, t.gsub)
		cmd.Env = append(cmd.Env, "BENCH_SBATCH="+sbatch, "BENCH_PEAK="+standIn+"/peak")
		if out, err := cmd.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("measuring memory: %w:\n%s", err, out)
		}
		text, readErr := os.ReadFile(standIn + "/peak")
		kiB, err := strconv.ParseFloat(string(text), 64)
		if err := cmp.Or(readErr, err); err != nil {
			return 0, fmt.Errorf("measuring memory: %w", err)
		}
		peaks = append(peaks, kiB*1024/1e6)
	}
	if t.cold {
		return peaks[0], nil
	}
	return peaks[1], nil
}

var nodeRequests = regexp.MustCompile(`REQUEST_NODE_INFO\s+\(\s*\d+\)\s+count:(\d+)`)

// nodeQueries returns how often the controller was asked for its nodes while work ran.
func (t *trial) nodeQueries(work func() error) (int, error) {
	if _, err := t.cluster.Output("sdiag", "--reset"); err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	out, err := t.cluster.Output("sdiag")
	if match := nodeRequests.FindStringSubmatch(out); match != nil {
		return strconv.Atoi(match[1])
	}
	return 0, err
}
