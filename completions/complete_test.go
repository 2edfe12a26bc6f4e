package completions

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

func class(nodes string, cpus int, gpu string, features ...string) cluster.Class {
	hosts, _ := job.ParseHosts(nodes)
	c := cluster.Class{Nodes: nodes, Count: hosts.Len(), CPUs: cpus, Sockets: 1, CoresPerSocket: cpus, CPUsPerCore: 1, Memory: 256 * job.GiB,
		Features: features, Use: []cluster.Use{{Nodes: nodes, Count: hosts.Len(), State: cluster.Up}}}
	if gpu != "" {
		c.GRES = []job.GRES{{Name: job.GPU, Type: gpu, Count: 4}}
	}
	return c
}

func mixed() *cluster.Snapshot {
	s := &cluster.Snapshot{Slurm: job.Slurm2411,
		Settings: cluster.Settings{Accounting: true, Enforce: []string{"associations", "limits", "qos"}},
		Classes:  []cluster.Class{class("cpu[1-3]", 32, "", "intel"), class("a[1-2]", 64, "a100", "amd", "nvlink"), class("v[1-2]", 16, "v100", "intel")},
		Partitions: []cluster.Partition{
			{Name: "all", Default: true, Classes: []int{0, 1, 2}, MaxTime: 7 * job.Day},
			{Name: "cpu", Classes: []int{0}, MaxTime: 7 * job.Day},
			{Name: "gpu", Classes: []int{1, 2}, MaxTime: 2 * job.Day},
			{Name: "leftover", Classes: []int{1}, MaxTime: 4 * job.Hour, MaxCPUsPerNode: 32},
			{Name: "bio", Classes: []int{0}, MaxTime: job.Hour, AllowAccounts: []string{"biology"}},
			{Name: "hidden", Classes: []int{0}, Hidden: true},
			{Name: "private", Classes: []int{0}, AllowGroups: []string{"others"}},
		},
		QOS: []cluster.QOS{{Name: "normal"}, {Name: "short", Limits: cluster.Limits{MaxWall: job.Hour}}, {Name: "staff"}},
		User: cluster.User{Name: "me", DefaultAccount: "physics", Associations: []cluster.Association{
			{Account: "physics", QOS: []string{"normal", "short"}}, {Account: "biology", QOS: []string{"normal"}}}},
	}
	for i := range s.Partitions {
		s.Partitions[i].State, s.Partitions[i].Unit, s.Partitions[i].DefaultTime = cluster.PartitionUp, cluster.ByCore, 10
	}
	s.Classes[2].Use = []cluster.Use{{Nodes: "v1", Count: 1, State: cluster.Up, CPUs: 4, GRES: []int64{3}}, {Nodes: "v2", Count: 1, State: cluster.Down}}
	return s
}

func verbTree() *cobra.Command {
	root, check, admin := &cobra.Command{}, &cobra.Command{Use: "check [sbatch options] [script]"}, &cobra.Command{Use: "site"}
	check.Flags().Bool("json", false, "")
	check.Flags().String("snapshot", "", "a `FILE`")
	admin.AddCommand(&cobra.Command{Use: "init"}, &cobra.Command{Use: "check [FILE]"})
	retry := &cobra.Command{Use: "retry JOB [sbatch options]"}
	retry.Flags().Bool("dry-run", false, "")
	root.AddCommand(check, admin, retry, &cobra.Command{Use: "why JOBID"}, &cobra.Command{Use: "usage"},
		&cobra.Command{Use: "explain [ID]"}, &cobra.Command{Use: "help"})
	return root
}

