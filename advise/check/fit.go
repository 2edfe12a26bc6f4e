package check

import (
	"fmt"
	"slices"
	"strings"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
	"gsub/site"
)

// Blocker returns the fit that keeps the job from ever starting, and whether sbatch refuses the job for it.
func Blocker(j *Job) (f fit.Fit, refused, found bool) {
	if len(j.MayGo) == 0 || len(unknownValues(j)) > 0 {
		return f, false, false
	}
	if i := slices.IndexFunc(j.Fits, fit.Fit.RefusesList); i >= 0 && len(j.Fits) > 1 {
		return j.Fits[i], true, true
	}
	if fit.AnyOK(j.MayGo) {
		return f, false, false
	}
	// The partition whose nodes come closest has the most to say; a limit on time or size is met only past the nodes'.
	closeness := func(f fit.Fit) int {
		if f.Obstacle.Limit >= fit.LimitTime && f.Obstacle.Limit <= fit.LimitNodes {
			return int(fit.LimitMemory + f.Obstacle.Limit)
		}
		return int(f.Obstacle.Limit)
	}
	f = slices.MaxFunc(j.MayGo, func(a, b fit.Fit) int { return closeness(a) - closeness(b) })
	return f, len(j.MayGo) == 1 && f.Obstacle.Refused, true
}

// OtherHomes lists the partitions in which the job fits as it is, the best first.
func OtherHomes(j *Job, wanted func(fit.Fit) bool) []fit.Fit {
	r := j.Request
	fits := slices.DeleteFunc(fit.Everywhere(j.Cluster, r), func(f fit.Fit) bool {
		return !f.OK() || f.Access != job.Yes && j.Layout.IsPrivate(f.Partition) || !wanted(f) || r.WantsGPU() && j.Layout.IsLeftover(f.Partition)
	})
	fits = view.Preferring(fits, func(f fit.Fit) bool { return r.WantsGPU() || j.Layout.Role(f.Partition) != layout.GPU })
	slices.SortStableFunc(fits, func(a, b fit.Fit) int { return j.Rank(a) - j.Rank(b) })
	return fits
}

// elsewhere suggests those partitions, or returns "".
func elsewhere(j *Job, wanted func(fit.Fit) bool) string {
	names := fit.Names(OtherHomes(j, wanted))
	switch len(names) {
	case 0:
		return ""
	case 1:
		return "--partition=" + names[0]
	default:
		return fmt.Sprintf("--partition=%s (it also fits %s)", names[0], phrase.SomeOf(names[1:], "and"))
	}
}

func anywhere(fit.Fit) bool { return true }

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

func neverFits(j *Job) []Finding {
	if len(j.MayGo) == 0 && len(j.Final.Partitions) == 0 {
		return []Finding{{Message: "this cluster has no default partition, and the job names none", Refused: true,
			Fix: useOneOf([]string{elsewhere(j, anywhere)}, "name one with --partition; 'gsub free' lists them")}}
	}
	f, refused, found := Blocker(j)
	if !found || f.Obstacle.Limit == fit.LimitAccess || demandsGPU(j, f) {
		return nil
	}
	finding := Finding{Origin: causeOf(j, f.Obstacle.Limit), Message: f.Obstacle.Text, Refused: refused}
	if f.Obstacle.Limit == fit.LimitState && !refused {
		finding.Level, finding.Message = site.Warn, finding.Message+": the job waits until that changes"
	} else if fit.AnyOK(j.Fits) {
		finding.Message += ", so Slurm refuses the whole list of partitions"
	}
	passes := func(r *job.Request) bool { return fit.In(j.Cluster, r, f.Partition).OK() }
	ways := []string{lower(j, &finding, f.Obstacle.Limit, passes)}
	if gpus := job.CountGPUs(j.Final.GRESPerNode); f.Obstacle.Limit == fit.LimitGRES && len(j.Final.GRESPerNode) == 1 && gpus > 0 {
		finding.Message += "; --gres and --gpus-per-node count per node"
		total := view.Option("gpus", view.WriteGRES(j.Final.GRESPerNode, gpus, false))
		if j.Final.MinNodes > 1 && passes(j.Final.Without("gres", "gpus-per-node").With(total)) {
			ways = append(ways, total.String()+" for that many in all")
		}
	}
	if ways[0] == "" {
		ways[0] = lowerSeveral(j, f)
	}
	otherwise := "ask for less; 'gsub free' shows what each partition allows"
	if f.Obstacle.Limit == fit.LimitFeatures || f.Obstacle.Limit == fit.LimitGRESKind || j.Final.Has("nodelist") {
		otherwise = "ask for other nodes; 'sinfo -o \"%P %N %f %G\"' lists them"
	}
	finding.Fix = useOneOf(append(ways, elsewhere(j, anywhere)), otherwise)
	return []Finding{finding}
}

// causeOf returns where the user asked for what a limit is about.
func causeOf(j *Job, limit fit.Limit) job.Origin {
	names := map[fit.Limit][]string{
		fit.LimitTime:     {"time"},
		fit.LimitTasks:    {"ntasks"},
		fit.LimitNodes:    {"nodelist", "nodes", "exclude"},
		fit.LimitFeatures: {"constraint", "sockets-per-node", "cores-per-socket", "extra-node-info"},
		fit.LimitGRES:     {"gres", "gpus", "gpus-per-node", "gpus-per-task"},
		fit.LimitCPUs:     {"cpus-per-task", "cpus-per-gpu", "ntasks-per-node", "ntasks", "exclusive"},
		fit.LimitMemory:   {"mem", "mem-per-cpu", "mem-per-gpu"},
	}[limit]
	if origin := j.OriginOf(append(names, "partition")...); origin.Source != 0 || limit != fit.LimitGRESKind {
		return origin
	}
	return j.GPUOrigin()
}

func noAccessCheck() Check {
	return Check{ID: "no-access", Level: site.Error, needsCluster: true, run: noAccess,
		Summary: "a partition, account or QOS is closed to you",
		Explanation: "Partitions admit certain groups, accounts and QOS. Slurm refuses a job that is not among them, or accepts it " +
			"and never starts it. It is a warning where another partition on the job's list is open."}
}

func noAccess(j *Job) []Finding {
	finding := func(f fit.Fit) Finding {
		return Finding{Origin: j.OriginOf(f.Obstacle.Option, "partition"), Message: f.Obstacle.Text,
			Fix: useOneOf([]string{otherIdentity(j, f), elsewhere(j, anywhere)}, "ask the administrators for access")}
	}
	if f, refused, found := Blocker(j); found && f.Obstacle.Limit == fit.LimitAccess {
		fatal := finding(f)
		fatal.Refused = refused
		return []Finding{fatal}
	}
	var findings []Finding
	for _, f := range j.Fits {
		if f.Access == job.No && f.Obstacle.Limit == fit.LimitAccess && len(j.Fits) > 1 && len(unknownValues(j)) == 0 {
			mild := finding(f)
			mild.Level, mild.Fix = site.Warn, "drop "+f.Partition.Name+" from --partition"
			findings = append(findings, mild)
		}
	}
	return findings
}

// otherIdentity suggests an account or QOS of the user's own that opens the partition, or returns "".
func otherIdentity(j *Job, f fit.Fit) string {
	for _, a := range j.Cluster.User.Associations {
		tries := []job.Option{view.Option("account", a.Account)}
		for _, name := range a.QOS {
			tries = append(tries, view.Option("qos", name))
		}
		for _, o := range tries {
			if fit.In(j.Cluster, j.Final.With(o), f.Partition).Access == job.Yes {
				return o.String()
			}
		}
	}
	return ""
}
