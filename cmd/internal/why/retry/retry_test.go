package retry

import (
	"fmt"
	"strings"
	"testing"

	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/waiting"
	"gsub/internal/job"
	"gsub/wrap"
)

func TestWhichWordsNameJobs(t *testing.T) {
	for args, want := range map[string]string{
		"7":                      "[7] []",
		"--dry-run sweep 8,9":    "[sweep 8,9] [--dry-run]",
		"7 --dry-run -t 60 8":    "[7 8] [--dry-run -t 60]",
		"-c 4 last":              "[last] [-c 4]",
		"7 a.sh 8":               "[7] [a.sh 8]",
		"7_[1,3] --wrap 8 --mem": "[7_[1,3]] [--wrap 8 --mem]",
	} {
		if got := fmt.Sprint(CutJobs(strings.Fields(args))); got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

// recordsOf reads works such as "1:sffq 5:-sq-; 2:f". Each letter is a task's status in that attempt, from index 1;
// a single letter is a plain job.
func recordsOf(text string) *records {
	r := &records{works: map[string]*work{}}
	for attempts := range strings.SplitSeq(text, ";") {
		w := &work{tasks: map[int]*task{}}
		for word := range strings.FieldsSeq(attempts) {
			id, letters, _ := strings.Cut(word, ":")
			a := &attempt{id: id, status: map[int]status{}}
			for i, letter := range letters {
				index, j := i+1, &past.Job{}
				j.ID = fmt.Sprint(id, "_", index)
				if len(letters) == 1 {
					index, j.ID = past.NoIndex, id
				}
				if letter != '-' {
					a.status[index], a.jobs = status(strings.IndexRune("ufqs", letter)), append(a.jobs, j)
				}
			}
			w.add(a)
			r.works[id] = w
		}
	}
	return r
}

func TestWhatADependentWaitsForAfterARetry(t *testing.T) {
	for _, c := range []struct {
		works, dependency string
		index             int
		want              string // after "!", a part of the obstacle
	}{
		{"1:f 5:q", "afterok:1(failed)", 0, "afterok:5"},
		{"1:f 5:s", "afterok:1(failed)", 0, ""},
		{"1:f 5:f", "afterok:5(failed)", 0, "!gsub retry 5"},
		{"1:sff 5:-q- 6:--q", "afterok:1_*(failed)", 0, "afterok:5,afterok:6"},
		{"1:sff 5:-q-", "afterok:1_*(failed)", 0, "!job 1_3 to succeed"},
		{"1:sfu 5:-q-", "afterok:1_*(failed)", 0, "!does not show"},
		{"1:qfq 5:-q-", "afterok:1_*(unfulfilled)", 0, "afterok:1_1,afterok:1_3,afterok:5"},
		{"1:sff 5:-qf 6:--q", "afterok:5_*(unfulfilled)", 0, "afterok:5_2,afterok:6"},
		{"1:sff 5:-qq", "afterok:1_2(failed)", 0, "afterok:5_2"},
		{"1:sff 5:-q-", "aftercorr:1_*(failed)", 2, "aftercorr:5"},
		{"1:sff 5:-q-", "aftercorr:1_*(failed)", 3, "!job 1_3"},
		{"1:qff 5:-q-", "afterany:1_*(unfulfilled)", 0, "afterany:1,afterany:5"},
		{"1:f 5:q; 2:q", "afterok:1(failed),afterok:2(unfulfilled),singleton(unfulfilled)", 0, "afterok:5,afterok:2,singleton"},
		{"1:f 5:q; 2:f", "afterok:1(failed),afterok:2(failed)", 0, "!gsub retry 2"},
		{"1:f 5:q; 2:q", "afterok:1(failed)?afterok:2(unfulfilled)", 0, "afterok:5?afterok:2"},
		{"1:ff 5:q- 6:-q; 2:q", "afterok:1_*(failed)?afterok:2(unfulfilled)", 0, "!any one of several"},
		{"1:f 5:q; 2:ss", "afterok:1(failed),afterok:2_*(failed)", 0, "!no longer shows"},
		{"1:f 5:q", "afterok:1(failed),afternotok:2(failed)", 0, "!leaves to you"},
	} {
		if c.index == 0 {
			c.index = past.NoIndex
		}
		dependency := waiting.ParseDependency(c.dependency)
		now := recordsOf(c.works).restateAll(dependency, c.index)
		obstacle, isStuck := strings.CutPrefix(c.want, "!")
		isRight := now.obstacle == "" && join(dependency, now.terms) == c.want
		if isStuck {
			isRight = strings.Contains(now.obstacle, obstacle)
		}
		if !isRight {
			t.Errorf("%s after %s: got %+v, want %s", c.dependency, c.works, now, c.want)
		}
	}
}

func TestWhichVariablesReachAJobFromTheShell(t *testing.T) {
	for export, want := range map[string]bool{
		"-c1": true, "--export=ALL,B=1": true, "--export=A": true, "--export=ALL,A=1": false, "--export=NONE": false,
	} {
		request := wrap.Grammar{}.Parse(wrap.Call{Args: []string{export}}, job.Script{}).Request
		if got := isPassedOn(request, "A"); got != want {
			t.Errorf("%s: got %v", export, got)
		}
	}
}
