package joblog

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	notOnThisHost = "there is no such file on this host"
	clockSkew     = 2 * time.Minute // between a node and the file server
)

var errNotRegular = errors.New("it is not a regular file")

// readJob reads at most limit bytes of a job's logs, and reports on the one that says most.
func readJob(job Job, known *index, limit int64) Reading {
	paths := job.files()
	if paths[0] == "" {
		return Reading{}
	}
	limit /= int64(len(paths))
	first, firstRank := readFile(paths[0], job, known, limit)
	if len(paths) == 1 {
		return first
	}
	second, secondRank := readFile(paths[1], job, known, limit)
	chosen := first
	if len(first.Lines) == 0 || secondRank > firstRank {
		chosen = second
	}
	if first.Missing && chosen.Note == "" {
		chosen.Note = "its errors went to " + first.Path + ", and " + notOnThisHost
	}
	chosen.OutOfMemory = first.OutOfMemory || second.OutOfMemory
	return chosen
}

// readFile also returns how much the file's diagnosis explains.
func readFile(path string, job Job, known *index, limit int64) (Reading, rank) {
	reading := Reading{Path: path}
	pieces, modified, err := readEnds(path, limit)
	overwritten := !job.End.IsZero() && modified.After(job.End.Add(clockSkew))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		reading.Missing, reading.Note = true, notOnThisHost
	case err != nil:
		reading.Note = "not read: " + cmp.Or(errors.Unwrap(err), err).Error()
	case overwritten:
		reading.Note = "it was written after the job ended, so its lines may be another job's"
	case slices.Equal(pieces, []string{""}):
		reading.Note = "it is empty"
	}

	log := scanLog(known, job.ID, pieces...)
	reading.OutOfMemory = log.outOfMemory
	reading.Lines = log.lastLines(linesOfEndedJob)
	if job.End.IsZero() {
		reading.Lines = log.lastLines(linesOfRunningJob)
	}
	found := diagnose(log, job.Failed)
	if found == nil || overwritten {
		if job.Failed && len(log.messages) > 0 { // too far from the end to be blamed, but worth a look
			reading.showFirst(log.messages[len(log.messages)-1].line)
		}
		return reading, noRank
	}
	reading.Diagnosis = found.diagnosis(path)
	reading.showFirst(found.line)
	return reading, found.rank
}

// showFirst puts a line before the log's last ones, unless it is among them.
func (r *Reading) showFirst(line string) {
	if !slices.Contains(r.Lines, shown(line)) {
		r.Lines = append([]string{shown(line)}, r.Lines...)
	}
}

// readEnds reads a regular file whole or, if it is longer than limit, its start and its end with gapLine between.
func readEnds(path string, limit int64) (pieces []string, modified time.Time, err error) {
	// Even to open a pipe or a device could block, or disturb its user.
	info, err := os.Stat(path)
	if err != nil {
		return nil, time.Time{}, err
	}
	if !info.Mode().IsRegular() {
		return nil, time.Time{}, errNotRegular
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, time.Time{}, err
	}
	defer file.Close()

	size := info.Size()
	if size <= limit {
		text, err := readAt(file, 0, size)
		return []string{text}, info.ModTime(), err
	}
	startSize := limit / 8
	endSize := limit - startSize
	start, startErr := readAt(file, 0, startSize)
	end, endErr := readAt(file, size-endSize, endSize)
	// Half a line could mislead: the half that is lost may call it a warning.
	start = start[:strings.LastIndexAny(start, lineEnds)+1]
	if cut := strings.IndexAny(end, lineEnds); cut < len(end)-1 {
		end = end[cut+1:]
	}
	return []string{start, gapLine, end}, info.ModTime(), cmp.Or(startErr, endErr)
}

func readAt(file *os.File, offset, size int64) (string, error) {
	var text strings.Builder
	text.Grow(int(size))
	_, err := io.CopyN(&text, io.NewSectionReader(file, offset, size), size)
	if errors.Is(err, io.EOF) { // the file has shrunk meanwhile
		err = nil
	}
	return text.String(), err
}