func sources(t testing.TB, s *cluster.Snapshot) *Sources {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"gpu-job": "#!/bin/sh\n#SBATCH -G1\n", "gpu.csv": "1", "sub/x.sh": "", "sub/.x.sh": "", "sub/y\n.sh": ""} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return &Sources{Dir: dir, Home: dir, Env: []string{"DATA=secret"}, Rules: &site.Rules{}, Verbs: verbTree,
		Release: func() job.Version { return job.Slurm2411 },
		Cluster: func() *cluster.Snapshot { return s },
		EndedJobs: func() []EndedJob {
			return []EndedJob{{"12", "part", true}, {"9", "plot", false}, {"8", "sweep", true}}
		},
		Jobs: func() []cluster.OwnJob {
			return []cluster.OwnJob{{ID: 12, Name: "a\tb\x1b"}, {ID: 11, Name: "next", Pending: true}}
		},
		Reservations: func() []cluster.Reservation {
			return []cluster.Reservation{{Name: "mine", Nodes: "cpu1", Users: []string{"me"}}, {Name: "theirs", Users: []string{"you"}},
				{Name: "not-me", Users: []string{"-me"}}, {Name: "lab", Nodes: "a1", Accounts: []string{"biology"}}}
		},
		Licenses: func() []cluster.License { return []cluster.License{{Name: "matlab"}} },
	}
}

// tab completes a line whose cursor is at the caret, or else at the end.
func tab(src *Sources, text string) Answer {
	left, right, _ := strings.Cut(text, "^")
	words, at := Bash{Left: left, Right: right}.Words()
	line := Line{Before: words[:at], Word: words[at], After: words[at+1:]}
	if verb, _ := descend(verbTree(), line.Before); verb.Use != "" {
		line.Place = InVerb
	} else if at == 0 {
		line.Place = AtFirstWord
	}
	return Complete(line, src)
}

func TestSrunAndSalloc(t *testing.T) {
	src := sources(t, mixed())
	src.Env = []string{"PATH=" + src.Dir + "/sub", "SALLOC_GPUS=1", "SBATCH_TIMELIMIT=3-0"}
	for _, test := range []struct {
		command    job.Command
		line, want string
	}{
		{job.Srun, "--pt", "--pty"}, {job.Salloc, "--pt", ""}, {job.Salloc, "--no-s", "--no-shell"}, {job.Srun, "--arr", ""},
		{job.Srun, "-p ", "all cpu gpu leftover bio"}, {job.Salloc, "-p ", "all gpu"}, {job.Srun, "-W 5 --pty -G1 -p ", "all gpu"},
		{job.Srun, "-p ^ gpu-job", "all cpu gpu leftover bio"}, {job.Srun, "--gsub-", "--gsub-off --gsub-skip="},
		{job.Srun, "--jobid ", "12 11"}, {job.Srun, "--mpi=pm", "--mpi=pmix --mpi=pmi2"},
		{job.Srun, "-l x", "x.sh"}, {job.Srun, "./g", "<files>"}, {job.Srun, "ls -", "<files>"},
	} {
		left, right, _ := strings.Cut(test.line, "^")
		words, at := Bash{Left: left, Right: right}.Words()
		if got := summary(Complete(Line{Before: words[:at], Word: words[at], After: words[at+1:], Command: test.command}, src)); got != test.want {
			t.Errorf("%v %q offers %q, want %q", test.command, test.line, got, test.want)
		}
	}
}

func summary(a Answer) string {
	var words []string
	for _, c := range a.Candidates {
		words = append(words, c.Value)
	}
	return strings.Join(words, " ") + map[Paths]string{Files: "<files>", Folders: "<folders>"}[a.Paths]
}

