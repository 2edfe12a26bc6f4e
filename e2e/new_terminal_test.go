package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gsub/internal/lab/labtest"
)

// guidedSetup says how to start gsub new.
type guidedSetup struct {
	dir  string // a new folder if empty
	args []string
	env  []string
	mute bool // the terminal answers no query
}

// guidedRun is gsub new on a pseudo-terminal.
type guidedRun struct {
	t          *testing.T
	dir        string
	process    *exec.Cmd
	keys, tty  *os.File
	modeBefore unix.Termios
	exited     chan struct{}

	mu      sync.Mutex
	printed []byte
	seen    int // how much of the text earlier expectations have used up
}

func guidedStart(t *testing.T, c *labtest.Cluster, setup guidedSetup) *guidedRun {
	t.Helper()
	keys, tty := labtest.OpenTerminal(t, 24, 80)
	r := &guidedRun{t: t, dir: setup.dir, keys: keys, tty: tty, exited: make(chan struct{})}
	if r.dir == "" {
		r.dir = t.TempDir()
	}
	r.modeBefore = r.mode()
	r.process = c.Command(labtest.Gsub(t), append([]string{"new"}, setup.args...)...)
	r.process.Env = append(append(r.process.Env, "TERM=xterm"), setup.env...)
	r.process.Dir, r.process.Stdin, r.process.Stdout, r.process.Stderr = r.dir, tty, tty, tty
	r.process.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := r.process.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = r.process.Wait(); close(r.exited) }()
	go r.display(setup.mute)
	t.Cleanup(func() { _ = r.process.Process.Kill() })
	return r
}

// display collects the output, and answers each query for the cursor's position.
func (r *guidedRun) display(mute bool) {
	for answered, chunk := 0, make([]byte, 4096); ; {
		n, err := r.keys.Read(chunk)
		if err != nil {
			return
		}
		r.mu.Lock()
		r.printed = append(r.printed, chunk[:n]...)
		asked := bytes.Count(r.printed, []byte("\x1b[6n"))
		r.mu.Unlock()
		for ; !mute && answered < asked; answered++ {
			_, _ = r.keys.WriteString("\x1b[24;80R")
		}
	}
}

func (r *guidedRun) mode() unix.Termios {
	mode, err := unix.IoctlGetTermios(int(r.tty.Fd()), unix.TCGETS)
	if err != nil {
		r.t.Fatal(err)
	}
	return *mode
}

var (
	guidedCodes  = regexp.MustCompile(`\x1b(\[[0-9;?]*[A-Za-z]?|[78])?`)
	guidedSpaces = regexp.MustCompile(`\s+`)
)

// text is all that was printed, without escape codes, and with one space for each run of white space.
func (r *guidedRun) text() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return guidedSpaces.ReplaceAllString(guidedCodes.ReplaceAllString(string(r.printed), ""), " ")
}

// expect waits for each text in turn, and returns what came before the last.
func (r *guidedRun) expect(texts ...string) (before string) {
	r.t.Helper()
	for _, want := range texts {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
			var found bool
			if before, _, found = strings.Cut(r.text()[r.seen:], want); found {
				r.seen += len(before) + len(want)
				break
			} else if time.Now().After(deadline) {
				r.t.Fatalf("waited in vain for %q after %q; gsub new %s", want, before, r.state())
			}
		}
	}
	return before
}

func (r *guidedRun) state() string {
	select {
	case <-r.exited:
		return "has ended with " + r.process.ProcessState.String()
	default:
		return "still runs"
	}
}

// answer types ahead: each text and then Enter. In a menu, text picks the line that holds it.
func (r *guidedRun) answer(texts ...string) {
	_, _ = r.keys.WriteString(strings.Join(texts, "\r") + "\r")
}

func (r *guidedRun) wait(statuses ...int) {
	r.t.Helper()
	select {
	case <-r.exited:
	case <-time.After(time.Minute):
		r.t.Fatalf("gsub new is still running: %s", r.text())
	}
	if got := r.process.ProcessState.ExitCode(); !slices.Contains(statuses, got) {
		r.t.Fatalf("exit status %d, want %d: %s", got, statuses, r.text())
	}
}

func (r *guidedRun) jobID() string {
	r.t.Helper()
	r.expect("Submitted batch job ")
	defer r.wait(0)
	return r.expect(" ")
}

func (r *guidedRun) files() (names []string) {
	entries, _ := os.ReadDir(r.dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
