package preflight

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gsub/internal/disk"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
)

const (
	maxShellRuns = 12 // for one job
	// systemFolders hold the only shells that are run. Any other may be the user's own program.
	systemFolders = "/bin /usr/bin"
)

// syntaxChecker has a real shell judge a script without running it.
type syntaxChecker struct {
	files *files
	tools *tools
	runs  int // of a shell, so far
}

// firstError asks a shell whether it can read a script.
func (c *syntaxChecker) firstError(sh shell, s job.Script) (Problem, bool) {
	// An alias may stand for any piece of syntax.
	if len(s.Text) > maxScriptSize || strings.Contains(s.Text, "expand_aliases") {
		return Problem{}, false
	}
	line, why, found := c.complaint(sh, s.Text)
	if !found || c.exitsBefore(sh, s.Text, line) {
		return Problem{}, false
	}
	fix := "correct it"
	if s.Name != "stdin" && !s.Wrapped {
		fix += fmt.Sprintf("; '%s -n %s' tests the script without running it", sh.name(), phrase.ShellWord(s.Name))
	}
	ownLine, ownWhy, isBroken := script.FirstSyntaxError(s.Text)
	switch {
	case !isBroken && script.Among(sh.name(), "sh dash"):
		fix = "this is bash's syntax; run it with bash, as a script does that starts with #!/bin/bash"
	case isBroken && script.ContainsAny(why, "end of file", "EOF"):
		// The shell names only the end of the file, and not what is still open there.
		line, why = ownLine, strings.Replace(ownWhy, "reached EOF", "the script ends", 1)
	}
	return Problem{
		Kind: SyntaxError, Place: script.Place{Line: line}, Fix: fix,
		Message: fmt.Sprintf("%s will stop at a syntax error: %s", sh.name(), why),
	}, true
}

// exitsBefore reports whether the script is whole up to an exit above a line. People keep notes and data below one.
func (c *syntaxChecker) exitsBefore(sh shell, text string, last int) bool {
	end, number := 0, 0
	for line := range strings.Lines(text) {
		end, number = end+len(line), number+1
		words := strings.Fields(strings.ReplaceAll(line, ";", " "))
		if number >= last || len(words) == 0 {
			continue
		}
		replacesShell := words[0] == "exec" && len(words) > 1 && !strings.ContainsAny(words[1], "<>")
		if words[0] != "exit" && !replacesShell {
			continue
		}
		if _, _, found := c.complaint(sh, text[:end]); !found {
			return true
		}
	}
	return false
}

// complaint runs a shell in its no-execute mode, and returns its first syntax error.
func (c *syntaxChecker) complaint(sh shell, text string) (line int, why string, found bool) {
	program := sh.path
	if !strings.Contains(program, "/") {
		program = "/bin/" + program
	}
	isSystemShell := script.Among(sh.name(), shells) && script.Among(filepath.Dir(program), systemFolders)
	if !isSystemShell || c.runs == maxShellRuns {
		return 0, "", false
	}
	c.runs++
	args := []string{"-n"}
	switch {
	case sh.name() == "zsh":
		args = append(args, "-f")
	case sh.name() == "bash" || c.files.isBash(sh):
		// These patterns are syntax errors until a command turns them on, and no command is run.
		if c.tools.hasProfile || script.ContainsAny(text, "extglob", "source ", "\n. ") {
			args = append(args, "-O", "extglob")
		}
	}
	output, _ := disk.Within(c.files.disk, func() (string, error) { return runShell(program, args, text), nil })
	return parseComplaint(output)
}

// runShell returns what a shell says if it fails. With no variables, the shell reads no file of the user's.
func runShell(program string, args []string, text string) string {
	const longest = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), longest)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Env = []string{"LC_ALL=C"}
	command.Dir = "/"
	command.Stdin = strings.NewReader(text)
	output, err := command.CombinedOutput()
	if err == nil {
		return ""
	}
	return string(output)
}

// parseComplaint reads bash's "bash: line 3: syntax error ...", dash's "sh: 3: Syntax error:
// ..." and zsh's parse error.
func parseComplaint(output string) (line int, why string, found bool) {
	for text := range strings.Lines(output) {
		_, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
		number, afterNumber, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(rest), "line "), ": ")
		line, err := strconv.Atoi(number)
		if err != nil {
			line, afterNumber = 1, strings.TrimSpace(rest)
		}
		if script.ContainsAny(afterNumber, "yntax error", "parse error", "unexpected", "unmatched") {
			plain := strings.NewReplacer("syntax error near ", "", "syntax error: ", "", "Syntax error: ", "", "`", "'")
			return line, plain.Replace(afterNumber), true
		}
	}
	return 0, "", false
}
