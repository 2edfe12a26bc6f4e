// Package clustertest builds small snapshots and requests for table tests, with no Slurm.
package clustertest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// Build makes a snapshot from lines in the words of slurm.conf and scontrol:
//
//	NodeName=c[1-2] CPUs=16 RealMemory=64G
//	NodeName=g1 CPUs=32 RealMemory=128G Gres=gpu:a100:4
//	PartitionName=all Nodes=c[1-2],g1 Default=YES MaxTime=60
//	QOSName=normal MaxTRESPerJob=cpu=8
//	AccountName=physics GrpTRES=cpu=64(10)
//	ReservationName=repair Nodes=g1 StartTime=60 EndTime=120
//	Slurm=22.05 EnforcePartLimits=ALL
//
// A semicolon also ends a line. A later line amends what it names, so a case states only how it differs from a base:
// "NodeName=g1 CPUAlloc=30 GresUsed=1". An empty value takes a key back.
// The keys are in keys.go, and any other fails the test.
//
// Unless told otherwise it is 24.11 with CR_Core_Memory and DefMemPerCPU=1G, and a node has 4G for each CPU.
// The user is "user", of the group "users". A QOS or an account turns accounting on,
// and gives the user the account "physics" and the QOS "normal".
func Build(t testing.TB, conf ...string) *cluster.Snapshot {
	t.Helper()
	settings := &entry{t: t, values: map[string]string{}}
	entries := map[string][]*entry{}
	endsLine := func(r rune) bool { return r == '\n' || r == ';' }
	for _, line := range strings.FieldsFunc(strings.Join(conf, "\n"), endsLine) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		kind, names, _ := strings.Cut(words[0], "=")
		if !slices.Contains([]string{"NodeName", "PartitionName", "QOSName", "AccountName", "ReservationName"}, kind) {
			settings.amend(words)
			continue
		}
		for name := range hosts(t, names).All() {
			i := slices.IndexFunc(entries[kind], func(e *entry) bool { return e.name == name })
			if i < 0 {
				i = len(entries[kind])
				entries[kind] = append(entries[kind], &entry{t: t, name: name, values: map[string]string{}})
			}
			entries[kind][i].amend(words[1:])
		}
	}

	s := settings.snapshot()
	var members []job.Hosts
	for _, e := range entries["PartitionName"] {
		members = append(members, hosts(t, e.text("Nodes")))
		s.Partitions = append(s.Partitions, e.partition(&s.Settings))
	}
	classify(t, s, entries["NodeName"], members)
	for _, e := range entries["QOSName"] {
		addQOS(s, e.qos())
	}
	for _, e := range entries["AccountName"] {
		startAccounting(s)
		s.User.AccountQuotas[e.name] = e.quotas()
	}
	for _, e := range entries["ReservationName"] {
		s.Reservations = append(s.Reservations, e.reservation(s.Taken))
	}
	for _, e := range append(slices.Concat(slices.Collect(maps.Values(entries))...), settings) {
		for key := range e.values {
			t.Fatalf("clustertest does not know %s, on the line of %q: set that field of the snapshot", key, e.name)
		}
	}
	return s
}

// classify groups like nodes of the same partitions, as reading a cluster does.
func classify(t testing.TB, s *cluster.Snapshot, nodes []*entry, members []job.Hosts) {
	t.Helper()
	classes, uses := map[string]int{}, map[string]int{}
	join := func(list, name string) string { return hosts(t, list).Union(hosts(t, name)).String() }
	for _, e := range nodes {
		shape, load := e.node()
		var in []int
		for i, list := range members {
			if list.Contains(e.name) {
				in = append(in, i)
			}
		}
		key := fmt.Sprint(shape, in)
		if _, seen := classes[key]; !seen {
			for _, i := range in {
				s.Partitions[i].Classes = append(s.Partitions[i].Classes, len(s.Classes))
			}
			classes[key], s.Classes = len(s.Classes), append(s.Classes, shape)
		}
		class := &s.Classes[classes[key]]
		key += fmt.Sprint(load)
		if _, seen := uses[key]; !seen {
			uses[key], class.Use = len(class.Use), append(class.Use, load)
		}
		use := &class.Use[uses[key]]
		class.Nodes, class.Count = join(class.Nodes, e.name), class.Count+1
		use.Nodes, use.Count = join(use.Nodes, e.name), use.Count+1
	}
	for i, list := range members {
		p := &s.Partitions[i]
		p.Unseen = list.Len()
		for _, class := range s.ClassesOf(p) {
			p.Unseen -= class.Count
		}
	}
}

func startAccounting(s *cluster.Snapshot) {
	if !s.Settings.Accounting {
		s.Settings.Accounting = true
		s.Settings.Enforce = []string{"associations", "limits", "qos"}
		s.Settings.TRES = []string{"gres/gpu"}
		for _, kind := range s.GRESTypes(job.GPU) {
			s.Settings.TRES = append(s.Settings.TRES, "gres/gpu:"+kind)
		}
		s.User.DefaultAccount = "physics"
		s.User.Parents = map[string]string{"physics": "root", "biology": "root"}
		s.User.Associations = []cluster.Association{{Account: "physics", QOS: []string{"normal"}}}
		s.QOS = []cluster.QOS{{Name: "normal", FlagsKnown: true, MembersKnown: true}}
		s.User.AccountQuotas, s.User.Asked = map[string][]cluster.Quota{}, s.Taken
	}
}

func addQOS(s *cluster.Snapshot, qos cluster.QOS) {
	startAccounting(s)
	if known := s.FindQOS(qos.Name); known != nil {
		*known = qos
	} else {
		s.QOS = append(s.QOS, qos)
	}
}

func hosts(t testing.TB, list string) job.Hosts {
	t.Helper()
	parsed, err := job.ParseHosts(list)
	if err != nil {
		t.Fatalf("%s: %v", cmp.Or(list, "an empty host list"), err)
	}
	return parsed
}