func TestCandidates(t *testing.T) {
	src := sources(t, mixed())
	for _, test := range [][2]string{
		{"-p ", "all cpu gpu leftover bio"},
		{"-G1 -p ", "all gpu"},
		{"usage 12 ", "11 9 8"},
		{"-G1 -t 1-0 -p ", "all gpu"},
		{"-t 3-0 -p ", "all cpu"},
		{"-c33 -p ", "all gpu"},
		{"-A physics -p b", ""},
		{"-p cpu -G1 -p ", "all gpu"},
		{"-p ^ -G1", "all gpu"},
		{"-p ^ gpu-job", "all gpu"},
		{"-p ^ ~/gpu-job", "all gpu"},
		{"-p ^ sub/x.sh -G1", "all cpu gpu leftover bio"},
		{"-G1 : -p c", "cpu"},
		{"-M other -p ", ""},
		{"--container-image x -G1 -p ", "all gpu"},
		{"--gsub-off --part g", "gpu"},
		{"--part=cpu,l", "--part=cpu,leftover"},
		{"-A physics -p all,gpu,", "all,gpu,cpu all,gpu,leftover"},
		{"-Hpg", "-Hpgpu"},
		{"-p", "-p"},
		{"-J -p ", "gpu-job sub/"},
		{"-J -", ""},

		{"--gres=", "--gres=gpu: --gres=gpu:a100: --gres=gpu:v100:"},
		{"--gres gpu:", "gpu:a100: gpu:v100: gpu:1 gpu:2 gpu:3 gpu:4"},
		{"-C amd --gres gpu:v", ""},
		{"-p cpu --gres ", ""},
		{"-c20 -G ", "a100: 1 2 3 4"},
		{"--cpus-per-gpu=8 --gpus-per-node v100:", "v100:1 v100:2"},
		{"-n1 --gpus-per-task a", "a100:"},
		{"--tres-per-task gres/gpu:a", "gres/gpu:a100:"},
		{"-C ", "amd intel nvlink"},
		{"-Gv100:1 -C ", "intel"},
		{"-C amd&", "amd&nvlink"},
		{"-C (amd|", "(amd|intel (amd|nvlink"},
		{"-C amd --prefer ", "amd nvlink"},
		{"-A ", "biology physics"},
		{"-p bio -A ", "biology"},
		{"-q ", "normal short"},
		{"-t 2:00:00 -q ", "normal"},
		{"-A biology -q ", "normal"},
		{"-G1 -w ", "a1 a2 v1 v2"},
		{"-G1 -x v2 -w a[1-2],", "a[1-2],v1"},
		{"-p cpu -x cpu2,", "cpu2,cpu1 cpu2,cpu3"},
		{"--reservation ", "mine lab"},
		{"-G1 --reservation ", "lab"},
		{"-A physics --reservation ", "mine"},
		{"-p leftover -t ", "0:10:00 0:30:00 1:00:00 4:00:00"},
		{"-L ", "matlab"},
		{"-d aftern", "afternotok:"},
		{"-d afterok:12:", "afterok:12:11"},
		{"-d afterok:12?s", "afterok:12?singleton"},

		{"--mail-type END,F", "END,FAIL"},
		{"--mail-type begin,e", "begin,end"},
		{"--threads-per-core=1 --hint no", "nomultithread"},
		{"--exclusive=u", "--exclusive=user"},
		{"--gres-flags enforce-binding,d", ""},
		{"--signal B:U", "B:USR1@ B:USR2@"},
		{"-m block:b", "block:block"},
		{"--export ALL,D", "ALL,DATA"},
		{"--gsub-skip=route,fil", "--gsub-skip=route,fill"},
		{"--gsub-skip rou", "route"},
		{"--gs", "--gsub --gsub-borrow --gsub-off --gsub-skip="},
		{"--pow", ""},

		{"", "check explain help retry site usage why gpu-job sub/"},
		{"--exclusive ", "gpu-job sub/"},
		{"-H sub/", "sub/x.sh"},
		{"-H gpu.", "<files>"},
		{"gpu-job -p ", "<files>"},
		{"--exclusive gpu-job check --", "<files>"},
		{"-o ", "<files>"},
		{"--chdir=", "<folders>"},

		{"check --js", "--json"},
		{"check --json --snapshot x -G1 -p ", "all gpu"},
		{"check --snapshot=", "<files>"},
		{"site ", "check init"},
		{"site check ", "<files>"},
		{"help site i", "init"},
		{"why ", "11 12 9 8"},
		{"retry ", "8 12 11 9"},
		{"retry 8 --dry", "--dry-run"},
		{"retry 8 --mem-per-c", "--mem-per-cpu"},
		{"why sw", "sweep"},
		{"usage la", "last"},
		{"why 11 ", "12 9 8"},
		{"explain fil", "fill"},
	} {
		if got := summary(tab(src, test[0])); got != test[1] {
			t.Errorf("%q offers %q, want %q", test[0], got, test[1])
		}
	}
}

