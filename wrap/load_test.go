package wrap

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gsub/internal/job"
	"gsub/internal/lab/labtest"
)

const gpuScript = "#!/bin/sh\n#SBATCH -G1\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// feed returns the reading end of a pipe or socket through which text is on its way.
func feed(t *testing.T, socket bool, text string) *os.File {
	var ends [2]int
	if socket {
		ends = must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
	} else if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		t.Fatal(err)
	}
	r, w := os.NewFile(uintptr(ends[0]), "r"), os.NewFile(uintptr(ends[1]), "w")
	t.Cleanup(func() { r.Close() })
	go func() {
		_, _ = w.WriteString(text) // the reader notices what is missing
		w.Close()
	}()
	return r
}

func load(call Call) (job.Script, error) { return Load(Grammar{}.Split(call.Args), call) }

func isUnread(err error) bool { return errors.As(err, new(*unreadError)) }

func TestLoadPutsAStreamBack(t *testing.T) {
	large := gpuScript + strings.Repeat("true\n", 400_000)
	for _, c := range []struct {
		name, text string
		socket     bool
	}{
		{"", large, false}, {"", large, true}, {"", "", false}, {"/dev/stdin", gpuScript, false},
		{"/dev/fd/N", large, false}, {"/proc/self/fd/N", gpuScript, false}, {"", large + strings.Repeat("#", maxScript), false},
	} {
		stream := feed(t, c.socket, c.text)
		fd := descriptorOf(stream)
		call := Call{Args: strings.Fields(strings.Replace(c.name, "N", fmt.Sprint(fd), 1)), Stdin: stream}
		for range 2 {
			script, err := load(call)
			if tooLarge := len(c.text) > maxScript; tooLarge != isUnread(err) || !tooLarge && (script.Text != c.text || err != nil) || script.Path != "" {
				t.Errorf("%q: loaded %d of %d bytes from %q, %v", c.name, len(script.Text), len(c.text), script.Path, err)
			}
		}
		byName := must(os.ReadFile(fmt.Sprint("/dev/fd/", fd)))
		if left := must(io.ReadAll(stream)); string(left) != c.text || string(byName) != c.text {
			t.Errorf("%q: sbatch would find %d or %d of %d bytes", c.name, len(left), len(byName), len(c.text))
		}
		if must(unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0))&unix.FD_CLOEXEC != 0 {
			t.Errorf("%q: exec would close the script", c.name)
		}
	}
}

func TestLoadKeepsTheOffsetOfAFile(t *testing.T) {
	file := must(os.Open(writeFile(t, t.TempDir(), "input", "read\n"+gpuScript)))
	defer file.Close()
	must(file.Seek(5, io.SeekStart))
	if script, err := load(Call{Stdin: file}); script.Text != gpuScript || err != nil || string(must(io.ReadAll(file))) != gpuScript {
		t.Errorf("got %q, %v, or the offset moved", script.Text, err)
	}
}

func TestLoadLeavesAPipeUnderAFileSizeLimit(t *testing.T) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	stream := feed(t, false, gpuScript)
	lowered := unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 8, Max: limit.Max})
	_, err := load(Call{Stdin: stream})
	if err := errors.Join(lowered, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit)); err != nil {
		t.Fatal(err)
	}
	if left := must(io.ReadAll(stream)); !isUnread(err) || string(left) != gpuScript {
		t.Errorf("got %v, and %q is left", err, left)
	}
}

func TestLoadReadsFIFOsAndTerminalsOnlyToConsume(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := unix.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	keyboard, terminal := labtest.OpenTerminal(t, 0, 0)
	must(keyboard.WriteString(gpuScript + "\x04"))
	go func() { _ = os.WriteFile(fifo, []byte(gpuScript), 0) }() // the reader notices a failure

	for _, call := range []Call{{Args: []string{fifo}}, {Stdin: terminal}} {
		if r := (Grammar{}).Read(call).Request; r.Unknown == "" || len(r.Faults) > 0 {
			t.Errorf("%v: got %+v", call.Args, r)
		}
		call.Consume = true
		first := Grammar{}.Read(call)
		if again := (Grammar{Slurm: job.Slurm2411}).Reread(call, first).Request; !again.Understood() || !again.WantsGPU() {
			t.Errorf("%v: got %+v", call.Args, again)
		}
	}
}

