package retry

import (
	"cmp"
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

// checkArrayVariables refuses a batch whose script would take the part of an array for the whole.
func (r *retrier) checkArrayVariables(w *work, b *batch) error {
	if b.indices[0] == past.NoIndex {
		return nil
	}
	isWhole := len(b.indices) == len(w.tasks) && !w.mayLackTasks && w.attempts[0].id == w.id
	for _, variable := range script.Inherited(b.call.script) {
		property, isOfArray := strings.CutPrefix(variable.Name, "SLURM_ARRAY_")
		reads := "its script reads $" + variable.Name
		switch {
		case !isOfArray || variable.OnlyPrinted || property == "TASK_ID":
		case property == "JOB_ID" && len(r.records.dependentsOf(w)) > 0:
			return runAgainAfter(reads+", so the job that waits for it might not find the new results",
				"in the script, put "+w.id+" in its place, then run")
		case property == "JOB_ID":
			b.notes = append(b.notes, reads+", which will be the new array's id")
		case !isWhole:
			return runAgainAfter(reads+", which would be that of the retried tasks alone",
				"in the script, put the whole array's value in its place, then run")
		}
	}
	return nil
}

// checkEnvironment refuses a job whose work hangs on a variable that may not be what it was.
func (r *retrier) checkEnvironment(c *call) error {
	request := c.request(r.site.Grammar())
	readsFolder := slices.Contains(script.Inherited(c.script), script.Variable{Name: "SLURM_SUBMIT_DIR"})
	if readsFolder && request.Has("chdir") && !r.replacesScript() {
		const reason = "it used --chdir and reads $SLURM_SUBMIT_DIR, which Slurm does not record"
		return &refusal{reason, "if " + c.dir + " will do for that, run", []past.Line{c.work()}}
	}

	names := inheritedBy(request, r.Inquiry)
	if len(names) == 0 || r.given.Has("export") {
		return nil
	}
	for i := range names {
		names[i] = "$" + names[i]
	}
	export := past.Option("export", cmp.Or(request.Options["export"].Value, "ALL"))
	return &refusal{
		reason:  "its script takes " + phrase.SomeOf(names, "and") + " from the environment, which Slurm does not keep",
		advice:  "export the same values in this shell, or leave unset what was unset; then run",
		choices: []past.Line{{Options: []job.Option{export}}},
	}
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
