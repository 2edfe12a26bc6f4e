package cluster

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	maxLine   = 16 << 20  // a QOS's line lists every account and user that has jobs
	maxOutput = 512 << 20 // scontrol prints about 600 bytes a node
)

// queryEnv drops the variables that would filter, redirect or reformat an answer.
func queryEnv() []string {
	prefixes := []string{"SINFO_", "SCONTROL_", "SQUEUE_", "SACCTMGR_", "SLURM_CLUSTERS=", "SLURM_TIME_FORMAT=",
		"SLURM_JSON=", "SLURM_YAML=", "LC_ALL="}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	return append(env, "LC_ALL=C")
}

// Commands runs Slurm's commands from PATH or, failing that, from Dir.
type Commands struct{ Dir string }

// query runs a program and hands over each line that it prints. The program shares none of
// gsub's streams, and is killed with its children when ctx ends, or alone when gsub dies.
func (c Commands) query(ctx context.Context, each func(line string) error, name string, args ...string) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, name, args...)
	if errors.Is(cmd.Err, exec.ErrNotFound) && c.Dir != "" {
		cmd = exec.CommandContext(running, filepath.Join(c.Dir, name), args...)
	}
	cmd.Env = queryEnv()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 50 * time.Millisecond
	var complaint firstBytes
	cmd.Stderr = &complaint
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%s is not on PATH", name)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer context.AfterFunc(running, func() { _ = output.Close() })()
	readErr := background(func() error { return eachLine(output, each) })()
	if readErr != nil {
		stop()
	}
	waitErr := cmd.Wait()
	command := strings.Join(append([]string{name}, args...), " ")
	switch {
	case readErr == nil && waitErr == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s did not answer in time", command)
	case readErr != nil:
		return fmt.Errorf("%s: %w", command, readErr)
	case len(complaint) > 0:
		line, _, _ := strings.Cut(strings.TrimSpace(string(complaint)), "\n")
		return fmt.Errorf("%s: %s", command, line)
	default:
		return fmt.Errorf("%s: %w", command, waitErr)
	}
}

func eachLine(r io.Reader, each func(line string) error) error {
	lines := bufio.NewScanner(io.LimitReader(r, maxOutput))
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := each(string(line)); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), 300-len(*b))]...)
	return len(p), nil
}

// background starts work and returns a function that waits for it, once or many times.
// A panic becomes its error, since no caller could recover one in another goroutine.
func background(work func() error) (wait func() error) {
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if fault := recover(); fault != nil {
				err = fmt.Errorf("internal error: %v", fault)
			}
		}()
		err = work()
	}()
	return func() error {
		<-done
		return err
	}
}
