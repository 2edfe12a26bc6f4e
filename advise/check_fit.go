package advise

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
	"gsub/site"
)

// blocker returns the fit that keeps the job from ever starting, and whether sbatch refuses the job for it.
func blocker(sub *subject) (f Fit, refused, found bool) {
	if len(sub.mayGo) == 0 || len(unknownValues(sub)) > 0 {
		return f, false, false
	}
	if i := slices.IndexFunc(sub.Fits, Fit.RefusesList); i >= 0 && len(sub.Fits) > 1 {
		return sub.Fits[i], true, true
	}
	if fit.AnyOK(sub.mayGo) {
		return f, false, false
	}
	// The partition whose nodes come closest has the most to say; a limit on time or size is met only past the nodes'.
	closeness := func(f Fit) int {
		if f.Obstacle.Limit >= LimitTime && f.Obstacle.Limit <= LimitNodes {
			return int(LimitMemory + f.Obstacle.Limit)
		}
		return int(f.Obstacle.Limit)
	}
	f = slices.MaxFunc(sub.mayGo, func(a, b Fit) int { return closeness(a) - closeness(b) })
	return f, len(sub.mayGo) == 1 && f.Obstacle.Refused, true
}

// otherHomes lists the partitions in which the job fits as it is, the best first.
func otherHomes(sub *subject, wanted func(Fit) bool) []Fit {
	r := sub.Request
	fits := slices.DeleteFunc(fit.Everywhere(sub.Cluster, r), func(f Fit) bool {
		return !f.OK() || f.Access != fit.Yes && sub.layout.IsPrivate(f.Partition) || !wanted(f) || r.WantsGPU() && sub.layout.IsLeftover(f.Partition)
	})
	fits = preferring(fits, func(f Fit) bool { return r.WantsGPU() || sub.layout.Role(f.Partition) != layout.GPU })
	slices.SortStableFunc(fits, func(a, b Fit) int { return sub.rank(a) - sub.rank(b) })
	return fits
}

// elsewhere suggests those partitions, or returns "".
func elsewhere(sub *subject, wanted func(Fit) bool) string {
	names := fit.Names(otherHomes(sub, wanted))
	switch len(names) {
	case 0:
		return ""
	case 1:
		return "--partition=" + names[0]
	default:
		return fmt.Sprintf("--partition=%s (it also fits %s)", names[0], phrase.SomeOf(names[1:], "and"))
	}
}

func anywhere(Fit) bool { return true }

func useOneOf(ways []string, otherwise string) string {
	if ways = slices.DeleteFunc(ways, func(way string) bool { return way == "" }); len(ways) == 0 {
		return otherwise
	}
	return "use " + strings.Join(ways, ", or ")
}

func neverFitsCheck() Check {
	return Check{ID: "never-fits", Level: site.Error, needsCluster: true, run: neverFits,
		Summary: "no node or limit admits the job",
		Explanation: "Slurm refuses such a job with \"Requested node configuration is not available\", or lets it wait for ever. " +
			"gsub names the limit, the largest value that fits, and the partitions where the job would fit as it is. " +
			"--gres, --gpus-per-node and --mem are for each node, not for the job."}
}

