package job

import (
	"math"
	"strings"

	"gsub/internal/release"
)

// namesFile follows verify_node_list, to which a host list with a slash is a file.
func namesFile(hosts string) bool { return strings.Contains(hosts, "/") }

// readNodes follows verify_node_count.
func (d *derivation) readNodes(text string) *flaw {
	d.MinNodes, d.MaxNodes = 0, 0
	d.nodeSizes = strings.ContainsAny(text, ",:") && d.Slurm.MayHave(release.NodeSizeLists)
	if d.nodeSizes {
		return d.readNodeSizes(text)
	}
	low, high, isRange := strings.Cut(text, "-")
	switch {
	case !isRange:
		high = low
	case strings.Trim(low, Space) == "":
		low = "1"
	}
	least, leastOK := nodeCount(low)
	most, mostOK := nodeCount(high)
	switch {
	case !leastOK || !mostOK:
		return refused("is not a number of nodes, such as 2, or a range, such as 2-4")
	case max(least, most) > maxLongCount:
		return enormous()
	case most != 0 && most < least:
		return refused("ends below its start")
	}
	d.MinNodes, d.MaxNodes = int(least), int(most)
	return nil
}

func nodeCount(text string) (int64, bool) {
	n, rest := leadingNumber(text)
	if rest == text || n < 0 {
		return 0, false
	}
	n = min(n, math.MaxInt32)
	for _, unit := range [...]struct {
		letter string
		shift  int
	}{{"k", 10}, {"m", 20}} {
		if startsWithAny(rest, unit.letter) {
			n, rest = n<<unit.shift, rest[1:]
		}
	}
	return n, strings.Trim(rest, Space) == ""
}

// readNodeSizes reads "1,2,4-8" or "2-8:2".
func (d *derivation) readNodeSizes(text string) *flaw {
	const limit = 16384 // MAX_JOB_SIZE_BITMAP
	if strings.Trim(text, "0123456789,:-+"+Space) != "" {
		return refused("is not a list of node counts, such as 2,4 or 2-8:2")
	}
	least, most := int64(limit), int64(0)
	for item := range strings.SplitSeq(text, ",") {
		span, stride, hasStride := strings.Cut(item, ":")
		low, high, isRange := strings.Cut(span, "-")
		if !isRange {
			high = low
		}
		if !hasStride {
			stride = "1"
		}
		first, _ := leadingNumber(low)
		last, _ := leadingNumber(high)
		step, _ := leadingNumber(stride)
		areNumbers := allDigits(low) && allDigits(high) && allDigits(stride)
		areInRange := first <= last && step > 0 && max(last, step) < limit
		isLoneRange := isRange && item == text // only that may have a step
		if !areNumbers || !areInRange || (hasStride && !isLoneRange) {
			return unusual()
		}
		least, most = min(least, first), max(most, last-(last-first)%step)
	}
	d.MinNodes, d.MaxNodes = int(least), int(most)
	return nil
}

// readNodeParts reads -B, which sets all three of sockets, cores and threads.
func (d *derivation) readNodeParts(text string) *flaw {
	parts := strings.SplitN(text+"::", ":", 4)
	for i, count := range [...]*int{&d.SocketsPerNode, &d.CoresPerSocket, &d.ThreadsPerCore} {
		*count = 0
		if parts[i] == "" || parts[i] == "*" {
			continue
		}
		n, rest := leadingNumber(parts[i])
		switch {
		case rest != "" && !startsWithAny(rest, "*", "-", "k", "m"):
			return refused("is not SOCKETS[:CORES[:THREADS]], each a number or *")
		case !allDigits(parts[i]) || n == 0 || n > maxShortCount:
			return unusual()
		}
		*count = int(n)
	}
	return nil
}

// settleNodes follows the end of sbatch's _opt_verify.
func (d *derivation) settleNodes() {
	if d.Has("nodes") && d.MinNodes == 0 && len(d.Faults) == 0 {
		d.giveUp("it may run on no node at all")
	}
	d.checkSegments()
	d.countNodeList()
	d.checkPlanes()
	switch {
	case d.Tasks == 0:
		d.implyTasks()
	case d.Tasks < d.MinNodes:
		d.MinNodes, d.MaxNodes = d.Tasks, d.Tasks
	case d.Tasks < d.MaxNodes:
		d.MaxNodes = d.Tasks
	}
}

// countNodeList lets -w stand in for -N.
func (d *derivation) countNodeList() {
	if !d.Has("nodelist") {
		return
	}
	hosts, err := ParseHosts(d.NodeList)
	switch {
	case err != nil || hosts.Len() == 0 || strings.Contains(d.NodeList, "{"):
		d.giveUp("gsub cannot count its --nodelist")
	case !d.Has("nodes"):
		d.MinNodes = hosts.Len()
	case d.Slurm.Has(release.NodeListSetsNodes) && hosts.Len() > d.MinNodes:
		if d.MaxNodes > 0 && hosts.Len() > d.MaxNodes {
			d.clashInCounts("do not agree: the list names more nodes than that", "nodes", "nodelist")
		}
		d.MinNodes = hosts.Len()
	}
}

func (d *derivation) implyTasks() {
	if !d.Has("nodes", "extra-node-info", "nodelist") || d.TasksPerNode > 0 || d.MaxNodes > d.MinNodes {
		return
	}
	if d.Command == Srun && min(d.SocketsPerNode, d.CoresPerSocket, d.ThreadsPerCore) == 0 {
		return // srun multiplies only when it has all three
	}
	tasks := int64(max(d.MinNodes, 1))
	for _, parts := range [...]int{d.SocketsPerNode, d.CoresPerSocket, d.ThreadsPerCore} {
		if parts == 0 {
			continue
		}
		tasks *= int64(parts)
		if tasks > maxLongCount {
			d.giveUp("it implies too many tasks")
			return
		}
		d.ImpliedTasks = int(tasks)
	}
}

func (d *derivation) checkSegments() {
	nodes := d.MinNodes
	if d.nodeSizes {
		nodes = d.MaxNodes
	}
	if d.Slurm.Has(release.WholeSegments) && d.segment > 0 && nodes > d.segment && nodes%d.segment != 0 {
		d.clashInCounts("do not agree: the nodes must divide into whole segments", "nodes", "segment")
	}
}

func (d *derivation) checkPlanes() {
	tasks := int64(d.Tasks)
	// Only 22.05 has counted the tasks of --ntasks-per-node by now, and only for a fixed number of nodes.
	if tasks == 0 && d.Slurm.MayHave(release.PlanesCountTasksPerNode) && d.MaxNodes <= d.MinNodes {
		tasks = int64(d.MinNodes) * int64(d.TasksPerNode)
	}
	if d.plane > 0 && d.Command != Srun && int64(d.MinNodes-1)*int64(d.plane) >= max(tasks, 1) {
		d.clashInCounts("leave a node without a task; ask for more with --ntasks", "nodes", "nodelist", "distribution")
	}
}
