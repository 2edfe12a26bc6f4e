package check

import (
	"fmt"
	"strconv"
	"strings"

	"gsub/internal/job"
	"gsub/site"
)

func badDependencyCheck() Check {
	return Check{
		ID: "bad-dependency", Level: site.Error, run: badDependency,
		Summary: "--dependency lacks a job id, or names a job that Slurm does not know",
		Explanation: "Take an id with id=$(gsub --parsable first.sh): without --parsable it is a whole sentence, and " +
			"after a failed submission it is empty. An unknown id is a warning: by its release and the kind of " +
			"dependency, Slurm refuses the job or starts it at once. gsub asks only about the highest id, and only " +
			"in 'gsub check' or where stdout is a terminal.",
		Example: Example{Options: "--dependency=afterok:"},
	}
}

func badDependency(j *Job) []Finding {
	o := j.Request.Options["dependency"]
	if o.Value == "" || (strings.Contains(o.Value, "$") && isLiteral(j, o.Origin, o.Value)) {
		return nil
	}
	highest := 0
	for _, id := range awaitedJobs(o.Value) {
		if flaw, fix := flawInJobID(id); flaw != "" {
			f := Finding{Origin: o.Origin, Message: job.Printable(o.String()) + " " + flaw, Fix: fix, Refused: true}
			if j.PluginMayRewrite() {
				f.Level, f.Refused = site.Warn, false
			}
			return []Finding{f}
		}
		n, _ := strconv.Atoi(leadingDigits(id))
		highest = max(highest, n)
	}
	const firstFederated = 1 << 26 // such a job may be on another cluster
	mayAsk := !j.Brief && j.Compared && j.Host != nil
	if highest == 0 || highest >= firstFederated || !mayAsk || !j.Host.LacksJob(strconv.Itoa(highest)) {
		return nil
	}
	return []Finding{{
		Origin: o.Origin, Level: noteUnless(!j.Cluster.Settings.Hides("jobs")),
		Message: fmt.Sprintf(
			"Slurm knows no job %d, so nothing waits for it: it never existed, or it ended some minutes ago", highest),
		Fix: "check the id with squeue, or drop it if that job is done",
	}}
}

// awaitedJobs lists what stands for a job's id in a --dependency.
func awaitedJobs(dependency string) (all []string) {
	for item := range strings.FieldsFuncSeq(dependency, func(r rune) bool { return r == ',' || r == '?' }) {
		if kind, ids, _ := strings.Cut(item, ":"); strings.HasPrefix(strings.ToLower(kind), "after") {
			all = append(all, strings.Split(ids, ":")...)
		}
	}
	return all
}

func flawInJobID(id string) (flaw, fix string) {
	digits := leadingDigits(id)
	switch {
	case strings.HasPrefix(id, "Submitted"):
		return "holds sbatch's whole sentence in place of a job id", "take the id with id=$(gsub --parsable ...)"
	case id == "":
		return "lacks a job id: an earlier submission may have failed",
			"stop when one does: id=$(gsub --parsable ...) || exit"
	case strings.HasPrefix(id[len(digits):], ";"):
		return "holds the cluster's name, which --parsable prints after the id", "cut it off with ${id%%;*}"
	case digits == "" && strings.TrimLeft(id, " +-") == id:
		return fmt.Sprintf("has %s in place of a job id", job.Printable(id)),
			"give the job's number, which squeue shows"
	}
	return "", ""
}

func leadingDigits(text string) string {
	return text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]
}
