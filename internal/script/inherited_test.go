package script

import (
	"strings"
	"testing"

	"gsub/internal/job"
)

func TestInherited(t *testing.T) {
	for text, want := range map[string]string{ // in brackets: only printed
		`run "$A" ${B:-1} $1 $? $$ '$C' # $D`:                             "A B",
		`A=1; export B=2; run $A $B`:                                      "",
		`A=${A:-1}; run $A`:                                               "A",
		`if [ -z "$A" ]; then A=1; fi; run $A`:                            "A",
		`for a in 1; do read -r b c; run $a $b $c; done`:                  "",
		`for ((i=0;i<2;i++)); do run $i; done`:                            "",
		`f() { run $A $B; }; A=1; f`:                                      "B",
		`export A; run $A`:                                                "A",
		"cat <<E\n$A\nE\ncat <<'E'\n$B\nE":                                "A",
		`echo $A; echo $B >f; x=$(echo $C); echo $D | wc`:                 "(A) B C D",
		`echo $A; run $A`:                                                 "A",
		"#!/usr/bin/env python3\nos.environ['A']; os.getenv(\"B\"); '$C'": "A B",
		"#!/bin/csh\nsetenv A 1\nrun $A ${B}":                             "B",
	} {
		var got []string
		for _, v := range Inherited(job.Script{Text: text}) {
			if v.OnlyPrinted {
				v.Name = "(" + v.Name + ")"
			}
			got = append(got, v.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
