// Package app holds what every verb starts from: the process's streams and variables, the site's rules,
// the real sbatch, the cluster, and the pipeline that takes a request to a plan.
package app

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/term"

	"gsub/cmd/internal/ui"
	"gsub/site"
)

// The exit statuses of verbs. A submission has sbatch's, or ExitProblem for a denial.
const (
	ExitProblem     = 1   // gsub looked, and found something wrong
	ExitUnable      = 2   // gsub could not look, or could not write its answer
	ExitNoSbatch    = 127 // the real command is missing
	ExitInterrupted = 130 // by Ctrl-C, as a shell reports it
)

// ExitStatus is the error of a verb that has said all there is to say.
type ExitStatus int

func (e ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Process is gsub's surroundings. Verbs take them from here, so that a test can supply its own.
type Process struct {
	Stdin          *os.File
	Stdout, Stderr ui.Screen
	Env            []string
	Dir            string
}

// ThisProcess returns the real surroundings.
func ThisProcess() *Process {
	dir, _ := os.Getwd()
	return &Process{
		Stdin:  os.Stdin,
		Stdout: ui.NewScreen(os.Stdout, syscall.Stdout, os.Getenv),
		Stderr: ui.NewScreen(ui.Descriptor(syscall.Stderr), syscall.Stderr, os.Getenv),
		Env:    os.Environ(),
		Dir:    dir,
	}
}

// LookupEnv returns a variable's value, and whether it is set.
func (p *Process) LookupEnv(name string) (value string, set bool) {
	for _, entry := range p.Env {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value, true
		}
	}
	return "", false
}

// Getenv returns a variable's value, or "".
func (p *Process) Getenv(name string) string {
	value, _ := p.LookupEnv(name)
	return value
}

// StdinIsTerminal reports whether a person types the input.
func (p *Process) StdinIsTerminal() bool { return term.IsTerminal(int(p.Stdin.Fd())) }

// RulesPath returns the rules file in force, or "".
func (p *Process) RulesPath() string {
	executable, _ := os.Executable()
	path, _ := site.Find(p.Getenv, executable)
	return path
}
