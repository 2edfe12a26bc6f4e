package ui

import (
	"slices"
	"strings"
	"testing"
)

func TestFoldKeepsCommandsWhole(t *testing.T) {
	for text, want := range map[string][]string{
		"one two three four five six":                  {"one two three four", "five six"},
		"to see it, run 'gsub why 4182 --json' now":    {"to see it, run", "'gsub why 4182 --json'", "now"},
		"run it again: gsub retry 4182 --mem=8G":       {"run it again:", "gsub retry 4182 --mem=8G"},
		"chmod +x a-script-with-a-long-name.sh":        {"chmod +x a-script-with-a-long-name.sh"},
		"note: sbatch will refuse this job as it is":   {"note: sbatch will", "refuse this job as", "it is"},
		"the job's own limit isn't the user's to lift": {"the job's own limit", "isn't the user's to", "lift"},
		"an 'unclosed quote folds like any text":       {"an 'unclosed quote", "folds like any text"},
		"":                                             nil,
	} {
		if got := Fold(text, 20); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestOnlyATerminalGetsAMessageFolded(t *testing.T) {
	for columns, want := range map[int]string{
		0:  "gsub: the job named a<U+001B>b  c waits; see 'gsub why 4182'\n",
		30: "gsub: the job named\n      a<U+001B>b  c waits;\n      see 'gsub why 4182'\n",
	} {
		var out strings.Builder
		Screen{Writer: &out, Columns: columns}.Say("the job named %s waits; see 'gsub why %d'", "a\x1bb  c", 4182)
		if out.String() != want {
			t.Errorf("%d columns: got %q, want %q", columns, out.String(), want)
		}
	}
}

func TestHelpFoldsOnlyOnANarrowTerminal(t *testing.T) {
	const text = "One two three four five six\nseven.\n\n" +
		"  --flag   what it does, at length\n  gsub why 4182 --json --more\n"
	for columns, want := range map[int]string{
		0:  text,
		80: text,
		24: "One two three four five\nsix seven.\n\n  --flag\n      what it does, at\n      length\n" +
			"  gsub why 4182 --json --more\n",
	} {
		var out strings.Builder
		Screen{Writer: &out, Columns: columns}.Help(text)
		if out.String() != want {
			t.Errorf("%d columns: got %q, want %q", columns, out.String(), want)
		}
	}
}

func TestShortenCutsListsBetweenItems(t *testing.T) {
	for text, want := range map[string]string{
		"short":                               "short",
		"a-very-long-name-of-just-one-item":   "a-very-long...ne-item",
		"1001,1002,1003,1004,1005,1006,10007": "1001,1002,...,10007",
		"gpu[001-004,017,019-023,040,077-99]": "gpu[001-004,...",
		"gpu[1-4,17,19-23,40,77,101-120,130]": "gpu[1-4,17,...,130]",
	} {
		if got := Shorten(text, 21); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestTable(t *testing.T) {
	var out strings.Builder
	Screen{Writer: &out}.Table(" ", []Column{{Title: "name", Widest: 9}, {Title: "n", Right: true}, {}},
		[][]Cell{Cells("日本", "100", "a\n"), Cells("abcdefghijk", "7", "")})
	const want = " name         n\n 日本       100  a<U+000A>\n abc...ijk    7\n"
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestTableFoldsItsLastColumn(t *testing.T) {
	const cause = "254 completed, 40 out of memory, 6 failed"
	for columns, want := range map[int]string{
		0:  "12  samples  " + cause + "\n13  merge\n",
		55: "12  samples  " + cause + "\n13  merge\n",
		54: "12  samples  254 completed, 40 out of memory, 6\n             failed\n13  merge\n",
		28: "12  samples\n    254 completed, 40 out\n    of memory, 6 failed\n13  merge\n",
	} {
		var out strings.Builder
		rows := [][]Cell{Cells("12", "samples", cause), Cells("13", "merge", "")}
		Screen{Writer: &out, Columns: columns}.Table("", make([]Column, 3), rows)
		if out.String() != want {
			t.Errorf("in %d columns:\n%swant:\n%s", columns, out.String(), want)
		}
	}
}

func TestAToneTakesNoColumns(t *testing.T) {
	coloured := Screen{coloured: true}
	for text, want := range map[string]int{"": 0, "mem": 3, "größe m": 7, "日本": 4} {
		painted := coloured.Paint(Bold, text) + coloured.Paint(Red, text)
		if got := painted.Width(); got != 2*want {
			t.Errorf("%q takes %d columns, not %d", painted, got, 2*want)
		}
	}
}
