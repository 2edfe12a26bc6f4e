package check

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

// arraySpan returns the lowest and highest index of the job's --array, or false.
func arraySpan(r *job.Request) (lowest, highest int, ok bool) {
	list, _, _ := strings.Cut(r.Options["array"].Value, "%")
	for i, item := range strings.Split(strings.Trim(list, "[]"), ",") {
		span, stepText, _ := strings.Cut(item, ":")
		firstText, lastText, ranged := strings.Cut(span, "-")
		if !ranged {
			lastText = firstText
		}
		first, firstErr := strconv.Atoi(firstText)
		last, lastErr := strconv.Atoi(lastText)
		if firstErr != nil || lastErr != nil || last < first {
			return 0, 0, false
		}
		if step, _ := strconv.Atoi(stepText); step > 0 {
			last -= (last - first) % step
		}
		if highest = max(highest, last); i == 0 || first < lowest {
			lowest = first
		}
	}
	return lowest, highest, true
}

func arrayTooLargeCheck() Check {
	return Check{ID: "array-too-large", Level: site.Error, needsCluster: true, run: arrayTooLarge,
		Summary: "an array's index is past the cluster's MaxArraySize",
		Explanation: "Slurm refuses such a job with \"Invalid job array specification\". The limit is on the highest index, " +
			"not on the number of tasks, and % does not lift it. Submit several arrays, and add an offset to $SLURM_ARRAY_TASK_ID."}
}

func arrayTooLarge(j *Job) []Finding {
	size := j.Cluster.Settings.MaxArraySize
	lowest, highest, ok := arraySpan(j.Request)
	if !ok || size == 0 || highest < size {
		return nil
	}
	fix := fmt.Sprintf("split it into arrays of at most 0-%d, and add an offset to $SLURM_ARRAY_TASK_ID in each", size-1)
	if highest-lowest < size {
		fix = fmt.Sprintf("number it from 0 to %d, and add %d to $SLURM_ARRAY_TASK_ID", highest-lowest, lowest)
	}
	return []Finding{{Origin: j.OriginOf("array"), Fix: fix, Refused: true,
		Message: fmt.Sprintf("the array runs to %d, but the highest index allowed is %d (MaxArraySize=%d)", highest, size-1, size)}}
}

func arraySharesLogCheck() Check {
	return Check{ID: "array-shares-log", Level: site.Warn, run: arraySharesLog,
		Summary: "all tasks of an array write one log",
		Explanation: "Each task empties the file as it starts, and they write over each other. %a is the task's index and %j its own job id, " +
			"whereas %A is the same for all. To share a file on purpose, add --open-mode=append."}
}

func arraySharesLog(j *Job) []Finding {
	lowest, highest, _ := arraySpan(j.Request)
	if lowest == highest || j.Request.Has("open-mode") && strings.HasPrefix(strings.ToLower(j.Request.Options["open-mode"].Value), "a") ||
		j.Cluster != nil && j.Cluster.Settings.AppendsLogs {
		return nil
	}
	for _, name := range []string{"output", "error"} {
		o := j.Request.Options[name]
		// A variable has its own finding.
		if o.Value == "" || strings.HasPrefix(o.Value, "/dev/") || strings.EqualFold(o.Value, "none") || strings.Contains(o.Value, "$") ||
			slices.ContainsFunc(strings.Split(strings.ReplaceAll(o.Value, "%%", ""), "%")[1:], func(pattern string) bool {
				return strings.IndexAny(strings.TrimLeft(pattern, "0123456789"), "abjJsS") == 0
			}) {
			continue
		}
		tag, extension := "-%A_%a", path.Ext(o.Value)
		if strings.Contains(extension, "%") {
			extension = ""
		}
		if strings.Contains(o.Value, "%A") {
			tag = "_%a"
		}
		return []Finding{{Origin: o.Origin, Message: fmt.Sprintf("the array's tasks, %d to %d, all overwrite the one file %s", lowest, highest,
			o.Value),
			Fix: "use " + phrase.ShellWord("--"+name+"="+strings.TrimSuffix(o.Value, extension)+tag+extension)}}
	}
	return nil
}

func badDependencyCheck() Check {
	return Check{ID: "bad-dependency", Level: site.Error, run: badDependency,
		Summary: "--dependency lacks a job id, or names a job that Slurm does not know",
		Explanation: "Take an id with id=$(gsub --parsable first.sh): without --parsable it is a whole sentence, and after a failed submission " +
			"it is empty. An id that Slurm does not know is a warning: by its release and the kind of dependency, Slurm refuses the job or starts " +
			"it at once. That takes a request, so gsub asks only in 'gsub check' and where stdout is a terminal, and only about the highest id."}
}

func badDependency(j *Job) []Finding {
	o := j.Request.Options["dependency"]
	if o.Value == "" || strings.Contains(o.Value, "$") && isLiteral(j, o.Origin, o.Value) {
		return nil
	}
	refusal := func(message, fix string) []Finding {
		f := Finding{Origin: o.Origin, Message: job.Printable(o.String()) + " " + message, Fix: fix, Refused: !j.PluginMayRewrite()}
		if !f.Refused {
			f.Level = site.Warn
		}
		return []Finding{f}
	}
	highest := 0
	for item := range strings.FieldsFuncSeq(o.Value, func(r rune) bool { return r == ',' || r == '?' }) {
		kind, ids, _ := strings.Cut(item, ":")
		if !strings.HasPrefix(strings.ToLower(kind), "after") {
			continue
		}
		for id := range strings.SplitSeq(ids, ":") {
			digits := id[:len(id)-len(strings.TrimLeft(id, "0123456789"))]
			n, _ := strconv.Atoi(digits)
			switch highest = max(highest, n); {
			case strings.HasPrefix(id, "Submitted"):
				return refusal("holds sbatch's whole sentence in place of a job id", "take the id with id=$(gsub --parsable ...)")
			case id == "":
				return refusal("lacks a job id: an earlier submission may have failed", "stop when one does: id=$(gsub --parsable ...) || exit")
			case strings.HasPrefix(id[len(digits):], ";"):
				return refusal("holds the cluster's name, which --parsable prints after the id", "cut it off with ${id%%;*}")
			case digits == "" && strings.TrimLeft(id, " +-") == id:
				return refusal(fmt.Sprintf("has %s in place of a job id", job.Printable(id)), "give the job's number, which squeue shows")
			}
		}
	}
	// Another user's job may be hidden, and a federation's may be elsewhere.
	const firstFederated = 1 << 26
	if highest == 0 || highest >= firstFederated || j.Brief || !j.Compared || j.Host == nil || !j.Host.LacksJob(strconv.Itoa(highest)) {
		return nil
	}
	return []Finding{{Origin: o.Origin, Level: noteUnless(!j.Cluster.Settings.Hides("jobs")),
		Fix:     "check the id with squeue, or drop it if that job is done",
		Message: fmt.Sprintf("Slurm knows no job %d, so nothing waits for it: it never existed, or it ended some minutes ago", highest)}}
}
