package check

import (
	"slices"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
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
	// The partition whose nodes come closest has the most to say.
	closeness := func(f fit.Fit) int {
		if hasSuitableNodes(f) {
			return int(fit.LimitMemory + f.Obstacle.Limit)
		}
		return int(f.Obstacle.Limit)
	}
	f = slices.MaxFunc(j.MayGo, func(a, b fit.Fit) int { return closeness(a) - closeness(b) })
	return f, len(j.MayGo) == 1 && f.Obstacle.Refused, true
}

// hasSuitableNodes reports whether only a limit on time or size stands in the job's way.
// Those come after the nodes' own.
func hasSuitableNodes(f fit.Fit) bool {
	return !f.OK() && f.Obstacle.Limit >= fit.LimitTime && f.Obstacle.Limit <= fit.LimitNodes
}

func neverFitsCheck() Check {
	return Check{
		ID: "never-fits", Level: site.Error, needsCluster: true, run: neverFits,
		Summary: "no node or limit admits the job",
		Explanation: "Slurm refuses such a job with \"Requested node configuration is not available\", or lets it wait " +
			"for ever. gsub names the limit, the largest value that fits, and the partitions where the job would fit " +
			"as it is. --gres, --gpus-per-node and --mem are for each node, not for the job.",
		Example: Example{Options: "--partition=cpu --cpus-per-task=40"},
	}
}

func neverFits(j *Job) []Finding {
	if len(j.MayGo) == 0 && len(j.Final.Partitions) == 0 {
		return []Finding{{
			Message: "this cluster has no default partition, and the job names none", Refused: true,
			Fix: useOneOf([]string{elsewhere(j, anywhere)}, "name one with --partition; 'gsub free' lists them"),
		}}
	}
	f, refused, found := Blocker(j)
	if !found || f.Obstacle.Limit == fit.LimitAccess || demandsGPU(j, f) {
		return nil
	}
	finding := Finding{Origin: causeOf(j, f.Obstacle.Limit), Message: f.Obstacle.Text, Refused: refused}
	if f.Obstacle.Limit == fit.LimitState && !refused {
		finding.Level = site.Warn
		finding.Message += ": the job waits until that changes"
	} else if fit.AnyOK(j.Fits) {
		finding.Message += ", so Slurm refuses the whole list of partitions"
	}
	ways := waysToFit(j, &finding, f)
	if ways[0] == "" {
		ways[0] = smallerElsewhere(j, &finding, f)
	}
	otherwise := "ask for less; 'gsub free' shows what each partition allows"
	if f.Obstacle.Limit == fit.LimitFeatures || f.Obstacle.Limit == fit.LimitGRESKind || j.Final.Has("nodelist") {
		otherwise = "ask for other nodes; 'sinfo -o \"%P %N %f %G\"' lists them"
	}
	finding.Fix = useOneOf(append(ways, elsewhere(j, anywhere)), otherwise)
	return []Finding{finding}
}

// waysToFit lists options with which the job would fit its partition. The first, which asks for less, may be "".
func waysToFit(j *Job, finding *Finding, f fit.Fit) []string {
	passes := func(r *job.Request) bool { return fit.In(j.Cluster, r, f.Partition).OK() }
	ways := []string{lower(j, finding, f.Obstacle.Limit, passes)}
	if ways[0] == "" {
		ways[0] = lowerSeveral(j, f)
	}
	gpus := job.CountGPUs(j.Final.GRESPerNode)
	if f.Obstacle.Limit != fit.LimitGRES || len(j.Final.GRESPerNode) != 1 || gpus == 0 {
		return ways
	}
	finding.Message += "; --gres and --gpus-per-node count per node"
	total := view.Option("gpus", view.WriteGRES(j.Final.GRESPerNode, gpus, false))
	if j.Final.MinNodes > 1 && passes(j.Final.Without("gres", "gpus-per-node").With(total)) {
		ways = append(ways, total.String()+" for that many in all")
	}
	return ways
}

// smallerElsewhere is for a job whose partition lacks its kind of node, while the partition that has them is kept
// from it by a limit. That limit is what the user must know, so it joins the finding. It returns the options, or "".
func smallerElsewhere(j *Job, finding *Finding, blocker fit.Fit) string {
	isSafe := func(f fit.Fit) bool { return !j.Layout.Preemptible(f.Partition) }
	if hasSuitableNodes(blocker) || blocker.Obstacle.Limit == fit.LimitState || len(OtherHomes(j, isSafe)) > 0 {
		return ""
	}
	hasTheGPUs := func(f fit.Fit) bool {
		return blocker.Obstacle.Limit == fit.LimitGRESKind && !f.OK() && f.Obstacle.Limit > fit.LimitGRESKind
	}
	closer := slices.Concat(offerable(j, hasSuitableNodes), offerable(j, hasTheGPUs))
	for _, f := range safeFirst(j, closer) {
		passes := func(r *job.Request) bool { return fit.In(j.Cluster, r, f.Partition).OK() }
		if less := lower(j, finding, f.Obstacle.Limit, passes); less != "" {
			finding.Message = f.Obstacle.Text + ", and " + finding.Message
			return "--partition=" + f.Partition.Name + " " + less + preemptionWarning(j, f)
		}
	}
	return ""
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
	return Check{
		ID: "no-access", Level: site.Error, needsCluster: true, run: noAccess,
		Summary: "a partition, account or QOS is closed to you",
		Explanation: "Partitions admit certain groups, accounts and QOS. Slurm refuses a job that is not among them, or " +
			"accepts it and never starts it. It is a warning where another partition on the job's list is open.",
		Example: Example{Given: "the partition gpu admits only the group adm", Options: "--partition=gpu --gpus=1"},
	}
}

func noAccess(j *Job) []Finding {
	if f, refused, found := Blocker(j); found && f.Obstacle.Limit == fit.LimitAccess {
		return []Finding{{
			Origin: j.OriginOf(f.Obstacle.Option, "partition"), Message: f.Obstacle.Text, Refused: refused,
			Fix: useOneOf([]string{otherIdentity(j, f), elsewhere(j, anywhere)}, "ask the administrators for access"),
		}}
	}
	if len(j.Fits) < 2 || len(unknownValues(j)) > 0 {
		return nil
	}
	var findings []Finding
	for _, f := range j.Fits {
		if f.Access == job.No && f.Obstacle.Limit == fit.LimitAccess {
			findings = append(findings, Finding{
				Level: site.Warn, Origin: j.OriginOf(f.Obstacle.Option, "partition"), Message: f.Obstacle.Text,
				Fix: "drop " + f.Partition.Name + " from --partition",
			})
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
