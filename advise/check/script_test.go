package check_test

import (
	"strings"
	"testing"

	"gsub/advise"
	"gsub/internal/job"
	"gsub/wrap"
)

func TestWhatToTypeForAFileThatIsNoScript(t *testing.T) {
	const program = "\x7fELF\x00\r\n#SBATCH x\n"
	for _, c := range []struct{ args, path, text, fix string }{
		{"-t5 python3 x.py --lr 1", "/usr/bin/python3", program, "gsub --time=5 --wrap 'python3 x.py --lr 1'"},
		{"sim in.txt", "/home/sim", program, "gsub --wrap './sim in.txt'"},
		{"bash job.sh", "/bin/bash", program, "alone: gsub job.sh"},
		{"x.py", "/home/x.py", "print(1)\n", "'#!/usr/bin/env python3' its first line, or type: gsub --wrap 'python3 x.py'"},
		{"x.py", "/home/x.py", "#SBATCH -t5\nprint(1)\n", "'#!/usr/bin/env python3' its first line"},
		{"x", "/home/x", "use strict;\n", "gsub --wrap 'perl x'"},
		{"x.sh", "/home/x.sh", "./sim\n", "make #!/bin/bash its first line"},
	} {
		call := wrap.Call{Args: strings.Fields(c.args), Dir: "/home"}
		name, _ := wrap.Grammar{}.Split(call.Args).Script()
		parsed := wrap.Grammar{}.Parse(call, job.Script{Name: name, Path: c.path, Text: c.text})
		findings := advise.Decide(advise.Input{Request: parsed.Request}).Findings
		if len(findings) != 1 || !findings[0].Refused || !strings.HasSuffix(findings[0].Fix, c.fix) {
			t.Errorf("%s: got %+v, want one refusal with %q", c.args, findings, c.fix)
		}
	}
}
