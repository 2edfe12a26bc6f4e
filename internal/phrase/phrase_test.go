package phrase

import (
	"testing"
	"time"
)

func TestPhrases(t *testing.T) {
	abc := []string{"a", "b", "c"}
	for _, test := range []struct{ got, want string }{
		{Count(1, "CPU"), "1 CPU"},
		{Count(0, "CPU"), "0 CPUs"},
		{InBrackets(""), ""},
		{InBrackets("a"), " (a)"},
		{List(nil, "or", 3), ""},
		{List(abc[:1], "or", 3), "a"},
		{List(abc, "or", 3), "a, b or c"},
		{List(abc, "and", 2), "a, b and 1 more"},
		{Duration(119 * time.Second), "119 seconds"},
		{Duration(150 * time.Second), "3 minutes"},
		{Duration(time.Hour), "1 hour"},
		{Duration(125 * time.Minute), "2 hours 5 minutes"},
		{Duration(48 * time.Hour), "2 days"},
		{Duration(100 * time.Hour), "4 days 4 hours"},
		{ShellWord("a/b.sh"), "a/b.sh"},
		{ShellWord(""), "''"},
		{ShellWord("it's $HOME"), `'it'\''s $HOME'`},
		{Visible("é\t\x1b[0m\xff\u00a0\u202e"), "é <U+001B>[0m<0xff><U+00A0><U+202E>"},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}
