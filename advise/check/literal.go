package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/release"
	"gsub/internal/script"
	"gsub/site"
)

// variableIn returns the first thing in a value that a shell would have expanded, or "".
func variableIn(value string) string {
	for rest := value; ; {
		var found bool
		if _, rest, found = strings.Cut(rest, "$"); !found {
			return ""
		}
		if closer := map[string]string{"{": "}", "(": ")"}[rest[:min(1, len(rest))]]; closer != "" {
			inner, _, _ := strings.Cut(rest, closer)
			return "$" + inner + closer
		}
		end := strings.IndexFunc(rest+" ", func(c rune) bool {
			return c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
		})
		if end > 0 {
			return "$" + rest[:end]
		}
	}
}

// isLiteral reports whether a directive's word holds a variable that is not quoted as plain text.
func isLiteral(j *Job, origin job.Origin, word string) bool {
	if origin.Source != job.FromScript || variableIn(word) == "" {
		return false
	}
	before, _, _ := strings.Cut(script.Line(j.Request.Script.Text, origin.Line), "$")
	return !strings.HasSuffix(before, `\`) && (strings.Count(before, "'")-strings.Count(before, `\'`))%2 == 0
}

func literalVariableCheck() Check {
	return Check{ID: "literal-variable", Level: site.Warn, run: literalVariable,
		Summary: "a directive holds $VARIABLE or ~, which nothing expands",
		Explanation: "sbatch reads directives before any shell runs. Give the option on the command line, or in a file name use " +
			"%u for the user, %j for the job id and %x for the job name. Single quotes or a backslash tell gsub that you mean the sign itself."}
}

func literalVariable(j *Job) []Finding {
	var findings []Finding
	for _, o := range j.Request.InOrder() {
		isLog := o.Name == "output" || o.Name == "error" || o.Name == "input"
		var text, fix string
		switch {
		case isLiteral(j, o.Origin, o.Value):
			text, fix = variableIn(o.Value), "write the value out, or give --"+o.Name+" on the command line"
		case o.Origin.Source == job.FromScript && (isLog || o.Name == "chdir") && strings.HasPrefix(o.Value+"/", "~/"):
			text, fix = "~", "write your home directory's path out"
		default:
			continue
		}
		patterns := map[string]string{"USER": "%u", "SLURM_JOB_ID": "%j", "SLURM_JOBID": "%j", "SLURM_JOB_NAME": "%x",
			"SLURM_ARRAY_JOB_ID": "%A", "SLURM_ARRAY_TASK_ID": "%a", "HOSTNAME": "%N"}
		if pattern := patterns[strings.Trim(text, "${}")]; isLog && pattern != "" {
			fix = "write " + pattern + " instead"
		}
		finding := Finding{Origin: o.Origin, Fix: fix, Message: fmt.Sprintf("sbatch takes %s in --%s literally: no shell reads a directive",
			text, o.Name)}
		numeric := (o.Name == "array" || o.Name == "dependency") && !j.PluginMayRewrite() // the controller reads these
		if numeric || slices.ContainsFunc(j.Request.Faults, func(f job.Fault) bool { return f.Origin == o.Origin }) {
			finding.Level, finding.Refused = site.Error, true
		}
		findings = append(findings, finding)
	}
	return findings
}

func logFolderMissingCheck() Check {
	return Check{ID: "log-folder-missing", Level: site.Warn, run: logFolderMissing,
		Summary: "the folder of --output or --error does not exist",
		Explanation: "Before 23.02 Slurm does not create the folder: the job fails as it starts, and leaves no log to say why. " +
			"A mkdir in the script comes too late."}
}

func logFolderMissing(j *Job) []Finding {
	if j.IsFolder == nil || !j.Compared || j.Cluster.Slurm.Has(release.MakesLogFolders) {
		return nil
	}
	var findings []Finding
	for _, name := range []string{"output", "error"} {
		o, ok := j.Request.Options[name]
		// Of a name with patterns or escapes, only the part before them is known here.
		known := o.Value[:strings.IndexAny(o.Value+"%", `%\`)]
		folder := known[:strings.LastIndexByte(known, '/')+1]
		path := folder
		if !filepath.IsAbs(path) {
			path = filepath.Join(j.Request.Dir, folder)
		}
		if !ok || folder == "" || isLiteral(j, o.Origin, folder) || o.Origin.Source == job.FromScript && folder[0] == '~' || j.IsFolder(path) {
			continue
		}
		fix := "mkdir -p " + phrase.ShellWord(filepath.Clean(path))
		if len(findings) == 0 || findings[0].Fix != fix {
			findings = append(findings, Finding{Origin: o.Origin, Fix: fix, Message: fmt.Sprintf(
				"the folder %s does not exist, and Slurm %s does not create it: the job would fail with no log", filepath.Clean(folder),
				j.Cluster.Slurm)})
		}
	}
	return findings
}