func neverFits(sub *subject) []Finding {
	if len(sub.mayGo) == 0 && len(sub.Final.Partitions) == 0 {
		return []Finding{{Message: "this cluster has no default partition, and the job names none", Refused: true,
			Fix: useOneOf([]string{elsewhere(sub, anywhere)}, "name one with --partition; 'gsub free' lists them")}}
	}
	f, refused, found := blocker(sub)
	if !found || f.Obstacle.Limit == LimitAccess || demandsGPU(sub, f) {
		return nil
	}
	finding := Finding{Origin: causeOf(sub, f.Obstacle.Limit), Message: f.Obstacle.Text, Refused: refused}
	if f.Obstacle.Limit == LimitState && !refused {
		finding.Level, finding.Message = site.Warn, finding.Message+": the job waits until that changes"
	} else if fit.AnyOK(sub.Fits) {
		finding.Message += ", so Slurm refuses the whole list of partitions"
	}
	passes := func(r *job.Request) bool { return fit.In(sub.Cluster, r, f.Partition).OK() }
	ways := []string{lower(sub, &finding, f.Obstacle.Limit, passes)}
	if gpus := job.CountGPUs(sub.Final.GRESPerNode); f.Obstacle.Limit == LimitGRES && len(sub.Final.GRESPerNode) == 1 && gpus > 0 {
		finding.Message += "; --gres and --gpus-per-node count per node"
		total := option("gpus", writeGRES(sub.Final.GRESPerNode, gpus, false))
		if sub.Final.MinNodes > 1 && passes(sub.Final.Without("gres", "gpus-per-node").With(total)) {
			ways = append(ways, total.String()+" for that many in all")
		}
	}
	if ways[0] == "" {
		ways[0] = lowerSeveral(sub, f)
	}
	otherwise := "ask for less; 'gsub free' shows what each partition allows"
	if f.Obstacle.Limit == LimitFeatures || f.Obstacle.Limit == LimitGRESKind || sub.Final.Has("nodelist") {
		otherwise = "ask for other nodes; 'sinfo -o \"%P %N %f %G\"' lists them"
	}
	finding.Fix = useOneOf(append(ways, elsewhere(sub, anywhere)), otherwise)
	return []Finding{finding}
}

// causeOf returns where the user asked for what a limit is about.
func causeOf(sub *subject, limit Limit) job.Origin {
	names := map[Limit][]string{
		LimitTime:     {"time"},
		LimitTasks:    {"ntasks"},
		LimitNodes:    {"nodelist", "nodes", "exclude"},
		LimitFeatures: {"constraint", "sockets-per-node", "cores-per-socket", "extra-node-info"},
		LimitGRES:     {"gres", "gpus", "gpus-per-node", "gpus-per-task"},
		LimitCPUs:     {"cpus-per-task", "cpus-per-gpu", "ntasks-per-node", "ntasks", "exclusive"},
		LimitMemory:   {"mem", "mem-per-cpu", "mem-per-gpu"},
	}[limit]
	if origin := sub.originOf(append(names, "partition")...); origin.Source != 0 || limit != LimitGRESKind {
		return origin
	}
	return sub.gpuOrigin()
}

func noAccessCheck() Check {
	return Check{ID: "no-access", Level: site.Error, needsCluster: true, run: noAccess,
		Summary: "a partition, account or QOS is closed to you",
		Explanation: "Partitions admit certain groups, accounts and QOS. Slurm refuses a job that is not among them, or accepts it " +
			"and never starts it. It is a warning where another partition on the job's list is open."}
}

func noAccess(sub *subject) []Finding {
	finding := func(f Fit) Finding {
		return Finding{Origin: sub.originOf(f.Obstacle.Option, "partition"), Message: f.Obstacle.Text,
			Fix: useOneOf([]string{otherIdentity(sub, f), elsewhere(sub, anywhere)}, "ask the administrators for access")}
	}
	if f, refused, found := blocker(sub); found && f.Obstacle.Limit == LimitAccess {
		fatal := finding(f)
		fatal.Refused = refused
		return []Finding{fatal}
	}
	var findings []Finding
	for _, f := range sub.Fits {
		if f.Access == fit.No && f.Obstacle.Limit == LimitAccess && len(sub.Fits) > 1 && len(unknownValues(sub)) == 0 {
			mild := finding(f)
			mild.Level, mild.Fix = site.Warn, "drop "+f.Partition.Name+" from --partition"
			findings = append(findings, mild)
		}
	}
	return findings
}

// otherIdentity suggests an account or QOS of the user's own that opens the partition, or returns "".
func otherIdentity(sub *subject, f Fit) string {
	for _, a := range sub.Cluster.User.Associations {
		tries := []job.Option{option("account", a.Account)}
		for _, name := range a.QOS {
			tries = append(tries, option("qos", name))
		}
		for _, o := range tries {
			if fit.In(sub.Cluster, sub.Final.With(o), f.Partition).Access == fit.Yes {
				return o.String()
			}
		}
	}
	return ""
}
