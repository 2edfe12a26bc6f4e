package script

import (
	"strings"
	"testing"
)

type flawCase struct {
	text  string
	kind  FlawKind
	line  int
	says  string
	fatal bool
}

func flawCases() []flawCase {
	return []flawCase{
		{bash + "#SBATCH -c2\r\ntrue\r\n", LineEnds, 2, "CRLF", true},
		{"#!/bin/sh\r#SBATCH -c2\rtrue\r", LineEnds, 1, "CR alone", false},
		{"\ufeff" + bash, BOM, 1, "U+FEFF", true},
		{utf16LE(bash), UTF16, 1, "UTF-16", true},
		{"", NoShebang, 1, "empty", true},
		{"#SBATCH -c2\ntrue\n", NoShebang, 1, "does not start", true},
		{"\n\n" + bash, NoShebang, 3, "very start", true},
		{" " + bash, NoShebang, 1, "very start", true},
		{bash + "true\n\x00", NUL, 3, "NUL", true},
		{bash + "#SBATCH \u2013-gres=gpu:1\n", PastedDash, 2, "U+2013 en dash", true},
		{bash + "#SBATCH --hold \u2014mem=1G\n", PastedDash, 2, "U+2014 em dash", true},
		{bash + "#SBATCH --cpus\u2011per\u2011task=2\n", PastedDash, 2, "U+2011", true},
		{bash + "#SBATCH -J “big run”\n", CurlyQuote, 2, "U+201C curly quote", true},
		{bash + "#SBATCH --job-name=‘run’\n", CurlyQuote, 2, "U+2018", false},
		{bash + "#SBATCH -J \"big run”\n", CurlyQuote, 2, "U+201D", true},
		{bash + "#SBATCH --partition \u00a0 \u00a0 cpu\n", Invisible, 2, "U+00A0 no-break space", true},
		{bash + "#SBATCH\u00a0-c2\n", Invisible, 2, "U+00A0", true},
		{bash + "#SBATCH --time=10\u200b\n", Invisible, 2, "U+200B zero-width space", true},
		{bash + "#SBATCH -J run\u00a0-c2\n", Invisible, 2, "U+00A0", false},
		{bash + "\n\u00a0\n#SBATCH -c2\n", Invisible, 3, "ends the directives", false},
		{bash + "\u200b#SBATCH -c2\n", Invisible, 2, "U+200B", false},
	}
}

// utf16LE encodes ASCII as Windows saves it.
func utf16LE(text string) string {
	return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
}

func TestFlaws(t *testing.T) {
	for _, c := range flawCases() {
		got := Flaws(c.text)
		if len(got) != 1 || got[0].Kind != c.kind || got[0].Line != c.line || got[0].Fatal != c.fatal ||
			!strings.Contains(got[0].Message, c.says) || got[0].Fix == "" {
			t.Errorf("%q: got %+v, want %+v", c.text, got, c)
		}
	}
}

func TestCharactersThatMayBeMeant(t *testing.T) {
	for _, line := range []string{
		"# a note \u2013 “quoted”\u00a0too", "#SBATCH -c2 # two\u00a0cores \u2013-fast", "##SBATCH \u2013c2", "true\necho\u00a0\u2013n “a”\n\u00a0",
		"#SBATCH -J 2020\u20132024", "#SBATCH --job-name=a\u2013b", "#SBATCH -Ja\u2013b", "#SBATCH -J \u2013draft", "#SBATCH -J Bob’s",
		"#SBATCH -J run\u00a0two", "#SBATCH --comment=\"a \u2013b “c”\u00a0\"", "#SBATCH -J 👩\u200d🔬", "#SBATCH -J caf\xe9",
	} {
		text := bash + line + "\n"
		if got := Flaws(text); got != nil {
			t.Errorf("%q: got %+v", line, got)
		}
		if fixed, _ := Fix(text); fixed != text {
			t.Errorf("%q became %q", text, fixed)
		}
	}
}

func TestFlawsAreCapped(t *testing.T) {
	if got := Flaws(bash + strings.Repeat("#SBATCH \u2013c2\n", 50)); len(got) != maxFlaws {
		t.Errorf("got %d flaws", len(got))
	}
}
