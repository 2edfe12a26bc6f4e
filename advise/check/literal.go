package check

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/script"
	"gsub/site"
)

func literalVariableCheck() Check {
	return Check{
		ID: "literal-variable", Level: site.Warn, run: literalVariable,
		Summary: "a directive holds $VARIABLE or ~, which nothing expands",
		Explanation: "sbatch reads directives before any shell runs. Give the option on the command line, or in a file " +
			"name use %u for the user, %j for the job id and %x for the job name. " +
			"Single quotes or a backslash tell gsub that you mean the sign itself.",
		Example: Example{Script: "#SBATCH --output=$USER.log\n./sim"},
	}
}

func literalVariable(j *Job) []Finding {
	var findings []Finding
	for _, o := range j.Request.InOrder() {
		if !isUnexpanded(j, o) {
			continue
		}
		text, fix := "~", "write your home directory's path out"
		if isLiteral(j, o.Origin, o.Value) {
			text = variableIn(o.Value)
			fix = "write the value out, or give --" + o.Name + " on the command line"
		}
		if pattern := patternFor(strings.Trim(text, "${}")); namesLog(o) && pattern != "" {
			fix = "write " + pattern + " instead"
		}
		finding := Finding{
			Origin: o.Origin, Fix: fix,
			Message: fmt.Sprintf("sbatch takes %s in --%s literally: no shell reads a directive", text, o.Name),
		}
		controllerRefuses := (o.Name == "array" || o.Name == "dependency") && !j.PluginMayRewrite()
		if controllerRefuses || hasFaultAt(j, o.Origin) {
			finding.Level, finding.Refused = site.Error, true
		}
		findings = append(findings, finding)
	}
	return findings
}

func namesLog(o job.Option) bool {
	return slices.Contains([]string{"output", "error", "input"}, o.Name)
}

// isUnexpanded reports whether a directive holds a variable, or starts a path with a tilde.
func isUnexpanded(j *Job, o job.Option) bool {
	isPath := o.Origin.Source == job.FromScript && (namesLog(o) || o.Name == "chdir")
	return isLiteral(j, o.Origin, o.Value) || (isPath && strings.HasPrefix(o.Value+"/", "~/"))
}

// patternFor returns what stands for a variable in the name of a log, or "".
func patternFor(variable string) string {
	return map[string]string{
		"USER": "%u", "SLURM_JOB_ID": "%j", "SLURM_JOBID": "%j", "SLURM_JOB_NAME": "%x",
		"SLURM_ARRAY_JOB_ID": "%A", "SLURM_ARRAY_TASK_ID": "%a", "HOSTNAME": "%N",
	}[variable]
}

// variableIn returns the first thing in a value that a shell would have expanded, or "".
func variableIn(value string) string {
	const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	_, rest, found := strings.Cut(value, "$")
	for ; found; _, rest, found = strings.Cut(rest, "$") {
		for _, pair := range []string{"{}", "()"} {
			if strings.HasPrefix(rest, pair[:1]) {
				inner, _, _ := strings.Cut(rest, pair[1:])
				return "$" + inner + pair[1:]
			}
		}
		if name := strings.TrimSuffix(rest, strings.TrimLeft(rest, nameBytes)); name != "" {
			return "$" + name
		}
	}
	return ""
}

// isLiteral reports whether a directive's word holds a variable that is not quoted as plain text.
func isLiteral(j *Job, origin job.Origin, word string) bool {
	if origin.Source != job.FromScript || variableIn(word) == "" {
		return false
	}
	before, _, _ := strings.Cut(script.Line(j.Request.Script.Text, origin.Line), "$")
	quotes := strings.Count(before, "'") - strings.Count(before, `\'`)
	return !strings.HasSuffix(before, `\`) && quotes%2 == 0
}
