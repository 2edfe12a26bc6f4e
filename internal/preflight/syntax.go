package preflight

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gsub/internal/disk"
	"gsub/internal/job"
	"gsub/internal/nearest"
	"gsub/internal/phrase"
	"gsub/internal/script"
)

const (
	maxScriptSize = 1 << 20
	maxShellRuns  = 12 // for one job
	// systemFolders hold the only shells that are run. Any other may be the user's own program.
	systemFolders = "/bin /usr/bin"
)

// checkOwnScript looks at the job's interpreter, and has it judge the script's syntax.
func (w *walk) checkOwnScript() {
	s := w.request.Script
	own := shellOf(s)
	if problem, found := w.missingInterpreter(s.Text); found && !s.Wrapped {
		w.problems = append(w.problems, problem)
	} else if problem, found := w.syntaxError(own, s); found {
		w.problems = append(w.problems, problem)
	}
}

// missingInterpreter finds a #! line with a slip in it. Any other program may be on the nodes.
func (w *walk) missingInterpreter(text string) (Problem, bool) {
	line, _, _ := strings.Cut(text, "\n")
	words := strings.Fields(strings.TrimPrefix(line, "#!"))
	if len(words) == 0 || !strings.HasPrefix(line, "#!") {
		return Problem{}, false
	}
	path, known := w.files.absolute(w.request.Dir, script.Word{Text: words[0]})
	if _, err := w.Disk.Stat(path); !known || !errors.Is(err, fs.ErrNotExist) {
		return Problem{}, false
	}
	problem := Problem{
		Kind: MissingFile, Place: script.Place{Line: 1},
		Message: fmt.Sprintf("there is no interpreter %s, so the job cannot start", words[0]),
	}
	meant, found := nearest.Slip(words[0], []string{"/bin/bash", "/usr/bin/bash", "/bin/sh", "/usr/bin/env"})
	if script.Among(words[0], shells) {
		meant, found = "/bin/"+words[0], true
	}
	isOtherShell := filepath.IsAbs(words[0]) && script.Among(script.BaseName(words[0]), "zsh ksh csh tcsh dash ash")
	if found && !isOtherShell {
		problem.Fix = "write #!" + strings.Join(append([]string{meant}, words[1:]...), " ")
		return problem, true
	}
	l, lacks := w.files.lacks(path)
	problem.Fix = correctPath(l)
	return problem, lacks
}

func (w *walk) readCalled(c script.Command, file script.Word) (string, bool) {
	path, known := w.files.absolute(c.Dir, file)
	if !known || c.LeavesDir() {
		return "", false
	}
	text, err := w.Disk.ReadFile(path, maxScriptSize)
	return text, err == nil
}

// checkCalledScript judges a script that the job sources or runs. With no shell given, its #! line names one.
func (w *walk) checkCalledScript(c script.Command, called shell, file script.Word) {
	isInstalled := file == c.Program[0] && (!strings.Contains(file.Text, "/") || script.Among(script.BaseName(file.Text), shells))
	if !c.Sure || w.files.anyMade || isInstalled {
		return
	}
	text, isRead := w.readCalled(c, file)
	if !isRead || w.files.wrote(w.files.resolved(filepath.Join(c.Dir, file.Text))) {
		return
	}
	if called.path == "" {
		called = shellOf(job.Script{Text: text})
	}
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") && called.path != "" {
		w.report(c, Problem{
			Kind: SyntaxError, Message: file.Text + " has Windows line ends (CRLF), which break its commands",
			Fix: fmt.Sprintf(`remove them with: sed -i 's/\r$//' %s`, phrase.ShellWord(file.Text)),
		})
		return
	}
	// What the reader could follow is valid bash.
	if c.Followed && !script.Among(called.name(), "sh dash") {
		return
	}
	if problem, found := w.syntaxError(called, job.Script{Name: file.Text, Text: text}); found {
		problem.Message = fmt.Sprintf("%s, on line %d of %s", problem.Message, problem.Place.Line, file.Text)
		w.report(c, problem)
	}
}

// syntaxError asks a shell whether it can read a script.
func (w *walk) syntaxError(sh shell, s job.Script) (Problem, bool) {
	// An alias may stand for any piece of syntax.
	if len(s.Text) > maxScriptSize || strings.Contains(s.Text, "expand_aliases") {
		return Problem{}, false
	}
	line, why, found := w.complaint(sh, s.Text)
	if !found || w.exitsBefore(sh, s.Text, line) {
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
func (w *walk) exitsBefore(sh shell, text string, last int) bool {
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
		if _, _, found := w.complaint(sh, text[:end]); !found {
			return true
		}
	}
	return false
}

// complaint runs a shell in its no-execute mode, and returns its first syntax error.
func (w *walk) complaint(sh shell, text string) (line int, why string, found bool) {
	program := sh.path
	if !strings.Contains(program, "/") {
		program = "/bin/" + program
	}
	if !script.Among(sh.name(), shells) || !script.Among(filepath.Dir(program), systemFolders) || w.shellRuns == maxShellRuns {
		return 0, "", false
	}
	w.shellRuns++
	args := []string{"-n"}
	switch {
	case sh.name() == "zsh":
		args = append(args, "-f")
	case sh.name() == "bash" || w.isBash(sh):
		// These patterns are syntax errors until a command turns them on, and no command is run.
		if w.tools.hasProfile || script.ContainsAny(text, "extglob", "source ", "\n. ") {
			args = append(args, "-O", "extglob")
		}
	}
	output, _ := disk.Within(w.Disk, func() (string, error) { return runShell(program, args, text), nil })
	return parseComplaint(output)
}

// runShell returns what a shell says if it fails. With no variables, the shell reads no file of the user's.
func runShell(program string, args []string, text string) string {
	const longest = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), longest)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Env, command.Dir, command.Stdin = []string{"LC_ALL=C"}, "/", strings.NewReader(text)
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
