package slurm

import (
	"fmt"
	"strings"
	"testing"

	"gsub/internal/cluster"
)

func TestGRESAsSitesPrintThem(t *testing.T) {
	for text, want := range map[string]string{
		"(null)": "", "gpu:2": "gpu//2", "gpu:8(S:0-3)": "gpu//8", "gpu:GV100GL:4": "gpu/GV100GL/4",
		"gpu:tesla_v100-sxm3-32gb:16":                         "gpu/tesla_v100-sxm3-32gb/16",
		"gpu:a40-48:4,gpu:3090:1":                             "gpu/a40-48/4 gpu/3090/1",
		"gpu:ampere:6(S:0-1),gpu:1g.10gb:28(S:0-1)":           "gpu/ampere/6 gpu/1g.10gb/28",
		"gpu:a100_3g.20gb:3(S:1,3,7),gpu:a100_4g.20gb:1(S:3)": "gpu/a100_3g.20gb/3 gpu/a100_4g.20gb/1",
		"gpu:a100:2(S:0),gpu:a100:2(S:1)":                     "gpu/a100/4",
		"gpu:h100:1,shard:h10":                                "gpu/h100/1 shard/h10/1",
		"gpu:2(S:0-1),mps:1K(S:0-1)":                          "gpu//2 mps//1024",
		"gpu:A100:4,gpumem:no_consume:80G":                    "gpu/A100/4 gpumem//85899345920",
		"gpumem:rtx_8000:no_consume:48G":                      "gpumem/rtx_8000/51539607552",
		"nvme:4,tmpdisk:1048576(S:0-1),shard:64":              "nvme//4 tmpdisk//1048576 shard//64",
		"pfsdir:scratch:no_consume:1,vis:no_consume:1":        "pfsdir/scratch/1 vis//1",
		"archer2-node:1":                                      "archer2-node//1",
	} {
		installed, err := parseInstalled(text)
		var got []string
		for _, item := range installed {
			got = append(got, fmt.Sprintf("%s/%s/%d", item.Name, item.Type, item.Count))
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestGRESInUse(t *testing.T) {
	for _, c := range [][3]string{
		{"(null)", "gpu:0,localdisk:0", "[]"},
		{"gpu:4", "(null)", "[]"},
		{"gpu:4", "gpu:2", "[2]"},
		{"gpu:4", "gpu:(null):0(IDX:N/A)", "[]"},
		{"gpu:4", "gpu:(null):2(IDX:0-1)", "[2]"},
		{"gpu:rtx8000:8", "gpu:rtx8000:7(IDX:0-1,3-7),tpu:0", "[7]"},
		{"gpu:1080ti:2,gpu:980gtx:1", "gpu:980gtx:1(IDX:2),gpu:1080ti:1(IDX:0)", "[1 1]"},
		{"gpu:A100:4", "gpu:A100:0(IDX:N/A),shard:0", "[]"},
		{"gpu:a100:4,shard:a100:8", "gpu:a100:1(IDX:1),shard:a100:1(1/2,-/2,0/2,0/2)", "[2 3]"},
		{"gpu:turing:1,gpu:ampere:3,mps:ampere:300", "gpu:ampere:0(IDX:N/A),mps:ampere:50(0/100,50/100,0/100)", "[0 1 50]"},
	} {
		installed, _ := parseInstalled(c[0])
		if used, err := parseUsed(c[1], installed); err != nil || fmt.Sprint(used) != c[2] {
			t.Errorf("%s of %s: %v, %v; want %s", c[1], c[0], used, err, c[2])
		}
	}
}

func TestNodeStates(t *testing.T) {
	for want, states := range map[cluster.NodeState]string{
		cluster.Up: "idle mixed allocated mixed- mixed@ mix alloc idle~ idle# IDLE+CLOUD MIXED+PLANNED MIXED+DYNAMIC_NORM " +
			"IDLE+CLOUD+POWERED_DOWN ALLOCATED+CLOUD+NOT_RESPONDING+POWERING_UP",
		cluster.Down:     "down down* drained drained* draining fail* drain* idle* MIXED+DRAIN MIXED+DRAIN+REBOOT_REQUESTED IDLE+NOT_RESPONDING FUTURE",
		cluster.Reserved: "reserved maint MIXED+RESERVED IDLE+RESERVED IDLE+MAINTENANCE+RESERVED",
	} {
		for state := range strings.FieldsSeq(states) {
			if got := parseState(state); got != want {
				t.Errorf("%s is %s, want %s", state, got, want)
			}
		}
	}
}
