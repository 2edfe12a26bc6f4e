package script

import (
	"slices"
	"strings"
	"testing"
)

func TestIgnored(t *testing.T) {
	for text, want := range map[string][]Ignored{
		bash + "set -e\n#SBATCH -p gpu\n  #SBATCH --gres gpu:a100:4\n#SBATCH -G0\n": {
			{3, "#SBATCH -p gpu", AfterCommand, 2, false},
			{4, "  #SBATCH --gres gpu:a100:4", AfterCommand, 2, true},
			{5, "#SBATCH -G0", AfterCommand, 2, false},
		},
		bash + "\t#SBATCH -G2\r\n\ntrue\n":      {{2, "\t#SBATCH -G2", Indented, 4, true}},
		bash + "#SBACTH -c 2\n":                 {{2, "#SBACTH -c 2", Misspelt, 0, false}},
		bash + "#SBTACH \u2013gpus=1\n":         {{2, "#SBTACH \u2013gpus=1", Misspelt, 0, true}},
		bash + "#BATCH -J gpu # --gres=gpu:1\n": {{2, "#BATCH -J gpu # --gres=gpu:1", Misspelt, 0, false}},
		bash + "#sbatch --mem 4G\n":             {{2, "#sbatch --mem 4G", Misspelt, 0, false}},
		bash + "# SBATCH -c2\n#!SBATCH -n2\n":   {{2, "# SBATCH -c2", Misspelt, 0, false}, {3, "#!SBATCH -n2", Misspelt, 0, false}},
		bash + "SBATCH -p x\n#SBATCH -c2\n":     {{2, "SBATCH -p x", Misspelt, 2, false}, {3, "#SBATCH -c2", AfterCommand, 2, false}},
		bash + "\u00a0\n#SBATCH -G1\n":          {{3, "#SBATCH -G1", AfterCommand, 2, true}},

		"#!/usr/bin/python\n'''It's a job.'''\n#SBATCH -c2\n": {{3, "#SBATCH -c2", AfterCommand, 2, false}},
	} {
		if got := scanText(text).Ignored; !slices.Equal(got, want) {
			t.Errorf("%q:\n got %v\nwant %v", text, got, want)
		}
	}
}

func TestNotIgnored(t *testing.T) {
	for _, text := range []string{
		bash + "\n # note\n#SBATCH -c2\ntrue\n",
		bash + "##SBATCH -G1\n# #SBATCH -G1\n#XSBATCH -G1\n#_SBATCH -G1\n#-SBATCH -G1\n",
		bash + "# SBATCH -G1\n#!SBATCH -G2\n#SBATCH -c2\n",
		bash + "# SBATCH options follow\n#BATCH size is 32\n#batch --size 32\n #SBATCH ------\ntrue\n#SBATCH lines go above\n",
		bash + "#sbatch -p gpu job.sh\n#sbatch --exclusive job.sh\n# sbatch -c2\n#sbatch --wrap true\ntrue\n#sbatch --hold\n",
		bash + "#sbatch -c4\n#SBATCH --cpus-per-task=2\n",
		bash + "sbatch <<E\n#!/bin/sh\n#SBATCH -G1\nE\n",
		bash + "echo \"#!/bin/sh\n#SBATCH -G1\n\" > next.sh\n",
		bash + "true #SBATCH -G1\nSBATCH=sbatch\n$SBATCH -c2 x\n",
		bash + "true\nexit\n#SBATCH -G1\n",
		"#!/usr/bin/python\njob = \"\"\"#!/bin/sh\n#SBATCH -G1\n\"\"\"\n",
		"#!/usr/bin/perl\nprint <<E;\n#SBATCH -G1\nE\n",
	} {
		if got := scanText(text).Ignored; got != nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
	if got := follow("true\n#SBATCH -G1").Ignored; got != nil {
		t.Errorf("--wrap: got %v", got)
	}
}

func TestIgnoredIsCappedButKeepsAGPU(t *testing.T) {
	got := scanText(bash + "true\n" + strings.Repeat("#SBATCH -c2\n", 500) + "#SBATCH -G1\n#SBATCH -G2\n").Ignored
	if len(got) != maxIgnored+1 || got[maxIgnored].Text != "#SBATCH -G1" {
		t.Errorf("got %d entries", len(got))
	}
}
