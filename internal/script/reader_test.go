package script

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"gsub/internal/job"
)

// folder holds files by their paths, which are absolute or under /job.
type folder map[string]string

// hung is the text of a file that cannot be read.
const hung = "(hung)"

func (f folder) ReadFile(path string, limit int) (string, error) {
	text, found := f[strings.TrimPrefix(path, "/job/")]
	switch {
	case !found:
		return "", fs.ErrNotExist
	case text == hung:
		return "", errors.New("no answer")
	case len(text) > limit:
		return text[:512], errors.New("it is too large")
	}
	return text, nil
}

func readIn(files Files, body string) Body {
	env := map[string]string{"HOME": "/home/u", "PATH": "/home/u/bin:/usr/bin", "WORK": "/job/sub", "SLURM_NTASKS": "9"}
	lookUp := func(name string) (string, bool) {
		value, found := env[name]
		return value, found
	}
	setting := Setting{Env: lookUp, Dir: "/job", Args: []string{"one", "two words"}, ArgsKnown: true, Files: files}
	return Read(job.Script{Text: bash + body + "\n"}, setting)
}

// calls describes each command named x: its arguments, with _ for an unknown one, and then all that is unusual about it.
func calls(b Body) string {
	var all []string
	for _, c := range b.Commands {
		if c.name() != "x" {
			continue
		}
		parts := []string{"x"}
		add := func(text string, holds bool) {
			if holds {
				parts = append(parts, text)
			}
		}
		for _, arg := range c.Args() {
			add("["+arg.Text+"]", arg.Known())
			add("_", !arg.Known())
		}
		add("unsure", !c.Sure)
		add("background", c.Background)
		add("in "+c.Dir, c.Dir != "/job")
		add(fmt.Sprintf("at %s:%d", c.File, c.Line), c.File != "")
		all = append(all, strings.Join(parts, " "))
	}
	return strings.Join(all, "; ")
}

func TestCommands(t *testing.T) {
	for body, want := range map[string]string{
		// Variables.
		"A=1; B=\"$A 2\"; x $B \"$B\" $C ~/a":              "x [1] [2] [1 2] _ [/home/u/a]",
		"x \"$@\"; shift; x $1 ${2:-d}":                    "x [one] [two words]; x [two] [words] [d]",
		"x $SLURM_NTASKS ${N:-8}":                          "x _ _",
		"A=1; if a; then A=2; x $A; fi; x $A":              "x [2] unsure; x _",
		"A=1; (A=2); A=3 | a; A=4 & x $A":                  "x [1]",
		"A=1; while a; do x $A; A=2; done":                 "x _",
		"A=1; for i in 1 2; do B=$A; x $B $i; done":        "x [1] _",
		"A=1; a || { A=2; exit 1; }; x $A":                 "x [1]",
		"A=1; export B=2; C=3 bash -c 'x $A $B $C $1' 0 z": "x _ [2] [3] [z]",
		"A=1; source site.cfg; x $A $WORK $HOME":           "x _ _ [/home/u]",
		"A=1; module load a; x $A $WORK $PATH":             "x [1] [/job/sub] _",
		"A=1 # caf\xe9\nx $A caf\xe9":                      "x [1] _",

		// Functions.
		"f() { local A=2; x $A $1; }; A=1; f a; x $A": "x [2] [a]; x [1]",
		"f() { x $A; }; A=1":                          "x _ unsure in ",
		"f() { [ -d a ] && return; x; }; f; x":        "x unsure; x",
		"f() { f; x; }; f":                            "x",

		// Conditions.
		"x || true; x || exit 1; a && x; [ -f a ] && x": "x unsure; x; x; x unsure",
		"x & (exit); x; exit; x":                        "x background; x",
		"srun -n1 env A=1 x a; conda activate x":        "x [a]",

		// Folders.
		"cd a; x; cd ../b || exit; x; cd; x": "x in /job/a; x in /job/b; x in /home/u",
		"(cd a); pushd /b; x; popd; x":       "x in /b; x",
		"cd $X; x; cd /a; x $(pwd) $PWD":     "x in ; x [/a] [/a] in /a",
		"if a; then cd b; fi; x":             "x in ",
	} {
		if got := calls(readIn(nil, body)); got != want {
			t.Errorf("%q:\n got %s\nwant %s", body, got, want)
		}
	}
}

func TestReadsArguments(t *testing.T) {
	for body, want := range map[string]bool{
		"x $1": true, `x "$@"`: true, "[[ $# = 0 ]]": true, "getopts a b": true, "for a; do x; done": true,
		"cat <<E\n${2}\nE": true, "source steps.sh": true, "x ${A:-$1}": true,
		"x": false, "f() { x $1; }; f a": false, "awk '{print $1}'": false, "source ~/.bashrc": false, "x $0": false,
	} {
		if got := readIn(nil, body).ReadsArguments; got != want {
			t.Errorf("%q: got %v", body, got)
		}
	}
}
