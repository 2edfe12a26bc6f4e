package labtest

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

//go:embed testdata/home.c
var homeSource string

// HomeHere returns a variable under which Slurm's commands take the working directory for the user's home.
func HomeHere(t testing.TB) string {
	t.Helper()
	return "LD_PRELOAD=" + Library(t, homeSource)
}

// Library builds a shared object from source that needs no C library, and returns its path.
func Library(t testing.TB, source string, flags ...string) string {
	t.Helper()
	if _, err := exec.LookPath("gcc"); err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs gcc")
	}
	library := filepath.Join(t.TempDir(), "library.so")
	gcc := exec.Command("gcc", append(flags, "-shared", "-fPIC", "-nostdlib", "-o", library, "-xc", "-")...)
	gcc.Stdin = strings.NewReader(source)
	if out, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("gcc: %v\n%s", err, out)
	}
	return library
}
