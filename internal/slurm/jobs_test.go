package slurm

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const endedJob = "JobId=9 ArrayJobId=5 ArrayTaskId=2 JobName=%[1]s UserId=ann(7) GroupId=lab users(7) MCS_label=N/A JobState=FAILED Restarts=2 " +
	"ExitCode=137:0 RunTime=1-02:03:04 TimeLimit=2-00:00:00 StartTime=1893553445 EndTime=Unknown Partition=gpu NumNodes=1 " +
	"TRES=cpu=4,mem=2.50G Command=/my dir/a.sh SubmitLine=sbatch -J %[1]s WorkDir=/my dir Comment=%[1]s StdErr= StdIn=/dev/null " +
	"StdOut=/my dir/lr=1 b.out Power= TresPerJob=gres:gpu:1"

func TestFreeTextChangesNoFieldOfAJob(t *testing.T) {
	for _, text := range []string{"plain", "a\nJobId=7", "x MCS_label=3 UserId=b JobState=PENDING", "a TresPerJob=gres:gpu:8 StdOut=/x StdIn=/y"} {
		j := parseJob(fmt.Sprintf(endedJob, text))
		got := fmt.Sprint(j.Shown, "|", j.User, "|", j.State, "|", j.Restarts, j.ExitCode, j.Elapsed, j.Limit, j.CPUs, j.Memory, j.Options,
			j.Start.UTC().Format(time.DateTime), j.End.IsZero(), "|", j.Command, "|", j.WorkDir, "|", j.StdOut, "|", j.StdErr)
		const want = "5_2|ann|FAILED|2 137 26h3m4s 2-00:00:00 4 2560M [--partition=gpu --time=2-00:00:00 --gpus=1]" +
			"2030-01-02 03:04:05true|/my dir/a.sh|/my dir|/my dir/lr=1 b.out|"
		if got != want || j.Name != text {
			t.Errorf("with %q the job %q is\n%s, want\n%s", text, j.Name, got, want)
		}
	}
}

func FuzzQueued(f *testing.F) {
	f.Add(strings.Repeat("5_2"+cellEnd, 33) + "b\nc")
	f.Fuzz(func(t *testing.T, row string) {
		if q, ok := parseQueued(row); ok && !strings.HasSuffix(row, cellEnd+q.Name) {
			t.Errorf("%q gives the name %q", row, q.Name)
		}
	})
}
