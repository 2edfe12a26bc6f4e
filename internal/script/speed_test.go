package script

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"gsub/internal/job"
)

// BenchmarkShapes reports what a submission pays for a script just within the limit on size, as a
// multiple of splitting the same amount of ordinary shell into fields.
func BenchmarkShapes(b *testing.B) {
	const ordinary = "python step.py --input \"$DATA/part 1\" --seed 7 > out.log 2>&1 # a step\n"
	fill := func(unit string) string { return strings.Repeat(unit, (maxScript-100)/len(unit)) }
	baseline := fill(ordinary)
	for _, shape := range []struct{ name, start, unit string }{
		{"ordinary", "", ordinary},
		{"one word", "", "x"},
		{"one line", "echo ", "word "},
		{"one string", "echo \"", "some text "},
		{"here-document", "cat <<E\n", ordinary},
		{"comments", "", "# a note\n"},
		{"blank lines", "", "\n"},
		{"nesting", "", "$("},
		{"tiny commands", "", "a;"},
		{"chain", "", "a&&"},
		{"runners", "", "env "},
		{"GPU programs", "", "srun -n 1 torchrun x.py\n"},
		{"bash -c", "", "bash -c \"a \\\"b\\\"\"\n"},
		{"variables", "", "A=\"$A $B x\"; B=$((B+1)); bwa mem -t $B $A\n"},
		{"directives", "", "#SBATCH -c2\n"},
		{"ignored directives", "true\n", "#SBATCH -c2\n"},
		{"foreign directives", "", "#SBATCH -J é\n"},
	} {
		text := bash + shape.start + fill(shape.unit)
		b.Run(shape.name, func(b *testing.B) {
			start := time.Now()
			if len(strings.Fields(baseline)) == 0 {
				b.Fatal("the baseline is empty")
			}
			split := time.Since(start)
			for b.Loop() {
				scanText(text)
				Flaws(text)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(split), "x-fields")
		})
	}
}

// BenchmarkGrowth reports the time for each line, which stays level as a script grows.
func BenchmarkGrowth(b *testing.B) {
	for _, lines := range []int{10, 100, 1000} {
		var text strings.Builder
		for i := range lines {
			fmt.Fprintf(&text, "T%d=4; srun -n1 bwa mem -t $T%d \"$REF\" a.fq > a.sam\n", i, i)
		}
		b.Run(strconv.Itoa(lines), func(b *testing.B) {
			for b.Loop() {
				scanText(text.String())
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*lines), "ns/line")
		})
	}
}

// BenchmarkFollowing reports the time for each called script, which stays level as the job calls more.
func BenchmarkFollowing(b *testing.B) {
	for _, count := range []int{3, 30} {
		files, body := folder{}, ""
		for i := range count {
			files[fmt.Sprint(i, ".sh")] = strings.Repeat("python step.py --seed 7 | tee -a \"$HOME/log\"\n", 40)
			body += fmt.Sprintf("bash %d.sh\n", i)
		}
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			for b.Loop() {
				readIn(files, body)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/script")
		})
	}
}

// BenchmarkSubmission is what a program pays for an ordinary script of 4 kB.
func BenchmarkSubmission(b *testing.B) {
	const step = "# one more step\npython train.py --epochs 10 --data \"$SCRATCH/set one\" | tee -a train.log\n"
	own := job.Script{Text: bash + strings.Repeat(step, 4000/len(step))}
	setting := SettingOf(&job.Request{Dir: "/job"}, "/job", os.Environ(), folder{})
	setting.SkipRuns = true
	for b.Loop() {
		Read(own, setting)
	}
}
