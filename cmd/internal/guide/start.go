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

	"github.com/mattn/go-shellwords"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
	"gsub/wrap"
)

// StartCommand takes the job's command from words that a shell has split.
func (g *Guide) StartCommand(words []string) error {
	if len(words) == 1 && plainText(words[0]) == nil {
		return g.takeLine(words[0], func(string, string) bool { return false }) // a whole line in quotes, as for --wrap
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		// On a line of its own, #PBS within a word would be a directive.
		quoted[i] = strings.NewReplacer("\n", `'$'\n''`, "\r", `'$'\r''`).Replace(phrase.ShellWord(word))
	}
	g.draft.command = strings.Join(quoted, " ")
	return nil
}

// StartFile starts from a batch script, or from the command that runs some other program.
func (g *Guide) StartFile(path string) error { return g.startFile(path, isShellScript) }

// scriptTest tells a file to start from, by its path and text, from one for the job to run.
type scriptTest func(path, text string) bool

func (g *Guide) startFile(path string, isScript scriptTest) error {
	info, err := os.Stat(path)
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
		return g.startScript(path, string(text))
	}
	word := phrase.ShellWord(asPath(path))
	runner := map[string]string{".sh": "bash", ".py": "python3", ".r": "Rscript", ".jl": "julia", ".pl": "perl"}[strings.ToLower(filepath.Ext(path))]
	switch {
	case plainText(path) != nil:
		return plainText(path)
	case info.Mode()&0o111 != 0 && (runner == "" || wrap.IsScript(path)):
		g.draft.command = word
	case runner != "":
		g.draft.command = runner + " " + word
	default:
		return fmt.Errorf("%s is neither a batch script nor a program that can be run; give the whole command", path)
	}
	return nil
}

// largestScript is what a controller accepts by default.
const largestScript = 4 << 20

// asPath keeps a file's name from being taken for an option, or sought on PATH.
func asPath(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "./") || strings.HasPrefix(path, "../") {
		return path
	}
	return "./" + path
}

func hasDirectives(_, text string) bool {
	return strings.Contains("\n"+text, "\n#SBATCH") && !strings.Contains(text, "\x00")
}

func isShellScript(path, text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	isShell := func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "zsh", "ksh", "csh", "tcsh"}, filepath.Base(word))
	}
	return hasDirectives(path, text) ||
		strings.HasPrefix(first, "#!") && slices.ContainsFunc(strings.Fields(first), isShell) ||
		slices.Contains([]string{".sh", ".sbatch", ".slurm"}, filepath.Ext(path))
}

func (g *Guide) startScript(path, text string) error {
	if len(text) > largestScript {
		return fmt.Errorf("%s is larger than the 4 MiB that Slurm accepts", path)
	}
	var repairs []string
	if len(script.Flaws(text)) > 0 {
		text, repairs = script.Fix(text)
	}
	r := g.Grammar.Parse(wrap.Call{Dir: g.Call.Dir}, job.Script{Name: path, Text: text}).Request
	switch {
	case len(r.Faults) > 0:
		return fmt.Errorf("%s: %s", cmp.Or(r.Faults[0].Origin.String(), path), r.Faults[0].Message)
	case r.Unknown != "":
		return fmt.Errorf("cannot start from %s: %s", path, r.Unknown)
	case r.Has("clusters", "cluster-constraint"):
		return fmt.Errorf("cannot start from %s: it may go to another cluster", path)
	}
	g.draft, g.file, g.sized = draft{source: text, original: r}, path, true
	g.View.Note("Starting from " + path + ". Enter keeps what it says.")
	if len(repairs) > 0 {
		g.View.Note("Repaired in the new script: " + strings.Join(repairs, "; "))
	}
	if len(r.Partitions) > 0 {
		g.View.Note("It names the partition " + strings.Join(r.Partitions, ",") + ", so only what can run there is offered.")
	}
	return nil
}

func (g *Guide) askCommand() error {
	return g.insist("What should the job run?", g.draft.command, func(line string) error { return g.takeLine(line, hasDirectives) })
}

// takeLine takes a file's name as it is, and anything else as a line for the shell.
func (g *Guide) takeLine(line string, isScript scriptTest) error {
	_, notCommand := exec.LookPath(line)
	isPath := notCommand != nil || strings.Contains(line, "/")
	if info, err := os.Stat(line); err == nil && info.Mode().IsRegular() && isPath && line != g.draft.command {
		return g.startFile(line, isScript)
	}
	if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == '-' {
		return errors.New("type a command, such as python train.py, or the name of a script")
	}
	// Only bash knows its whole grammar. With -n it runs nothing.
	var failed *exec.ExitError
	if _, err := exec.Command("bash", "-n", "-c", line).Output(); errors.As(err, &failed) {
		complaint, _, _ := strings.Cut(string(failed.Stderr), "\n")
		return fmt.Errorf("bash cannot read that: %s", strings.TrimPrefix(complaint, "bash: -c: line 1: "))
	}
	g.draft.command = line
	return nil
}

// split parts typed text into words as a shell would, and expands nothing.
func split(text string) ([]string, error) {
	parser := shellwords.NewParser()
	words, err := parser.Parse(text)
	if err != nil || parser.Position >= 0 {
		return nil, errors.New("close each quote, and put quotes round a value that holds any of ; & | < > ( ) `")
	}
	return words, nil
}

// usualName is that of the script or program that the job runs.
func (g *Guide) usualName() string {
	name := g.file
	if g.draft.source == "" {
		words, _ := shellwords.Parse(g.draft.command)
		words = slices.DeleteFunc(words, func(word string) bool {
			return strings.HasPrefix(word, "-") || strings.Contains(word, "=") || strings.Trim(word, "0123456789") == "" ||
				slices.Contains([]string{"srun", "mpirun", "mpiexec"}, word)
		})
		isSource := func(word string) bool {
			return slices.Contains([]string{".py", ".sh", ".r", ".jl", ".pl", ".m", ".ipynb"}, strings.ToLower(filepath.Ext(word)))
		}
		if name = ""; len(words) > 0 {
			name = words[max(0, slices.IndexFunc(words, isSource))]
		}
	}
	return stem(strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)))
}
