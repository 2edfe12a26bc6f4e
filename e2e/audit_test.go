package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

const oneGPUNode = `SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=2000
GresTypes=gpu
NodeName=c1 Sockets=2 CoresPerSocket=16 RealMemory=128000
NodeName=a1 Sockets=2 CoresPerSocket=32 RealMemory=512000 Gres=gpu:a100:4
PartitionName=all Nodes=ALL Default=YES DefaultTime=60 MaxTime=7-0
PartitionName=cpu Nodes=c1 DefaultTime=60 MaxTime=7-0
PartitionName=gpu Nodes=a1 DefaultTime=60 MaxTime=2-0
`

func TestTheStrictAuditAndTheDraftedSharesWorkTogether(t *testing.T) {
	t.Parallel()
	before := rigOf(t, lab.Config{Conf: oneGPUNode, NoNodes: true})
	var audit struct {
		Points []struct{ Lines []struct{ File, Text string } }
	}
	if err := json.Unmarshal([]byte(before.MustRun(t, before.gsub, "site", "audit", "--json")), &audit); err != nil {
		t.Fatal(err)
	}
	lines := []string{lab.FastScheduler}
	for _, point := range audit.Points {
		for _, line := range point.Lines {
			if line.File != "slurm.conf" || strings.Contains(line.Text, "RestrictedCores") {
				t.Fatalf("beside a cap, the audit proposes %+v", line)
			}
			lines = append(lines, line.Text)
		}
	}
	r := rigOf(t, lab.Config{Conf: oneGPUNode, Extra: lines})
	if limit := r.MustRun(t, "sinfo", "-hp", "leftover", "-o", "%l"); strings.TrimSpace(limit) != "2-00:00:00" {
		t.Errorf("leftover allows %s, and gpu two days", limit)
	}
	draft := r.MustRun(t, r.gsub, "site", "init")
	share := regexp.MustCompile(`(?s)#\[\[share\]\].*?\n\n`).FindString(draft)
	rules := r.write(t, "site.toml", "version = 1\n"+strings.ReplaceAll(share, "#", ""))

	// A borrower takes every CPU that is lent, with all the memory that may go with them.
	r.WaitState(t, r.sleeper(t, "sbatch", "-p leftover -c24 --mem-per-cpu=10000"), "RUNNING")
	withRules := labtest.Options{Env: []string{"GSUB_SITE=" + rules}}
	for range 4 {
		id := r.RunWith(t, withRules, r.gsub, "-G", "a100:1", "-o/dev/null", "--wrap=exec sleep 600").JobID(t)
		if got := r.WaitState(t, id, "RUNNING"); got["NumCPUs"] != "10" || !strings.Contains(got["MemPerTres"], "gpu") {
			t.Fatalf("a GPU job did not get its share: %v", got)
		}
	}
	if again := r.RunWith(t, withRules, r.gsub, "site", "audit", "--strict", "--lines", "slurm.conf"); again.Stdout != "" {
		t.Errorf("with the shares in force, a second audit gives:\n%s", again.Stdout)
	}
}
