package export

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"gsub/site"
)

func randomText(random *rand.Rand, most int, pieces ...string) (text string) {
	for range random.IntN(most + 1) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func TestTextStaysText(t *testing.T) {
	random, program, want := rand.New(rand.NewPCG(1, 1)), "", []string{}
	for range 300 {
		s := randomText(random, 8, `"`, "'", `\`, "%", "]]", "\n", "\r", "\x00", "1", "é", "\xff", "\u2028", "--", "n")
		program += fmt.Sprintf("print(((%s):gsub('.', function(c) return ('%%02x'):format(c:byte()) end)))\n", quote(s))
		want = append(want, fmt.Sprintf("%x", s))
	}
	onEachLua(t, program+"print('end')", func(lua string, lines []string) {
		if !slices.Equal(lines, append(want, "end")) {
			t.Errorf("%s reads other bytes", lua)
		}
	})
}

func TestPatternsMatchAsGlobsDo(t *testing.T) {
	random, program := rand.New(rand.NewPCG(1, 2)), ""
	var cases [][2]string
	for len(cases) < 5000 {
		glob := randomText(random, 4, "a", "b", "*", "?", "[a-c]", "[^a]", `[\]^]`, `\*`, "[", "]", "%", ".", "-", "^", "$", "é", "/", "(")
		name := randomText(random, 3, "a", "b", "d", "*", "%", ".", "-", "^", "$", "]", "é", "/", "(")
		if _, err := path.Match(glob, ""); err == nil && name != "" {
			if translated, ok := pattern(glob); ok {
				program += fmt.Sprintf("print((%s):find(%s) ~= nil)\n", quote(name), quote(translated))
				cases = append(cases, [2]string{glob, name})
			}
		}
	}
	onEachLua(t, program, func(lua string, lines []string) {
		for i, c := range cases {
			if lines[i] != fmt.Sprint(site.Glob(c[0], c[1])) {
				t.Errorf("%s: %q matches %q: %s", lua, c[0], c[1], lines[i])
			}
		}
	})
}

func FuzzPattern(f *testing.F) {
	f.Add(`a*[^\]-a]?é`)
	f.Fuzz(func(t *testing.T, glob string) {
		if translated, ok := pattern(glob); ok && strings.ContainsAny(string(quote(translated)), "\n\r\x00") {
			t.Errorf("%q is written as %s", glob, quote(translated))
		}
	})
}
