package fit_test

import (
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/cluster/clustertest"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// A row amends clustertest.Small with conf, and asks about the first partition of a request.
type row struct{ conf, args, want string }

func (r row) fit(t *testing.T, edits ...func(*cluster.Snapshot)) fit.Fit {
	t.Helper()
	s := clustertest.Build(t, clustertest.Small, r.conf)
	for _, edit := range edits {
		edit(s)
	}
	request := clustertest.Request(s, r.args)
	if !request.Understood() {
		t.Fatalf("%s is not understood: %s %v", r.args, request.Unknown, request.Faults)
	}
	return fit.Each(s, request)[0]
}

// outcome is "sure", "maybe", or what sbatch does ("waits", "refused", "list refused") and why.
func outcome(f fit.Fit) string {
	switch {
	case f.Sure() && f.Access == job.Yes:
		return "sure"
	case f.OK():
		return "maybe"
	case f.RefusesList():
		return "list refused: " + f.Obstacle.Text
	case f.Obstacle.Refused:
		return "refused: " + f.Obstacle.Text
	default:
		return "waits: " + f.Obstacle.Text
	}
}

// testOutcomes wants each outcome to start as the row says, and to hold what follows a "...".
func testOutcomes(t *testing.T, rows []row, edits ...func(*cluster.Snapshot)) {
	t.Helper()
	for _, r := range rows {
		start, rest, _ := strings.Cut(r.want, "...")
		if got := outcome(r.fit(t, edits...)); !strings.HasPrefix(got, start) || !strings.Contains(got, rest) {
			t.Errorf("[%s] %s:\n got %s\nwant %s", r.conf, r.args, got, r.want)
		}
	}
}

func testRows(t *testing.T, show func(fit.Fit) string, rows []row) {
	t.Helper()
	for _, r := range rows {
		if got := show(r.fit(t)); got != r.want {
			t.Errorf("[%s] %s:\n got %s\nwant %s", r.conf, r.args, got, r.want)
		}
	}
}
