package hold

import (
	"cmp"
	"fmt"
	"slices"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/phrase"
)

// Amount is a GPU job with more CPUs or memory. The job's own Fits are those without.
type Amount struct {
	*view.Job
	After      []fit.Fit
	BreaksRule bool // it then breaks a rule of the site's that it kept
}

// Crowded is the id of the reason that depends on what is free at this moment.
const Crowded = "crowded-nodes"

func amountReasons() []Reason {
	return []Reason{{
		ID:      "too-large",
		Text:    "With more, the job would pass a limit on one job, or no node would hold it.",
		Example: Example{Conf: "QOSName=normal MaxTRESPerJob=cpu=1", Args: "-G1"},
		amount: eachUsable(func(before, after fit.Fit) string {
			if after.RefusesList() || (before.OK() && !after.OK()) {
				return after.Obstacle.Text
			}
			return when(before.OK() && !after.QOSSure,
				cmp.Or(after.Doubt, "gsub cannot tell that the job's QOS admits more"))
		}),
	}, {
		ID: "shared-limit",
		Text: "A limit of a QOS or an account would let fewer such jobs run at once. gsub assumes that you may " +
			"submit eight, or the whole array, or as many as a limit on GPUs allows. A limit that `PrivateData` " +
			"hides stops the fill.",
		Example: Example{Conf: "AccountName=root GrpTRES=cpu=8", Args: "-G1"},
		amount: eachUsable(func(before, after fit.Fit) string {
			if !before.OK() {
				return ""
			}
			allowance := before.Allowance()
			return allowance.Lessens(after, false)
		}),
		site: func(s *cluster.Snapshot) []cluster.Hold {
			hidden := s.Settings.Enforces("limits") && slices.ContainsFunc(s.User.Accounts(), s.HidesAbove)
			return stopsFill(hidden, "PrivateData=usage", "the limits of the accounts above yours are hidden")
		},
	}, {
		ID: Crowded,
		Text: "The job would get idle GPUs at once, and few CPUs or little memory are free beside them. It gets " +
			"only its part of those. Other jobs' CPUs may count against a `MaxCPUsPerNode`.",
		Example: Example{Conf: "NodeName=g[1-2] CPUAlloc=31 GresUsed=3", Args: "-G1"},
		amount:  costsAStart,
	}, {
		ID:      "old-node-state",
		Text:    "gsub could not learn what was free on the GPU nodes in the last 2 seconds.",
		Example: Example{Args: "-G1", OldLoad: true},
		load: func(j *view.Job) string {
			return when(j.OldLoad, "the controller did not say in time what is free on the GPU nodes")
		},
	}, {
		ID:      "site-rule",
		Text:    "With more, the job would break a rule of the site's that it keeps.",
		Example: Example{Rules: "rule = [{id = 'small', level = 'warn', require.cpus = '..1'}]", Args: "-G1"},
		amount: func(a Amount) string {
			return when(a.BreaksRule, "the site's rules and defaults leave no room for more")
		},
	}, {
		ID:      "site-default",
		Text:    "The partition has its own `DefCpuPerGPU`.",
		Example: Example{Conf: "PartitionName=gpu DefCpuPerGPU=2", Args: "-p gpu -G1"},
		noFill: func(j *view.Job) string {
			for _, f := range fit.Usable(j.Fits) {
				if cpus := f.Partition.CPUsPerGPU; cpus > 0 {
					return fmt.Sprintf("%s gives each GPU %s itself (DefCpuPerGPU)",
						f.Partition.Name, phrase.Count(cpus, "CPU"))
				}
			}
			return ""
		},
	}, {
		ID:      "nothing-to-gain",
		Text:    "The job's tasks or memory already bring it the share on some node, or no node can run it.",
		Example: Example{Args: "-G1 -n8 -N1"},
		noFill: func(j *view.Job) string {
			return cmp.Or(when(!fit.AnyOK(j.Fits), "no node can run it"),
				"it has its GPUs' share of CPUs or memory already")
		},
	}}
}

// eachUsable makes a test of one partition into a test of all.
func eachUsable(test func(before, after fit.Fit) string) func(Amount) string {
	return func(a Amount) string {
		for i, before := range a.Fits {
			if text := test(before, a.After[i]); text != "" {
				return text
			}
		}
		return ""
	}
}

func costsAStart(a Amount) string {
	loses := losesAStart(a.Job, a.Fits, a.After)
	if !loses && slices.ContainsFunc(a.After, func(f fit.Fit) bool { return capOf(f) != "" }) {
		loses = losesAStart(a.Job, withCapsCountingAll(a.Fits), withCapsCountingAll(a.After))
	}
	return when(loses, "too few CPUs, or too little memory, are free beside the idle GPUs")
}
