package job

import (
	"reflect"
	"strings"
	"testing"
)

// optionsOf reads "ntasks=2 $gres=gpu", in which $ marks an option from a variable.
func optionsOf(text string) (options []Option) {
	for _, field := range strings.Fields(text) {
		option := Option{Origin: Origin{Source: FromArguments}}
		if rest, ok := strings.CutPrefix(field, "$"); ok {
			field, option.Origin.Source = rest, FromEnvironment
		}
		option.Name, option.Value, option.HasValue = strings.Cut(field, "=")
		options = append(options, option)
	}
	return options
}

func requestOf(v Version, text string) *Request { return (&Request{Slurm: v}).With(optionsOf(text)...) }

func TestResources(t *testing.T) {
	gpus := func(gpuType string, count int64) []GRES { return []GRES{{GPU, gpuType, count}} }
	for text, want := range map[string]Resources{
		"partition=a,b account=x qos=y":         {Partitions: []string{"a", "b"}, Account: "x", QOS: "y"},
		"nodes=4 ntasks=2":                      {MinNodes: 2, MaxNodes: 2, Tasks: 2},
		"nodes=2-8 ntasks=4":                    {MinNodes: 2, MaxNodes: 4, Tasks: 4},
		"nodes=2-7:2":                           {MinNodes: 2, MaxNodes: 6},
		"nodelist=a[1-2],a1":                    {MinNodes: 2, NodeList: "a[1-2],a1"},
		"extra-node-info=2:3":                   {SocketsPerNode: 2, CoresPerSocket: 3, ImpliedTasks: 6},
		"$hint=nomultithread":                   {ThreadsPerCore: 1},
		"hint=nomultithread threads-per-core=2": {ThreadsPerCore: 2},
		"exclusive overcommit":                  {WholeNodes: true, Overcommit: true},
		"exclusive=user":                        {},
		"mem=0":                                 {Memory: Memory{Per: PerNode}},
		"mem-per-gpu=1G $mem=5":                 {Memory: Memory{PerGPU, GiB}},
		"time=0 time-min=1:30":                  {Time: Unlimited, MinTime: 2},
		"gres=gpu":                              {GRESPerNode: gpus("", 1)},
		"gres=gpu:1g.5gb":                       {GRESPerNode: gpus("1g.5gb", 1)},
		"gres=gpu:1,gres/gpu=2,gpu:0,":          {GRESPerNode: gpus("", 2)},
		"gres=shard:2,disk:fast:1kb":            {GRESPerNode: []GRES{{"shard", "", 2}, {"disk", "fast", 1000}}},
		"gpus-per-node=2 gres=gpu:1":            {GRESPerNode: gpus("", 1)},
		"gres=gpu:1 gres=NONE gpus=a100":        {GRESPerJob: gpus("a100", 1)},
		"gpus=0 gpus-per-socket=v100:2":         {GRESPerSocket: gpus("v100", 2)},
		"gpus-per-task=2 ntasks=1":              {GRESPerTask: gpus("", 2), Tasks: 1},
		"ntasks-per-tres=2":                     {TasksPerGPU: 2},
		"tres-per-task=cpu=3,gres:gpu:a100:1":   {CPUsPerTask: 3, GRESPerTask: gpus("a100", 1)},
		"$tres-per-task=cpu=3 cpus-per-gpu=2":   {CPUsPerGPU: 2},
		"cpus-per-task=3 $cpus-per-gpu=2":       {CPUsPerTask: 3},
	} {
		if r := requestOf(Slurm2411, text); !reflect.DeepEqual(r.Resources, want) || !r.Understood() {
			t.Errorf("%s:\n got %+v %v %q\nwant %+v", text, r.Resources, r.Faults, r.Unknown, want)
		}
	}
}

func TestFaultsOfValuesAndRivals(t *testing.T) {
	for _, c := range []struct {
		slurm      Version
		text, want string
	}{
		{0, "time=1h time=5", "--time=1h is not a time; write 1:00:00"},
		{0, "cpus-per-task=0", "--cpus-per-task=0 must be at least 1"},
		{0, "ntasks=\x1b[2J", `--ntasks="\x1b[2J" is not a whole number`},
		{0, "mem-per-cpu=1 mem=2", "--mem-per-cpu=1 and --mem=2 exclude each other; keep one"},
		{0, "cpus-per-task=1 cpus-per-gpu=2", "--cpus-per-task=1 and --cpus-per-gpu=2 exclude each other; keep one"},
		{Slurm2205, "cpus-per-task=1 $cpus-per-gpu=2", "--cpus-per-task=1 and --cpus-per-gpu=2 exclude each other; keep one"},
		{Slurm2411, "exclusive oversubscribe", "--exclusive and --oversubscribe exclude each other; keep one"},
		{Slurm2605, "gres=gpu:0 gpus-per-node=1", "--gres=gpu:0 and --gpus-per-node=1 both ask for GPUs on each node; keep one"},
		{Slurm2205, "exclusive oversubscribe", ""},
		{0, "exclusive=topo oversubscribe gres=gpu gpus-per-node=1", ""},
	} {
		var got string
		for _, fault := range requestOf(c.slurm, c.text).Faults {
			got += fault.Message
		}
		if got != c.want {
			t.Errorf("%v %s: got %q, want %q", c.slurm, c.text, got, c.want)
		}
	}
}

