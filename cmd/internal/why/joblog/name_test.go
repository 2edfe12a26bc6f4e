package joblog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPath(t *testing.T) {
	task := Names{ID: "3_12", RawID: 5, Name: "größe%j", User: "u", Node: "n1", Restarts: 2,
		SLUID: "s8A", WorkDir: "/w"}
	for pattern, want := range map[string]string{
		"":                "",
		"%x-%j.out":       "/w/größe%j-5.out",
		"/l/%A_%4a.%b":    "/l/3_0012.2",
		"%u/%N-%s-%t%%":   "/w/u/n1-batch-0%",
		"run-%2r-%S":      "/w/run-02-s8A",
		"%99j %q %4é 50%": "/w/0000000005 %q %4é 50%",
		`a\%j`:            "/w/a%j",
	} {
		if got := task.Path(pattern); got != want {
			t.Errorf("%q gives %q, want %q", pattern, got, want)
		}
	}
	if got := (Names{ID: "5", RawID: 5}).Path("/%A_%a-%r-%S"); got != "/5_4294967294-%r-%S" {
		t.Errorf("a plain job on an older Slurm: %q", got)
	}
}

func TestNameThatAccountingMangled(t *testing.T) {
	top := t.TempDir()
	if err := os.Mkdir(filepath.Join(top, "数据"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"größe_训练.log", "一.log", "二.log"} {
		if err := os.WriteFile(filepath.Join(top, "数据", name), []byte("a"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := readFailed(top+"/??/größe_??.log", ""); got.Path != top+"/数据/größe_训练.log" || got.Missing {
		t.Errorf("%+v", got)
	}
	if got := readFailed(top+"/??/?.log", ""); !got.Missing {
		t.Errorf("one of two was guessed: %+v", got)
	}
}

func FuzzPath(f *testing.F) {
	f.Add("%x-%4j%%.%")
	f.Fuzz(func(t *testing.T, pattern string) {
		got := Names{ID: "3_1"}.expand(pattern)
		if !strings.ContainsAny(pattern, `%\`) && got != pattern {
			t.Errorf("%q became %q", pattern, got)
		}
	})
}
