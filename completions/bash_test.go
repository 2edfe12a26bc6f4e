package completions

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestBashWords(t *testing.T) {
	for _, test := range []struct {
		left, right string
		want        []string
		at          int
	}{
		{"gsub --gres=gpu:a", "100 -H", []string{"gsub", "--gres=gpu:a", "-H"}, 1},
		{"gsub ", " x", []string{"gsub", "", "x"}, 1},
		{`gsub -J "a \"b\c" '' -C 'a&`, `b c' d`, []string{"gsub", "-J", `a "b\c`, "", "-C", "a&", "d"}, 5},
		{"gsub <job.sh \\\n -p a\\ ", " > log", []string{"gsub", "-p", "a "}, 2},
		{"gsub -H > ", "", nil, -1},
	} {
		if got, at := (Bash{Left: test.left, Right: test.right}).Words(); !slices.Equal(got, test.want) || at != test.at {
			t.Errorf("%q gives %q at %d, want %q at %d", test.left, got, at, test.want, test.at)
		}
	}
}

func TestBashReadsRepliesBack(t *testing.T) {
	value := "xé"
	for c := ' '; c <= '~'; c++ {
		value += string(c)
	}
	for _, quote := range []string{"", "'", `"`} {
		reply := Bash{Left: quote + "x", Replaced: "x"}.Reply(Answer{Candidates: []Candidate{{value, "unlisted"}}})
		word := quote + strings.Split(reply, "\n")[1] + quote
		if got, err := exec.Command("bash", "-c", "printf %s "+word).Output(); err != nil || string(got) != value {
			t.Errorf("bash reads %s as %s (%v)", word, got, err)
		}
	}
}

func TestScriptRefusesWhatItCannotWrite(t *testing.T) {
	for _, test := range [][2]string{{"tcsh", "gsub"}, {"bash", "a b"}, {"zsh", ""}, {"fish", "-e"}} {
		if _, err := Script(test[0], test[1], "/bin/gsub"); err == nil {
			t.Errorf("%q is accepted", test)
		}
	}
}
