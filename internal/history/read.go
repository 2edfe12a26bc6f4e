package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"gsub/internal/query"
	"gsub/internal/slurm"
)

// The faults that a caller can work around.
var (
	ErrNoAccounting = errors.New("this cluster keeps no accounting (AccountingStorageType in slurm.conf)")
	ErrUnreachable  = errors.New("slurmdbd, which keeps the accounting, does not answer")
	errTooWide      = errors.New("slurmdbd refuses even an hour of history at once (MaxQueryTimeRange in slurmdbd.conf)")
)

const (
	runFields = "JobID,JobIDRaw,User,Account,QOS,Partition,State,Submit,Eligible,Start,End,ElapsedRaw," +
		"TimelimitRaw,NodeList,ReqTRES,AllocTRES,Constraints,Reservation,Reason,JobName,WorkDir,SubmitLine"
	stepFields = runFields + ",ExitCode,NTasks,TotalCPU,MaxRSS,TRESUsageInTot"
)

// Reader runs Slurm's commands from PATH or, failing that, from Dir.
type Reader struct{ Dir string }

// Jobs reads a job with its runs and steps. An array's or a heterogeneous job's id gives all its members.
// A job that is unknown, or hidden by PrivateData, gives none and no error.
func (r Reader) Jobs(ctx context.Context, id string) ([]Job, error) {
	if id == "" || count(id[:1]) == 0 || strings.Trim(id, "0123456789_+") != "" {
		return nil, fmt.Errorf("%q is not a job id such as 1234 or 1234_5", id)
	}
	fields, err := r.allFields(ctx)
	if err != nil {
		return nil, err
	}
	var runs []Run
	err = r.sacct(ctx, fields, func(run *Run) error { runs = append(runs, *run); return nil }, "--jobs="+id)
	return newestSubmission(Group(runs)), err
}

// allFields adds those that only newer releases have: an unknown field fails the whole call.
func (r Reader) allFields(ctx context.Context) (string, error) {
	fields := stepFields
	err := r.eachLine(ctx, "sacct", []string{"--helpformat"}, func(line string) {
		for name := range strings.FieldsSeq(line) {
			if name == "StdOut" || name == "StdErr" || name == "SLUID" {
				fields += "," + name
			}
		}
	})
	return fields, err
}

// CancelledUnstarted reads a user's jobs that were cancelled in a window while they were held, or waited for
// another job. Runs leaves those out.
func (r Reader) CancelledUnstarted(ctx context.Context, w Window) (runs []Run, err error) {
	keep := func(run *Run) error {
		if run.Eligible.IsZero() {
			runs = append(runs, *run)
		}
		return nil
	}
	err = r.sacct(ctx, runFields, keep, "--user="+w.User, "--allocations", "--state=CANCELLED",
		"--starttime="+sacctTime(w.Since), "--endtime="+sacctTime(w.Until))
	return runs, err
}

// Recent reads the caller's own jobs since a time, in one call and with little but their ids, names and states.
func (r Reader) Recent(ctx context.Context, since time.Time) (runs []Run, err error) {
	keep := func(run *Run) error { runs = append(runs, *run); return nil }
	err = r.sacct(ctx, "JobID,JobIDRaw,State,Submit,End,NodeList,JobName", keep,
		"--user="+strconv.Itoa(os.Getuid()), "--allocations", "--starttime="+sacctTime(since))
	return runs, err
}

// AddSteps gives their steps to runs that were read without them.
func (r Reader) AddSteps(ctx context.Context, runs []*Run) error {
	const idsInCall = 5000 // one argument may hold 128 KB
	for chunk := range slices.Chunk(runs, idsInCall) {
		wanted, ids := map[runKey]*Run{}, []string{}
		for _, run := range chunk {
			wanted[run.key()], ids = run, append(ids, strconv.FormatInt(run.RawID, 10))
		}
		err := r.sacct(ctx, "JobID,JobIDRaw,Submit,End,ElapsedRaw,NodeList,AllocTRES,TRESUsageInTot",
			func(found *Run) error {
				if run := wanted[found.key()]; run != nil {
					run.Steps = found.Steps
				}
				return nil
			}, "--allusers", "--jobs="+strings.Join(ids, ","))
		if err != nil {
			return err
		}
	}
	return nil
}

// Live reads the use so far of a job's running steps, from sstat. That needs no accounting, but must be one's own job.
func (r Reader) Live(ctx context.Context, rawID int64) (steps []Step, err error) {
	const fields = "JobID,NodeList,NTasks,MaxRSS,TRESUsageInTot"
	args := []string{"--allsteps", "--noheader", "--parsable", "--noconvert", "--format=" + fields, jobOption(rawID)}
	err = r.run(ctx, "sstat", args, func(output io.Reader) error {
		return eachRow(output, "|", strings.Split(fields, ","), func(r *row) error {
			r.State = Running
			steps = append(steps, r.asStep())
			return nil
		})
	})
	return steps, err
}

// Script returns a job's script, or "" where the site does not store them (AccountingStoreFlags=job_script).
func (r Reader) Script(ctx context.Context, rawID int64) (script string, err error) {
	err = r.run(ctx, "sacct", []string{"--batch-script", jobOption(rawID)}, func(output io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(output, maxCell))
		if _, body, found := strings.Cut(string(text), "--\n#!"); found {
			script = "#!" + body
		}
		return err
	})
	return script, err
}

func jobOption(rawID int64) string { return "--jobs=" + strconv.FormatInt(rawID, 10) }

func (r Reader) sacct(ctx context.Context, fields string, each func(*Run) error, selection ...string) error {
	// sacct escapes nothing, so the delimiter is one that no job's text can have foreseen.
	delimiter := "\x1f" + strconv.FormatUint(uint64(rand.Uint32()), 36) + "\x1e"
	args := append([]string{"--local", "--noheader", "--parsable", "--duplicates", "--noconvert",
		"--delimiter=" + delimiter, "--format=" + fields}, selection...)
	return r.run(ctx, "sacct", args, func(output io.Reader) error {
		return eachRun(output, delimiter, strings.Split(fields, ","), each)
	})
}

// run words a fault without the command's long arguments.
func (r Reader) run(ctx context.Context, name string, args []string, read func(io.Reader) error) error {
	command := query.Command{Name: name, Args: args, Dir: r.Dir, Env: slurm.MomentEnv()}
	err := command.Run(ctx, read)
	var refusal *query.Refusal
	said := func(words ...string) bool {
		isSaid := func(word string) bool { return strings.Contains(refusal.Complaint, word) }
		return errors.As(err, &refusal) && slices.ContainsFunc(words, isSaid)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case ctx.Err() != nil && !strings.HasPrefix(name, "sacct"):
		return errors.New(name + " did not answer in time")
	case ctx.Err() != nil,
		said("persistent connection", "Connection refused", "talking to the database", "Unable to connect to database"):
		return ErrUnreachable
	case said("accounting storage is disabled", "not running a supported accounting_storage"):
		return ErrNoAccounting
	case said("Too wide of a date range"):
		return errTooWide
	case errors.Unwrap(err) != nil:
		return fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	case refusal != nil:
		line, _, _ := strings.Cut(strings.TrimPrefix(refusal.Complaint, name+": "), "\n")
		return fmt.Errorf("%s: %s", name, line)
	default:
		return err
	}
}
