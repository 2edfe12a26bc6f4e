package cluster

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// maxTasks is above the largest MaxArraySize that Slurm takes.
const maxTasks = 4 << 20

// ParseTasks reads an array's indices as Slurm prints them, 7 or [1,3-9:2%4], and passes over what it cannot read.
func ParseTasks(list string) []int {
	list, _, _ = strings.Cut(strings.Trim(list, "[]"), "%")
	var indices []int
	for item := range strings.SplitSeq(list, ",") {
		span, stride, _ := strings.Cut(item, ":")
		from, to, _ := strings.Cut(span, "-")
		low, err := strconv.Atoi(from)
		if err != nil {
			continue
		}
		high, _ := strconv.Atoi(cmp.Or(to, from))
		step, _ := strconv.Atoi(stride)
		high, step = min(high, maxTasks), min(max(1, step), maxTasks)
		for i := low; i <= high && len(indices) < maxTasks; i += step {
			indices = append(indices, i)
		}
	}
	return indices
}

// WriteTasks writes indices as --array takes them.
func WriteTasks(indices []int) string {
	indices = slices.Compact(slices.Sorted(slices.Values(indices)))
	var items []string
	for i, index := range indices {
		if i == 0 || indices[i-1] != index-1 {
			items = append(items, strconv.Itoa(index))
		} else if i+1 == len(indices) || indices[i+1] != index+1 {
			items[len(items)-1] += "-" + strconv.Itoa(index)
		}
	}
	return strings.Join(items, ",")
}
