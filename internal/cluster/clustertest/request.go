package clustertest

import (
	"cmp"
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

// Small is a base for Build:
// two CPU nodes, two GPU nodes with 8 CPUs and 32G a GPU, and a default partition of all four.
const Small = `
NodeName=c[1-2] CPUs=16 RealMemory=64G
NodeName=g[1-2] CPUs=32 RealMemory=128G Gres=gpu:a100:4
PartitionName=all Nodes=c[1-2],g[1-2] Default=YES
PartitionName=cpu Nodes=c[1-2]
PartitionName=gpu Nodes=g[1-2]
`

// Request reads sbatch's options as the snapshot's release would.
// With no lines, the script runs a program that is no launcher.
func Request(s *cluster.Snapshot, args string, script ...string) *job.Request {
	text := "#!/bin/bash\n" + cmp.Or(strings.Join(script, "\n"), "python3 work.py") + "\n"
	call := wrap.Call{Args: append(strings.Fields(args), "job.sh"), Dir: "/home"}
	return wrap.Grammar{Slurm: s.Slurm, PluginsKnown: true}.Parse(call, job.Script{Name: "job.sh", Text: text}).Request
}

// Rules reads what follows a rules file's version. No text means no file, and gives nil.
func Rules(t testing.TB, text string) *site.Rules {
	t.Helper()
	if text == "" {
		return nil
	}
	rules, err := site.Parse("site.toml", []byte("version = 1\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	return rules
}
