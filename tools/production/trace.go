package main

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/job"
)

// mix names one of the trace's lists of jobs. The last two are its publishers' resamplings, with more CPU jobs.
type mix string

const (
	mixDefault mix = "default"
	mixCPU250  mix = "cpu250"
	mixCPU300  mix = "cpu300"
)

// size is what a node has, or what a job asks for.
type size struct {
	gpus, cpus int
	memory     job.MiB
}

func (s size) holds(other size) bool {
	return other.gpus <= s.gpus && other.cpus <= s.cpus && other.memory <= s.memory
}

func (s size) minus(other size) size {
	return size{s.gpus - other.gpus, s.cpus - other.cpus, s.memory - other.memory}
}

// hardware is a kind of node.
type hardware struct {
	size
	model string // of its GPUs
}

// request is one job of the trace.
type request struct {
	size
	ticks   int // how long it runs
	created int // seconds from the start of the trace
}

// trace is the whole cluster, with its jobs.
type trace struct {
	nodes []hardware
	jobs  []request // as the file lists them
}

// readTrace reads the published files. A part of a CPU or of a GPU counts as a whole one, as it would in Slurm.
func readTrace(folder string, mix mix) (trace, error) {
	var t trace
	nodesErr := readCSV(filepath.Join(folder, "openb_node_list_all_node.csv"), func(r *row) {
		node := size{r.number("gpu"), r.number("cpu_milli") / 1000, job.MiB(r.number("memory_mib"))}
		t.nodes = append(t.nodes, hardware{node, strings.ToLower(r.text("model"))})
	})
	jobsErr := readCSV(filepath.Join(folder, "openb_pod_list_"+string(mix)+".csv"), func(r *row) {
		created := r.number("creation_time")
		started := created
		if r.text("scheduled_time") != "" {
			started = r.number("scheduled_time")
		}
		cpus := max(1, (r.number("cpu_milli")+999)/1000)
		asked := size{r.number("num_gpu"), cpus, job.MiB(max(1, r.number("memory_mib")))}
		ticks := max(0, r.number("deletion_time")-started)/(60*minutesInTick) + 1
		t.jobs = append(t.jobs, request{asked, min(ticks, longestJob), created})
	})
	return t, errors.Join(nodesErr, jobsErr)
}

// row is a line of a CSV file, with the first fault that was found in it.
type row struct {
	titles, cells []string
	err           error
}

func (r *row) text(title string) string {
	column := slices.Index(r.titles, title)
	if column < 0 {
		r.err = cmp.Or(r.err, fmt.Errorf("there is no column %s", title))
		return ""
	}
	return r.cells[column]
}

func (r *row) number(title string) int {
	text := r.text(title)
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("%s is %q, and not a whole number", title, text))
	}
	return int(n)
}

func readCSV(path string, each func(*row)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader := csv.NewReader(file)
	titles, err := reader.Read()
	for err == nil {
		r := row{titles: titles}
		if r.cells, err = reader.Read(); err != nil {
			break
		}
		each(&r)
		if r.err != nil {
			line, _ := reader.FieldPos(0)
			return fmt.Errorf("%s:%d: %w", path, line, r.err)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}