func TestWhatCannotBeReadIsUnknown(t *testing.T) {
	for slurm, texts := range map[Version]string{
		Slurm2205: "gres= gres=gpu=2 gres=gres/gpu:2 gres=gpu:1, gres=gpu:1g.5gb ntasks=4294967297",
		Slurm2411: "partition= gres=gres:gpu:2 gres=gpu: gres=gpu:1,gpu:a100:1 gres=gpu:a:b gres=gpu:-1 gres=help gpus=99999999999999999999 " +
			"gres=disk:9999999p gpus-per-task=a100 tres-per-task=gpu:1 cpus-per-task=65536 nodes=0 nodes=9999999m exclude=./file",
	} {
		for _, text := range strings.Fields(texts) {
			if r := requestOf(slurm, text); r.Unknown == "" || len(r.Faults) > 0 {
				t.Errorf("%v %s: Unknown is %q, and the faults are %v", slurm, text, r.Unknown, r.Faults)
			}
		}
	}
}

func TestWithAndWithoutLeaveTheOriginal(t *testing.T) {
	const text = "partition=a $mem=1G mem-per-cpu=2G"
	r := requestOf(Slurm2411, text)
	moved := r.With(optionsOf("partition=b")...)
	if moved.Partitions[0] != "b" || len(moved.Replaced) != 2 || moved.Replaced[0].Value != "a" {
		t.Errorf("With gives %v and replaces %v", moved.Partitions, moved.Replaced)
	}
	if got := moved.Without("partition", "mem-per-cpu"); got.Partitions != nil || got.Memory != (Memory{PerNode, GiB}) {
		t.Errorf("Without gives %+v; the variable should be back in force", got.Resources)
	}
	if !reflect.DeepEqual(r, requestOf(Slurm2411, text)) {
		t.Errorf("the original became %+v", r)
	}
}

func TestWithForgetsOnlyWhatItDerived(t *testing.T) {
	if r := requestOf(0, "mem=1 mem-per-cpu=1 gres=gpu: time=x").Without("mem", "gres", "time"); !r.Understood() {
		t.Errorf("still %v and %q", r.Faults, r.Unknown)
	}
	parsed := Request{Faults: []Fault{{Kind: BadValue}}, Unknown: "why", Options: map[string]Option{"ntasks": {Name: "ntasks", Value: "2"}}}
	if r := parsed.With(optionsOf("gres=gpu:")...).Without("gres"); len(r.Faults) != 1 || r.Unknown != "why" || r.Tasks != 2 {
		t.Errorf("got %+v", r)
	}
}

func FuzzWith(f *testing.F) {
	f.Add(uint8(0), "nodes=1-6:2 gres=gpu:a:2k,x extra-node-info=1:*:2 hint=multithread")
	f.Add(uint8(2), "tres-per-task=cpu=2,gres/gpu=1 gpus-per-task=a:1 signal=B:1@2 begin=now+1day distribution=plane=2 nodelist=a[1-2]")
	f.Fuzz(func(t *testing.T, release uint8, text string) {
		r := requestOf([]Version{0, Slurm2205, Slurm2411, Slurm2605}[release%4], text)
		if !reflect.DeepEqual(r.With(), r) {
			t.Errorf("deriving twice changes %+v", r)
		}
		for _, list := range [][]GRES{r.GRESPerNode, r.GRESPerJob, r.GRESPerTask, r.GRESPerSocket} {
			for _, item := range list {
				if item.Count <= 0 || item.Count > maxGRESCount {
					t.Errorf("a count of %d", item.Count)
				}
			}
		}
		if min(r.MinNodes, r.MaxNodes, r.Tasks, r.ImpliedTasks, r.CPUsPerTask, int(r.Time), int(r.Memory.Size)) < 0 {
			t.Errorf("a negative amount in %+v", r.Resources)
		}
	})
}
