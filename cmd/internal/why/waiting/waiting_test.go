package waiting

import (
	"fmt"
	"strings"
	"testing"

	"gsub/internal/cluster"
)

// queueOf reads "ID STATE [DEPENDENCY]; ...". Every job has the same name and request.
func queueOf(text string) *Queue {
	var jobs []cluster.Queued
	for line := range strings.SplitSeq(text, ";") {
		words := append(strings.Fields(line), "")
		j := cluster.Queued{ID: words[0], RawID: words[0], State: words[1], Dependency: words[2], Name: "n", Reason: "Priority"}
		if j.Dependency != "" {
			j.Reason = "Dependency"
		}
		jobs = append(jobs, j)
	}
	return NewQueue(jobs)
}

func TestFollow(t *testing.T) {
	for _, c := range []struct {
		queue string // the last job asks
		never bool
		say   string
	}{
		{"1 RUNNING; 2 PENDING afterok:1(unfulfilled)", false, "it waits for job 1 (n), which is running"},
		{"1 FAILED; 2 PENDING afterok:1(unfulfilled)", true, "job 1 (n), which had to succeed and ended as FAILED"},
		{"2 PENDING afterok:1(failed)", true, "job 1, which had to succeed and did not"},
		{"2 PENDING afterok:1(unfulfilled)", false, "it waits for job 1"},
		{"1 FAILED; 2 PENDING afterany:1(unfulfilled)", false, "job 1"},
		{"1 COMPLETED; 2 PENDING afternotok:1(unfulfilled)", true, "had to fail and did not"},
		{"1_1 COMPLETED; 2 PENDING afternotok:1_*(unfulfilled)", false, "job 1"},
		{"1 PENDING; 2 PENDING after:1+10(unfulfilled)", false, "job 1 (n), which waits with the reason Priority"},
		{"2 PENDING afterok:1(failed); 3 PENDING afterany:2(unfulfilled)", true, "job 2 (n), which waits for job 1,"},
		{"2 PENDING afterok:1(failed); 3 PENDING after:2(unfulfilled); 4 PENDING afterok:3(unfulfilled)", true, "through 1 more for job 1"},
		{"1 FAILED; 2 RUNNING; 3 PENDING afterok:2(unfulfilled),afterok:1(failed)", true, "job 1 (n)"},
		{"1 FAILED; 2 RUNNING; 3 PENDING afterok:1(failed),afterok:2(unfulfilled)", true, "job 1 (n)"},
		{"1 FAILED; 2 RUNNING; 3 PENDING afterok:1(failed)?afterok:2(unfulfilled)", false, "job 2 (n)"},
		{"1 FAILED; 2 RUNNING; 3 PENDING afterok:2(unfulfilled)?afterok:1(failed)", false, "job 2 (n)"},
		{"1 FAILED; 2 TIMEOUT; 3 PENDING afterok:1(failed)?afterok:2(failed)", true, "job 1 (n)"},
		{"1_1 COMPLETED; 1_2 RUNNING; 2 PENDING afterok:1_*(unfulfilled)", false, "all of array 1 (n), which is running"},
		{"1_1 RUNNING; 1_2 OUT_OF_MEMORY; 2 PENDING afterok:1_*(unfulfilled)", true, "job 1_2 (n)"},
		{"1_1 RUNNING; 1_2 FAILED; 2_1 PENDING aftercorr:1_*(unfulfilled)", false, "job 1_1 (n)"},
		{"1_1 RUNNING; 1_2 FAILED; 2_2 PENDING aftercorr:1_*(unfulfilled)", true, "job 1_2 (n)"},
		{"1 FAILED; 2 RUNNING; 3 PENDING singleton(unfulfilled)", false, "job 2 (n), which is running"},
		{"1 PENDING afterok:2(unfulfilled); 2 PENDING afterok:1(unfulfilled)", false, "job 1 (n)"},
	} {
		q := queueOf(c.queue)
		if got := q.Follow(&q.jobs[len(q.jobs)-1]); got.Never != c.never || !strings.Contains(got.String(), c.say) {
			t.Errorf("%s: never is %v; %s", c.queue, got.Never, got)
		}
	}
}

func TestFold(t *testing.T) {
	q := queueOf("1 FAILED; 2_1 RUNNING; 2_2 PENDING; 2_3 PENDING; 2_7 PENDING; 3 PENDING; 4_1 PENDING;" +
		"5 PENDING afterok:1(failed); 6 PENDING afterok:5(unfulfilled); 7 PENDING afterok:6(unfulfilled)")
	got := ""
	for _, a := range q.Fold(func(*cluster.Queued) bool { return true }) {
		got += fmt.Sprint(a.IDs, a.Count)
	}
	// The job next to the failure stays apart, since the remedy is for it alone.
	if want := "[3 2_[2-3,7] 4_1] 5[5] 1[6 7] 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzFollow(f *testing.F) {
	f.Add("afterok:1_*(failed)?aftercorr:2(unfulfilled),singleton")
	f.Fuzz(func(t *testing.T, dependency string) {
		q := NewQueue([]cluster.Queued{{ID: "1_1", State: "FAILED"}, {ID: "2", State: "PENDING", Dependency: dependency}})
		if wait := q.Follow(&q.jobs[1]); wait.Never && wait.String() == "" {
			t.Errorf("%q can never be met, and no job is to blame", dependency)
		}
	})
}

func TestAJobThatWasSubmittedJustNowHasNoReasonYet(t *testing.T) {
	q := queueOf("1_1 PENDING; 2 PENDING afterok:1_*(unfulfilled)")
	q.jobs[0].Reason = "None"
	if got, want := q.Follow(&q.jobs[1]).String(), "which has only just joined the queue"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}

func TestParseDependency(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "{[] false}",
		"17":                                 "{[afterany:17] false}",
		"afterok:1:2_3,after:4+10,singleton": "{[afterok:1 afterok:2_3 after:4+10 singleton] false}",
		"afterok:1_*(failed)?afterany:2(unfulfilled)": "{[afterok:1 afterany:2] true}",
	} {
		if got := fmt.Sprint(ParseDependency(text)); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
