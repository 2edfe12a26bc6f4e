package cluster_test

import (
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

func TestWhatTheTypeOfAGPUTells(t *testing.T) {
	for want, types := range map[string]string{
		"": "a100 A100_80GB tesla_v100-sxm3-32gb GV100GL nvidia_h100_80gb_hbm3 a40 L40S rtx_a6000 rtx8000 3090 t4 p100",
		"lesser": "1g.10gb nvidia_a100_3g.20gb a100-mig gtx970 1080ti rtx2080 geforce_rtx_2080_ti quadro_p2000 " +
			"gt1030 m2070q k80 tesla_k20m",
		"no CUDA": "mi210 MI250X amd_instinct_mi300a gfx90a pvc",
	} {
		for kind := range strings.FieldsSeq(types) {
			typed := cluster.Class{GRES: []job.GRES{{Name: job.GPU, Type: kind, Count: 1}}}
			untyped := cluster.Class{GRES: []job.GRES{{Name: job.GPU, Count: 1}}, Features: []string{"ib", kind}}
			for _, class := range []cluster.Class{typed, untyped} {
				if class.HasLesserGPUs() != (want == "lesser") || class.HasGPUsWithoutCUDA() != (want == "no CUDA") {
					t.Errorf("%+v is not %q", class, want)
				}
			}
		}
	}
}

func TestNamesForDisplays(t *testing.T) {
	for name, want := range map[string]bool{
		"visualisation": true, "gpu-viz": true, "vis2": true, "remote_desktop": true, "VNC": true,
		"gpu": false, "vision": false, "davis": false,
	} {
		partition, class := cluster.Partition{Name: name}, cluster.Class{Nodes: name + "[1-2]"}
		if partition.IsForDisplays() != want || class.IsForDisplays() != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
