package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gsub/internal/job"
	"gsub/internal/lab/labtest"
)

func smallCluster() []node {
	return []node{
		{"n0000", hardware{size{2, 8, 64 * job.GiB}, "t4"}},
		{"n0001", hardware{size{0, 8, 64 * job.GiB}, ""}},
	}
}

func TestStrandedGPUs(t *testing.T) {
	on := func(node string, gpus, cpus int, gib job.MiB) *submitted {
		return &submitted{request: request{size: size{gpus, cpus, gib * job.GiB}}, node: node}
	}
	for name, test := range map[string]struct {
		queue []*submitted
		want  moment
	}{
		"nobody waits":           {[]*submitted{on("n0000", 0, 8, 1)}, moment{0, 8, 0}},
		"no cores":               {[]*submitted{on("n0000", 0, 8, 1), on("", 2, 1, 1)}, moment{0, 8, 2}},
		"no memory":              {[]*submitted{on("n0000", 1, 1, 64), on("", 1, 1, 1)}, moment{1, 1, 1}},
		"only one GPU is wanted": {[]*submitted{on("n0000", 0, 8, 1), on("", 1, 1, 1)}, moment{0, 8, 1}},
		"too few GPUs are idle":  {[]*submitted{on("n0000", 1, 8, 1), on("", 2, 1, 1)}, moment{1, 8, 0}},
		"a smaller job would fit": {
			[]*submitted{on("n0000", 0, 7, 1), on("", 1, 4, 1), on("", 1, 1, 1)}, moment{0, 7, 0},
		},
		"only a CPU job is behind": {[]*submitted{on("n0000", 0, 8, 1), on("", 0, 8, 1)}, moment{0, 8, 0}},
	} {
		if got := measure(smallCluster(), test.queue); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestTheDrawnWorkloadHasTheTracesStatistics(t *testing.T) {
	for mix, wantPart := range map[mix]float64{mixDefault: 0.13, mixCPU250: 0.25, mixCPU300: 0.30} {
		jobs := drawTrace(mix).jobs
		cpuJobs := slices.DeleteFunc(slices.Clone(jobs), func(r request) bool { return r.gpus > 0 })
		oneGPU := slices.DeleteFunc(slices.Clone(jobs), func(r request) bool { return r.gpus != 1 })
		cpus := func(r request) float64 { return float64(r.cpus) }
		for what, figures := range map[string][2]float64{
			"the part of CPU jobs":       {float64(len(cpuJobs)) / float64(len(jobs)), wantPart},
			"the CPUs of a CPU job":      {mean(cpuJobs, cpus), 17.8},
			"the CPUs of a job of 1 GPU": {mean(oneGPU, cpus), 9.3},
		} {
			if got, want := figures[0], figures[1]; math.Abs(got/want-1) > 0.07 {
				t.Errorf("%s: %s is %.2f, want %.2f", mix, what, got, want)
			}
		}
	}
}

func TestASeedDrawsWhatItDoesInPython(t *testing.T) {
	random := newTwister(1)
	var drawn []int
	for i := range 700 { // past the first refill of the state
		if n := random.below(10094); i%233 == 0 {
			drawn = append(drawn, n)
		}
	}
	if want := []int{2201, 7093, 9348, 4518}; !slices.Equal(drawn, want) {
		t.Errorf("drew %v, want %v", drawn, want)
	}
	items := []int{0, 1, 2, 3, 4, 5, 6, 7}
	shuffle(newTwister(3), items)
	if want := []int{0, 5, 7, 2, 1, 6, 4, 3}; !slices.Equal(items, want) {
		t.Errorf("shuffled to %v, want %v", items, want)
	}
}

func TestReadingTheTrace(t *testing.T) {
	const titles = "cpu_milli,memory_mib,num_gpu,creation_time,deletion_time,scheduled_time\n"
	folder := t.TempDir()
	read := func(jobs string) (trace, error) {
		for name, text := range map[string]string{
			"openb_node_list_all_node.csv": "sn,cpu_milli,memory_mib,gpu,model\r\nx,8000,1024,2,T4\r\n",
			"openb_pod_list_default.csv":   titles + jobs,
		} {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		return readTrace(folder, mixDefault)
	}
	got, err := read("1500,100,1,900,99999,\n1000,0,0,5,1300,650\n")
	if err != nil || !slices.Equal(got.nodes, []hardware{{size{2, 8, 1024}, "t4"}}) ||
		!slices.Equal(got.jobs, []request{{size{1, 2, 100}, longestJob, 900}, {size{0, 1, 1}, 2, 5}}) {
		t.Errorf("got %+v, %v", got, err)
	}
	const want = `openb_pod_list_default.csv:3: num_gpu is "two", and not a whole number`
	if _, err := read("1,1,1,1,1,1\n1,1,two,1,1,1\n"); err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestARealControllerShowsStrandingAndItsCure(t *testing.T) {
	gsub := labtest.Gsub(t)
	cpuJob, gpuJob := request{size: size{0, 8, job.GiB}, ticks: 9}, request{size: size{2, 2, job.GiB}, ticks: 9}
	waves := [][]request{{cpuJob, cpuJob}, {gpuJob}}
	for policy, want := range map[policy]result{
		plainSbatch: {CPUsAllocated: 100, Stranded: 2, GPUWait: minutesInTick},
		gsubAlone:   {GPUsAllocated: 100, CPUsAllocated: 62.5, CPUWait: minutesInTick},
	} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			s := setup{Slurm: labtest.Version(), Policy: policy, Experiment: churn}
			if got, err := s.play(t.Context(), smallCluster(), waves, gsub); err != nil || got != want {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		})
	}
}
