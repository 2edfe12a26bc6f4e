package joblog

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func diagnoseText(text string, failed bool) *loggedError {
	return diagnose(scanLog(newIndex(signatures()), 7, text), failed)
}

func readTestdata(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEachSignatureKnowsItsLine(t *testing.T) {
	tried := map[string]bool{pythonException: true} // it needs a traceback, so logs.txt has it
	for row := range strings.Lines(readTestdata(t, "lines.txt")) {
		if strings.HasPrefix(row, "#") {
			continue
		}
		fields := strings.SplitN(strings.TrimSpace(row), " ", 3)
		id, name, line := fields[0], strings.TrimPrefix(fields[1], "-"), fields[2]
		tried[id] = true
		got := diagnoseText("starting\n"+line+"\n", true)
		if got == nil {
			t.Errorf("%s: no diagnosis, want %s", line, id)
		} else if got.id != id || got.name != name || got.line != line {
			t.Errorf("%s: got %s of %q, want %s of %q", line, got.id, got.name, id, name)
		}
	}
	for _, s := range signatures() {
		if !tried[s.id] {
			t.Errorf("testdata/lines.txt has no line for %s", s.id)
		}
	}
}

func TestWholeLogs(t *testing.T) {
	for _, file := range []string{"logs.txt", "reports.txt"} {
		for _, example := range strings.Split(readTestdata(t, file), "\n=== ")[1:] {
			heading, log, _ := strings.Cut(example, "\n")
			before, after, marked := strings.Cut("\n"+log, "\n>> ")
			telling, _, _ := strings.Cut(after, "\n")
			words := strings.Fields(heading)
			got, line := "healthy", ""
			if found := diagnoseText(before+"\n"+after, words[0] == "failed"); found != nil {
				got, line = found.id, found.line
			}
			if got != strings.TrimSuffix(words[1], ":") || (marked && line != strings.TrimSpace(telling)) {
				t.Errorf("%s: got %s %s", heading, got, line)
			}
		}
	}
}

func TestTableIsWellFormed(t *testing.T) {
	ids := map[string]bool{}
	for _, s := range signatures() {
		if ids[s.id] || s.cause == "" || s.cure == "" {
			t.Errorf("%s is listed twice, or lacks its cause or its cure", s.id)
		}
		ids[s.id] = true
		for _, text := range s.says {
			if strings.Contains(s.cause+s.cure, nameMark) && !strings.Contains(text, nameMark) {
				t.Errorf("%s: %q yields no name", s.id, text)
			}
		}
		if _, command, found := strings.Cut(s.cure, "\n"); found {
			if out, err := exec.Command("bash", "-n", "-c", command).CombinedOutput(); err != nil {
				t.Errorf("%s: %s", s.id, out)
			}
		}
	}
	for _, s := range signatures() {
		for _, id := range s.leadsTo {
			if !ids[id] {
				t.Errorf("%s leads to %s, which is not in the table", s.id, id)
			}
		}
	}
}

func TestTextOfALogStaysText(t *testing.T) {
	got := diagnoseText("\x1b[31mjob.sh: line 1: a;$(b)\a: command not found\x1b[0m\n", true).diagnosis("log")
	if want := "'a;$(b)<U+0007>' is not on the job's PATH"; got.Cause != want {
		t.Errorf("got %q, want %q", got.Cause, want)
	}
	if want := "job.sh: line 1: a;$(b)<U+0007>: command not found"; got.Line != want {
		t.Errorf("got %q, want %q", got.Line, want)
	}
}

func FuzzDiagnose(f *testing.F) {
	for example := range strings.SplitSeq(readTestdata(f, "logs.txt"), "\n=== ") {
		f.Add(example, true)
	}
	known := newIndex(signatures())
	f.Fuzz(func(t *testing.T, text string, failed bool) {
		log := scanLog(known, 7, text)
		printed := strings.Join(log.lastLines(linesOfRunningJob), "")
		if found := diagnose(log, failed); found != nil {
			diagnosis := found.diagnosis("log")
			printed += diagnosis.Line + diagnosis.Cause
		}
		if strings.ContainsAny(printed, "\x1b\r\n\x00") {
			t.Errorf("not safe for a terminal: %q", printed)
		}
	})
}
