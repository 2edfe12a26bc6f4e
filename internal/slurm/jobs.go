package slurm

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// ErrNoJob means that the controller has forgotten the job, never had it, or hides it.
var ErrNoJob = errors.New("no such job")

// Jobs asks for one job, or for the members of an array or a heterogeneous job.
func (c Commands) Jobs(ctx context.Context, id string) ([]*cluster.Job, error) {
	var records [][]string
	var opening string
	err := c.query(ctx, func(line string) error {
		// A name or a comment may hold a line that looks like a new record. It cannot name the job's own family,
		// since it was written before that had an id.
		family := familyOf(line)
		opensRecord := family != "" && family == opening
		if len(records) == 0 || opensRecord {
			records, opening = append(records, nil), family
		}
		records[len(records)-1] = append(records[len(records)-1], line)
		return nil
	}, "scontrol", "-ao", "show", "job", id)
	if err != nil && !strings.Contains(err.Error(), "Invalid job id") {
		return nil, err
	}
	var jobs []*cluster.Job
	for _, lines := range records {
		if j := parseJob(strings.Join(lines, "\n")); j.State != "" {
			jobs = append(jobs, j)
		}
	}
	if len(jobs) == 0 {
		return nil, ErrNoJob
	}
	return jobs, nil
}

// familyOf returns the field that all records of an array or a heterogeneous job share, or "".
func familyOf(line string) string {
	words := strings.SplitN(line, " ", 3)
	if len(words) == 3 && strings.HasPrefix(line, "JobId=") && strings.Contains(words[1], "JobId=") {
		return words[1]
	}
	return ""
}

func parseJob(text string) *cluster.Job {
	head, rest, _ := strings.Cut(text, " JobName=")
	end := endOfName(rest)
	name, _, _ := strings.Cut(rest[:end], " SLUID=")
	name, _, _ = strings.Cut(name, " HetJobIdSet=")
	// Between Command and StdIn lie the submit line and comments, which may imitate any field.
	fixed, free, _ := strings.Cut(rest[end:], " Command=")
	tail := free[max(0, strings.LastIndex(free, " WorkDir="), strings.LastIndex(free, " StdIn=")):]
	r := newRecord(head + fixed + tail)
	j := &cluster.Job{
		ID: r.raw("JobId"), Shown: shownID(r), Name: name, State: r.raw("JobState"),
		Reason: r.raw("Reason"), Dependency: r.raw("Dependency"),
		Eligible:  cmp.Or(wallClock(r.raw("EligibleTime")), "Unknown"),
		Partition: r.raw("Partition"), Nodes: r.raw("NodeList"), Part: r.raw("HetJobId") != "",
		Options: jobOptions(r), Restarts: r.number("Restarts"),
		Elapsed: runTime(r.raw("RunTime")), Limit: r.minutes("TimeLimit"),
		Command: pathField(" Command="+free[:min(len(free), maxPath)], "Command"),
		WorkDir: pathField(free, "WorkDir"), StdOut: pathField(free, "StdOut"), StdErr: pathField(free, "StdErr"),
	}
	j.Submit, j.SubmitLine = moment(r.raw("SubmitTime")), submitLine(free)
	j.Settings = jobSettings(r, pathField(free, "StdIn"))
	j.Throttle = r.number("ArrayTaskThrottle")
	j.User, _, _ = strings.Cut(r.raw("UserId"), "(")
	if !strings.HasPrefix(r.raw("Nice"), "-") {
		j.Nice = r.number("Nice")
	}
	allocated := splitRecord(cmp.Or(r.raw("AllocTRES"), r.raw("TRES")), ",")
	j.CPUs, j.GPUs = allocated.number("cpu"), allocated.number("gres/gpu")
	j.Memory, _ = job.ParseHumanSize(allocated.raw("mem"))
	j.Start, j.End = moment(r.raw("StartTime")), moment(r.raw("EndTime"))
	j.ExitCode, j.Signal = exitStatus(r.raw("ExitCode"))
	return j
}

// submitLine reads the field that comes before WorkDir, where the release has it.
func submitLine(freeText string) string {
	_, line, _ := strings.Cut(freeText, " SubmitLine=")
	return line[:max(0, strings.LastIndex(line, " WorkDir="))]
}

const maxPath = 4096

// endOfName finds the three fields that follow the name on every release.
func endOfName(text string) int {
	for at := 0; ; at++ {
		next := strings.Index(text[at:], " UserId=")
		if next < 0 {
			return 0
		}
		at += next
		user, rest, _ := strings.Cut(text[at+1:min(len(text), at+maxPath)], ") GroupId=")
		group, _, found := strings.Cut(rest, ") MCS_label=")
		if found && strings.Count(user+group, "=") == 1 {
			return at
		}
	}
}

// pathField reads the last field of that name. Its value may hold spaces, and ends at the next key.
func pathField(text, key string) string {
	at := strings.LastIndex(text, " "+key+"=")
	if at < 0 {
		return ""
	}
	words := strings.Split(text[at+len(key)+2:], " ")
	for i := 1; i < len(words); i++ {
		name, _, isField := strings.Cut(words[i], "=")
		if isField && name != "" && unicode.IsUpper(rune(name[0])) && strings.TrimFunc(name, unicode.IsLetter) == "" {
			words = words[:i]
		}
	}
	return strings.TrimPrefix(strings.TrimSpace(strings.Join(words, " ")), "(null)")
}

func shownID(r *record) string {
	switch tasks := r.raw("ArrayTaskId"); {
	case r.raw("HetJobId") != "":
		return r.raw("HetJobId") + "+" + r.raw("HetJobOffset")
	case tasks == "":
		return r.raw("JobId")
	case strings.ContainsAny(tasks, ",-%"):
		return r.raw("ArrayJobId") + "_[" + tasks + "]"
	default:
		return r.raw("ArrayJobId") + "_" + tasks
	}
}

// runTime reads [D-]HH:MM:SS.
func runTime(text string) time.Duration {
	at := strings.LastIndexByte(text, ':')
	seconds, _ := strconv.Atoi(text[at+1:])
	minutes, err := job.ParseTime(text[:at+1] + "01") // as a limit, zero would mean none
	if err != nil {
		return 0
	}
	return time.Duration(minutes-1)*time.Minute + time.Duration(seconds)*time.Second
}
