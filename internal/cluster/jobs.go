package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/job"
)

// Job is the controller's record of one job.
type Job struct {
	ID         string // as scontrol update takes it
	Name       string
	User       string
	State      string // PENDING, RUNNING...
	Reason     string
	Dependency string
	Eligible   string // when --begin lets it start
	Nodes      string // those that it runs on
	Nice       int
	Part       bool         // of a heterogeneous job
	Options    []job.Option // its request, as sbatch options
}

// Pending reports whether the job waits.
func (j *Job) Pending() bool { return j.State == "PENDING" }

// Job asks for one job. Of an array, it returns a task that waits, if any does.
func (c Commands) Job(ctx context.Context, id string) (*Job, error) {
	var records []string
	err := c.query(ctx, func(line string) error {
		if strings.HasPrefix(line, "JobId=") || len(records) == 0 {
			records = append(records, line)
		} else {
			records[len(records)-1] += " " + line // a name or comment with a line break
		}
		return nil
	}, "scontrol", "-ao", "show", "job", id)
	if err != nil && strings.Contains(err.Error(), "Invalid job id") {
		return nil, fmt.Errorf("there is no job %s in the queue, or you may not see it; for one that has ended, try 'sacct -j %[1]s'", id)
	} else if err != nil {
		return nil, err
	}
	var first *Job
	for _, text := range records {
		if j := parseJob(text); j.Pending() {
			return j, nil
		} else if first == nil && j.State != "" {
			first = j
		}
	}
	if first == nil {
		return nil, errors.New("scontrol printed no job")
	}
	return first, nil
}

func parseJob(text string) *Job {
	head, rest, _ := strings.Cut(text, " JobName=")
	// The name is free text, and ends where the fields that follow it on every release begin.
	end := max(0, strings.Index(rest, " MCS_label="))
	end = max(0, strings.LastIndex(rest[:end], " UserId="))
	name, _, _ := strings.Cut(rest[:end], " SLUID=")
	r := newRecord(head + rest[end:])
	j := &Job{
		ID: r.raw("JobId"), Name: name, State: r.raw("JobState"), Reason: r.raw("Reason"), Dependency: r.raw("Dependency"),
		Eligible: r.raw("EligibleTime"), Nodes: r.raw("NodeList"), Part: r.raw("HetJobId") != "", Options: jobOptions(r),
	}
	j.User, _, _ = strings.Cut(r.raw("UserId"), "(")
	if !strings.HasPrefix(r.raw("Nice"), "-") {
		j.Nice = r.number("Nice")
	}
	return j
}

// jobOptions turns a record back into the options that bear on where the job fits.
func jobOptions(r *record) []job.Option {
	var options []job.Option
	add := func(name, value string) {
		if value != "" {
			options = append(options, job.Option{Name: name, Value: value, HasValue: true, Origin: job.Origin{Source: job.FromArguments}})
		}
	}
	above := func(floor int, name, key string) {
		if r.number(key) > floor {
			add(name, r.raw(key))
		}
	}
	for _, pair := range [][2]string{{"partition", "Partition"}, {"account", "Account"}, {"qos", "QOS"}, {"constraint", "Features"},
		{"exclude", "ExcNodeList"}, {"nodelist", "ReqNodeList"}, {"reservation", "Reservation"}, {"time-min", "TimeMin"}} {
		add(pair[0], r.text(pair[1]))
	}
	if limit := r.raw("TimeLimit"); limit != "Partition_Limit" {
		add("time", limit)
	}
	nodes := r.raw("NumNodes")
	least, _, isRange := strings.Cut(nodes, "-")
	fewest, _ := parseCount(least)
	if isRange {
		add("nodes", nodes)
	} else if fewest > 1 && r.raw("TresPerJob") == "" && r.number("NumTasks") <= int(fewest) {
		add("nodes", least)
	}
	// A job that states no tasks shows one for each node.
	above(int(fewest), "ntasks", "NumTasks")
	if perNode, _, _ := strings.Cut(r.raw("NtasksPerN:B:S:C"), ":"); perNode != "0" {
		add("ntasks-per-node", perNode)
	}
	perGPU := func(key string) string { return r.raw(key)[strings.LastIndexAny(r.raw(key), ":=")+1:] }
	if add("cpus-per-gpu", perGPU("CpusPerTres")); r.raw("CpusPerTres") == "" {
		above(1, "cpus-per-task", "CPUs/Task")
	}
	switch {
	case r.raw("MemPerTres") != "":
		add("mem-per-gpu", perGPU("MemPerTres"))
	case r.raw("MinMemoryCPU") != "":
		add("mem-per-cpu", wholeMiB(r.raw("MinMemoryCPU")))
	default:
		add("mem", wholeMiB(r.raw("MinMemoryNode")))
	}
	add("gres", gresList(r.raw("TresPerNode"), ""))
	add("gpus", gresList(r.raw("TresPerJob"), job.GPU))
	add("gpus-per-task", gresList(r.raw("TresPerTask"), job.GPU))
	if exclusive := r.raw("Exclusive"); exclusive == "NODE" || exclusive == "" && r.raw("OverSubscribe") == "NO" {
		options = append(options, job.Option{Name: "exclusive", Origin: job.Origin{Source: job.FromArguments}})
	}
	return options
}

// wholeMiB rewrites a size such as 1.50G, which sbatch would refuse.
func wholeMiB(text string) string {
	if size, err := job.ParseHumanSize(text); err == nil {
		return size.String()
	}
	return text
}

// gresList rewrites "gres/gpu:a100=2,cpu=4" as --gres would take it or, for one name, as --gpus would.
func gresList(text, only string) string {
	var items []string
	for _, item := range commaList(text) {
		item = strings.ReplaceAll(item, "=", ":")
		rest, isGRES := strings.CutPrefix(strings.Replace(item, "gres/", "gres:", 1), "gres:")
		if name, detail, _ := strings.Cut(rest, ":"); isGRES && only == "" {
			items = append(items, rest)
		} else if isGRES && name == only {
			items = append(items, cmp.Or(detail, "1"))
		}
	}
	return strings.Join(slices.Compact(items), ",")
}
