package completions

import (
	"slices"
	"strconv"
	"strings"
)

// jobs completes an id among the user's own, leaving out those that are named already.
func (src *Sources) jobs(typed string, named []string, waitingFirst bool) Answer {
	var first, rest []Candidate
	for _, j := range src.Jobs() {
		switch id := strconv.FormatUint(uint64(j.ID), 10); {
		case !strings.HasPrefix(id, typed) || slices.Contains(named, id):
		case !j.Pending:
			rest = append(rest, Candidate{id, "started: " + j.Name})
		case waitingFirst:
			first = append(first, Candidate{id, "waiting: " + j.Name})
		default:
			rest = append(rest, Candidate{id, "waiting: " + j.Name})
		}
	}
	return abridge(append(first, rest...), "jobs")
}

// dependencies completes KIND:ID:ID, in a list that is parted by commas or question marks.
func (src *Sources) dependencies(typed string) Answer {
	head, item := cutLast(typed, ",?")
	if before, id := cutLast(item, ":"); before != "" {
		return src.jobs(id, strings.Split(before, ":"), false).behind(head + before)
	}
	return listed(typed, ",?", []Candidate{
		{"afterok:", "once these jobs have succeeded"},
		{"afternotok:", "once these jobs have failed"},
		{"afterany:", "once these jobs have ended"},
		{"after:", "once these jobs have started"},
		{"aftercorr:", "each task, once the same task of these arrays has succeeded"},
		{"afterburstbuffer:", "once these jobs have ended and staged out"},
		{"singleton", "one job of this name at a time"},
	})
}
