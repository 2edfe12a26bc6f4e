package e2e

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
	"gsub/internal/phrase"
)

func guidedText(random *rand.Rand) string {
	pieces := []string{"'", `"`, " ", "  ", "#", "$", "$HOME", "${x}", "$(id)", "%", "%j", "%x", "%%", `\`, `\\`, `\n`, "`", ";", "&", "|", "*", "~", "-", "--mem=1",
		":", "=", ",", "!", "(", "<", "a", "B7", "é", "日本", "hetjob", "#SBATCH", "/", "–", "“"}
	var text strings.Builder
	for range 1 + random.IntN(7) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	if trimmed := strings.TrimSpace(text.String()); trimmed != "" {
		return trimmed
	}
	return guidedText(random)
}

// The job itself reports what reached it: its name, its comment, and an argument of its command.
func TestGuidedTextStaysText(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "mixed", Extra: []string{lab.FastScheduler}})
	random := rand.New(rand.NewPCG(5, 2026))
	type submitted struct{ id, dir, name, comment, argument string }
	var jobs []submitted
	for range 40 {
		s := submitted{name: guidedText(random), comment: guidedText(random), argument: guidedText(random) + "\n#PBS -q " + guidedText(random)}
		file := strings.ReplaceAll("f"+guidedText(random), "/", "")
		r := guidedStart(t, c, guidedSetup{args: []string{"--", "sh", "-c", `printf '%s\n' "$SLURM_JOB_NAME" "$0"`, s.argument}})
		r.answer("", "", "", s.name, "more", "sbatch", phrase.ShellWord("--comment="+s.comment), "go back", "file", file, "save only")
		r.wait(0)
		if strings.Contains(r.text(), " no: ") {
			t.Fatalf("%+v: %s", s, r.text())
		}
		guidedPassesCheck(t, c, r.dir, file)
		s.dir, s.id = r.dir, c.RunWith(t, labtest.Options{Dir: r.dir}, "sbatch", "./"+file).JobID(t)
		jobs = append(jobs, s)
	}
	for _, s := range jobs {
		c.WaitState(t, s.id, "COMPLETED")
		logs, _ := filepath.Glob(filepath.Join(s.dir, "*-"+s.id+".out"))
		if len(logs) != 1 {
			t.Errorf("%+v: its logs are %q", s, logs)
		} else if got := guidedRead(t, "", logs[0]); got != s.name+"\n"+s.argument+"\n" {
			t.Errorf("%+v: it printed %q", s, got)
		}
		if got := c.MustRun(t, "squeue", "--noheader", "--states=all", "--format=%k", "--jobs="+s.id); got != s.comment+"\n" {
			t.Errorf("%+v: its comment is %q", s, got)
		}
	}
}
