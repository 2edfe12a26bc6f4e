package hold

import (
	"cmp"
	"slices"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/release"
)

// Fill is a GPU job in one partition that can run it.
type Fill struct {
	*view.Job
	In  fit.Fit
	How view.CPUFill
}

const bindsGPUs = "SelectTypeParameters=ENFORCE_BINDING_GRES"

func fillReasons() []Reason {
	return slices.Concat(requestReasons(), slurmReasons(), scriptReasons(), taskReasons())
}

// requestReasons are the shapes of request for which an amount for each GPU does not mean what a total would.
func requestReasons() []Reason {
	return []Reason{{
		ID:      "whole-nodes",
		Text:    "The job gets whole nodes, with all their CPUs. It is not moved either.",
		Example: Example{Args: "-G1 --exclusive"},
		fill:    func(f Fill) string { return when(f.In.Demand.WholeNodes, TakesWholeNodes) },
		noMove:  func(j *view.Job) string { return when(j.TakesWholeNodes(j.Base), TakesWholeNodes) },
	}, {
		ID:      "part-of-a-gpu",
		Text:    "Slurm refuses an amount for each GPU beside shards or MPS, and beside two types of GPU.",
		Example: Example{Conf: "NodeName=g[1-2] Gres=gpu:a100:4,shard:40", Args: "--gres=shard:2"},
		fill: func(f Fill) string {
			d := f.In.Demand
			isPart := !d.WantsWholeGPUs() || slices.ContainsFunc(fit.AllGRES(d.Asked), job.GRES.IsGPUPart)
			return cmp.Or(when(isPart, "it asks for part of a GPU"),
				when(len(fit.GPUTypes(d.Asked)) > 1, "it asks for several types of GPU"))
		},
	}, {
		ID: "unknown-placement",
		Text: "gsub does not know how Slurm places a job with `--tmp`, `--gres-flags`, `--prefer`, counts of " +
			"sockets or an `--extra` that selects nodes, or any GPU job under `ENFORCE_BINDING_GRES`.",
		Example: Example{Args: "-p gpu -G1 --gres-flags=enforce-binding"},
		fill: func(f Fill) string {
			return when(!f.In.Demand.Modelled(), cmp.Or(f.In.Doubt, unknownPlacement))
		},
		site: func(s *cluster.Snapshot) []cluster.Hold {
			return stopsFill(s.Settings.BindsGPUs, bindsGPUs,
				"a share may not fit on its GPU's socket, or may come with less memory")
		},
	}, {
		ID:      "tasks-per-gpu",
		Text:    "Slurm may refuse an amount for each GPU beside `--ntasks-per-gpu`.",
		Example: Example{Args: "-G1 --ntasks-per-gpu=2"},
		fill:    func(f Fill) string { return when(f.In.Demand.Asked.TasksPerGPU > 0, "it uses --ntasks-per-gpu") },
	}, {
		ID:      "uneven-gpus",
		Text:    "The job's nodes may get unequal numbers of GPUs. Slurm would charge each node for the most.",
		Example: Example{Args: "-G3 -n3"},
		fill: func(f Fill) string {
			return when(f.How.IsPerGPU() && !f.In.SpreadsEvenly(),
				"its nodes may get unequal numbers of GPUs; a job with --gpus-per-node is filled")
		},
	}, {
		ID:      "own-cpu-layout",
		Text:    "`--overcommit`, `--extra-node-info` and `--exclusive=user` each say something of CPUs.",
		Example: Example{Args: "-G1 --overcommit"},
		cpus: func(f Fill) string {
			r := f.In.Demand.Asked
			o, stated := r.First("extra-node-info", "exclusive")
			return cmp.Or(when(r.Overcommit, "it uses --overcommit"), when(stated, "it uses --"+o.Name))
		},
	}, {
		ID:      "memory-adds-cpus",
		Text:    "The job asks for more memory for each CPU than `MaxMemPerCPU`, so Slurm already changes its CPUs.",
		Example: Example{Conf: "PartitionName=gpu MaxMemPerCPU=2G", Args: "-p gpu -G1 --mem-per-cpu=3G"},
		cpus: func(f Fill) string {
			asked, limit := f.In.Demand.Memory, f.In.Partition.MaxMemory
			raised := limit.Per == job.PerCPU && asked.Per == job.PerCPU && asked.Size > limit.Size
			return when(raised, "its memory is past MaxMemPerCPU, so Slurm already adds CPUs")
		},
	}}
}

