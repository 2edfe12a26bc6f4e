package hold

import (
	"cmp"
	"strings"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/release"
)

// scriptReasons are the commands that fail under what a filled job exports.
func scriptReasons() []Reason {
	return []Reason{{
		ID:      "unread-script",
		Text:    "gsub could not read the script, or a file that it runs. Either might hold one of the commands below.",
		Example: Example{Args: "-G1", Script: "if then"},
		fill:    ifExported(func(f Fill) string { return cmp.Or(f.Body.Unread, f.Body.UnreadFile) }),
	}, {
		ID: "submits-jobs",
		Text: "The job calls `sbatch` or a workflow engine. The new job would inherit the fill, and its " +
			"`srun` would fail.",
		Example: Example{Args: "-G1", Script: "sbatch next.sh"},
		fill: ifExported(func(f Fill) string {
			return when(f.Body.CallsSbatch, "its script submits jobs, which would inherit the fill")
		}),
	}, {
		ID:      "step-without-gpu",
		Text:    "srun refuses a step with no GPU under `--cpus-per-gpu`.",
		Example: Example{Args: "-G1 -n1", Script: "srun --gres=none prep"},
		fill: func(f Fill) string {
			return when(f.How.IsPerGPU() && f.Body.StepWithoutGPU, "its script runs a step with no GPU")
		},
	}, {
		ID:      "sizes-steps",
		Text:    "The script sets `SLURM_CPUS_PER_TASK` or its kin, which srun refuses beside the fill.",
		Example: Example{Args: "-G1", Script: "SLURM_CPUS_PER_TASK=2"},
		fill: ifExported(func(f Fill) string {
			return when(f.Body.SizesSteps, "its script sets the CPUs of its own steps")
		}),
	}, {
		ID:      "step-memory",
		Text:    "Steps with their own `--mem-per-cpu` would need more memory, and run in turn.",
		Example: Example{Args: "-G1", Script: "srun --mem-per-cpu=1G work"},
		cpus: func(f Fill) string {
			return when(f.Body.StepMemoryPerCPU, "its steps state their memory for each CPU, and would need more")
		},
	}}
}

// ifExported spares a job that is filled with --mincpus, which no command of the job inherits.
func ifExported(test func(Fill) string) func(Fill) string {
	return func(f Fill) string {
		if f.How.Spelling == view.PerNode {
			return ""
		}
		return test(f)
	}
}

// taskReasons are the jobs whose tasks no spelling keeps as they are.
func taskReasons() []Reason {
	const cure = "; it is filled if it states --ntasks-per-node"
	return []Reason{{
		ID:      "shell",
		Text:    "In salloc's shell, a fill would change `SLURM_TASKS_PER_NODE` or break jobs submitted from it.",
		Example: Example{Command: job.Salloc, Args: "-G1"},
		cpus: ifExported(func(f Fill) string {
			return when(f.RunsShell(), "what you type in the shell would inherit the fill; 'srun --pty bash' is filled")
		}),
	}, {
		ID:      "srun-tasks",
		Text:    "srun is filled with `--mincpus`, which a number of tasks or `--exact` undoes.",
		Example: Example{Command: job.Srun, Args: "-G1 -n1 work"},
		cpus: func(f Fill) string {
			r := f.In.Demand.Asked
			isUndone := view.StatesTasks(r) || r.ImpliedTasks+f.In.Demand.GPUsPerTask > 0 || r.Has("exact")
			return when(f.How.Spelling == view.PerNode && isUndone,
				"beside a number of tasks or --exact, --mincpus gives no CPUs; state --cpus-per-task")
		},
	}, {
		ID:      "tasks-would-move",
		Text:    "The fill would spread the tasks over the nodes in another way.",
		Example: Example{Args: "--gres=gpu:1 -N2 -n4"},
		cpus: func(f Fill) string {
			spreadsAnew := f.How.Spelling == view.PerGPU && slurmSpreadsTasks(f.In)
			return when(spreadsAnew || packsSteps(f.In),
				"more CPUs would change which node each task gets"+cure)
		},
	}, {
		ID:      "unknown-tasks",
		Text:    "No tasks are stated, and gsub cannot tell what `SLURM_TASKS_PER_NODE` would be.",
		Example: Example{Conf: "PartitionName=gpu MaxMemPerCPU=8G", Args: "-p gpu -G1 --mem-per-gpu=20G"},
		cpus: func(f Fill) string {
			return when(f.How.Spelling == view.PerTask && f.How.TasksPerNode == 0,
				"gsub cannot tell how many tasks Slurm gives it, so cannot keep them"+cure)
		},
	}, {
		ID: "task-per-cpu",
		Text: "No tasks are stated, and srun would count them from the CPUs: under `srun -c`, " +
			"or on cores with several threads after Slurm 22.05.",
		Example: Example{Args: "--gres=gpu:2", Script: "srun -c1 work"},
		cpus: func(f Fill) string {
			inherits := f.How.TasksPerNode > 1 && f.Request.Slurm.Has(release.StepsInheritTaskCPUs)
			counts := f.Body.SrunCountsCPUs || (f.Body.CallsSrun && inherits)
			return when(f.How.Spelling == view.PerTask && counts, "its srun would start more tasks"+cure)
		},
	}}
}

// packsSteps reports whether the job has several nodes, and has srun fill each with tasks before the next.
func packsSteps(f fit.Fit) bool {
	r := f.Demand.Asked
	packs := strings.HasSuffix(strings.ToLower(","+r.Options["distribution"].Value), ",pack")
	return packs && f.Demand.MinNodes > 1 && r.TasksPerNode == 0
}

// slurmSpreadsTasks reports whether the job has several nodes, and leaves it to Slurm how many tasks each gets.
func slurmSpreadsTasks(f fit.Fit) bool {
	d := f.Demand
	severalNodes := d.MinNodes > 1 || d.Asked.MaxNodes > 1 || !f.OnOneNode(fit.UpNodes)
	sameOnEach := d.Tasks <= d.MinNodes || d.Tasks == d.Asked.TasksPerNode*d.MinNodes
	return severalNodes && !sameOnEach && d.GPUsPerTask == 0 // tasks follow their GPUs
}
