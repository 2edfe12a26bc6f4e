package wrap

import (
	"slices"

	"gsub/internal/job"
)

// own returns the options that a command has beside sbatch's, or in place of those of the same name.
func (g Grammar) own() []Spec {
	return [...][]Spec{job.Sbatch: nil, job.Srun: srunOwn[:], job.Salloc: sallocOwn[:]}[g.Command]
}

// lacks reports whether the command does without this option of sbatch.
func (g Grammar) lacks(name string) bool {
	switch name {
	case "array", "batch", "export-file", "external", "ignore-pbs", "kill-on-invalid-dep", "no-requeue",
		"requeue", "wrap":
		return g.Command != job.Sbatch
	case "get-user-env", "wait-all-nodes":
		return g.Command == job.Srun
	case "error", "export", "input", "open-mode", "output", "parsable", "propagate", "test-only", "wait":
		return g.Command == job.Salloc
	}
	return false
}

// rows returns the forms that an option of this command has had.
func (g Grammar) rows(name string) []Spec {
	if rows := rowsOf(g.own(), name); len(rows) > 0 || g.lacks(name) {
		return rows
	}
	return rowsOf(builtin[:], name)
}

func rowsOf(table []Spec, name string) []Spec {
	table = table[firstFrom(table, name):]
	if end := slices.IndexFunc(table, func(s Spec) bool { return s.Name != name }); end >= 0 {
		return table[:end]
	}
	return table
}