func TestProtocol(t *testing.T) {
	src := sources(t, mixed())
	for _, test := range [][2]string{
		{"-G1 -p g", "gpu\t8 of 8 a100, 1 of 8 v100 free; up to 2 days\n:36\n"},
		{"-Gv100:2 -p g", "gpu\tno room now; 8 of 8 a100, 1 of 8 v100 free; up to 2 days\n:36\n"},
		{"-p b", "bio\tneeds --account=biology; 96 of 96 CPUs free; up to 1 hour\n:36\n"},
		{"-G a", "a100:\t8 of 8 a100 free\n:38\n"}, // in two partitions, and counted once
		{"-w v", "v1\t12 of 16 CPUs, 1 of 4 v100 free\nv2\tdown\n:36\n"},
		{"why 12", "12\tstarted: a b<U+001B>\n:36\n"},
		{"-J ", ":4\n"},
		{"gpu-job ", ":0\n"},
	} {
		if got := tab(src, test[0]).Protocol(true); got != test[1] {
			t.Errorf("%q gives %q, want %q", test[0], got, test[1])
		}
	}
}

func TestEveryOptionIsOfferedWithoutTheCluster(t *testing.T) {
	src := sources(t, nil)
	src.Cluster = func() *cluster.Snapshot { panic("options need no cluster") }
	offered := tab(src, "-").Candidates
	for _, spec := range (wrap.Grammar{Slurm: job.Slurm2411}).Specs() {
		if spec.Summary == "" || !slices.Contains(offered, Candidate{"--" + spec.Name, spec.Summary}) {
			t.Errorf("--%s is not offered with a description", spec.Name)
		}
	}
}

func TestEveryNodeOfALargeClusterIsAFewTabsAway(t *testing.T) {
	s := mixed()
	s.Classes[0] = class("cpu[00001-10000]", 32, "")
	src := sources(t, s)
	for _, n := range []int{1, 4567, 10000} {
		want, typed := fmt.Sprintf("cpu%05d", n), ""
		for tabs := 0; typed != want; tabs++ {
			a := tab(src, "-w "+typed)
			at := slices.IndexFunc(a.Candidates, func(c Candidate) bool { return strings.HasPrefix(want, c.Value) })
			if at < 0 || len(a.Candidates) > 99 || tabs > 3 {
				t.Fatalf("on the way to %s, %q offers %s", want, typed, summary(a))
			}
			typed = a.Candidates[at].Value
		}
	}
}

func FuzzComplete(f *testing.F) {
	for _, seed := range []string{"-G1 -p cpu,", "--gres=gpu:a", "check -C '(a|", `-w a[1-2],\`, "-d afterok:1:", "-m block:c", "> x -Hp"} {
		f.Add(seed, " gpu-job")
	}
	src := sources(f, mixed())
	f.Fuzz(func(t *testing.T, left, right string) {
		bash := Bash{Left: left, Right: right, Listing: true, Columns: 80}
		words, at := bash.Words()
		if at < 0 || strings.Contains(left+right, cursor) {
			return
		}
		for _, place := range []Place{InSubmission, InVerb} {
			a := Complete(Line{Before: words[:at], Word: words[at], After: words[at+1:], Place: place}, src)
			for _, text := range []string{a.Protocol(true), bash.Reply(a)} {
				if strings.Count(text, "\n") != len(a.Candidates)+1 {
					t.Errorf("%d candidates are written as %q", len(a.Candidates), text)
				}
			}
		}
	})
}
