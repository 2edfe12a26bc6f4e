package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestPageIsUpToDate(t *testing.T) {
	want, err := reference()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	if string(got) != want {
		diff := udiff.Unified("page", "code", string(got), want)
		t.Errorf("docs/reference.md is stale; run 'go run ./tools/reference':\n%s", diff)
	}
}

func TestOmissionsAreFound(t *testing.T) {
	code, err := loadSource("gsub/cmd")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"GSUB_MODE", "NO_COLOR", "SLURM_CONF"} {
		if read := variablesRead(code); !slices.Contains(read, name) {
			t.Errorf("%s is not among %v", name, read)
		}
	}
	all := reports()
	err = writeJSON(&page{}, code, all[1:])
	if err == nil || !strings.Contains(err.Error(), all[0].typeName) {
		t.Errorf("without %s: %v", all[0].typeName, err)
	}
}
