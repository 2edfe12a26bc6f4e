package joblog

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const missingModule = "ModuleNotFoundError: No module named 'h5py'"

func writeLog(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFailed(output, errors string) Reading {
	return Read([]Job{{ID: 5, Output: output, Errors: errors, End: time.Now(), Failed: true}})[0]
}

func TestLinesToShow(t *testing.T) {
	bars := strings.Repeat(" 10%|#   | 1/10 [00:01<00:09,  1.00it/s]\r", 5000)
	for log, want := range map[string][]string{
		missingModule + "\n" + bars + "a\nb\nc\n":      {missingModule, "a", "b", "c"},
		"a\n" + missingModule + "\n":                   {"a", missingModule},
		"ERROR no reads\na\nb\nsrun: error: task 0":    {"ERROR no reads", "a", "b", "srun: error: task 0"},
		"ValueError: no\n" + strings.Repeat("1\n", 99): {"ValueError: no", "1"},
		"10%\r20%\n" + strings.Repeat("é", 9999):       {"10%", "20%", strings.Repeat("é", 150) + "..."},
	} {
		if got := readFailed(writeLog(t, log), "").Lines; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	running := Read([]Job{{Output: writeLog(t, "1\n2\n3\n4\n5\n6\n")}})[0]
	if got := strings.Join(running.Lines, ""); got != "23456" {
		t.Errorf("a running job shows %q", got)
	}
}

func TestLongLogIsReadAtBothEnds(t *testing.T) {
	filler := strings.Repeat("filler\n", minBytesEach)
	for log, found := range map[string]bool{
		missingModule + "\n" + filler:          true,
		filler + missingModule:                 true,
		filler + missingModule + "\n" + filler: false,
	} {
		got := readJob(Job{Output: writeLog(t, log), Failed: true}, newIndex(signatures()), minBytesEach)
		if (got.Diagnosis != nil) != found {
			t.Errorf("error at byte %d: %+v", strings.Index(log, missingModule), got)
		}
	}
}

func TestBothFilesAreRead(t *testing.T) {
	cause, symptom := writeLog(t, missingModule), writeLog(t, "MPI_ABORT was invoked on rank 0")
	for _, files := range [][2]string{{cause, symptom}, {symptom, cause}, {cause, writeLog(t, "")}} {
		if got := readFailed(files[0], files[1]); got.Path != cause || got.Diagnosis.Log != cause {
			t.Errorf("%+v", got)
		}
	}
	if got := readFailed(cause, cause+".err"); !strings.Contains(got.Note, "its errors went to") {
		t.Errorf("%+v", got)
	}
}

func TestOutOfMemoryIsBelievedOfThisJobAlone(t *testing.T) {
	for step, want := range map[string]bool{"5.0": true, "55.0": false} {
		got := readFailed(writeLog(t, "Detected 1 oom_kill event in StepId="+step+"."), "")
		if got.OutOfMemory != want {
			t.Errorf("%s: %+v", step, got)
		}
	}
}

func TestLogsThatCannotBeTrusted(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		pipe:                       "not a regular file",
		"/dev/zero":                "not a regular file",
		pipe + ".none":             "no such file",
		writeLog(t, missingModule): "another job's",
	} {
		got := Read([]Job{{Output: path, End: time.Now().Add(-time.Hour), Failed: true}})[0]
		if got.Path != path || !strings.Contains(got.Note, want) || got.Diagnosis != nil {
			t.Errorf("%+v", got)
		}
	}
}

func TestHungFileServerDoesNotHoldRead(t *testing.T) {
	ctx, timeUp := context.WithCancel(t.Context())
	got := readEach(ctx, []Job{{Output: "/hung"}}, func(Job) Reading {
		timeUp()
		<-t.Context().Done()
		return Reading{}
	})
	if !got[0].Unread || got[0].Path != "/hung" {
		t.Errorf("%+v", got)
	}
}

// BenchmarkArray reads the logs of 5,000 failed tasks.
func BenchmarkArray(b *testing.B) {
	for name, epochs := range map[string]int{"short": 10, "long": 20000} {
		log := strings.Repeat("epoch 12 loss 0.4312 accuracy 0.8812 learning rate 0.0001\n", epochs) + missingModule
		jobs := slices.Repeat([]Job{{Output: writeLog(b, log), Failed: true}}, 5000)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Read(jobs)
			}
		})
	}
}
