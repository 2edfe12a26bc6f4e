package slurm

import (
	"context"
	"fmt"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// Running lists the running jobs that this user may see. It is too slow for a submission's path.
// Of its filters, such as "--nodelist=a1", each narrows the list.
func (c Commands) Running(ctx context.Context, filters ...string) ([]cluster.Running, error) {
	const fields = "JobArrayID,UserName,Partition,NodeList,NumCPUs,TimeLeft," +
		"tres-per-node,tres-per-job,tres-per-task,NumTasks,tres-alloc"
	return listQueue(ctx, c, fields, parseRunning, append(filters, "--states=RUNNING")...)
}

func parseRunning(line string) (cluster.Running, bool) {
	cells := strings.SplitN(line, cellEnd, 12)
	if len(cells) < 12 {
		return cluster.Running{}, false
	}
	nodes, err := job.ParseHosts(cells[3])
	cpus, ok := parseCount(cells[4])
	tasks, _ := parseCount(cells[9])
	allocated := splitRecord(cells[10], ",") // it counts GPUs only where accounting tracks them
	memory, _ := job.ParseHumanSize(allocated.raw("mem"))
	perNode, perJob, perTask := gpusIn(cells[6]), gpusIn(cells[7]), gpusIn(cells[8])
	return cluster.Running{
		GPUs:   max(allocated.number("gres/gpu"), perNode*nodes.Len(), perJob, perTask*int(tasks)),
		Memory: memory,
		ID:     cells[0], User: cells[1], Partition: cells[2], Nodes: nodes, CPUs: int(cpus), TimeLeft: cells[5],
		HasGPUs: strings.Contains(strings.Join(cells[6:9], ","), job.GPU), Name: cells[11],
	}, ok && err == nil && nodes.Len() > 0
}

// gpusIn counts the GPUs of a list such as gres/gpu:a100:2.
func gpusIn(list string) (gpus int) {
	for _, item := range commaList(gresList(list, job.GPU)) {
		count, _ := parseCount(item[strings.LastIndexByte(item, ':')+1:])
		gpus += max(1, int(count))
	}
	return gpus
}

// CountPartitionUse learns how much of each cap on CPUs is used up, since a cap counts only its own partition's jobs,
// and what the jobs use that give way. A job on several nodes is taken to be spread evenly.
func (c Commands) CountPartitionUse(ctx context.Context, s *cluster.Snapshot,
	givesWay func(*cluster.Partition) bool) error {
	var names []string
	yields := map[string]bool{}
	for i := range s.Partitions {
		p := &s.Partitions[i]
		yields[p.Name] = givesWay(p)
		if yields[p.Name] || p.MaxCPUsPerNode > 0 {
			names = append(names, p.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	jobs, err := c.Running(ctx, "--partition="+strings.Join(names, ","))
	byNode := map[string]cluster.JobUse{}
	for _, j := range jobs {
		nodes := j.Nodes.Len()
		each := cluster.Idle{CPUs: (j.CPUs + nodes - 1) / nodes, Memory: j.Memory / job.MiB(nodes)}
		for node := range j.Nodes.All() {
			h := byNode[node]
			if h.CPUsByPartition == nil {
				h.CPUsByPartition = map[string]int{}
			}
			h.CPUsByPartition[j.Partition] += each.CPUs
			if yields[j.Partition] {
				h.Borrowed = h.Borrowed.Plus(each)
			}
			byNode[node] = h
		}
	}
	for i := range s.Classes {
		var uses []cluster.Use
		for _, use := range s.Classes[i].Use {
			uses = append(uses, splitUse(&use, byNode)...)
		}
		s.Classes[i].Use = uses
	}
	return err
}

// splitUse parts a use's nodes by whose jobs use them.
func splitUse(u *cluster.Use, byNode map[string]cluster.JobUse) []cluster.Use {
	if u.CPUs == 0 || len(byNode) == 0 {
		return []cluster.Use{*u}
	}
	var parts []cluster.Use
	var nodes []job.Hosts
	index := map[string]int{}
	all, _ := job.ParseHosts(u.Nodes) // the snapshot's own
	for node := range all.All() {
		key := fmt.Sprint(byNode[node])
		if _, seen := index[key]; !seen {
			index[key], parts, nodes = len(parts), append(parts, *u), append(nodes, job.Hosts{})
			parts[index[key]].JobUse = byNode[node]
		}
		nodes[index[key]].Add(node)
	}
	for i := range parts {
		parts[i].Nodes, parts[i].Count = nodes[i].String(), nodes[i].Len()
	}
	return parts
}
