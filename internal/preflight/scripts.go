package preflight

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"gsub/internal/job"
	"gsub/internal/nearest"
	"gsub/internal/phrase"
	"gsub/internal/script"
)

const maxScriptSize = 1 << 20

// checkOwnScript looks at the job's interpreter, and has it judge the script's syntax.
func (w *walk) checkOwnScript() {
	s := w.request.Script
	own := shellOf(s)
	if problem, found := w.missingInterpreter(s.Text); found && !s.Wrapped {
		w.problems = append(w.problems, problem)
	} else if problem, found := w.syntax.firstError(own, s); found {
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

func (f *files) readCalled(c script.Command, file script.Word) (string, bool) {
	path, known := f.absolute(c.Dir, file)
	if !known || c.LeavesDir() {
		return "", false
	}
	text, err := f.disk.ReadFile(path, maxScriptSize)
	return text, err == nil
}

// checkCalledScript judges a script that the job sources or runs. With no shell given, its #! line names one.
func (w *walk) checkCalledScript(c script.Command, called shell, file script.Word) {
	isShell := script.Among(script.BaseName(file.Text), shells)
	isInstalled := file == c.Program[0] && (isShell || !strings.Contains(file.Text, "/"))
	if !c.Sure || w.files.anyMade || isInstalled {
		return
	}
	text, isRead := w.files.readCalled(c, file)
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
	if problem, found := w.syntax.firstError(called, job.Script{Name: file.Text, Text: text}); found {
		problem.Message = fmt.Sprintf("%s, on line %d of %s", problem.Message, problem.Place.Line, file.Text)
		w.report(c, problem)
	}
}
