package hold

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
)

// Decided is a job whose changes are known.
type Decided struct {
	*view.Job
	Stale bool // the snapshot is past its lifetime
}

func jobReasons() []Reason {
	return []Reason{{
		ID: "unknown-request",
		Text: "gsub cannot tell what the job asks for: it is heterogeneous, has `#PBS` or `#BSUB` lines or a " +
			"file of nodes, has an unknown option that hides where the script is, or is past one of gsub's limits.",
		Example:  Example{Args: "-G1", Script: "#PBS -l nodes=1"},
		unjudged: func(j *view.Job) string { return j.Request.Unknown },
	}, {
		ID:      "refused",
		Text:    "Slurm will refuse the request as it is.",
		Example: Example{Args: "-G1 --time=soon"},
		unjudged: func(j *view.Job) string {
			return when(len(j.Request.Faults) > 0, j.Request.Command.String()+" will refuse it")
		},
	}, {
		ID:      "other-cluster",
		Text:    "The job may go to a cluster that gsub does not see, or gsub could not read this one.",
		Example: Example{Args: "-G1 --clusters=other"},
		unjudged: func(j *view.Job) string {
			return cmp.Or(when(j.Request.Has("clusters", "cluster-constraint"), "it may go to another cluster"),
				when(j.Cluster == nil, "the cluster could not be read"))
		},
	}, {
		ID:       "host-list",
		Text:     "gsub cannot read the job's list of nodes, or it has over 1,000,000 names.",
		Example:  Example{Args: "-G1 --exclude=g[1"},
		unjudged: unreadHostList,
	}, {
		ID: "long-script",
		Text: "A CPU job's script is past [gsub's limit](programs.md#limits), " +
			"and may use a GPU in the part that was not read.",
		Example: Example{Setting: "a script of 33,000 words"},
		job: func(j *view.Job) string {
			why := cmp.Or(j.Body.Unread, "the script is too long for gsub to read")
			return when(j.Body.TooLarge && !j.Request.WantsGPU(), why)
		},
	}, {
		ID:      "reservation",
		Text:    "A reservation brings its own nodes and limits.",
		Example: Example{Args: "-G1 --reservation=course"},
		job:     func(j *view.Job) string { return when(j.Request.Has("reservation"), "it uses a reservation") },
	}, {
		ID:      "immediate",
		Text:    "With `--immediate` a job fails where it would have to wait.",
		Example: Example{Command: job.Srun, Args: "-G1 --immediate"},
		job:     func(j *view.Job) string { return when(j.Request.Has("immediate"), "it must start at once") },
	}, {
		ID:      "named-nodes",
		Text:    "The user has chosen the nodes.",
		Example: Example{Args: "-G1 --nodelist=g1"},
		job:     func(j *view.Job) string { return when(j.Request.Has("nodelist"), "it names its nodes") },
	}, {
		ID:      "unknown-partition",
		Text:    "The job names a partition that gsub does not see.",
		Example: Example{Args: "-G1 --partition=nope"},
		job: func(j *view.Job) string {
			unknown := func(name string) bool { return j.Cluster.Partition(name) == nil }
			return when(slices.ContainsFunc(j.Request.Partitions, unknown),
				"it names a partition that the cluster lacks")
		},
	}, {
		ID: "seems-to-want-gpu",
		Text: "The job asks for no GPU, but its commands, or a directive that sbatch ignores, point to one. " +
			"On CPU nodes it could only do worse.",
		Example: Example{Script: "nvidia-smi"},
		job: func(j *view.Job) string {
			return when(!j.Request.WantsGPU() && j.SeemsToWantGPU(), "it asks for no GPU but seems to want one")
		},
	}, {
		ID:      "node-memory",
		Text:    "The job gets all of a node's memory, and `MaxMemPerCPU` adds CPUs for that. gsub cannot tell how many.",
		Example: Example{Conf: "PartitionName=all MaxMemPerCPU=8G", Args: "-G1 --mem=0"},
		job: func(j *view.Job) string {
			return when(slices.ContainsFunc(fit.Usable(j.Base), fit.Fit.NodeMemoryAddsCPUs),
				"it gets all of a node's memory, for which MaxMemPerCPU adds CPUs")
		},
	}, {
		ID:   "magnetic-reservation",
		Text: "A magnetic reservation may take the job in, and a changed job might no longer fit it.",
		Example: Example{Conf: "ReservationName=lab Nodes=g1 StartTime=0 EndTime=600 Flags=MAGNETIC Users=user",
			Args: "-G1 -t10"},
		job: func(j *view.Job) string {
			for _, f := range j.Base {
				if r := f.Reservations().Magnetic(); r != nil {
					return "the magnetic reservation " + r.Name + " may take it in"
				}
			}
			return ""
		},
	}, {
		ID: "old-snapshot",
		Text: "The controller is slow, and gsub's last reading of the cluster is past its lifetime. gsub " +
			"only advises.",
		Example: Example{Args: "-G1", Stale: true},
		advises: func(j Decided) string {
			return when(j.Stale, "the controller is slow to answer, and what gsub knows of the cluster is too old")
		},
	}, {
		ID: "site-plugin",
		Text: "The controller has a Lua or site-written `job_submit` plugin, other than gsub's own export. " +
			"gsub only advises until the site has a rules file.",
		Example: Example{Conf: "JobSubmitPlugins=lua", Args: "-G1"},
		advises: func(j Decided) string { return SitePlugin(j.Cluster, j.Rules) },
	}}
}

// SitePlugin says why gsub adds nothing to any job on this cluster, or returns "".
func SitePlugin(s *cluster.Snapshot, rules *site.Rules) string {
	plugin := s.Settings.SitePlugin()
	if plugin == "" || rules.Path != "" {
		return ""
	}
	return "the site's job_submit plugin (" + plugin + ") may route jobs itself, and there is no rules file"
}

func unreadHostList(j *view.Job) string {
	for _, name := range []string{"exclude", "nodelist"} {
		_, err := job.ParseHosts(j.Request.Options[name].Value)
		if errors.Is(err, job.ErrTooManyHosts) {
			return fmt.Sprintf("its --%s is past gsub's limit: %v", name, job.ErrTooManyHosts)
		}
		if err != nil {
			return fmt.Sprintf("gsub cannot read its --%s: %v", name, err)
		}
	}
	return ""
}
