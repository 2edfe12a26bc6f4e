package past

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"time"

	"gsub/cmd/internal/why/joblog"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/internal/release"
)

// ReadLogs gives each job that has started its Log.
func (s *Site) ReadLogs(jobs []*Job) {
	var started []*Job
	var files []joblog.Job
	writers := map[string]int{}
	for _, j := range jobs {
		if output, errors := s.logPaths(j); output != "" {
			started = append(started, j)
			files = append(files, joblog.Job{
				ID: j.RawID, Output: output, Errors: errors, End: j.End, Failed: j.State == history.Failed,
			})
			writers[output]++
			if errors != output {
				writers[errors]++
			}
		}
	}
	for i, log := range s.read(files) {
		j := started[i]
		if log.Missing && logNameIsGuessed(j) {
			log.Note = "gsub's guess, as this release does not record the name; " + log.Note
		}
		if log.Diagnosis != nil && j.State == history.Completed && s.mayHoldOtherRuns(j, log.Path, writers[log.Path]) {
			log.Diagnosis = nil
		}
		if writers[log.Path] > 1 && log.Note == "" {
			log.Note = "other jobs wrote to it too, so its lines may be theirs"
		}
		j.Log = log
	}
}

func (s *Site) read(files []joblog.Job) []joblog.Reading {
	logs := joblog.Read(files)
	for start := time.Now(); s.Thorough && time.Since(start) < time.Minute; {
		var places []int
		var unread []joblog.Job
		for i := range logs {
			if logs[i].Unread {
				places, unread = append(places, i), append(unread, files[i])
			}
		}
		if len(unread) == 0 {
			break
		}
		for i, log := range joblog.Read(unread) {
			logs[places[i]] = log
		}
	}
	return logs
}

// mayHoldOtherRuns reports whether an error in a log may be another job's, or that of an earlier run of this one.
func (s *Site) mayHoldOtherRuns(j *Job, path string, writers int) bool {
	if writers > 1 {
		return true
	}
	name := strings.TrimPrefix(path, j.WorkDir)
	hasOwnName := strings.Contains(name, j.Family()) || strings.Contains(name, strconv.FormatInt(j.RawID, 10))
	if hasOwnName && RestartsOf(j) == nil {
		return false
	}
	return strings.HasPrefix(s.Stated(j).Options["open-mode"].Value, "a")
}

// logNameIsGuessed is true where accounting does not record the names, and the controller has forgotten them.
func logNameIsGuessed(j *Job) bool { return j.StdOut == "" && j.Known == nil }

// DefaultLog is the pattern of a job's log, where it states none.
func DefaultLog(isTask bool) string {
	if isTask {
		return "slurm-%A_%a.out"
	}
	return "slurm-%j.out"
}

// logPaths returns "" for a job that wrote no log.
func (s *Site) logPaths(j *Job) (output, errors string) {
	if !j.Ran() {
		return "", ""
	}
	names := logNames(j)
	if !s.Slurm.MayHave(release.LogNamesRestarts) {
		names.SLUID = "" // accounting had it before the pattern did
	}
	switch {
	case j.StdOut != "":
		return names.Path(j.StdOut), names.Path(j.StdErr)
	case j.Known != nil:
		return names.Path(j.Known.StdOut), names.Path(j.Known.StdErr)
	case j.Step("batch") == nil:
		return "", ""
	}
	stated := s.Stated(j).Options
	usual := names.Path(DefaultLog(j.IsTask()))
	if stated["output"].Value != "" {
		// The script may have gained its --output since.
		if _, err := os.Lstat(usual); err != nil {
			usual = names.Path(stated["output"].Value)
		}
	}
	return usual, names.Path(stated["error"].Value)
}

func logNames(j *Job) joblog.Names {
	names := joblog.Names{ID: j.ID, RawID: j.RawID, Name: j.Name, User: j.User, SLUID: j.SLUID, WorkDir: j.WorkDir}
	if restarts := RestartsOf(j); restarts != nil {
		names.Restarts = restarts.Count
	}
	var scriptNode string
	if batch := j.Step("batch"); batch != nil {
		scriptNode = batch.Nodes
	}
	hosts, _ := job.ParseHosts(cmp.Or(scriptNode, j.Nodes)) // without them, %N stays empty
	for node := range hosts.All() {
		names.Node = node
		break
	}
	return names
}
