package past_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"gsub/cmd/internal/why/past"
	"gsub/internal/job"
	"gsub/wrap"
)

const wrapHeading = "#!/bin/sh\n# This script was created by sbatch --wrap.\n\n"

func recordedOf(line, name, wrapped string) past.Recorded {
	j := &past.Job{}
	j.SubmitLine, j.Name, j.WorkDir, j.Partition = line, name, "/my work", "cpu"
	if wrapped != "" {
		wrapped = wrapHeading + wrapped + "\n"
	}
	return past.ReadRecorded(wrap.Grammar{Slurm: job.Slurm2411}, j, wrapped)
}

func TestReadingALineThatHasLostItsQuotes(t *testing.T) {
	for _, c := range []struct {
		line, name, wrapped string
		want                string // the line, or after "?" the readings that are offered
	}{
		{line: "sbatch -c4 --mem 2G a.sh", want: "--cpus-per-task=4 --mem=2G a.sh"},
		{line: "sbatch a.sh x", want: "a.sh x"},
		{line: "sbatch a.sh $(x);'", want: `a.sh '$(x);'\'''`},
		{line: "sbatch a.sh x y", want: "? a.sh x y | a.sh 'x y'"},
		{line: "gsub/./sbatch a.sh x --mem=1", want: "a.sh x --mem=1"},
		{line: "sbatch -J my job a.sh", name: "my job", want: "--job-name='my job' a.sh"},
		{line: "sbatch --chdir=/my work /a.sh", want: "--chdir='/my work' /a.sh"},
		{line: "sbatch --export=ALL,A=--x -n4 a.sh", want: "? "},
		{line: "sbatch --comment=my run,gsub-retry=7 a.sh", want: "--comment='my run,gsub-retry=7' a.sh"},
		{line: `sbatch --wrap python -u a.py --lr 1 "b  c"`, want: `--wrap='python -u a.py --lr 1 "b  c"'`},
		{line: "sbatch --wrap=a -o x", want: "? --output=x --wrap=a | --wrap='a -o x'"},
		{line: "sbatch --wrap=a -o x", wrapped: "a -o x", want: "--wrap='a -o x'"},
		{line: "sbatch --wrap a b -o x", wrapped: "a b", want: "--output=x --wrap='a b'"},
		{line: "gsub/sbatch --wrap a b --partition=cpu,spare", want: "--partition=cpu,spare --wrap='a b'"},
		{line: "gsub/sbatch --wrap a --cpus-per-gpu=8 --ntasks=1", want: "--cpus-per-gpu=8 --ntasks=1 --wrap=a"},
		{line: "gsub/sbatch --wrap a --ntasks=1", want: "? --ntasks=1 --wrap=a | --wrap='a --ntasks=1'"},
		{line: "sbatch --wrap a --partition=cpu", want: "? --partition=cpu --wrap=a | --wrap='a --partition=cpu'"},
		{line: "sbatch --wrap a -J my job", name: "my job", want: "? --wrap='a -J my job'"},
	} {
		recorded := recordedOf(c.line, cmp.Or(c.name, "wrap"), c.wrapped)
		got := recorded.String()
		if recorded.Doubt != "" {
			var readings []string
			for _, reading := range recorded.Readings {
				readings = append(readings, reading.String())
			}
			got = "? " + strings.Join(readings, " | ")
		}
		if got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.line, got, c.want)
		}
	}
}

func TestAnOptionReplacesItsRivals(t *testing.T) {
	for _, c := range [][3]string{
		{"--mem-per-cpu=1G -c2", "mem=4G", "--cpus-per-task=2 --mem=4G"},
		{"--gres=gpu:1 --cpus-per-gpu=8", "cpus-per-task=2", "--gres=gpu:1 --cpus-per-task=2"},
		{"--gres=gpu:1", "gpus=2", "--gpus=2"},
		{"--gres=tmp:1", "gpus=2", "--gres=tmp:1 --gpus=2"},
		{"-G1", "gres=tmp:1", "--gpus=1 --gres=tmp:1"},
	} {
		line, _ := past.ParseLine(wrap.Grammar{}, strings.Fields(c[0]))
		name, value, _ := strings.Cut(c[1], "=")
		if got := line.With(past.Option(name, value)).String(); got != c[2] {
			t.Errorf("%s with %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestARetryIsKnownByItsComment(t *testing.T) {
	comment := past.MarkRetry(past.MarkRetry("my run", "7"), "7")
	inQueue, accounted, stranger := &past.Job{Comment: comment}, &past.Job{}, &past.Job{Comment: "gsub-retry=x"}
	accounted.SubmitLine = "gsub/sbatch --comment=" + comment + " a.sh"
	got := []string{comment, inQueue.RetryOf(), accounted.RetryOf(), stranger.RetryOf()}
	if want := []string{"my run,gsub-retry=7", "7", "7", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Whatever the text of --wrap, Slurm's copy of the script gives it back, and without that gsub has it or doubts.
func FuzzReadRecorded(f *testing.F) {
	f.Add("python a.py -o 'x  y'")
	f.Fuzz(func(t *testing.T, text string) {
		recordedOf("sbatch "+text, "wrap", "")
		if text == "" || text == ":" || strings.HasSuffix(text, "\n") || strings.Contains(text, "gsub-retry=") {
			return
		}
		line := "sbatch --wrap=" + text
		if got := recordedOf(line, "wrap", text); got.Doubt == "" && got.Value("wrap") != text {
			t.Errorf("with the script, %q gives %q", text, got.Value("wrap"))
		}
		if got := recordedOf(line, "wrap", ""); got.Doubt == "" && got.Value("wrap") != text {
			t.Errorf("without the script, %q gives %q", text, got.Value("wrap"))
		}
	})
}
