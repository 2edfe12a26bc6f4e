package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/release"
	"gsub/site"
)

func logFolderMissingCheck() Check {
	return Check{
		ID: "log-folder-missing", Level: site.Warn, run: logFolderMissing,
		Summary: "the folder of --output or --error does not exist",
		Explanation: "Before 23.02 Slurm does not create the folder: the job fails as it starts, and leaves no log to " +
			"say why. A mkdir in the script comes too late.",
		Example: Example{Given: "Slurm is older than 23.02", Options: "--output=logs/%j/out"},
	}
}

func logFolderMissing(j *Job) []Finding {
	if j.Inspector == nil || !j.Compared || j.Cluster.Slurm.Has(release.MakesLogFolders) {
		return nil
	}
	var findings []Finding
	for _, name := range []string{"output", "error"} {
		o, given := j.Request.Options[name]
		if !given || isUnexpanded(j, o) {
			continue
		}
		if finding, found := missingLogFolder(j, o); found && (len(findings) == 0 || findings[0].Fix != finding.Fix) {
			findings = append(findings, finding)
		}
	}
	return findings
}

func missingLogFolder(j *Job, o job.Option) (finding Finding, found bool) {
	consequence := fmt.Sprintf(", and Slurm %s does not create it: the job would fail with no log", j.Cluster.Slurm)
	known, later := splitLogName(j, o.Value)
	folder, _ := filepath.Split(known)
	path := folder
	if !filepath.IsAbs(path) {
		path = filepath.Join(j.Request.Dir, folder)
	}
	lacksFolder := folder != "" && j.Inspector.LacksFolder(path)
	makeIt := "mkdir -p " + phrase.ShellWord(filepath.Clean(path))

	// Only for a job that is held can its owner learn the id and make the folder in time.
	laterFolders, _ := filepath.Split(later)
	hasID := strings.Contains(laterFolders, "%j") || strings.Contains(laterFolders, "%A")
	if hasID && !j.Request.Has("hold", "begin", "dependency") {
		flat := o
		flat.Value = strings.TrimSuffix(o.Value, later) + strings.ReplaceAll(later, "/", "-")
		fix := "use " + phrase.ShellWord(flat.String())
		if lacksFolder {
			fix += ", and make its folder: " + makeIt
		}
		message := fmt.Sprintf("the folder of %s is named after the job's id, so it cannot exist yet", o)
		return Finding{Origin: o.Origin, Message: message + consequence, Fix: fix}, true
	}
	message := fmt.Sprintf("the folder %s does not exist", filepath.Clean(folder))
	return Finding{Origin: o.Origin, Message: message + consequence, Fix: makeIt}, lacksFolder
}

// splitLogName fills in the user and the job's name, and cuts the name at the first pattern or escape that is left.
func splitLogName(j *Job, pattern string) (known, later string) {
	name := j.Request.Options["job-name"].Value
	if j.Request.Script.Path != "" {
		name = cmp.Or(name, filepath.Base(j.Request.Script.Name))
	}
	values := map[string]string{"%u": j.Cluster.User.Name, "%x": name}
	for later = pattern; ; later = later[2:] {
		end := strings.IndexAny(later+"%", `%\`)
		known, later = known+later[:end], later[end:]
		value := values[later[:min(2, len(later))]]
		if value == "" || strings.Contains(pattern, `\`) {
			return known, later
		}
		known += value
	}
}
