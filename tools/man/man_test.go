package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"gsub/advise/check"
)

// render returns a page as man shows it, on one line, and fails on any complaint.
func render(t *testing.T, page string) string {
	t.Helper()
	var complaints strings.Builder
	groff := exec.Command("groff", "-man", "-ww", "-Tutf8", "-P-cbou")
	groff.Stdin, groff.Stderr = strings.NewReader(page), &complaints
	text, err := groff.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("groff (scripts/install-packages test): %v\n%s", err, &complaints)
	}
	return strings.Join(strings.Fields(string(text)), " ")
}

func TestCommandPageHoldsEveryVerbAndFinding(t *testing.T) {
	text := render(t, commandPage("1.2.3"))
	wanted := []string{"gsub 1.2.3", "--gsub-skip=ID", "GSUB_MODE", "gsub doctor", "gsub site audit", "--snapshot FILE"}
	for _, check := range check.Checks() {
		wanted = append(wanted, check.ID, strings.Join(strings.Fields(check.Explanation), " "))
	}
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("gsub(1) lacks %q", want)
		}
	}
}

func TestRulesPageKeepsAllCode(t *testing.T) {
	markdown, err := os.ReadFile("../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	text := render(t, rulesPage(string(markdown), ""))
	spans := regexp.MustCompile("(?s)```[a-z]*\n(.*?)```|`([^`]+)`").FindAllStringSubmatch(string(markdown), -1)
	if len(spans) == 0 {
		t.Fatal("the manual has no code")
	}
	for _, span := range spans {
		if code := strings.Join(strings.Fields(span[1]+span[2]), " "); !strings.Contains(text, code) {
			t.Errorf("gsub-site.toml(5) lacks %q", code)
		}
	}
	if left := regexp.MustCompile("`|\\*\\*|\\]\\(|\\|-").FindString(text); left != "" {
		t.Errorf("gsub-site.toml(5) still holds the Markdown %q", left)
	}
}

func FuzzRulesPage(f *testing.F) {
	f.Add("# T\n\n.so x\n'so y\n\n| a | b |\n|-|-|\n| `c` | .d | e |\n\n1. f\n- g\n\n```toml\n.h\n```\n")
	request := regexp.MustCompile(`^\.(TH|nh|ad|SH|PP|IP|TP|br|nf|fi|RS|RE)\b`)
	f.Fuzz(func(t *testing.T, markdown string) {
		for line := range strings.Lines(rulesPage(markdown, "")) {
			if (line[0] == '.' || line[0] == '\'') && !request.MatchString(line) {
				t.Errorf("text became the request %q", line)
			}
		}
	})
}
