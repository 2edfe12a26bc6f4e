package guide

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
	"gsub/wrap"
)

// largestScript is what a controller accepts by default.
const largestScript = 4 << 20

// scriptTest tells a file to start from, by its path and text, from one for the job to run.
type scriptTest func(path, text string) bool

func hasDirectives(_, text string) bool {
	return strings.Contains("\n"+text, "\n#SBATCH") && !strings.Contains(text, "\x00")
}

func isShellScript(path, text string) bool {
	isShell := func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "zsh", "ksh", "csh", "tcsh"}, filepath.Base(word))
	}
	first, _, _ := strings.Cut(text, "\n")
	namesShell := strings.HasPrefix(first, "#!") && slices.ContainsFunc(strings.Fields(first), isShell)
	hasShellName := slices.Contains([]string{".sh", ".sbatch", ".slurm"}, filepath.Ext(path))
	return hasDirectives(path, text) || namesShell || hasShellName
}

func startWords(in *interview, words []string) error {
	if len(words) == 1 && plainText(words[0]) == nil { // a whole line in quotes, as for --wrap
		return startLine(in, words[0], func(string, string) bool { return false })
	}
	// On a line of its own, #PBS within a word would be a directive.
	oneLine := strings.NewReplacer("\n", `'$'\n''`, "\r", `'$'\r''`)
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = oneLine.Replace(phrase.ShellWord(word))
	}
	in.draft.command = strings.Join(quoted, " ")
	return nil
}

// startLine takes a file's name as it is, and anything else as a line for the shell.
func startLine(in *interview, line string, isScript scriptTest) error {
	if namesFile(line) && line != in.draft.command {
		return startFile(in, line, isScript)
	}
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' || line[0] == '-' {
		return errors.New("type a command, such as python train.py, or the name of a script")
	}
	// Only bash knows its whole grammar. With -n it runs nothing.
	_, err := exec.Command("bash", "-n", "-c", line).Output()
	var failed *exec.ExitError
	if errors.As(err, &failed) {
		complaint, _, _ := strings.Cut(string(failed.Stderr), "\n")
		return fmt.Errorf("bash cannot read that: %s", strings.TrimPrefix(complaint, "bash: -c: line 1: "))
	}
	in.draft.command = line
	return nil
}

// namesFile reports the name of a file, unless it is also that of a command on PATH.
func namesFile(line string) bool {
	info, err := os.Stat(line)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	_, err = exec.LookPath(line)
	return err != nil || strings.Contains(line, "/")
}

func startFile(in *interview, path string, isScript scriptTest) error {
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("there is no file %s; to start from a command, put -- before it", path)
	}
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, largestScript+1))
	if err != nil {
		return err
	}
	if isScript(path, string(text)) {
		return startScript(in, path, string(text))
	}
	if err := plainText(path); err != nil {
		return err
	}

	interpreters := map[string]string{".sh": "bash", ".py": "python3", ".r": "Rscript", ".jl": "julia", ".pl": "perl"}
	interpreter := interpreters[strings.ToLower(filepath.Ext(path))]
	isExecutable := info.Mode()&0o111 != 0
	word := phrase.ShellWord(asPath(path))
	switch {
	case isExecutable && (interpreter == "" || wrap.IsScript(path)):
		in.draft.command = word
	case interpreter != "":
		in.draft.command = interpreter + " " + word
	default:
		return fmt.Errorf("%s is neither a batch script nor a program that can be run; give the whole command", path)
	}
	return nil
}

// asPath keeps a file's name from being taken for an option, or sought on PATH.
func asPath(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "./") || strings.HasPrefix(path, "../") {
		return path
	}
	return "./" + path
}

func startScript(in *interview, path, text string) error {
	if len(text) > largestScript {
		return fmt.Errorf("%s is larger than the 4 MiB that Slurm accepts", path)
	}
	var repairs []string
	if len(script.Flaws(text)) > 0 {
		text, repairs = script.Fix(text)
	}
	r := in.judge.input.Grammar.Parse(wrap.Call{Dir: in.judge.call.Dir}, job.Script{Name: path, Text: text}).Request
	switch {
	case len(r.Faults) > 0:
		return fmt.Errorf("%s: %s", cmp.Or(r.Faults[0].Origin.String(), path), r.Faults[0].Message)
	case r.Unknown != "":
		return fmt.Errorf("cannot start from %s: %s", path, r.Unknown)
	case r.Has("clusters", "cluster-constraint"):
		return fmt.Errorf("cannot start from %s: it may go to another cluster", path)
	}
	in.draft = draft{source: text, original: r, file: path, ownSize: true}
	in.view.Note("Starting from " + path + ". Enter keeps what it says.")
	if len(repairs) > 0 {
		in.view.Note("Repaired in the new script: " + strings.Join(repairs, "; "))
	}
	if len(r.Partitions) > 0 {
		in.view.Note("It names the partition " + strings.Join(r.Partitions, ",") +
			", so only what can run there is offered.")
	}
	return nil
}
