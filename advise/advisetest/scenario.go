package advisetest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gsub/advise"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/preflight"
	"gsub/internal/script"
	"gsub/site"
	"gsub/wrap"
)

// Layout loads a snapshot of one of the lab's clusters, as an ordinary member of the account physics sees it.
// The files are in format 1, and must always load as they are.
func Layout(t testing.TB, name string) *cluster.Snapshot {
	t.Helper()
	path := filepath.Join(adviseFolder(t), "testdata", name+".json")
	if name == "mixed" {
		path = filepath.Join(adviseFolder(t), "../examples/cluster.json")
	}
	s, err := cluster.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	s.User = cluster.User{Name: "user", Groups: []string{"users"}}
	if s.Settings.Accounting {
		s.User.DefaultAccount = "physics"
		s.User.Parents = map[string]string{"physics": "root", "biology": "root"}
		s.User.Associations = []cluster.Association{{Account: "physics", QOS: []string{"normal"}}}
	}
	return s
}

// Scenario is a call of gsub on a cluster.
type Scenario struct {
	On     string // a layout; mixed if empty
	Edit   func(*cluster.Snapshot)
	Args   string
	Env    string
	Script string // after the #! line; a program that is neither trivial nor a launcher if empty
	Rules  string // after the version
}

func (sc Scenario) String() string {
	return strings.Join(strings.Fields(sc.On+" "+sc.Env+" "+sc.Args+" "+sc.Script+" "+sc.Rules), " ")
}

// Decide returns the scenario's plan.
func (sc Scenario) Decide(t *testing.T) advise.Plan {
	t.Helper()
	if sc.On == "" {
		sc.On = "mixed"
	}
	if sc.Script == "" {
		sc.Script = "python3 work.py"
	}
	in := advise.Input{Cluster: Layout(t, sc.On), Inspector: folders{}}
	if sc.Edit != nil {
		sc.Edit(in.Cluster)
	}
	if sc.Rules != "" {
		var err error
		if in.Rules, err = site.Parse("site.toml", []byte("version = 1\n"+sc.Rules)); err != nil {
			t.Fatal(err)
		}
	}
	in.Grammar = wrap.Grammar{Slurm: in.Cluster.Slurm, PluginsKnown: true}
	call := wrap.Call{Args: append(strings.Fields(sc.Args), "job.sh"), Env: strings.Fields(sc.Env), Dir: "/home"}
	parsed := in.Grammar.Parse(call, job.Script{Name: "job.sh", Text: "#!/bin/bash\n" + sc.Script + "\n"})
	in.Request = parsed.Request
	in.Skip = parsed.Control.Skip
	in.Borrow = parsed.Control.Borrow
	return advise.Decide(in)
}

// Words writes changes as they are typed.
func Words(changes []advise.Change) string {
	var all []string
	for _, change := range changes {
		all = append(all, change.Option.String())
	}
	return strings.Join(all, " ")
}

// Partition makes an edit of one partition.
func Partition(name string, edit func(*cluster.Partition)) func(*cluster.Snapshot) {
	return func(s *cluster.Snapshot) { edit(s.Partition(name)) }
}

// Use puts every node of the classes whose names start with a prefix into one state.
func Use(prefix string, u cluster.Use) func(*cluster.Snapshot) {
	return func(s *cluster.Snapshot) {
		for i := range s.Classes {
			if class := &s.Classes[i]; strings.HasPrefix(class.Nodes, prefix) {
				u.Nodes, u.Count = class.Nodes, class.Count
				class.Use = []cluster.Use{u}
			}
		}
	}
}

// Both makes one edit of several.
func Both(edits ...func(*cluster.Snapshot)) func(*cluster.Snapshot) {
	return func(s *cluster.Snapshot) {
		for _, edit := range edits {
			edit(s)
		}
	}
}

// adviseFolder finds advise from the test's folder, which is that one or one under it.
func adviseFolder(t testing.TB) string {
	t.Helper()
	for _, folder := range []string{".", ".."} {
		if _, err := os.Stat(filepath.Join(folder, "advisetest")); err == nil {
			return folder
		}
	}
	t.Fatal("the lab's layouts are only for the tests of advise and its packages")
	return ""
}

// folders is a machine that has every file, but no folder with "missing" in its path.
type folders struct{}

func (folders) Problems(*job.Request, *script.Body) []preflight.Problem { return nil }
func (folders) LacksFolder(path string) bool                            { return strings.Contains(path, "missing") }
func (folders) NearestFile(string) (string, bool)                       { return "", false }
