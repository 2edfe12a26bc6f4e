// Package query runs the Slurm commands that only read, and streams their answers.
package query

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Command is one question to Slurm.
type Command struct {
	Name    string
	Args    []string
	Dir     string   // where to look if Name is not on PATH
	UserEnv []string // the user's variables; nil means those of gsub's process
	Env     []string // added to the user's variables
}

// String names the command in a message. It leaves out long arguments, such as lists of fields.
func (c Command) String() string {
	const longest = 40
	words := slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return len(arg) > longest })
	return strings.Join(append([]string{c.Name}, words...), " ")
}

// ErrNotOnPath is the error of a command that is not installed.
var ErrNotOnPath = errors.New("not on PATH")

// Refusal is the error of a command that failed and said why.
type Refusal struct {
	Command   Command
	Complaint string // the start of its standard error
}

func (r *Refusal) Error() string {
	line, _, _ := strings.Cut(r.Complaint, "\n")
	return r.Command.String() + ": " + line
}

// environment drops the variables that would filter, redirect or reformat an answer.
func (c Command) environment() []string {
	prefixes := []string{"SINFO_", "SCONTROL_", "SQUEUE_", "SACCTMGR_", "SACCT_",
		"SLURM_CLUSTERS=", "SLURM_TIME_FORMAT=", "SLURM_JSON=", "SLURM_YAML=", "LC_ALL="}
	env := slices.Clone(c.UserEnv)
	if env == nil {
		env = os.Environ()
	}
	env = slices.DeleteFunc(env, func(variable string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	// Without SLURM_BITSTR_LEN a long list of an array's tasks is cut.
	return append(append(env, "LC_ALL=C", "SLURM_BITSTR_LEN=0"), c.Env...)
}

// Run hands the program's output to read. The program shares none of gsub's streams, and is
// killed with its children when ctx ends or read fails, or alone when gsub dies.
func (c Command) Run(ctx context.Context, read func(io.Reader) error) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, c.Name, c.Args...)
	if errors.Is(cmd.Err, exec.ErrNotFound) && c.Dir != "" {
		cmd = exec.CommandContext(running, filepath.Join(c.Dir, c.Name), c.Args...)
	}
	cmd.Env = c.environment()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 50 * time.Millisecond
	var complaint firstBytes
	cmd.Stderr = &complaint
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if errors.Is(err, exec.ErrNotFound) || (c.Dir != "" && errors.Is(err, fs.ErrNotExist)) {
		return fmt.Errorf("%s is %w", c.Name, ErrNotOnPath)
	} else if err != nil {
		return fmt.Errorf("%s: %w", c.Name, err)
	}
	defer context.AfterFunc(running, func() { _ = output.Close() })()
	readErr := Background(func() error { return read(output) })()
	if readErr != nil {
		stop()
	}
	waitErr := cmd.Wait()
	switch {
	// ErrWaitDelay follows a success, and says only that standard error was still open.
	case readErr == nil && (waitErr == nil || errors.Is(waitErr, exec.ErrWaitDelay)):
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s did not answer in time", c)
	case readErr != nil:
		return fmt.Errorf("%s: %w", c, readErr)
	case len(complaint) > 0:
		return &Refusal{Command: c, Complaint: strings.TrimSpace(string(complaint))}
	default:
		return fmt.Errorf("%s: %w", c, waitErr)
	}
}

// Output is Run for a short answer. It returns all that the program printed, even if it then failed.
func (c Command) Output(ctx context.Context) (string, error) {
	var output strings.Builder
	err := c.Run(ctx, func(r io.Reader) error {
		_, err := io.Copy(&output, r)
		return err
	})
	return output.String(), err
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), 300-len(*b))]...)
	return len(p), nil
}

// Background starts work and returns a function that waits for it, once or many times.
// A panic becomes its error, since no caller could recover one in another goroutine.
func Background(work func() error) (wait func() error) {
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
