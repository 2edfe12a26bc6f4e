package wrap

import (
	"slices"
	"strconv"
	"strings"

	"gsub/internal/job"
	"gsub/internal/release"
)

// variable finds the first entry for name, as getenv does.
func variable(env []string, name string) (string, bool) {
	for _, entry := range env {
		if len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

func (g Grammar) variablePrefix() string {
	return [...]string{job.Sbatch: "SBATCH_", job.Srun: "SLURM_", job.Salloc: "SALLOC_"}[g.Command]
}

// variableFor gives the command's own name for the variable in a row of sbatch's table.
// As a rule only the prefix differs.
func (g Grammar) variableFor(spec Spec) string {
	suffix, shared := strings.CutPrefix(spec.Variable, "SBATCH_")
	if !shared || g.Command == job.Sbatch {
		return spec.Variable
	}
	switch isSrun := g.Command == job.Srun; {
	case isSrun && (strings.HasPrefix(spec.Name, "container") || spec.Name == "segment"):
		return "SRUN_" + suffix
	case isSrun && spec.Name == "export":
		return "SLURM_EXPORT_ENV"
	case isSrun && spec.Name == "error":
		return "SLURM_STDERRMODE"
	case isSrun && (spec.Name == "input" || spec.Name == "output"):
		return "SLURM_STD" + strings.TrimSuffix(suffix, "PUT") + "MODE"
	case !isSrun && (spec.Name == "distribution" || spec.Name == "job-name"):
		return ""
	}
	return g.variablePrefix() + suffix
}

// strongerVariables beat the Variable of their option, and each beats those above it.
var strongerVariables = [...]struct {
	command job.Command
	Spec
}{
	{job.Sbatch, Spec{Name: "clusters", Variable: "SLURM_CLUSTERS"}},
	{job.Salloc, Spec{Name: "clusters", Variable: "SLURM_CLUSTERS"}},
	{job.Salloc, Spec{Name: "hint", Variable: "SLURM_HINT"}},
	{job.Srun, Spec{Name: "chdir", Variable: "SLURM_REMOTE_CWD"}},
	{job.Srun, Spec{Name: "chdir", Variable: "SLURM_WORKING_DIR"}},
	{job.Srun, Spec{Name: "cores-per-socket", Variable: "SLURM_NCORES_PER_SOCKET"}},
	{job.Srun, Spec{Name: "cpus-per-task", Variable: "SRUN_CPUS_PER_TASK", Until: 2302}},
	{job.Srun, Spec{Name: "cpus-per-task", Variable: "SLURM_CPUS_PER_TASK", Since: 2311}},
	{job.Srun, Spec{Name: "dependency", Variable: "SLURM_DEPENDENCY"}},
	{job.Srun, Spec{Name: "error", Variable: "SRUN_ERROR", Since: 2302}},
	{job.Srun, Spec{Name: "export", Variable: "SRUN_EXPORT_ENV"}},
	{job.Srun, Spec{Name: "input", Variable: "SRUN_INPUT", Since: 2302}},
	{job.Srun, Spec{Name: "nodes", Variable: "SLURM_JOB_NUM_NODES"}},
	{job.Srun, Spec{Name: "ntasks", Variable: "SLURM_NPROCS"}},
	{job.Srun, Spec{Name: "ntasks", Variable: "SLURM_NTASKS"}},
	{job.Srun, Spec{Name: "ntasks-per-core", Variable: "SLURM_NTASKS_PER_CORE", Since: 2302}},
	{job.Srun, Spec{Name: "ntasks-per-gpu", Variable: "SLURM_NTASKS_PER_GPU"}},
	{job.Srun, Spec{Name: "ntasks-per-node", Variable: "SLURM_NTASKS_PER_NODE"}},
	{job.Srun, Spec{Name: "ntasks-per-tres", Variable: "SLURM_NTASKS_PER_TRES"}},
	{job.Srun, Spec{Name: "oom-kill-step", Variable: "SLURM_OOM_KILL_STEP"}},
	{job.Srun, Spec{Name: "output", Variable: "SRUN_OUTPUT", Since: 2302}},
	{job.Srun, Spec{Name: "sockets-per-node", Variable: "SLURM_NSOCKETS_PER_NODE"}},
}

// mayBeInput reports whether an entry of the environment may set one of the command's options.
func (g Grammar) mayBeInput(entry string) bool {
	return strings.HasPrefix(entry, g.variablePrefix()) ||
		strings.HasPrefix(entry, "SLURM") || strings.HasPrefix(entry, "SRUN_")
}

// readVariables gives the options that the environment sets. An empty variable counts.
func (g Grammar) readVariables(all []string) (r reading) {
	var env []string
	for _, entry := range all {
		if g.mayBeInput(entry) {
			env = append(env, entry)
		}
	}
	read := func(name, optionName string) {
		value, set := variable(env, name)
		if !set {
			return
		}
		if spec, ok := g.named(optionName); ok {
			r.options = append(r.options, fromVariable(spec, name, value))
		}
	}
	if g.Command == job.Sbatch {
		read("SLURM_HINT", "hint") // loses to SBATCH_HINT
	}
	done := ""
	for _, table := range [...][]Spec{builtin[:], g.own()} {
		for i := range table {
			spec := &table[i]
			hasNewVariable := spec.Variable != "" && spec.Variable != done
			if hasNewVariable && spec.in(g.Slurm) && g.usesRow(spec) {
				read(g.variableFor(*spec), spec.Name)
				done = spec.Variable
			}
		}
	}
	for i := range strongerVariables {
		if row := &strongerVariables[i]; row.command == g.Command && row.in(g.Slurm) {
			read(row.Variable, row.Name)
		}
	}
	// Each command still reads this variable after the option has gone, and then fails.
	power := g.variablePrefix() + "POWER"
	if _, set := variable(env, power); set && g.Slurm.Has(release.PowerVariableFatal) {
		r.refuse(job.UnknownOption, word{power, job.Origin{Source: job.FromEnvironment, Name: power}},
			power+" stands for an option that "+g.Command.String()+" no longer has; unset it")
	}
	return r
}

// usesRow reports whether a row is not one of sbatch's that the command lacks or has replaced.
func (g Grammar) usesRow(row *Spec) bool {
	return g.Command == job.Sbatch || slices.Contains(g.rows(row.Name), *row)
}

func fromVariable(spec Spec, name, value string) job.Option {
	option := job.Option{Name: spec.Name, Origin: job.Origin{Source: job.FromEnvironment, Name: name}}
	switch {
	case spec.Arity == Flag:
		option.Off = !turnsOn(value)
	case spec.Arity == Required, value != "":
		option.Value, option.HasValue = value, true
	}
	return option
}

// turnsOn follows slurm_process_option, to which "true" is off.
func turnsOn(value string) bool {
	n, _ := strconv.ParseInt(strings.TrimLeft(value, job.Space), 10, 64) // 0 unless it is a number
	return n != 0 || value == "" || strings.EqualFold(value, "yes")
}
