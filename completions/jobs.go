package completions

import (
	"slices"
	"strconv"
	"strings"

	"gsub/internal/phrase"
)

// EndedJob is one of the user's recent jobs that has left the queue. An array counts once.
type EndedJob struct {
	ID, Name string
	Failed   bool // it, or some task of it, did not complete
}

// queuedJobs completes an id among the user's own that have not ended, leaving out those that are named already.
func (src *Sources) queuedJobs(typed string, named []string) (all []Candidate) {
	for _, j := range src.Jobs() {
		id, state := strconv.FormatUint(uint64(j.ID), 10), started
		if j.Pending {
			state = waiting
		}
		if strings.HasPrefix(id, typed) && !slices.Contains(named, id) {
			all = append(all, Candidate{id, state + j.Name})
		}
	}
	return all
}

// The words that begin a job's description. A verb lists first the jobs that it is most often used on.
const (
	waiting, started, failed, completed = "waiting: ", "started: ", "failed: ", "completed: "

	waitingFirst, failedFirst, newestFirst = waiting, failed, ""
)

// anyJobs also offers ended jobs and, to a word that is no number, "last" and the names of jobs.
func (src *Sources) anyJobs(typed string, named []string, first string) Answer {
	all, isQueued := src.queuedJobs("", named), map[string]bool{}
	for _, candidate := range all {
		isQueued[candidate.Value] = true
	}
	for _, j := range src.EndedJobs() {
		state := completed
		if j.Failed {
			state = failed
		}
		if !isQueued[j.ID] && !slices.Contains(named, j.ID) {
			all = append(all, Candidate{j.ID, state + j.Name})
		}
	}
	if typed != "" && strings.Trim(typed[:1], "0123456789") != "" {
		return abridge(jobNames(all, typed), "names")
	}
	var preferred, rest []Candidate
	for _, candidate := range all {
		switch {
		case !strings.HasPrefix(candidate.Value, typed):
		case strings.HasPrefix(candidate.Description, first):
			preferred = append(preferred, candidate)
		default:
			rest = append(rest, candidate)
		}
	}
	return abridge(append(preferred, rest...), "jobs")
}

func jobNames(jobs []Candidate, typed string) (names []Candidate) {
	seen := map[string]bool{}
	for _, j := range append([]Candidate{{Description: ": last"}}, jobs...) {
		_, name, _ := strings.Cut(j.Description, ": ")
		if strings.HasPrefix(name, typed) && !seen[name] && name == phrase.ShellWord(name) {
			seen[name] = true
			names = append(names, Candidate{Value: name})
		}
	}
	return names
}

// dependencies completes KIND:ID:ID, in a list that is parted by commas or question marks.
func (src *Sources) dependencies(typed string) Answer {
	head, item := cutLast(typed, ",?")
	if before, id := cutLast(item, ":"); before != "" {
		return abridge(src.queuedJobs(id, strings.Split(before, ":")), "jobs").behind(head + before)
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
