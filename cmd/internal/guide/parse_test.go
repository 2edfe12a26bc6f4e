package guide

import (
	"strings"
	"testing"

	"gsub/internal/job"
	"gsub/wrap"
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]size{
		"8": {8, 0}, "16 GB": {0, 16 * job.GiB}, "8 32G": {8, 32 * job.GiB},
		"8, 32g": {8, 32 * job.GiB}, "32G 8": {8, 32 * job.GiB},
		"1 CPU, 512M": {1, 512}, "4 cores and 1.5 GiB of RAM": {4, 1536}, "8cpus,1T": {8, 1024 * job.GiB},
		// Refused:
		"": {}, "0": {}, "0G": {}, "-4": {}, "8 32": {}, "2.5": {}, "1,5G": {},
		"4G 8G": {}, "2 cpus 4 cpus": {}, "lots": {}, "2 GPUs": {},
	} {
		if got, err := parseSize(text); got != want || (err != nil) != (want == size{}) {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseArray(t *testing.T) {
	for text, want := range map[string]string{
		"1-10": "1-10", "10": "1-10", "10%2": "1-10%2", "0": "0", "0-90:10": "0-90:10", "1, 4, 9": "1,4,9",
		"5-3": "", "1-": "", "-1": "", "1,": "", "1-5%0": "", "1:2": "", "1-5:0": "", "a": "", "+1": "",
	} {
		if got, err := parseArray(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzAnswers(f *testing.F) {
	for _, seed := range []string{"8 CPUs, 32 GB", "1-100%5", `it's "$x" #\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseSize(text); err == nil && (s == size{} || s.cpus < 0 || s.memory < 0) {
			t.Errorf("%q gives the size %v", text, s)
		}
		if ids, err := parseArray(text); err == nil && strings.Trim(ids, "0123456789-,:%") != "" {
			t.Errorf("%q gives the array %q", text, ids)
		}
		if text == "" || plainText(text) != nil {
			return
		}
		written := draft{command: "true"}.set("job-name", text).text()
		r := wrap.Grammar{}.Parse(wrap.Call{}, job.Script{Text: written}).Request
		name, log := r.Options["job-name"].Value, r.Options["output"].Value
		if !r.Understood() || name != text || strings.Count(log, "%") != 1 {
			t.Errorf("%q is written as:\n%s", text, written)
		}
	})
}

func TestRewritingTouchesOnlyWhatChanged(t *testing.T) {
	const added = "#SBATCH --time=9                    # the job is stopped after this\n"
	for _, test := range []struct{ source, want string }{
		{"#!/bin/sh", "#!/bin/sh\n" + added},
		{"#!/bin/sh\nx\n#SBATCH -t1", "#!/bin/sh\n" + added + "x\n#SBATCH -t1"},
		{"#!/bin/sh\n#SBATCH -t1\n# why\n#SBATCH -H # held\n\nx\n",
			"#!/bin/sh\n# why\n#SBATCH -H # held\n" + added + "\nx\n"},
		{"#!/bin/sh\n#SBATCH -t1 -J 'a b' --spank=1 -H\n#SBATCH -t2\nx\n",
			"#!/bin/sh\n#SBATCH --hold\n#SBATCH --job-name=\"a b\"\n#SBATCH --spank=1\n" + added + "x\n"},
		{"#!/bin/sh\n#SBATCH -t\n#SBATCH 1\nx\n", "#!/bin/sh\n" + added + "x\n"},
	} {
		original := wrap.Grammar{}.Parse(wrap.Call{}, job.Script{Text: test.source}).Request
		if got := (draft{source: test.source, original: original}).set("time", "9").text(); got != test.want {
			t.Errorf("%q becomes %q, want %q", test.source, got, test.want)
		}
	}
}

func TestOtherResourcesOutliveTheGPUs(t *testing.T) {
	d := draft{command: "true"}.set("gres", "gres/gpu:a100=2,lscratch:10,gpumem:4").
		set("gpus", "2").set("cpus-per-gpu", "3")
	got := withGPUs(d, "v100", 1)
	if got.value("gres") != "lscratch:10,gpumem:4,gpu:v100:1" || got.has("gpus") || !got.has("cpus-per-gpu") {
		t.Errorf("with another GPU: %v", got.options)
	}
	if got := withGPUs(d, "", 0); len(got.options) != 1 || got.value("gres") != "lscratch:10,gpumem:4" {
		t.Errorf("with none: %v", got.options)
	}
}
