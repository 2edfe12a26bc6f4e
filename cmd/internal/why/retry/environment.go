package retry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gsub/cmd/internal/why/lookup"
	"gsub/cmd/internal/why/past"
	"gsub/internal/disk"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
)

// checkEnvironment refuses a job whose work hangs on a variable that will not be what it was.
func (r *retrier) checkEnvironment(c *call, w *work, j *past.Job) error {
	request := c.request(r.site.Grammar())
	for _, variable := range script.Inherited(c.script) {
		if variable.OnlyPrinted {
			continue
		}
		const instead = "in the script, put the whole array's %s in its place, then run"
		switch name := variable.Name; name {
		case "SLURM_ARRAY_TASK_COUNT", "SLURM_ARRAY_TASK_MIN", "SLURM_ARRAY_TASK_MAX", "SLURM_ARRAY_TASK_STEP":
			if j.IsTask() && !runsWholeArray(w) {
				reason := "its script reads $" + name + ", which would be that of the retried tasks alone"
				return &refusal{reason, fmt.Sprintf(instead, "value"), []past.Line{{}}}
			}
		case "SLURM_ARRAY_JOB_ID":
			if j.IsTask() && len(r.records.dependentsOf(w)) > 0 {
				reason := "its script reads $" + name + ", so the job that waits for it might not find the new results"
				return &refusal{reason, fmt.Sprintf(instead, "id, "+w.id+","), []past.Line{{}}}
			}
			c.notes = append(c.notes, "its script reads $"+name+", which will be the new array's id")
		case "SLURM_SUBMIT_DIR":
			if request.Has("chdir") && len(r.given.Operands) == 0 && !r.given.Has("wrap") {
				return retype(j, "it used --chdir and reads $"+name+", which Slurm does not record; it would now be "+c.dir)
			}
		}
	}

	names := inheritedBy(request, r.Inquiry)
	if len(names) == 0 || r.given.Has("export") {
		return nil
	}
	for i := range names {
		names[i] = "$" + names[i]
	}
	return &refusal{
		reason:  "its script takes " + phrase.SomeOf(names, "and") + " from the environment, which Slurm does not keep",
		advice:  "export the same values in this shell, or leave unset what was unset; then run",
		choices: []past.Line{{Options: []job.Option{past.Option("export", cmp.Or(request.Options["export"].Value, "ALL"))}}},
	}
}

// runsWholeArray reports whether every task failed in one attempt and one way, so that the retry is like the first.
func runsWholeArray(w *work) bool {
	first := w.attempts[0].first()
	for _, t := range w.tasks {
		if t.status != failed || t.attempt != w.attempts[0] || t.job.State != first.State {
			return false
		}
	}
	return !w.mayLackTasks
}

// inheritedBy lists the variables that a job's script takes from the shell that submits it, and that may differ from
// one submission to the next.
func inheritedBy(request *job.Request, q *lookup.Inquiry) (names []string) {
	variables := slices.DeleteFunc(script.Inherited(request.Script), func(v script.Variable) bool {
		return comesWithLogin(v.Name) || !isPassedOn(request, v.Name)
	})
	if len(variables) == 0 {
		return nil
	}
	const patience = 2 * time.Second
	body := script.Read(request.Script, script.SettingOf(request, request.Dir, q.Env, disk.New(patience)))
	setByFile, loadsModules := map[string]bool{}, false
	for _, command := range body.Commands {
		for _, assignment := range command.Assigns {
			setByFile[assignment.Name] = setByFile[assignment.Name] || assignment.Place.File != ""
		}
		if len(command.Words) > 0 && slices.Contains([]string{"module", "ml", "spack"}, command.Words[0].Text) {
			loadsModules = true
		}
	}
	for _, variable := range variables {
		name := variable.Name
		setByModule := loadsModules && (strings.HasSuffix(name, "HOME") || strings.HasSuffix(name, "ROOT"))
		if !setByFile[name] && !setByModule {
			names = append(names, name)
		}
	}
	return names
}

// isPassedOn reports whether --export lets the shell's value of a variable reach the job.
func isPassedOn(request *job.Request, name string) bool {
	option, isLimited := request.Options["export"]
	items := strings.Split(option.Value, ",")
	if slices.ContainsFunc(items, func(item string) bool { return strings.HasPrefix(item, name+"=") }) {
		return false
	}
	passes := func(item string) bool { return item == name || strings.EqualFold(item, "ALL") }
	return !isLimited || slices.ContainsFunc(items, passes)
}

// comesWithLogin knows the variables that the shell, the site or Slurm sets, and that a user does not vary by job.
func comesWithLogin(name string) bool {
	const names = "HOME USER LOGNAME SHELL PATH PWD OLDPWD HOSTNAME HOST LANG TERM TMPDIR TMP TEMP SCRATCH WORK " +
		"RANDOM SRANDOM SECONDS EPOCHSECONDS EPOCHREALTIME LINENO UID EUID PPID IFS OPTARG OPTIND REPLY PIPESTATUS " +
		"FUNCNAME OSTYPE HOSTTYPE SHLVL PS1 PS4 LD_LIBRARY_PATH LIBRARY_PATH CPATH MANPATH PKG_CONFIG_PATH PYTHONPATH " +
		"PERL5LIB CLASSPATH MODULEPATH MODULESHOME VIRTUAL_ENV CUDA_HOME JAVA_HOME CUDA_VISIBLE_DEVICES " +
		"ROCR_VISIBLE_DEVICES GPU_DEVICE_ORDINAL"
	const prefixes = "SLURM SRUN_ BASH LC_ XDG_ LMOD_ CONDA_ MAMBA_ EBROOT EBVERSION PMI OMPI_"
	return slices.Contains(strings.Fields(names), name) ||
		slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
