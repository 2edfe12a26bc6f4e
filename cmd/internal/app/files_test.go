package app

import (
	"os"
	"path/filepath"
	"testing"

	"gsub/internal/job"
	"gsub/wrap"
)

func TestTheScriptIsReadAgainOnlyIfItWouldRunDifferently(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "next.sh"), []byte("sbatch x\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	inFolder := func(dir string) wrap.Parsed {
		return wrap.Parsed{Request: &job.Request{Dir: dir, Script: job.Script{Text: "sh next.sh", Wrapped: true}}}
	}
	p := &Pipeline{Parsed: inFolder(t.TempDir())}
	p.ReadAhead()
	first := p.currentReading()

	p.Parsed = inFolder(first.request.Dir)
	if p.currentReading() != first || first.body().CallsSbatch {
		t.Error("the same request was read again, or wrongly")
	}
	p.Parsed = inFolder(dir) // as when the defaults file brings a --chdir
	if !p.currentReading().body().CallsSbatch {
		t.Error("the script in the new folder was not read")
	}
}
