package job

import (
	"strings"
	"testing"
)

func TestConstraint(t *testing.T) {
	for text, want := range map[string]string{
		"": "yes", "amd": "yes", "intel": "no", "amd&ib": "yes", "amd,intel": "no", "intel|ib": "yes", "(intel|amd)&ib": "yes",
		"amd|ib&intel": "no", "(intel&ib)|(amd&ib)": "yes", "[intel|arm]": "loose", "intel*2": "loose", "amd&": "loose", "((amd))": "loose",
	} {
		c := ParseConstraint(text)
		if c.Loose != (want == "loose") || c.Allows([]string{"amd", "ib"}) != (want != "no") {
			t.Errorf("%q on a node with amd and ib: %+v, want %s", text, c, want)
		}
	}
}

func FuzzParseConstraint(f *testing.F) {
	f.Add("(a|b)&c,[d*2&e]")
	f.Fuzz(func(t *testing.T, text string) {
		if c := ParseConstraint(text); !c.Allows(c.Features) || !c.Loose && strings.ContainsAny(text, "[*") {
			t.Errorf("%q: %+v", text, c)
		}
	})
}
