package check

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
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
		highest = max(highest, last)
		if i == 0 || first < lowest {
			lowest = first
		}
	}
	return lowest, highest, true
}

func indexWithoutArrayCheck() Check {
	return Check{
		ID: "index-without-array", Level: site.Warn, run: indexWithoutArray,
		Summary: "the script uses $SLURM_ARRAY_TASK_ID, and the job is no array",
		Explanation: "Slurm sets the variable only with --array. gsub says nothing where the script tests it, " +
			"gives it a default or only prints it.",
		Example: Example{Script: "./sim $SLURM_ARRAY_TASK_ID"},
	}
}

// lacksArrayIndex reports whether neither Slurm nor the submitter gives the job an index.
func lacksArrayIndex(j *Job) bool {
	if !j.Request.Understood() || j.Request.Has("array", "export-file") {
		return false
	}
	if j.Setting.Env == nil {
		return true
	}
	_, isInherited := j.Setting.Env(script.ArrayIndex)
	return !isInherited
}

func indexWithoutArray(j *Job) []Finding {
	use := bodyOf(j).UnsetIndex
	if use.Line == 0 {
		return nil
	}
	return gather(j, nil, Finding{
		Message: "$SLURM_ARRAY_TASK_ID is empty here, since the job is no array",
		Fix:     "add --array with the indexes, such as --array=1-10, or write ${SLURM_ARRAY_TASK_ID:-1}",
	}, use.Place, use.Sure)
}

func arrayTooLargeCheck() Check {
	return Check{
		ID: "array-too-large", Level: site.Error, needsCluster: true, run: arrayTooLarge,
		Summary: "an array's index is past the cluster's MaxArraySize",
		Explanation: "Slurm refuses such a job with \"Invalid job array specification\". The limit is on the highest " +
			"index, not on the number of tasks, and % does not lift it. Submit several arrays, and add an offset to " +
			"$SLURM_ARRAY_TASK_ID.",
		Example: Example{Options: "--array=1-5000"},
	}
}

func arrayTooLarge(j *Job) []Finding {
	size := j.Cluster.Settings.MaxArraySize
	lowest, highest, ok := arraySpan(j.Request)
	if !ok || size == 0 || highest < size {
		return nil
	}
	fix := fmt.Sprintf("split it into arrays of at most 0-%d, and add an offset to $SLURM_ARRAY_TASK_ID in each",
		size-1)
	if highest-lowest < size {
		fix = fmt.Sprintf("number it from 0 to %d, and add %d to $SLURM_ARRAY_TASK_ID", highest-lowest, lowest)
	}
	return []Finding{{
		Origin: j.OriginOf("array"), Fix: fix, Refused: true,
		Message: fmt.Sprintf("the array runs to %d, but the highest index allowed is %d (MaxArraySize=%d)",
			highest, size-1, size),
	}}
}

func arraySharesLogCheck() Check {
	return Check{
		ID: "array-shares-log", Level: site.Warn, run: arraySharesLog,
		Summary: "all tasks of an array write one log",
		Explanation: "Each task empties the file as it starts, and they write over each other. %a is the task's " +
			"index and %j its own job id, whereas %A is the same for all. To share a file on purpose, add " +
			"--open-mode=append.",
		Example: Example{Options: "--array=1-9 --output=run.log"},
	}
}

func arraySharesLog(j *Job) []Finding {
	lowest, highest, _ := arraySpan(j.Request)
	if lowest == highest || appendsLogs(j) {
		return nil
	}
	for _, name := range []string{"output", "error"} {
		o := j.Request.Options[name]
		hasVariable := strings.Contains(o.Value, "$") // that has its own finding
		if o.Value == "" || isNoFile(o.Value) || hasVariable || hasPattern(o.Value, "abjJsS") {
			continue
		}
		tag, extension := "-%A_%a", path.Ext(o.Value)
		if strings.Contains(extension, "%") {
			extension = ""
		}
		if strings.Contains(o.Value, "%A") {
			tag = "_%a"
		}
		return []Finding{{
			Origin: o.Origin,
			Message: fmt.Sprintf("the array's tasks, %d to %d, all overwrite the one file %s",
				lowest, highest, o.Value),
			Fix: "use " + phrase.ShellWord("--"+name+"="+strings.TrimSuffix(o.Value, extension)+tag+extension),
		}}
	}
	return nil
}

func appendsLogs(j *Job) bool {
	if mode, stated := j.Final.Options["open-mode"]; stated {
		return strings.HasPrefix(strings.ToLower(mode.Value), "a")
	}
	return j.Cluster != nil && j.Cluster.Settings.AppendsLogs
}

func isNoFile(log string) bool {
	return strings.HasPrefix(log, "/dev/") || strings.EqualFold(log, "none")
}

// hasPattern reports whether the name of a log has one of the letters after a %, as in %j or %3a.
func hasPattern(log, letters string) bool {
	patterns := strings.Split(strings.ReplaceAll(log, "%%", ""), "%")[1:]
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return strings.IndexAny(strings.TrimLeft(pattern, "0123456789"), letters) == 0
	})
}
