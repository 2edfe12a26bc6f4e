package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// completionShell is an interactive shell at a pseudo-terminal.
type completionShell struct {
	terminal *os.File
	shown    string // the file in which the command "show" writes its arguments

	mutex  sync.Mutex
	screen bytes.Buffer
}

func completionWrite(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

// completionStart runs a shell in dir, with the programs of bin first on its PATH.
func completionStart(t *testing.T, c *labtest.Cluster, argv []string, dir, bin, setup string) *completionShell {
	t.Helper()
	s := &completionShell{shown: filepath.Join(t.TempDir(), "shown")}
	completionWrite(t, filepath.Join(bin, "show"), "#!/bin/sh\nprintf '%s|' \"$@\" >\"$SHOWN.new\" && mv \"$SHOWN.new\" \"$SHOWN\"\n")
	cmd := c.Command("sh", append([]string{"-c", `PATH=$0:$PATH exec "$@"`, bin}, argv...)...)
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "TERM=vt100", "LC_ALL=C.UTF-8", "INPUTRC=/dev/null", "HOME="+dir, "SHOWN="+s.shown,
		"XDG_DATA_HOME="+completionFishData(t), "XDG_CONFIG_HOME="+t.TempDir(), "ZDOTDIR="+t.TempDir(), "HISTFILE=/dev/null")
	s.terminal = labtest.StartAtTerminal(t, cmd, 50, 160)
	go func() { _, _ = s.terminal.WriteTo(s) }()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = s.terminal.Close()
	})
	if got := s.run(t, setup+"; show ready\r"); got != "ready|" {
		t.Fatalf("%s did not start: %s", argv[0], s.text())
	}
	return s
}

// completionFishData keeps fish from reading every manual page at its first start.
func completionFishData(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	completionWrite(t, filepath.Join(dir, "fish", "generated_completions", "none"), "")
	return dir
}

func (s *completionShell) Write(p []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.screen.Write(p)
}

func (s *completionShell) text() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.screen.String()
}

// run types keys that end in running show, and returns its arguments.
func (s *completionShell) run(t *testing.T, keys string) string {
	t.Helper()
	_ = os.Remove(s.shown)
	s.press(t, keys)
	var words []byte
	s.await(t, keys, func() bool {
		var err error
		words, err = os.ReadFile(s.shown)
		return err == nil
	})
	return string(words)
}

func (s *completionShell) press(t *testing.T, keys string) {
	t.Helper()
	if _, err := s.terminal.WriteString(keys); err != nil {
		t.Fatal(err)
	}
}

func (s *completionShell) await(t *testing.T, keys string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if text := s.text(); time.Now().After(deadline) {
			t.Fatalf("after %q the terminal shows %q", keys, text[max(0, len(text)-1500):])
		}
	}
}

// edit starts a line once the shell's editor is reading keys; until then the terminal would act on them itself.
func (s *completionShell) edit(t *testing.T) {
	t.Helper()
	s.await(t, "a command", func() bool {
		state, err := unix.IoctlGetTermios(int(s.terminal.Fd()), unix.TCGETS)
		return err == nil && state.Lflag&unix.ICANON == 0
	})
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.screen.Reset()
}

// words types a line, and returns the arguments that it then stands for, without running it.
func (s *completionShell) words(t *testing.T, keys string) string {
	t.Helper()
	s.edit(t)
	return s.run(t, keys+"\x01show \r")
}

// lists types a line, and waits until the terminal shows the text.
func (s *completionShell) lists(t *testing.T, keys, want string) {
	t.Helper()
	s.edit(t)
	s.press(t, keys)
	s.await(t, keys, func() bool { return strings.Contains(s.text(), want) })
	if strings.Contains(s.text(), "\x1b]0;trap") {
		t.Errorf("%q sent an escape code to the terminal", keys)
	}
	s.run(t, "\x01show \r")
}

