package script

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

type shellMaker struct{ *rand.Rand }

func (m shellMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

// value makes a word whose expansion can be known.
func (m shellMaker) value() (word string) {
	for range 1 + m.IntN(3) {
		word += m.pick("a", "-t", "--n=", "8", "/", "a#b", "${N}", "$N/", "$TWO/", "${PADDED}", `"$TWO"`, `"${EMPTY}"`, "${EMPTY}", "${EMPTY:-4}", "${N:-1}",
			"${EMPTY:-$N}", `''`, `'a b'`, `'$N'`, `'"'`, `"it's"`, `"a;b|c"`, `"\$N"`, `"\"\\"`, `"\n"`, `\ `, `\$`, `\;`, "\"x\\\ny\"", "'x\ny'",
			"$((N*2))", "$(( $N + 3 * (N - 1) ))", "$((12/N-1))", `"$((N))"`, "é")
	}
	return word
}

func TestExpansionAgreesWithBash(t *testing.T) {
	const variables = "N=4 TWO='a b' PADDED=' x\n y ' EMPTY=\nLIST=(a 'b c') NONE=()\nset -f\n"
	const show = "show() { for word; do printf '<%s>' \"$word\"; done; printf '\\0'; }\n"
	m := shellMaker{rand.New(rand.NewPCG(5, 6))}
	lines := make([]string, 5000)
	for i := range lines {
		lines[i] = "show " + m.value() + m.pick("", "", `"${LIST[@]}"`, "${LIST[@]}", ` "${NONE[@]}"`, "${LIST[1]}", " # a \\") + "\n"
	}
	shell := exec.Command("bash")
	shell.Stdin = strings.NewReader(variables + show + strings.Join(lines, ""))
	out, err := shell.Output()
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range strings.Split(string(out), "\x00")[:len(lines)] {
		commands, got := follow(variables+lines[i]+"next").Commands, ""
		for _, word := range commands[len(commands)-2].Args() {
			got += "<" + word.Text + ">"
		}
		if got != want {
			t.Fatalf("%sgot %q, want %q", lines[i], got, want)
		}
	}
}