func TestRereadOpensTheScriptOnlyIfItIsAnother(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "work/both.sh", "#!/bin/sh\n#work\n")
	writeFile(t, dir, "work/only.sh", "#!/bin/sh\n#work\n")
	chdir := writeFile(t, dir, "defaults", "chdir=work\n")
	for _, tc := range []struct{ script, defaults, want string }{
		{"both.sh", "", "#first"}, {"./both.sh", chdir, "#first"}, {"both.sh", chdir, "#work"}, {"only.sh", chdir, "#work"},
	} {
		writeFile(t, dir, "both.sh", "#!/bin/sh\n#first\n")
		call := Call{Args: []string{tc.script}, Dir: dir}
		first := Grammar{}.Read(call)
		writeFile(t, dir, "both.sh", "#!/bin/sh\n#opened again\n")
		call.Defaults = tc.defaults
		if r := (Grammar{Slurm: job.Slurm2411}).Reread(call, first).Request; !r.Understood() || !strings.Contains(r.Script.Text, tc.want) {
			t.Errorf("%+v: got %q and %v", tc, r.Script.Text, r.Faults)
		}
	}
}

func TestLoadLeavesStdinThatSbatchMayNotRead(t *testing.T) {
	for _, args := range []string{"--wrap=true", "--version", "--plugin --wrap=true", "--external", "missing.sh"} {
		stream := feed(t, false, gpuScript)
		Grammar{}.Read(Call{Args: strings.Fields(args), Stdin: stream})
		if must(stream.Stat()).Mode()&os.ModeNamedPipe == 0 {
			t.Errorf("%s: stdin was read", args)
		}
	}
}

func TestMissingScriptIsAFault(t *testing.T) {
	for args, want := range map[string]string{
		"none.sh":                 "cannot read the script none.sh: no such file or directory",
		".":                       "cannot read the script .: is a directory",
		"--exclusive user job.sh": "write --exclusive=user",
		"--wrap echo hello":       "put the whole command in quotes",
	} {
		r := Grammar{}.Read(Call{Args: strings.Fields(args), Dir: t.TempDir()}).Request
		if len(r.Faults) != 1 || r.Faults[0].Kind != job.BadScript || !strings.Contains(r.Faults[0].Message, want) {
			t.Errorf("%s: got %+v, want %q", args, r.Faults, want)
		}
	}
}

func TestSearchAgreesWithSbatch(t *testing.T) {
	t.Parallel()
	o := newOracle(t)
	for _, name := range []string{"a.sh", "b.sh", ".c.sh", "dir.sh/x", "d/a.sh", "d/.c.sh", "d/rel/e.sh", "rel/e.sh", "bin/b.sh", "bin/dir.sh", "bin/sub/f.sh", "bare/g.sh"} {
		writeFile(t, o.dir, name, "#!/bin/sh\n#SBATCH --comment="+name+"\n")
	}
	pathVar := "::./rel:bare:" + o.dir + "/bin"
	for _, args := range []string{"a.sh", "./a.sh", "b.sh", ".c.sh", "dir.sh", "e.sh", "sub/f.sh", "g.sh", o.dir + "/a.sh", "none.sh", "d"} {
		for _, chdir := range []string{"", "-D d "} {
			verdict := o.judge(t, sample{Argv: strings.Fields(chdir + args), Env: map[string]string{"PATH": pathVar}})
			if _, found := FindScript(args, o.dir, pathVar); found != (verdict == accepted) {
				t.Errorf("%s%s is %s, and FindScript says %v", chdir, args, verdict, found)
			}
		}
	}
}

func TestDefaultsPathIgnoresHOME(t *testing.T) {
	t.Setenv("HOME", "/elsewhere")
	if got := DefaultsPath(); !strings.HasSuffix(got, "/.slurm/defaults") || strings.HasPrefix(got, "/elsewhere") {
		t.Errorf("got %q", got)
	}
}