func TestCompletionInShells(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "mixed", NoNodes: true})
	const oddName = "$(touch evaluated) `touch evaluated` a:b\\c"
	first := c.Run(t, "sbatch", "--hold", "--wrap=true", "-J", oddName).JobID(t)
	c.Run(t, "sbatch", "--hold", "--wrap=true", "-J", "\x1b]0;trap\a\n77|R|x").JobID(t)
	c.MustRun(t, "scontrol", "create", "reservation", "ReservationName=it's$x", "Nodes=cpu3", "StartTime=now+1day", "Duration=60", "Users="+c.Owner().Name)

	for _, shell := range []struct {
		name        string
		argv        []string
		first, load string // load has NAME for the options of gsub completion
		list        string
	}{
		{"bash", []string{"bash", "--norc"}, "set -u", `eval "$(gsub completion bash NAME)"`, "\t\t"},
		{"bash-completion", []string{"bash", "--norc"}, ". /usr/share/bash-completion/bash_completion", `eval "$(gsub completion bash NAME)"`, "\t\t"},
		{"zsh", []string{"zsh", "-f"}, "bindkey -e", `eval "$(gsub completion zsh NAME)"`, "\t"},
		{"fish", []string{"fish", "--private"}, "set fish_autosuggestion_enabled 0", "gsub completion fish NAME | source", "\t"},
	} {
		t.Run(shell.name, func(t *testing.T) {
			dir, bin := t.TempDir(), t.TempDir()
			completionWrite(t, filepath.Join(dir, "train it.sh"), "#!/bin/sh\n#SBATCH -G1\n")
			completionWrite(t, filepath.Join(dir, "training.txt"), "data")
			completionWrite(t, filepath.Join(dir, "tasks", "run"), "#!/bin/sh\n")
			completionWrite(t, filepath.Join(dir, "tasks.txt"), "")
			completionWrite(t, filepath.Join(bin, "sbatch"), "#!/bin/sh\ntouch evaluated\n")
			if err := os.Symlink(labtest.Gsub(t), filepath.Join(bin, "gsub")); err != nil {
				t.Fatal(err)
			}
			setup := shell.first + "; " + strings.Replace(shell.load, "NAME", "", 1) + "; " + strings.Replace(shell.load, "NAME", "--name sbatch", 1)
			s := completionStart(t, c, shell.argv, dir, bin, setup)
			completionWarm(t, c)

			const left = "\x02" // fish alone hides what is right of the cursor
			for _, test := range [][2]string{
				{"gsub --partit\tl\tX", "gsub|--partition|leftover|X|"},
				{"gsub --partition=g\tX", "gsub|--partition=gpu|X|"},
				{"gsub -pg\tX", "gsub|-pgpu|X|"},
				{"gsub -p cpu,l\tX", "gsub|-p|cpu,leftover|X|"},
				{"gsub --partition=cpu,l\tX", "gsub|--partition=cpu,leftover|X|"},
				{"gsub -G1 -t 1-0 -p gpu,\tX", "gsub|-G1|-t|1-0|-p|gpu,all|X|"},
				{"gsub --gres=gpu:a\t2", "gsub|--gres=gpu:a100:2|"},
				{"gsub --gres gpu:v\t4\tX", "gsub|--gres|gpu:v100:4|X|"},
				{"gsub -C 'amd&n\t", "gsub|-C|amd&nvlink|"},
				{"gsub --constraint='amd&n\t", "gsub|--constraint=amd&nvlink|"},
				{"gsub --constraint=amd\\&n\tX", "gsub|--constraint=amd&nvlink|X|"},
				{"gsub --mail-type=END,F\tX", "gsub|--mail-type=END,FAIL|X|"},
				{"gsub --dependency=aftero\t" + first + "\tX", "gsub|--dependency=afterok:" + first + "|X|"},
				{"gsub --reservation i\tX", "gsub|--reservation|it's$x|X|"},
				{"gsub -C  -pcpu" + strings.Repeat(left, 6) + "\t", "gsub|-C|intel|-pcpu|"},
				{"gsub -p all,  'train it.sh'" + strings.Repeat(left, 15) + "\t", "gsub|-p|all,gpu|train it.sh|"},
				{"gsub -c1 tr\tX", "gsub|-c1|train it.sh|X|"},
				{"gsub ta\tr\tX", "gsub|tasks/run|X|"},
				{"gsub tasks/run traini\tX", "gsub|tasks/run|training.txt|X|"},
				{"gsub ~/tasks/r\tX", "gsub|" + dir + "/tasks/run|X|"},
				{"gsub --input=traini\tX", "gsub|--input=training.txt|X|"},
				{"gsub --chdir=ta\tX", "gsub|--chdir=tasks/X|"},
				{"gsub sit\tau\t--sn\tX", "gsub|site|audit|--snapshot|X|"},
				{"gsub --exclusive tasks/run check --js\t", "gsub|--exclusive|tasks/run|check|--js|"},
				{"gsub -J '$(touch evaluated)' -p g\tX", "gsub|-J|$(touch evaluated)|-p|gpu|X|"},
				{"sbatch --gres=gpu:v\t1", "sbatch|--gres=gpu:v100:1|"},
				{"sbatch --gsub-o\t", "sbatch|--gsub-o|"},
				{"sbatch chec\t", "sbatch|chec|"},
			} {
				if got := s.words(t, test[0]); got != test[1] && (shell.name != "fish" || !strings.Contains(test[0], left)) {
					t.Errorf("%q gives %s, want %s", test[0], got, test[1])
				}
			}
			s.lists(t, "gsub --gres=gpu:"+shell.list, "8 of 8 a100 free")
			s.lists(t, "gsub --mem-per-"+shell.list, "memory for each GPU")
			s.lists(t, "gsub why "+shell.list, oddName)

			// The shell would expand this word if the line were run, so it is only typed.
			s.edit(t)
			s.run(t, "gsub -J $(touch evaluated) -p g\t '$(touch evaluated)/\t\x15show done\r")
			if _, err := os.Stat(filepath.Join(dir, "evaluated")); err == nil {
				t.Error("a Tab ran sbatch, or a part of the line")
			}

			// Now sbatch is gsub's link, and nothing on PATH is called gsub.
			if err := os.Rename(filepath.Join(bin, "gsub"), filepath.Join(bin, "sbatch")); err != nil {
				t.Fatal(err)
			}
			load := strings.NewReplacer("gsub completion", "sbatch --gsub completion", "NAME", "--name sbatch").Replace(shell.load)
			linked := completionStart(t, c, shell.argv, dir, bin, shell.first+"; "+load)
			if got, want := linked.words(t, "sbatch --gsub-o\t-p g\tchec\t"), "sbatch|--gsub-off|-p|gpu|chec|"; got != want {
				t.Errorf("the link gives %s, want %s", got, want)
			}
		})
	}
}

// completionWarm fills the cache, as a busy machine may take longer over that than a Tab waits.
func completionWarm(t *testing.T, c *labtest.Cluster) {
	t.Helper()
	for _, option := range []string{"-p", "--reservation"} {
		labtest.WaitFor(t, "values of "+option, func() bool { return len(completionValues(t, c, option, "")) > 0 })
	}
}
