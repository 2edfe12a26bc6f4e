package floors

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// scaffolding is the floor of what only tests and tools use. Nothing that gsub links may import it.
const scaffolding = 7

// floors places each folder, with those under it. The first match counts.
var floors = []struct {
	folder string
	floor  int
}{
	{"gsub/e2e", scaffolding},
	{"gsub/tools", scaffolding},
	{"gsub/internal/lab", scaffolding},
	{"gsub/internal/cluster/clustertest", scaffolding},
	{"gsub/advise/advisetest", scaffolding},
	{"gsub/cmd/internal/why/past/pasttest", scaffolding},
	{"gsub/cmd/internal", 4},
	{"gsub/cmd", 5},
	{"gsub/completions", 4},
	{"gsub/advise", 3},
	{"gsub/internal/fit", 2},
	{"gsub/internal/layout", 2},
	{"gsub/internal/job", 0},
	{"gsub/internal/release", 0},
	{"gsub/internal/nearest", 0},
	{"gsub/internal/phrase", 0},
	{"gsub/internal/query", 0},
	{"gsub/internal", 1},
	{"gsub/wrap", 1},
	{"gsub/site", 1},
}

func under(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func floorOf(t *testing.T, path string) int {
	t.Helper()
	if path == "gsub" {
		return scaffolding - 1
	}
	for _, place := range floors {
		if under(path, place.folder) {
			return place.floor
		}
	}
	t.Fatalf("%s is on no floor", path)
	return 0
}

func eachImport(t *testing.T, visit func(from, to string)) {
	t.Helper()
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "gsub/...") {
		paths := strings.Fields(line)
		for _, to := range paths[1:] {
			visit(paths[0], to)
		}
	}
}

func TestNoPackageImportsAHigherFloor(t *testing.T) {
	eachImport(t, func(from, to string) {
		if !under(to, "gsub") {
			return
		}
		own, other := floorOf(t, from), floorOf(t, to)
		if other > own {
			t.Errorf("%s, on floor %d, imports %s, on floor %d", from, own, to, other)
		}
		if under(from, "gsub/internal") && other >= 3 && other < scaffolding {
			t.Errorf("%s is under internal, and imports %s", from, to)
		}
	})
}

func TestTheDecisionTouchesNoFileOrProcess(t *testing.T) {
	impure := []string{"os", "io", "net", "log", "syscall", "math/rand", "golang.org/x/sys",
		"gsub/internal/cache", "gsub/internal/query", "gsub/internal/history", "gsub/internal/slurm"}
	eachImport(t, func(from, to string) {
		floor := floorOf(t, from)
		if (floor == 2 || floor == 3) && slices.ContainsFunc(impure, func(folder string) bool { return under(to, folder) }) {
			t.Errorf("%s must be pure, and imports %s", from, to)
		}
	})
}

// The model opens the file of a snapshot, and for that alone may import os.
func TestTheModelOfAClusterRunsNoCommand(t *testing.T) {
	runners := []string{"os/exec", "syscall", "net", "context", "gsub/internal/query", "gsub/internal/slurm"}
	eachImport(t, func(from, to string) {
		if from == "gsub/internal/cluster" && slices.Contains(runners, to) {
			t.Errorf("the model of a cluster imports %s", to)
		}
	})
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	list := exec.Command("go", append([]string{"list"}, args...)...)
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatalf("%v: %v", list, err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}
