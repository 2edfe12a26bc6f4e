package slurm

import (
	"slices"
	"strconv"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// holdsIn judges the words of each setting of a record that bears on a change.
func holdsIn(kind recordKind, value func(key string) string) []cluster.Hold {
	var holds []cluster.Hold
	for _, row := range judgedKeys() {
		if row.kind != kind {
			continue
		}
		for word := range strings.SplitSeq(value(row.key), ",") {
			name, _, _ := strings.Cut(word, ":")
			name = strings.TrimSpace(name[strings.LastIndexByte(name, '/')+1:])
			if hold, held := row.judge(name); held {
				hold.Setting = row.key + "=" + word
				holds = append(holds, hold)
			}
		}
	}
	return holds
}

func (b *judgedKey) judge(word string) (hold cluster.Hold, held bool) {
	if word == "" || listed(b.safe, word) {
		return cluster.Hold{}, false
	}
	for _, doubt := range cluster.Doubts() {
		if doubt.Key == b.key && listed(doubt.Words, word) {
			return doubt.Hold(""), true
		}
	}
	hold = cluster.HoldFor(cluster.UnknownSetting, "")
	hold.Stops = b.unlisted
	return hold, true
}

func listed(words, word string) bool {
	for have := range strings.FieldsSeq(words) {
		stem, open := strings.CutSuffix(have, "*")
		hasStem := open && strings.EqualFold(stem, word[:min(len(stem), len(word))])
		if hasStem || strings.EqualFold(have, word) {
			return true
		}
	}
	return false
}

func partitionHolds(r *record, state cluster.PartitionState) []cluster.Hold {
	holds := holdsIn(partitionRecord, r.text)
	if name := r.text("Topology"); name != "" {
		holds = append(holds, networkHold("Topology="+name))
	}
	if name := r.text("Alternate"); name != "" && state != cluster.PartitionUp && state != cluster.PartitionDown {
		holds = append(holds, cluster.HoldFor("alternate", "Alternate="+name))
	}
	isPreemptible := parsePreemptMode(r.list("PreemptMode")) != cluster.PreemptOff
	if isPreemptible && r.number("GraceTime") > int(longestPreemptDelay)*60 {
		holds = append(holds, cluster.HoldFor("slow-preemption", "GraceTime="+r.raw("GraceTime")))
	}
	return holds
}

// longestPreemptDelay is how long a borrower may keep a GPU job waiting.
const longestPreemptDelay job.Minutes = 10

func confHolds(r *record) []cluster.Hold {
	holds := holdsIn(confRecord, func(key string) string { return r.raw(strings.ToLower(key)) })
	if setting := r.raw(splitKey); setting != "" {
		holds = append(holds, networkHold(setting))
	}
	// Slurm takes an unlimited time for none.
	exempt, err := job.ParseTime(r.raw("preemptexempttime"))
	if err == nil && exempt > longestPreemptDelay && exempt < job.Unlimited {
		holds = append(holds, cluster.HoldFor("slow-preemption", "PreemptExemptTime="+r.raw("preemptexempttime")))
	}
	return holds
}

// findHolds adds the holds that need more than one record.
func findHolds(s *cluster.Snapshot) {
	for _, q := range s.QOS {
		for _, hold := range holdsIn(qosRecord, func(string) string { return strings.Join(q.Flags, ",") }) {
			hold.QOS, hold.Setting = q.Name, "QOS "+q.Name+" "+hold.Setting
			s.Settings.Holds = append(s.Settings.Holds, hold)
		}
	}
	if s.Settings.Hides("reservations") && !s.User.Admin {
		s.Settings.Holds = append(s.Settings.Holds, cluster.HoldFor("hidden-reservations", "PrivateData=reservations"))
	}
	if name := s.User.Federation; name != "" {
		s.Settings.Holds = append(s.Settings.Holds, cluster.HoldFor("federation", "Federation="+name))
	}
	for _, r := range s.Reservations {
		for _, hold := range holdsIn(reservationRecord, func(string) string { return strings.Join(r.Flags, ",") }) {
			hold.Setting = "ReservationName=" + r.Name + " " + hold.Setting
			holdOver(s, r.Nodes, hold)
		}
	}
	if usual := s.Default(); usual != nil {
		findHoldsAround(s, usual)
	}
}

// findHoldsAround adds those that concern the default partition, which most moves leave.
func findHoldsAround(s *cluster.Snapshot, usual *cluster.Partition) {
	for _, plugin := range s.Settings.JobSubmit {
		if plugin != "partition" && plugin != "all_partitions" {
			continue
		}
		hold := cluster.HoldFor("partition-plugin", "JobSubmitPlugins="+plugin)
		hold.Partition = usual.Name
		if plugin == "all_partitions" {
			hold.Stops = []cluster.Change{cluster.Fill}
		}
		usual.Holds = append(usual.Holds, hold)
	}
	for i := range s.Partitions {
		if p := &s.Partitions[i]; p.OverTimeLimit < usual.OverTimeLimit {
			addOwnHolds(p, cluster.HoldFor("overtime", "OverTimeLimit="+strconv.FormatInt(int64(p.OverTimeLimit), 10)))
		}
	}
}

// holdOver gives a hold to each partition that has any of the nodes.
func holdOver(s *cluster.Snapshot, list string, hold cluster.Hold) {
	nodes, _ := job.ParseHosts(list)
	touched := make([]bool, len(s.Classes))
	for i, class := range s.Classes {
		own, _ := job.ParseHosts(class.Nodes)
		touched[i] = own.Minus(nodes).Len() < class.Count
	}
	for i := range s.Partitions {
		if p := &s.Partitions[i]; slices.ContainsFunc(p.Classes, func(class int) bool { return touched[class] }) {
			hold.Partition = p.Name
			p.Holds = append(p.Holds, hold)
		}
	}
}

// addOwnHolds adds the holds of the partition's own settings.
func addOwnHolds(p *cluster.Partition, holds ...cluster.Hold) {
	for _, hold := range holds {
		hold.Partition, hold.Setting = p.Name, "PartitionName="+p.Name+" "+hold.Setting
		p.Holds = append(p.Holds, hold)
	}
}
