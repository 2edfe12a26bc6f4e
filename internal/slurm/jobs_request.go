package slurm

import (
	"cmp"
	"slices"
	"strings"

	"gsub/internal/job"
)

// jobOptions turns a record back into the options that bear on where the job fits.
func jobOptions(r *record) []job.Option {
	var options []job.Option
	origin := job.Origin{Source: job.FromArguments}
	add := func(name, value string) {
		if value != "" {
			options = append(options, job.Option{Name: name, Value: value, HasValue: true, Origin: origin})
		}
	}
	above := func(floor int, name, key string) {
		if r.number(key) > floor {
			add(name, r.raw(key))
		}
	}
	for _, same := range []struct{ option, key string }{
		{"partition", "Partition"}, {"account", "Account"}, {"qos", "QOS"}, {"constraint", "Features"},
		{"exclude", "ExcNodeList"}, {"nodelist", "ReqNodeList"}, {"reservation", "Reservation"},
		{"time-min", "TimeMin"},
	} {
		add(same.option, r.text(same.key))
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
	add("cpus-per-gpu", perGPU("CpusPerTres"))
	if r.raw("CpusPerTres") == "" {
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
	exclusive := r.raw("Exclusive")
	if exclusive == "NODE" || (exclusive == "" && r.raw("OverSubscribe") == "NO") {
		options = append(options, job.Option{Name: "exclusive", Origin: origin})
	}
	return options
}

// jobSettings turns the rest of a record back into options, where it differs from the defaults.
func jobSettings(r *record, stdin string) []job.Option {
	var options []job.Option
	add := func(name, value, unset string) {
		if value != "" && value != unset {
			options = append(options, job.Option{Name: name, Value: value, HasValue: true})
		}
	}
	add("input", stdin, "/dev/null")
	add("licenses", r.text("Licenses"), "")
	add("mail-type", r.text("MailType"), "NONE")
	add("mail-user", r.text("MailUser"), "")
	add("nice", r.raw("Nice"), "0")
	add("tmp", wholeMiB(r.raw("MinTmpDiskNode")), wholeMiB("0"))
	if r.raw("Requeue") == "0" {
		options = append(options, job.Option{Name: "no-requeue"})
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
