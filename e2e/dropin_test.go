package e2e

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"gsub/internal/lab/labtest"
)

// sameAsSbatch compares two results, but for job ids and for gsub's own lines before sbatch's.
func sameAsSbatch(t *testing.T, plain, ours labtest.Result) {
	t.Helper()
	number := regexp.MustCompile(`\d+`)
	if plain.Code != ours.Code || number.ReplaceAllString(plain.Stdout, "N") != number.ReplaceAllString(ours.Stdout, "N") ||
		!strings.HasSuffix("\n"+ours.Stderr, strings.TrimSuffix("\n"+plain.Stderr, "\n")+"\n") {
		t.Errorf("sbatch: %+v\ngsub:   %+v", plain, ours)
	}
}

// shell runs a bash command in which $GSUB is gsub.
func (r rig) shell(t *testing.T, command string, env ...string) labtest.Result {
	t.Helper()
	return r.RunWith(t, labtest.Options{Env: append(env, "GSUB="+r.gsub)}, "bash", "-c", command)
}

// atTerminal runs a command with a terminal for all its streams, and returns what it showed.
func (r rig) atTerminal(t *testing.T, env []string, name string, args ...string) string {
	t.Helper()
	cmd := r.Command(name, args...)
	cmd.Env = append(append(cmd.Env, "TERM=xterm"), env...)
	terminal := labtest.StartAtTerminal(t, cmd, 0, 0)
	shown, _ := io.ReadAll(terminal) // it ends in EIO
	_ = cmd.Wait()
	return string(shown)
}

func TestCallsMeanWhatTheyMeanToSbatch(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	r.write(t, "job.sh", "#!/bin/sh\ntrue\n")
	r.write(t, "crlf.sh", "#!/bin/sh\r\ntrue\r\n")
	r.write(t, "het.sh", "#!/bin/sh\n#SBATCH -n1\n#SBATCH hetjob\n#SBATCH -G1\ntrue\n")
	for _, call := range []string{
		"job.sh", "--parsable job.sh", "-Q job.sh", "--version", "-V", "--help", "--usage", "-H het.sh", "-H -n1 : -n1 job.sh",
		"--exclusive job.sh check", "--wait --wrap false", "missing.sh", "crlf.sh", "-t 1h job.sh", "--nope job.sh", "--gpu=1 job.sh", "--hold=1 job.sh", "-Y job.sh",
		"-p", "-c0 job.sh",
		"-p nope job.sh", "-c999 -N1 job.sh", "--wrap true job.sh", "--container-image=x job.sh", "",
	} {
		sameAsSbatch(t, r.Run(t, "sbatch", strings.Fields(call)...), r.Run(t, r.gsub, strings.Fields(call)...))
	}
}

func TestTheScriptArrivesWhole(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	var text strings.Builder
	text.WriteString("#!/bin/sh\n#SBATCH -H -G1\n")
	for i := 0; text.Len() < 2<<20; i++ {
		fmt.Fprintf(&text, "echo line %d \xff\xfe\n", i)
	}
	r.write(t, "big.sh", text.String())
	for _, c := range []struct{ command, name, partition string }{
		{`$GSUB big.sh`, "big.sh", "gpu"},
		{`$GSUB <big.sh`, "sbatch", "gpu"},
		{`cat big.sh | $GSUB`, "sbatch", "gpu"},
		{`cat big.sh | $GSUB /dev/stdin`, "stdin", "gpu"},
		{`$GSUB <(cat big.sh)`, "63", "gpu"},
		{`(printf 'skipped\n'; cat big.sh) >offset.sh; { read -r _; $GSUB; } <offset.sh`, "sbatch", "gpu"},
		// These cannot be read twice, so they go unread.
		{`mkfifo pipe; cat big.sh >pipe & $GSUB pipe`, "pipe", "all"},
		{`ulimit -f 100; cat big.sh | $GSUB`, "sbatch", "all"},
	} {
		id := r.shell(t, c.command).JobID(t)
		if stored := r.MustRun(t, "scontrol", "write", "batch_script", id, "-"); stored != text.String() {
			t.Errorf("%s: the controller has %d bytes of %d, or others", c.command, len(stored), text.Len())
		}
		if record := r.Job(t, id); record["JobName"] != c.name || record["Partition"] != c.partition {
			t.Errorf("%s: %s in %s, want %s in %s", c.command, record["JobName"], record["Partition"], c.name, c.partition)
		}
	}
}

func TestArgumentsAndVariablesArriveAsBytes(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	r.write(t, "echo.sh", "#!/bin/sh\nprintf '%s|' \"$ODD\" \"$@\" >seen\n")
	result := r.RunWith(t, labtest.Options{Env: []string{"ODD=\xfe\x01"}}, r.gsub, "-W", "-J", "\xff", "echo.sh", "a b", "", "\xff", "--gsub-off", "-G1")
	if want := "\xfe\x01|a b||\xff|--gsub-off|-G1|"; r.read(t, "seen") != want || !strings.HasPrefix(r.Job(t, result.JobID(t))["NodeList"], "cpu") {
		t.Errorf("the job saw %q, want %q on a CPU node", r.read(t, "seen"), want)
	}
}

