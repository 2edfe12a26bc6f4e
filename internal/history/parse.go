package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"gsub/internal/job"
	"gsub/internal/slurm"
)

// maxCell is far above the longest submit line that slurmdbd stores.
const maxCell = 16 << 20

// row is a line of sacct or sstat: a run, or a step of the run before it.
type row struct {
	Run
	step   Step
	isStep bool
}

// eachRow reads cells that each end in the delimiter. Free text holds line breaks, so only the count of cells
// ends a row.
func eachRow(r io.Reader, delimiter string, fields []string, each func(*row) error) error {
	cells, end := bufio.NewScanner(r), []byte(delimiter)
	cells.Buffer(make([]byte, 64<<10), maxCell)
	cells.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.Index(data, end); i >= 0 {
			return i + len(end), data[:i], nil
		} else if atEOF && len(bytes.TrimSpace(data)) > 0 {
			return 0, nil, fmt.Errorf("%.60q is not a row of the fields asked for", bytes.TrimSpace(data))
		}
		return 0, nil, nil
	})
	var current row
	column := 0
	for cells.Scan() {
		if err := current.set(fields[column], cells.Text()); err != nil {
			return fmt.Errorf("job %.40q: %s: %w", current.ID, fields[column], err)
		}
		column++
		if column == len(fields) {
			if err := each(&current); err != nil {
				return err
			}
			current, column = row{}, 0
		}
	}
	if cells.Err() == nil && column > 0 {
		return fmt.Errorf("job %.40q: the row ends before %s", current.ID, fields[column])
	}
	return cells.Err()
}

// eachRun hands over each run once its steps, which follow it, are read.
func eachRun(r io.Reader, delimiter string, fields []string, each func(*Run) error) error {
	var last *Run
	err := eachRow(r, delimiter, fields, func(r *row) (err error) {
		switch {
		case !r.isStep:
			if last != nil {
				err = each(last)
			}
			run := r.Run
			run.endIfCancelledAtOnce()
			last = &run
		case last != nil && last.RawID == r.RawID:
			last.Steps = append(last.Steps, r.asStep())
			if len(last.Steps) == 1 {
				last.CPUTime = 0
			}
			last.CPUTime += min(r.CPUTime, math.MaxInt64-last.CPUTime)
		}
		return err
	})
	if err != nil || last == nil {
		return err
	}
	return each(last)
}

// endIfCancelledAtOnce mends the record of a job whose dependency had failed before it was submitted.
// Slurm 24.11 cancels it and never writes its end.
func (r *Run) endIfCancelledAtOnce() {
	if r.State == Cancelled && r.End.IsZero() && r.Nodes == "" {
		r.End, r.Elapsed = r.Submit, 0
	}
}

func (r *row) asStep() Step {
	r.step.Record = r.Record
	return r.step
}

// set is strict about what places a run in time. Slurm prints INVALID for some amounts, which then read as 0.
func (r *row) set(field, text string) (err error) {
	switch field {
	case "JobID":
		r.ID, r.step.ID, r.isStep = strings.Cut(strings.TrimSpace(text), ".")
	case "JobIDRaw":
		id, _, _ := strings.Cut(text, ".")
		if r.RawID, err = strconv.ParseInt(id, 10, 64); err != nil {
			err = fmt.Errorf("%.40q is not a job's number", text)
		}
	case "JobName":
		r.Name = text
	case "User":
		r.User = text
	case "Account":
		r.Account = text
	case "QOS":
		r.QOS = text
	case "Partition":
		r.Partition = text
	case "Constraints":
		r.Constraint = text
	case "Reservation":
		r.Reservation = text
	case "Reason":
		r.Reason = text
	case "SubmitLine":
		r.SubmitLine = text
	case "WorkDir":
		r.WorkDir = text
	case "StdOut":
		r.StdOut = text
	case "StdErr":
		r.StdErr = text
	case "SLUID":
		r.SLUID = text
	case "State":
		state, by, _ := strings.Cut(text, " by ")
		r.State, r.CancelledBy = State(state), by
	case "ExitCode":
		code, signal, _ := strings.Cut(text, ":")
		r.ExitCode, r.Signal = count(code), count(signal)
	case "Submit":
		r.Submit, err = slurm.ParseMoment(text)
	case "Eligible":
		r.Eligible, err = slurm.ParseMoment(text)
	case "Start":
		r.Start, err = slurm.ParseMoment(text)
	case "End":
		r.End, err = slurm.ParseMoment(text)
	case "ElapsedRaw":
		r.Elapsed = time.Duration(count(text)) * time.Second
	case "TimelimitRaw":
		r.Limit = job.Minutes(count(text))
		if text == "UNLIMITED" {
			r.Limit = job.Unlimited
		}
	case "NodeList":
		if text != "None assigned" && text != "(null)" {
			r.Nodes = text
		}
	case "ReqTRES":
		r.Requested = resources(text)
	case "AllocTRES":
		r.Allocated = resources(text)
	case "NTasks":
		r.step.Tasks = count(text)
	case "MaxRSS":
		r.step.MaxRSS = size(text, 1)
	case "TotalCPU":
		r.CPUTime = max(r.CPUTime, clock(text))
	case "TRESUsageInTot":
		r.setUse(text)
	default:
		err = errors.New("gsub cannot read this field")
	}
	return err
}

func (r *row) setUse(text string) {
	gpuFigures := 0
	for item := range strings.SplitSeq(text, ",") {
		switch name, value, _ := strings.Cut(item, "="); name {
		case "cpu": // a killed step's TotalCPU can lose its children
			r.CPUTime = max(r.CPUTime, clock(value))
		case "mem":
			r.step.Memory = size(value, 1)
		case "gres/gpuutil":
			r.step.GPUPercent, gpuFigures = count(value), gpuFigures+1
		case "gres/gpumem":
			r.step.GPUMemory, gpuFigures = size(value, 1), gpuFigures+1
		}
	}
	r.step.GPUGathered = gpuFigures == 2
}
