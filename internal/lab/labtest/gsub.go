package labtest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gsub/internal/lab"
)

// Gsub returns the path of a static gsub that every user can run: GSUB_TEST_BINARY, or one built once from this tree.
func Gsub(t testing.TB) string {
	t.Helper()
	NeedSlurm(t)
	if path := os.Getenv("GSUB_TEST_BINARY"); path != "" {
		return path
	}
	binary, err := buildOnce()
	if err != nil {
		t.Fatal(err)
	}
	return binary.Path
}

var buildOnce = sync.OnceValues(func() (lab.Binary, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return lab.Binary{}, err
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	// go test caches a result until a file that the test itself looked at changes, and cannot see what go build reads.
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return lab.Binary{}, err
	}
	return lab.Build(root, "gsub")
})
