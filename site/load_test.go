package site_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gsub/site"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFind(t *testing.T) {
	prefix := t.TempDir()
	installed := write(t, filepath.Join(prefix, "etc/gsub/site.toml"), "")
	for variable, want := range map[string]string{"": installed + " false", "missing.toml": "missing.toml true", os.DevNull: " false"} {
		getenv := func(name string) string { return map[string]string{"GSUB_SITE": variable}[name] }
		if path, named := site.Find(getenv, filepath.Join(prefix, "bin/gsub")); fmt.Sprint(path, " ", named) != want {
			t.Errorf("GSUB_SITE=%s: %q, %v; want %s", variable, path, named, want)
		}
	}
}

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	fifo := filepath.Join(dir, "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	full := "version = 1\n#" + strings.Repeat("x", 1<<20-13)
	if _, err := site.Load(write(t, filepath.Join(dir, "full"), full)); err != nil {
		t.Errorf("a file of 1 MiB: %v", err)
	}
	for path, want := range map[string]string{
		write(t, filepath.Join(dir, "over"), full+"x"): "the file is larger than 1 MiB",
		filepath.Join(dir, "missing"):                  "no such file or directory",
		"/dev/zero":                                    "not a regular file",
		fifo:                                           "not a regular file",
		dir:                                            "not a regular file",
	} {
		if rules, err := site.Load(path); fmt.Sprint(err) != path+": "+want || rules.Path != path {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
