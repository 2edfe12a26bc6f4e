// Package joblog reads the logs of jobs, and finds in each the line that tells why the job failed.
//
// The failures that it knows are the rows of one table, in signatures.go.
// diagnose.go chooses among those that a log holds.
package joblog

import (
	"context"
	"time"
)

// The limits of one call of Read. A log that is longer than its share is read at its start and its end.
const (
	maxBytesEach  = 16 << 20
	maxBytesInAll = 32 << 20
	minBytesEach  = 8 << 10

	// TimeLimit is how long Read may take, however many logs there are and however slow their file server.
	TimeLimit = 5 * time.Second

	// readers is how many logs are read at once. A network file system makes each reader wait more than it works.
	readers = 16
)

// The ids of the diagnoses that call for a different request.
const (
	HostMemory = "out-of-memory"
	GPUMemory  = "gpu-memory"
)

// Job says where a job wrote, and how it ended.
type Job struct {
	ID     int64     // the raw id, which Slurm's own lines in the log name
	Output string    // an absolute path, or ""
	Errors string    // likewise; "" where errors went to Output
	End    time.Time // zero while the job runs
	Failed bool      // it ended by itself, with a status other than 0 or by a signal
}

// Diagnosis is the failure that a log shows. Its text is safe to print on a terminal.
type Diagnosis struct {
	ID    string `json:"id"`
	Line  string `json:"line"`
	Cause string `json:"cause"` // a clause in lower case
	Cure  string `json:"cure"`  // a sentence; what is to be pasted follows on lines of its own
	Log   string `json:"log"`   // the file that holds Line
}

// Reading is what a job's log says.
type Reading struct {
	Path        string     // the file that Lines come from
	Note        string     // why it was not read, or why to doubt it
	Missing     bool       // there is no such file
	Unread      bool       // TimeLimit passed first
	Lines       []string   // the telling line, if any, and the last few
	Diagnosis   *Diagnosis // nil for a healthy log
	OutOfMemory bool       // Slurm wrote that this very job ran out of memory
}

// Read reads the log of each job, and returns the readings in the same order.
func Read(jobs []Job) []Reading {
	ctx, cancel := context.WithTimeout(context.Background(), TimeLimit)
	defer cancel()
	known := newIndex(signatures())
	share := max(minBytesEach, min(maxBytesEach, maxBytesInAll/max(1, len(jobs))))
	var names nameMender
	return readEach(ctx, jobs, func(job Job) Reading {
		job.Output, job.Errors = names.mend(job.Output), names.mend(job.Errors)
		return readJob(job, known, int64(share))
	})
}

// readEach returns when ctx ends, and leaves behind any reader that a hung file server holds.
func readEach(ctx context.Context, jobs []Job, read func(Job) Reading) []Reading {
	type result struct {
		place   int
		reading Reading
	}
	readings := make([]Reading, len(jobs))
	places := make(chan int, len(jobs))
	for place, job := range jobs {
		readings[place] = Reading{Path: job.files()[0], Unread: true, Note: "not read: reading the logs took too long"}
		places <- place
	}
	close(places)

	results := make(chan result, len(jobs))
	for range min(readers, len(jobs)) {
		go func() {
			for place := range places {
				if ctx.Err() != nil {
					return
				}
				results <- result{place, read(jobs[place])}
			}
		}()
	}
	for range jobs {
		select {
		case done := <-results:
			readings[done.place] = done.reading
		case <-ctx.Done():
			return readings
		}
	}
	return readings
}

// files lists the job's one or two logs, with that of its errors first.
func (j Job) files() []string {
	switch {
	case j.Errors == "" || j.Errors == j.Output:
		return []string{j.Output}
	case j.Output == "":
		return []string{j.Errors}
	}
	return []string{j.Errors, j.Output}
}
