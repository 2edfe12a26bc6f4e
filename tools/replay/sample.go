package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/layout"
)

// node is read here from sinfo, which costs the controller less than a snapshot would.
type node struct {
	name               string
	cpus, gpus         int
	gpuType            string
	freeCPUs, freeGPUs int
	freeMemory         job.MiB
}

// demand is what a waiting GPU job needs on one node.
type demand struct {
	gpus, cpus int
	gpuType    string
	memory     job.MiB
}

var (
	gpuEntry   = regexp.MustCompile(`gpu:(?:([^:,]+):)?(\d+)(?:[(,]|$)`)
	lastNumber = regexp.MustCompile(`\d+$`)
)

// trailingNumber returns the number that ends the text, or zero.
func trailingNumber(text string) int {
	n, _ := strconv.Atoi(lastNumber.FindString(text))
	return n
}

// table runs sinfo or squeue and returns the fields of each row.
func table(c *lab.Cluster, command, option string, fields ...string) ([][]string, error) {
	out, err := c.Output(command, option, "--noheader", "--Format="+strings.Join(fields, ":0|,")+":0|")
	if err != nil {
		return nil, err
	}
	var rows [][]string
	for line := range strings.Lines(out) {
		row := strings.Split(strings.ReplaceAll(line, " ", ""), "|")
		if len(row) != len(fields)+1 {
			return nil, fmt.Errorf("%s printed %q, not the fields %v", command, line, fields)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func readNodes(c *lab.Cluster) ([]node, error) {
	rows, err := table(c, "sinfo", "--Node", "NodeList", "CPUsState", "Memory", "AllocMem", "Gres", "GresUsed")
	if err != nil {
		return nil, err
	}
	var nodes []node
	// A node has a row for each of its partitions.
	for _, row := range slices.CompactFunc(rows, func(a, b []string) bool { return a[0] == b[0] }) {
		n := node{name: row[0], freeMemory: job.MiB(trailingNumber(row[2]) - trailingNumber(row[3]))}
		if _, err := fmt.Sscanf(row[1], "%d/%d/%d/%d", new(int), &n.freeCPUs, new(int), &n.cpus); err != nil {
			return nil, fmt.Errorf("node %s has the CPU states %q: %w", row[0], row[1], err)
		}
		n.gpuType, n.gpus = countGPUs(row[4])
		_, used := countGPUs(row[5])
		n.freeGPUs = n.gpus - used
		nodes = append(nodes, n)
	}
	return nodes, nil
}

func countGPUs(gres string) (gpuType string, count int) {
	for _, match := range gpuEntry.FindAllStringSubmatch(gres, -1) {
		gpuType, count = match[1], count+trailingNumber(match[2])
	}
	return gpuType, count
}

// queue is the tasks that have not ended.
type queue struct {
	tasks    int
	waiting  []demand                // the GPU tasks, as the controller has them
	borrowed map[string]cluster.Idle // by node
}

func readQueue(c *lab.Cluster, submissions []submission, memoryPerCPU job.MiB) (queue, error) {
	rows, err := table(c, "squeue", "--array", "Name", "StateCompact", "NumCPUs", "cpus-per-tres",
		"Partition", "NodeList")
	q := queue{tasks: len(rows), borrowed: map[string]cluster.Idle{}}
	for _, row := range rows {
		s := submissions[trailingNumber(row[0])]
		d := demand{gpus: s.gpus, cpus: trailingNumber(row[2]), gpuType: s.gpuType}
		if perGPU := trailingNumber(row[3]); perGPU > 0 {
			d.cpus = perGPU * s.gpus
		}
		d.memory = cmp.Or(s.memory, job.MiB(d.cpus)*memoryPerCPU)
		if row[1] == "PD" && s.gpus > 0 {
			q.waiting = append(q.waiting, d)
		} else if row[1] == "R" && row[4] == scavenge {
			q.borrowed[row[5]] = q.borrowed[row[5]].Plus(cluster.Idle{CPUs: d.cpus, Memory: d.memory})
		}
	}
	return q, err
}

// withoutBorrowers returns the nodes as they would be if every borrower had given way.
func (q queue) withoutBorrowers(nodes []node) []node {
	nodes = slices.Clone(nodes)
	for i, n := range nodes {
		nodes[i].freeCPUs, nodes[i].freeMemory = n.freeCPUs+q.borrowed[n.name].CPUs, n.freeMemory+q.borrowed[n.name].Memory
	}
	return nodes
}

// wastedGPUs matches waiting jobs to idle GPUs, each at most once. A GPU is held if a job fits there in full.
// The stranded ones count only as far as a job waits for them.
func wastedGPUs(nodes []node, waiting []demand) (held, stranded int) {
	nodes = slices.Clone(nodes)
	place := func(d demand, inFull bool) bool {
		for i := range nodes {
			n := &nodes[i]
			usable := n.freeGPUs
			if inFull {
				idle := cluster.Idle{GPUs: n.freeGPUs, CPUs: n.freeCPUs, Memory: n.freeMemory}
				usable -= layout.Stranded(idle, layout.Need{GPUs: d.gpus, CPUs: max(1, d.cpus), Memory: d.memory}).GPUs()
			}
			if d.gpus > usable || (d.gpuType != "" && d.gpuType != n.gpuType) {
				continue
			}
			n.freeGPUs -= d.gpus
			n.freeCPUs -= d.cpus
			n.freeMemory -= d.memory
			return true
		}
		return false
	}
	var unplaced []demand
	for _, d := range waiting {
		if place(d, true) {
			held += d.gpus
		} else {
			unplaced = append(unplaced, d)
		}
	}
	for _, d := range unplaced {
		if place(d, false) {
			stranded += d.gpus
		}
	}
	return held, stranded
}
