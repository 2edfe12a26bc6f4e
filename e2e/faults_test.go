package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gsub/internal/lab/labtest"
)

const heldScript = "#!/bin/sh\n#SBATCH -H -G1 --mem=16\ntrue\n"

// submitsOnce runs a command that submits job.sh, and checks that one whole job came of it.
func (r rig) submitsOnce(t *testing.T, opts labtest.Options, command, partition string) {
	t.Helper()
	path := r.write(t, "job.sh", heldScript)
	r.Reset(t)
	opts.Env = append(opts.Env, "GSUB="+r.gsub, "JOB="+path)
	result := r.RunWith(t, opts, "bash", "-c", command)
	jobs := r.queue(t, "%i")
	if len(jobs) != 1 || result.Code != 0 {
		t.Fatalf("%s: the queue holds %v after %+v", command, jobs, result)
	}
	if got := r.Job(t, jobs[0])["Partition"]; got != partition || r.MustRun(t, "scontrol", "write", "batch_script", jobs[0], "-") != heldScript {
		t.Errorf("%s: the job is in %s, want it whole in %s", command, got, partition)
	}
}

// alive reports whether a process whose id is in the file still runs.
func alive(t *testing.T, path string) bool {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for pid := range strings.FieldsSeq(string(data)) {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil && !strings.Contains(string(stat), ") Z ") {
			return true
		}
	}
	return false
}

// A real scontrol cannot be made to show these faults, so scripts stand in for it.
func TestABrokenQueryCostsNoJob(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	scontrol := strings.TrimSpace(r.MustRun(t, "bash", "-c", "type -p scontrol"))
	for name, body := range map[string]string{
		"fails":         "echo broken >&2; exit 1",
		"hangs":         "sleep 600 & echo $! >>$HOME/pids; trap '' TERM; wait",
		"reads stdin":   "cat >/dev/null; exit 1",
		"is silent":     "",
		"prints noise":  "head -c 100000 /dev/urandom",
		"never ends":    "exec yes NodeName=x",
		"is cut off":    scontrol + ` "$@" | head -c 900; exit 1`,
		"garbles sizes": scontrol + ` "$@" | sed 's/CPUTot=[0-9]*/CPUTot=lots/'`,
	} {
		fake := r.write(t, name+"/scontrol", "#!/bin/sh\necho $$ >>$HOME/pids\n"+body+"\n")
		pids := r.write(t, "pids", "")
		opts := labtest.Options{Env: []string{"FAKE=" + filepath.Dir(fake), "XDG_RUNTIME_DIR=" + t.TempDir()}}
		// The pipe to cat closes only when no query holds gsub's stdout.
		const command = `set -o pipefail; PATH=$FAKE:$PATH; cat $JOB | $GSUB | cat`
		r.submitsOnce(t, opts, command, "all")
		labtest.WaitFor(t, "the end of the scontrol that "+name, func() bool { return !alive(t, pids) })

		asked := r.read(t, "pids")
		r.submitsOnce(t, opts, command, "all")
		if r.read(t, "pids") != asked {
			t.Errorf("the scontrol that %s was asked again at once", name)
		}
	}
	r.submitsOnce(t, labtest.Options{}, `mkdir only; ln -s $(type -p sbatch) only; PATH=$PWD/only $GSUB $JOB`, "all")
}

func TestPrivateDataCostsNoJob(t *testing.T) {
	t.Parallel()
	labtest.RequireOrdinary(t)
	r := startRig(t, "mixed", "PrivateData=nodes,partitions")
	r.submitsOnce(t, labtest.Options{Ordinary: true}, `$GSUB $JOB`, "all")
}

func TestOddSurroundingsCostNoJob(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	for _, command := range []string{
		`XDG_RUNTIME_DIR=/absent/x XDG_CACHE_HOME=/absent/x TMPDIR=/absent/x $GSUB $JOB`,
		`mkdir -p ro/gsub-$UID; chmod 500 ro/gsub-$UID; XDG_RUNTIME_DIR=$PWD/ro $GSUB $JOB; chmod 700 ro/gsub-$UID`,
		`mkdir full; ulimit -f 0; XDG_RUNTIME_DIR=$PWD/full $GSUB $JOB && ! ls full/*/*new*`, // no write succeeds, as on a full disk
		`env -u HOME -u XDG_RUNTIME_DIR -u XDG_CACHE_HOME $GSUB $JOB`,
		`GSUB_VERBOSE=1 $GSUB $JOB 2>&-`,
		`$GSUB $JOB <&-`,
		`exec 3> >(true); wait $!; GSUB_VERBOSE=1 $GSUB $JOB 2>&3`, // a pipe with no reader
		`nohup $GSUB $JOB`,
		`SINFO_PARTITION=cpu SCONTROL_FEDERATION=1 SLURM_TIME_FORMAT=relative XDG_RUNTIME_DIR=$(mktemp -d) $GSUB $JOB`,
	} {
		r.submitsOnce(t, labtest.Options{Ordinary: true}, command, "gpu")
	}
}

func TestAKilledRefreshBlocksNobody(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	fake := r.write(t, "slow/scontrol", "#!/bin/sh\necho $$ >>$HOME/pids\nexec sleep 600\n")
	pids := r.write(t, "pids", "")
	// Should gsub outlive the deadline before it is killed, --test-only leaves no job.
	cmd := r.Command("bash", "-c", fmt.Sprintf("PATH=%s:$PATH exec %s --test-only --wrap true", filepath.Dir(fake), r.gsub))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	labtest.WaitFor(t, "the refresh to begin", func() bool { return r.read(t, "pids") != "" })
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()
	labtest.WaitFor(t, "the queries to die with gsub", func() bool { return !alive(t, pids) })
	r.submitsOnce(t, labtest.Options{}, `$GSUB $JOB`, "gpu")
}

func TestAControllerThatDoesNotAnswer(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed", "MessageTimeout=4")
	if err := r.Freeze(); err != nil {
		t.Fatal(err)
	}
	frozen := r.Run(t, r.gsub, "-H", "--wrap", "true")
	if err := r.Thaw(); err != nil {
		t.Fatal(err)
	}
	// The job may still appear, which is why a retry would make two.
	r.Run(t, "sbatch", "-H", "-J", "later", "--wrap", "true").JobID(t)
	if jobs := r.queue(t, "%i", "-n", "wrap"); len(jobs) > 1 || frozen.Code != 1 || !strings.HasPrefix(frozen.Stderr, "sbatch: error") {
		t.Errorf("frozen: %+v, and the queue holds %v", frozen, jobs)
	}
	if err := r.KillController(); err != nil {
		t.Fatal(err)
	}
	sameAsSbatch(t, r.Run(t, "sbatch", "--wrap", "true"), r.Run(t, r.gsub, "--wrap", "true"))
}

// requests counts what the controller was asked since its counters were reset, by kind, less the daemons' own traffic.
func (r rig) requests(t *testing.T) map[string]int {
	t.Helper()
	counts := map[string]int{}
	_, table, _ := strings.Cut(r.MustRun(t, "sdiag"), "by message type")
	table, _, _ = strings.Cut(table, "by user")
	for line := range strings.Lines(table) {
		if _, rest, ok := strings.Cut(line, "count:"); ok && strings.Contains(line, "REQUEST_") && !strings.Contains(line, "STATS") {
			counts[strings.Fields(line)[0]], _ = strconv.Atoi(strings.Fields(rest)[0])
		}
	}
	return counts
}
