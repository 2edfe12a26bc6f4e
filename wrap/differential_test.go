package wrap

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

var (
	requests = flag.Int("requests", 300, "how many generated requests to compare with sbatch")
	seed     = flag.Uint64("seed", 1, "seed of the generated requests")
)

func TestAgreesWithSbatchOnListedCalls(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/calls.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	mayBeUnknown := []string{
		"cli-empty-partition", "het-script", "pbs-queue-beats-sbatch", "pbs-inside-heredoc", "bsub-hides-pbs",
		"bsub-gpu-refused", "gpu-typed-and-untyped", "gpu-colon-prefix", "env-empty-gres",
	}
	o := newOracle(t)
	for line := range strings.Lines(string(text)) {
		var s sample
		if err := json.Unmarshal([]byte(line), &s); err != nil {
			t.Fatal(err)
		}
		t.Run(s.Name, func(t *testing.T) {
			if o.judge(t, s) == unknown && !slices.Contains(mayBeUnknown, s.Name) {
				t.Error("gsub cannot tell what is asked")
			}
		})
	}
}

func TestAgreesWithSbatchOnGeneratedCalls(t *testing.T) {
	t.Parallel()
	newOracle(t).judgeMany(t, generator{specs: Grammar{}.Specs()}, *requests)
}

func TestAgreesWithSbatchOnDefaults(t *testing.T) {
	t.Parallel()
	o := newOracle(t, "CliFilterPlugins=user_defaults", "ClusterName=here")
	o.env = []string{"LD_PRELOAD=" + compileLibrary(t, "home.c")}
	o.judgeMany(t, generator{specs: Grammar{}.Specs(), defaults: true}, *requests/4)
}

func (o *oracle) judgeMany(t *testing.T, g generator, count int) {
	g.Rand = rand.New(rand.NewPCG(*seed, uint64(count)))
	verdicts := map[verdict]int{}
	for range count {
		verdicts[o.judge(t, g.sample())]++
	}
	t.Log(verdicts)
	if verdicts[accepted] < count/3 || verdicts[refused] < count/10 || verdicts[unknown] > count/4 {
		t.Errorf("the sample is too lopsided to prove agreement: %v", verdicts)
	}
}
