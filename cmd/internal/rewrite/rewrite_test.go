package rewrite

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "job.sh")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantFileToHold(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("the file holds %q, want %q (%v)", got, want, err)
	}
}

// fillingDisk fails its nth write after one byte, as a disk that fills does.
type fillingDisk struct {
	*os.File
	n int
}

func (f *fillingDisk) Write(data []byte) (int, error) {
	if f.n--; f.n != 0 {
		return f.File.Write(data)
	}
	written, _ := f.File.Write(data[:min(1, len(data))])
	return written, syscall.ENOSPC
}

func TestAFailedWriteLeavesTheFileAsItWas(t *testing.T) {
	for _, text := range []string{"NEW", "A NEW AND LONGER TEXT"} {
		for failing := 1; failing <= 2; failing++ {
			const old = "the old text"
			path := fileWith(t, old)
			file, err := os.OpenFile(path, os.O_RDWR, 0)
			if err != nil {
				t.Fatal(err)
			}
			err = overwrite(&fillingDisk{file, failing}, []byte(old), []byte(text))
			if !errors.Is(err, syscall.ENOSPC) || !strings.HasSuffix(err.Error(), "the file is as it was") {
				t.Errorf("%q, write %d: %v", text, failing, err)
			}
			wantFileToHold(t, path, old)
			file.Close()
		}
	}
}

func TestASignalWaitsUntilTheFileIsWhole(t *testing.T) {
	if os.Getenv("GSUB_TEST_SIGNAL") != "" {
		deliver := holdSignals()
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
		time.Sleep(100 * time.Millisecond) // a signal that is not held strikes here
		fmt.Print("whole")
		deliver()
		time.Sleep(time.Minute)
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "GSUB_TEST_SIGNAL=1")
	if out, err := child.Output(); string(out) != "whole" || fmt.Sprint(err) != "signal: terminated" {
		t.Errorf("it printed %q, and ended with %v", out, err)
	}
}
