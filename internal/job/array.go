package job

import (
	"cmp"
	"strconv"
	"strings"
)

// ArraySize counts the tasks of --array, and how many of them may run at once.
// Both are 0 with no array that can be read.
func (r *Request) ArraySize() (tasks, atOnce int) {
	number := func(text string, otherwise int) int {
		if n, err := strconv.ParseUint(text, 10, 31); err == nil {
			return int(n)
		}
		return otherwise
	}
	list, limit, _ := strings.Cut(strings.NewReplacer("[", "", "]", "").Replace(r.Options["array"].Value), "%")
	for _, item := range commaList(list) {
		span, step, _ := strings.Cut(item, ":")
		first, last, _ := strings.Cut(span, "-")
		if from := number(first, -1); from >= 0 {
			tasks += max(0, number(last, from)-from)/max(1, number(step, 1)) + 1
		}
	}
	return tasks, min(tasks, cmp.Or(number(limit, 0), tasks))
}