// nohup and a shell's background jobs rely on these. Go's runtime resets the others, as the manual says.
func TestHangupAndInterruptStayIgnored(t *testing.T) {
	t.Parallel()
	r := rig{labtest.Client(t), labtest.Gsub(t)}
	r.write(t, "bin/sbatch", "#!/bin/sh\nkill -HUP $$; kill -INT $$; echo alive\n")
	if got := r.shell(t, `PATH=$PWD/bin:$PATH; trap '' HUP INT; $GSUB --gsub-off --wrap true`); got.Stdout != "alive\n" {
		t.Errorf("%+v", got)
	}
}

func TestWaysToTurnGsubOff(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	r.write(t, "job.sh", "#!/bin/sh\n#SBATCH -H -G1\ntrue\n")
	r.write(t, "off.sh", "#!/bin/sh\n#GSUB off\n#SBATCH -H -G1\ntrue\n")
	r.write(t, "skip.sh", "#!/bin/sh\n#SBATCH -H -G1\n#GSUB skip=fill\ntrue\n")
	r.write(t, "check", "#!/bin/sh\n#SBATCH -H -G1\ntrue\n")
	for command, want := range map[string]string{
		`$GSUB job.sh`: "gpu filled", `$GSUB --gsub-off job.sh`: "all", `$GSUB off.sh`: "all", `$GSUB skip.sh`: "gpu",
		`$GSUB --gsub-skip=route job.sh`: "all filled", `$GSUB --gsub-skip=route,fill job.sh`: "all",
		`GSUB_MODE=off $GSUB --gsub-skip=fill job.sh`: "all", `GSUB_MODE=advise $GSUB job.sh`: "all", `GSUB_MODE=typo $GSUB job.sh`: "all",
		`$GSUB check`: "gpu filled", // a script of that name beats the verb
	} {
		result := r.shell(t, command)
		record := r.Job(t, result.JobID(t))
		got := record["Partition"]
		if record["CpusPerTres"] != "" {
			got += " filled"
		}
		if got != want || result.Stderr != "" {
			t.Errorf("%s: %s with stderr %q, want %s and silence", command, got, result.Stderr, want)
		}
	}
	if result := r.shell(t, `$GSUB --gsub check job.sh`); !strings.Contains(result.Stdout, "would run") {
		t.Errorf("--gsub check: %+v", result)
	}
}

func TestOnlyAPersonHearsNotes(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	args := []string{"-H", "-G1", "--mem=16", "--wrap", "true"}
	if result := r.Run(t, r.gsub, args...); result.Stderr != "" {
		t.Errorf("a program read %q", result.Stderr)
	}
	verbose := r.RunWith(t, labtest.Options{Env: []string{"GSUB_VERBOSE=1"}}, r.gsub, args...)
	coloured, colourless := r.atTerminal(t, nil, r.gsub, args...), r.atTerminal(t, []string{"NO_COLOR=1"}, r.gsub, args...)
	for _, shown := range []string{verbose.Stderr, coloured, colourless} {
		if !strings.Contains(shown, "--partition=gpu") || !strings.Contains(shown, "[tiny-memory]") || strings.Contains(shown, "\x1b") != (shown == coloured) {
			t.Errorf("a person read %q", shown)
		}
	}
	if shown := r.atTerminal(t, nil, r.gsub, "--help"); !strings.Contains(shown, "gsub help") || !strings.Contains(shown, "Usage: sbatch") {
		t.Errorf("--help showed %.200q", shown)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	const evil = "\x1b]0;x\x07\u009b31m\u202e"
	r.write(t, "job"+evil, "#!/bin/sh\n#SBATCH -p 'x"+evil+"' -J '"+evil+"'\ntrue\n#SBATCH "+evil+"\n")
	id := r.Run(t, "sbatch", "-H", "-J", evil, "--wrap", "true").JobID(t)
	for _, args := range [][]string{{"check", "job" + evil}, {"check", "--json", "job" + evil}, {"why", id}, {"why", evil}, {"explain", evil}, {"free", "-p", evil}} {
		result := r.Run(t, r.gsub, args...)
		if text := result.Stdout + result.Stderr; text == "" || strings.ContainsAny(text, "\x1b\x07\u009b") {
			t.Errorf("gsub %q printed %q", args, text)
		}
	}
}

func TestAFilledJobCanSubmitJobs(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	children := []string{"", "-c2", "-G1", "--gres=gpu:1 -c2", "--gres=gpu:2 -n2 -N1"}
	parent := "#!/bin/sh\n"
	for i, options := range children {
		parent += fmt.Sprintf("%s -W -o child%d %s --wrap 'srun echo worked' &\n", r.gsub, i, options)
	}
	r.write(t, "parent.sh", parent+"wait\n")
	for _, options := range []string{"-G1", "--gres=gpu:2 -n3 -N1"} {
		if id := r.Run(t, r.gsub, append(strings.Fields(options), "-W", "parent.sh")...).JobID(t); r.Job(t, id)["CpusPerTres"] == "" {
			t.Fatalf("the parent with %s was not filled", options)
		}
		for i, child := range children {
			if got, want := r.read(t, fmt.Sprint("child", i)), strings.Repeat("worked\n", 1+strings.Count(child, "-n2")); got != want {
				t.Errorf("parent %q, child %q: %q", options, child, got)
			}
		}
	}
	// The other way round, a parent's -c must not clash with the child's filled count.
	r.MustRun(t, "sbatch", "-W", "-c2", "--wrap", r.gsub+" -W -o child -G1 --wrap 'srun echo worked'")
	if got := r.read(t, "child"); got != "worked\n" {
		t.Errorf("under a parent with -c2: %q", got)
	}
}