// srunOwn and sallocOwn are sorted by name, as builtin is.
var srunOwn = [...]Spec{
	{Name: "accel-bind", Arity: Required, Summary: "how tasks bind to GPUs and NICs"},
	{Name: "async", Since: 2605, Summary: "queue a step and return"},
	{Name: "bcast", Arity: Optional, Variable: "SLURM_BCAST", Summary: "copy the program to the nodes"},
	{Name: "bcast-exclude", Arity: Required, Variable: "SLURM_BCAST_EXCLUDE",
		Summary: "folders of libraries not to copy"},
	{Name: "compress", Arity: Optional, Variable: "SLURM_COMPRESS", Summary: "compress what --bcast copies"},
	{Name: "cpu-bind", Arity: Required, Variable: "SLURM_CPU_BIND", Summary: "how tasks bind to CPUs"},
	{Name: "cpu_bind", Arity: Required, Summary: "same as --cpu-bind"},
	{Name: "debugger-test", Summary: "act as if under a debugger"},
	{Name: "disable-status", Short: 'X', Variable: "SLURM_DISABLE_STATUS", Summary: "pass Ctrl-C on at once"},
	{Name: "epilog", Arity: Required, Variable: "SLURM_EPILOG", Summary: "program to run here after the step"},
	{Name: "exact", Variable: "SLURM_EXACT", Summary: "give the step only what it asks for"},
	{Name: "external-launcher", Variable: "SLURM_EXTERNAL_LAUNCHER", Since: 2311, Until: 2311,
		Summary: "a step for another launcher"},
	{Name: "external-launcher", Arity: Optional, Variable: "SLURM_EXTERNAL_LAUNCHER", Since: 2405,
		Summary: "a step for another launcher"},
	{Name: "gid", Arity: Required, Until: 2205, Summary: "group to run as"},
	{Name: "het-group", Arity: Required, Summary: "parts of a heterogeneous job"},
	{Name: "ignore-signals", Arity: Required, Since: 2605, Summary: "signals not to pass on"},
	{Name: "immediate", Short: 'I', Arity: Optional, Summary: "start now or fail"},
	{Name: "interactive", Summary: "the step of salloc's shell"},
	{Name: "jobid", Arity: Required, Variable: "SLURM_JOB_ID", Summary: "job to run a step in"},
	{Name: "kill-on-bad-exit", Short: 'K', Arity: Optional, Variable: "SLURM_KILL_BAD_EXIT",
		Summary: "end the step if a task fails"},
	{Name: "label", Short: 'l', Variable: "SLURM_LABELIO", Summary: "number the lines by task"},
	{Name: "mpi", Arity: Required, Variable: "SLURM_MPI_TYPE", Summary: "how MPI starts"},
	{Name: "msg-timeout", Arity: Required, Summary: "seconds to wait for a launch"},
	{Name: "multi-prog", Variable: "SLURM_SRUN_MULTI", Summary: "read each task's program from a file"},
	{Name: "no-allocate", Short: 'Z', Summary: "run with no job"},
	{Name: "overlap", Arity: Optional, Variable: "SLURM_OVERLAP", Summary: "share resources with other steps"},
	{Name: "pack-group", Arity: Required, Summary: "same as --het-group"},
	{Name: "parsable", Since: 2605, Summary: "print only the id of an --async step"},
	{Name: "preserve-env", Short: 'E', Summary: "keep the job's counts of nodes and tasks"},
	{Name: "prolog", Arity: Required, Variable: "SLURM_PROLOG", Summary: "program to run here before the step"},
	{Name: "pty", Until: 2205, Summary: "give the first task a terminal"},
	{Name: "pty", Arity: Optional, Since: 2302, Summary: "give the first task a terminal"},
	{Name: "quit-on-interrupt", Summary: "end at the first Ctrl-C"},
	{Name: "relative", Short: 'r', Arity: Required, Summary: "first of the job's nodes to use"},
	{Name: "resv-ports", Arity: Optional, Variable: "SLURM_RESV_PORTS", Summary: "network ports to reserve"},
	{Name: "send-libs", Arity: Optional, Variable: "SLURM_SEND_LIBS", Summary: "have --bcast copy libraries too"},
	{Name: "slurmd-debug", Arity: Required, Variable: "SLURMD_DEBUG", Summary: "how much of slurmd's log to show"},
	{Name: "task-epilog", Arity: Required, Variable: "SLURM_TASK_EPILOG", Summary: "program to run after each task"},
	{Name: "task-prolog", Arity: Required, Variable: "SLURM_TASK_PROLOG", Summary: "program to run before each task"},
	{Name: "threads", Short: 'T', Arity: Required, Variable: "SLURM_THREADS", Summary: "srun's own threads"},
	{Name: "treewidth", Arity: Required, Since: 2311, Summary: "fan-out of messages"},
	{Name: "uid", Arity: Required, Until: 2205, Summary: "user to run as"},
	{Name: "unbuffered", Short: 'u', Variable: "SLURM_UNBUFFEREDIO", Summary: "show output at once"},
	{Name: "wait", Short: 'W', Arity: Required, Variable: "SLURM_WAIT",
		Summary: "seconds that tasks may outlive the first"},
	{Name: "wait-for-children", Since: 2505, Summary: "end a task only when its children have"},
	{Name: "whole", Summary: "give the step all of the job's resources"},
	{Name: "x11", Arity: Optional, Summary: "forward X11"},
}

var sallocOwn = [...]Spec{
	{Name: "bell", Variable: "SALLOC_BELL", Summary: "ring when the job starts"},
	{Name: "get-user-env", Arity: Optional, Until: 2405, Summary: "load the login environment"},
	{Name: "gid", Arity: Required, Until: 2205, Summary: "group to run as"},
	{Name: "immediate", Short: 'I', Arity: Optional, Variable: "SALLOC_IMMEDIATE", Summary: "start now or fail"},
	{Name: "kill-command", Short: 'K', Arity: Optional, Variable: "SALLOC_KILL_CMD",
		Summary: "signal for the command when the job ends"},
	{Name: "no-bell", Variable: "SALLOC_NO_BELL", Summary: "never ring"},
	{Name: "no-shell", Summary: "allocate and return"},
	{Name: "uid", Arity: Required, Until: 2205, Summary: "user to run as"},
	{Name: "x11", Arity: Optional, Summary: "forward X11"},
}