// slurmReasons are the settings and releases under which Slurm mishandles a fill.
func slurmReasons() []Reason {
	const sockets, moreSockets = "SelectTypeParameters=CR_Socket", "a filled job may take more sockets than it needs"
	const hangs = "jobs with --cpus-per-gpu can hang in the queue"
	return []Reason{{
		ID:      "whole-sockets",
		Text:    "Under `CR_Socket` a filled job may take more sockets than it needs, so that fewer jobs run.",
		Example: Example{Conf: sockets, Args: "-p gpu -G1"},
		cpus:    func(f Fill) string { return when(f.In.Partition.Unit == cluster.BySocket, sockets+": "+moreSockets) },
		site: func(s *cluster.Snapshot) []cluster.Hold {
			return stopsFill(s.Settings.Unit == cluster.BySocket, sockets, moreSockets)
		},
	}, {
		ID:      "fill-hangs",
		Text:    "On Slurm 24.11.0 a job with `--cpus-per-gpu` can wait for ever.",
		Example: Example{Conf: "Slurm=24.11.0", Args: "-G1"},
		cpus: func(f Fill) string {
			return when(f.Cluster.SlurmFull.Has(release.FillHangs), "on Slurm "+string(f.Cluster.SlurmFull)+" "+hangs)
		},
		site: func(s *cluster.Snapshot) []cluster.Hold {
			return stopsFill(s.SlurmFull.Has(release.FillHangs), "Slurm "+string(s.SlurmFull), hangs)
		},
	}, {
		ID: "memory-breaks-steps",
		Text: "On Slurm 23.02 to 24.11.3, steps may fail in a filled job whose memory is past `MaxMemPerCPU`. " +
			"`-n` is safe.",
		Example: Example{Conf: "Slurm=23.11; PartitionName=gpu MaxMemPerCPU=8G",
			Args: "-p gpu -G1 --ntasks-per-node=1 --mem=32G"},
		cpus: func(f Fill) string {
			r := f.In.Demand.Asked
			hasFault := r.Slurm.Has(release.MemoryVoidsFill) || f.Cluster.SlurmFull.Has(release.MemoryStillVoidsFill)
			isSafe := r.Tasks > 0 && r.TasksPerNode == 0
			return when(hasFault && !isSafe && f.In.MemoryAddsCPUs(),
				"on this Slurm srun may fail in a filled job whose memory is past MaxMemPerCPU; one with only "+
					"--ntasks is filled")
		},
	}, {
		ID:      "typed-gpu-steps",
		Text:    "On Slurm 23.02.0 to 23.02.2 the steps of a filled job fail if it names a type of GPU.",
		Example: Example{Conf: "Slurm=23.02.1", Args: "-G a100:1"},
		cpus: func(f Fill) string {
			fails := f.Cluster.SlurmFull.Has(release.TypedGPUFillBreaksSteps) && f.In.Demand.GPUType != ""
			return when(fails, "on this Slurm srun fails in a filled job that names a type of GPU")
		},
	}, {
		ID:      "gpus-per-task",
		Text:    "Before Slurm 24.11 a filled job with `--gpus-per-task` takes every GPU of its node.",
		Example: Example{Conf: "Slurm=22.05", Args: "-n2 --gpus-per-task=1"},
		cpus: func(f Fill) string {
			takesAll := f.In.Demand.GPUsPerTask > 0 && f.Request.Slurm.Has(release.GPUsPerTaskFillTakesAll)
			return when(takesAll, "on this Slurm a filled job with --gpus-per-task takes every GPU of its node")
		},
	}, {
		ID: "threads",
		Text: "On nodes with several threads a core, a filled job waits for ever or its `srun` fails if it uses " +
			"`--ntasks-per-core`. So it does with `--hint` or `--threads-per-core`, before Slurm 24.11 or under " +
			"`CR_ONE_TASK_PER_CORE`.",
		Example: Example{Conf: "NodeName=g[1-2] ThreadsPerCore=2", Args: "-G1 --ntasks-per-core=1"},
		cpus:    limitsThreads,
	}, {
		ID: "gpus-on-few-nodes",
		Text: "After Slurm 24.11, a filled job that keeps `--gpus` to few nodes may be given a node with too " +
			"few GPUs, and then waits while others are free. `--gpus-per-node` and `--gres` are safe.",
		Example: Example{Conf: "Slurm=26.05; NodeName=g1 GresUsed=3", Args: "-G2 -N1 -n1"},
		cpus: func(f Fill) string {
			d := f.In.Demand
			mayWait := d.MisplacesGPUs(d.MaxNodes) || (f.How.IsPerGPU() && f.In.MayMeetTooFewGPUs())
			return when(mayWait,
				"this Slurm may keep a filled job with --gpus waiting for a node that has too few; "+
					"--gpus-per-node is filled")
		},
	}}
}

// TakesWholeNodes is why such a job is left as it is.
const TakesWholeNodes = "it takes whole nodes"

func limitsThreads(f Fill) string {
	r := f.In.Demand.Asked
	if !f.In.Uses(func(c *cluster.Class) bool { return c.CPUsPerCore > 1 }) {
		return ""
	}
	limits := r.ThreadsPerCore > 0 || r.Has("hint")
	mishandled := r.Slurm.Has(release.ThreadLimitFillHangs) || f.Cluster.Settings.TasksPerCore
	return when(r.TasksPerCore > 0 || (limits && mishandled),
		"it limits the threads of a core, which Slurm mishandles in a filled job")
}
