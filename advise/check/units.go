package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
)

func tinyMemoryCheck() Check {
	return Check{
		ID: "tiny-memory", Level: site.Warn, run: tinyMemory,
		Summary: "a memory size has no unit, and so is in megabytes",
		Explanation: "--mem=16 is 16 megabytes, and the job is killed as it starts. " +
			"Write --mem=16G, or --mem=16M if you mean it.",
		Example: Example{Options: "--mem=16"},
	}
}

func tinyMemory(j *Job) []Finding {
	o, given := j.Request.First("mem", "mem-per-cpu", "mem-per-gpu")
	// 100 and 128 are real sizes for a small CPU job, but no GPU program starts in them.
	limit := 64
	if j.Request.WantsGPU() && o.Name != "mem-per-cpu" {
		limit = 256
	}
	size, err := strconv.Atoi(o.Value)
	if !given || err != nil || size < 1 || size > limit {
		return nil
	}
	meant := view.Option(o.Name, o.Value+"G")
	fix := "use " + meant.String()
	if fit.AnyOK(j.Fits) && !fit.AnyOK(fit.Everywhere(j.Cluster, j.Request.With(meant))) {
		fix = fmt.Sprintf("give the size a unit, as in --%s=2G", o.Name)
	}
	return []Finding{{
		Origin: o.Origin, Fix: fix,
		Message: fmt.Sprintf("%s is %d megabytes, too little for most programs to start", o, size),
	}}
}

func shortTimeCheck() Check {
	return Check{
		ID: "short-time", Level: site.Warn, run: shortTime,
		Summary: "the job's time limit is shorter than it looks",
		Explanation: "With one colon a time is minutes and seconds, so --time=48:00 is 48 minutes; write 48 if you mean " +
			"that. gsub speaks of 12:00, 24:00 and the like, and of a job with no --time whose default is " +
			"5 minutes or less.",
		Example: Example{Options: "--time=48:00"},
	}
}

func shortTime(j *Job) []Finding {
	o, given := j.Final.Options["time"]
	switch {
	case j.Brief:
		return nil
	case !given:
		return shortDefaultTime(j)
	}
	first, seconds, _ := strings.Cut(o.Value, ":")
	minutes, err := strconv.Atoi(first)
	// People count minutes in fives, and hours in twelves.
	looksLikeHours := err == nil && seconds == "00" && minutes%12 == 0 && minutes%5 != 0
	if !looksLikeHours {
		return nil
	}
	finding := Finding{
		Origin: o.Origin, Message: fmt.Sprintf("%s is %d minutes, not %[2]d hours", o, minutes),
		Fix: fmt.Sprintf("for hours write %s:00; for minutes, --time=%d", o, minutes),
	}
	// No script that runs there can have meant more than its partition allows.
	inHours := j.Final.With(view.Option("time", o.Value+":00"))
	if j.Request.Has("partition") && fit.AnyOK(j.Fits) && !fit.AnyOK(fit.Each(j.Cluster, inHours)) {
		finding.Level = site.Note
	}
	return []Finding{finding}
}

func shortDefaultTime(j *Job) []Finding {
	const short, hour job.Minutes = 5, 60
	fits := fit.Usable(j.MayGo)
	isEnough := func(f fit.Fit) bool { return f.Time > short || f.Time == 0 || f.Time == f.Partition.MaxTime }
	if len(fits) == 0 || slices.ContainsFunc(fits, isEnough) || (j.Body.OnlyTrivia && !j.RunsShell()) {
		return nil
	}
	f, longer := fits[0], hour
	if f.Partition.MaxTime > 0 {
		longer = min(longer, f.Partition.MaxTime)
	}
	return []Finding{{
		Level: noteUnless(!j.PluginMayRewrite()), Fix: "say how long it needs, as in --time=" + longer.String(),
		Message: fmt.Sprintf("the job gives no --time, so %s will stop it after %s", f.Partition.Name, f.Time.Human()),
	}}
}
