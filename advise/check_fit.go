package advise

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/site"
)

// blocker returns the fit that keeps the job from ever starting, and whether sbatch refuses the job for it.
func (p *planner) blocker() (f Fit, refused, found bool) {
	if len(p.mayGo) == 0 || len(p.unknownValues()) > 0 {
		return f, false, false
	}
	sinks := func(f Fit) bool { return !f.OK() && f.Obstacle.Sinks }
	if i := slices.IndexFunc(p.Fits, sinks); i >= 0 && len(p.Fits) > 1 {
		return p.Fits[i], true, true
	}
	if anyOK(p.mayGo) {
		return f, false, false
	}
	// The partition whose nodes come closest has the most to say; a limit on time or size is met only past the nodes'.
	closeness := func(f Fit) int {
		if f.Obstacle.Limit >= LimitTime && f.Obstacle.Limit <= LimitNodes {
			return int(LimitMemory + f.Obstacle.Limit)
		}
		return int(f.Obstacle.Limit)
	}
	f = slices.MaxFunc(p.mayGo, func(a, b Fit) int { return closeness(a) - closeness(b) })
	return f, len(p.mayGo) == 1 && f.Obstacle.Refused, true
}

// otherHomes lists the partitions in which the job fits as it is, the best first.
func (p *planner) otherHomes(wanted func(Fit) bool) []Fit {
	r := p.Request
	fits := slices.DeleteFunc(Everywhere(p.Cluster, r), func(f Fit) bool {
		return !f.OK() || f.access != yes && p.isPrivate(f.Partition) || !wanted(f) || r.WantsGPU() && p.isLeftover(f.Partition)
	})
	fits = preferring(fits, func(f Fit) bool { return r.WantsGPU() || !p.isGPUOnly(f.Partition) })
	rank := func(f Fit) (rank int) {
		for _, worse := range []bool{!p.isOrdinary(f.Partition), isShort(f.Partition), p.Cluster.HasGPUNodes(f.Partition) && p.Cluster.HasCPUNodes(f.Partition)} {
			if rank *= 2; worse {
				rank++
			}
		}
		return rank
	}
	slices.SortStableFunc(fits, func(a, b Fit) int { return rank(a) - rank(b) })
	return fits
}

// elsewhere suggests those partitions, or returns "".
func (p *planner) elsewhere(wanted func(Fit) bool) string {
	names := partitionNames(p.otherHomes(wanted))
	switch len(names) {
	case 0:
		return ""
	case 1:
		return "--partition=" + names[0]
	default:
		return fmt.Sprintf("--partition=%s (it also fits %s)", names[0], someOf(names[1:], "and"))
	}
}

func anywhere(Fit) bool { return true }

func useOneOf(ways []string, otherwise string) string {
	if ways = slices.DeleteFunc(ways, func(way string) bool { return way == "" }); len(ways) == 0 {
		return otherwise
	}
	return "use " + strings.Join(ways, ", or ")
}

func (p *planner) neverFits() []Finding {
	if len(p.mayGo) == 0 && len(p.Final.Partitions) == 0 {
		return []Finding{{Message: "this cluster has no default partition, and the job names none", Refused: true,
			Fix: useOneOf([]string{p.elsewhere(anywhere)}, "name one with --partition; 'gsub free' lists them")}}
	}
	f, refused, found := p.blocker()
	if !found || f.Obstacle.Limit == LimitAccess || p.demandsGPU(f) {
		return nil
	}
	finding := Finding{Origin: p.causeOf(f.Obstacle.Limit), Message: f.Obstacle.Text, Refused: refused}
	if f.Obstacle.Limit == LimitState && !refused {
		finding.Level, finding.Message = site.Warn, finding.Message+": the job waits until that changes"
	} else if anyOK(p.Fits) {
		finding.Message += ", so Slurm refuses the whole list of partitions"
	}
	passes := func(r *job.Request) bool { return FitIn(p.Cluster, r, f.Partition).OK() }
	ways := []string{p.lower(&finding, f.Obstacle.Limit, passes)}
	if gpus := countGPUs(p.Final.GRESPerNode); f.Obstacle.Limit == LimitGRES && len(p.Final.GRESPerNode) == 1 && gpus > 0 {
		finding.Message += "; --gres and --gpus-per-node count per node"
		total := option("gpus", writeGRES(p.Final.GRESPerNode, gpus, false))
		if p.Final.MinNodes > 1 && passes(p.Final.Without("gres", "gpus-per-node").With(total)) {
			ways = append(ways, total.String()+" for that many in all")
		}
	}
	if ways[0] == "" {
		ways[0] = p.lowerSeveral(f)
	}
	otherwise := "ask for less; 'gsub free' shows what each partition allows"
	if f.Obstacle.Limit == LimitFeatures || f.Obstacle.Limit == LimitGRESKind || p.Final.Has("nodelist") {
		otherwise = "ask for other nodes; 'sinfo -o \"%P %N %f %G\"' lists them"
	}
	finding.Fix = useOneOf(append(ways, p.elsewhere(anywhere)), otherwise)
	return []Finding{finding}
}

// causeOf returns where the user asked for what a limit is about.
func (p *planner) causeOf(limit Limit) job.Origin {
	names := map[Limit][]string{
		LimitTime:     {"time"},
		LimitTasks:    {"ntasks"},
		LimitNodes:    {"nodelist", "nodes", "exclude"},
		LimitFeatures: {"constraint", "sockets-per-node", "cores-per-socket", "extra-node-info"},
		LimitGRES:     {"gres", "gpus", "gpus-per-node", "gpus-per-task"},
		LimitCPUs:     {"cpus-per-task", "cpus-per-gpu", "ntasks-per-node", "ntasks", "exclusive"},
		LimitMemory:   {"mem", "mem-per-cpu", "mem-per-gpu"},
	}[limit]
	if origin := p.originOf(append(names, "partition")...); origin.Source != 0 || limit != LimitGRESKind {
		return origin
	}
	return p.gpuOrigin()
}

func (p *planner) noAccess() []Finding {
	finding := func(f Fit) Finding {
		return Finding{Origin: p.originOf(f.Obstacle.option, "partition"), Message: f.Obstacle.Text,
			Fix: useOneOf([]string{p.otherIdentity(f), p.elsewhere(anywhere)}, "ask the administrators for access")}
	}
	if f, refused, found := p.blocker(); found && f.Obstacle.Limit == LimitAccess {
		fatal := finding(f)
		fatal.Refused = refused
		return []Finding{fatal}
	}
	var findings []Finding
	for _, f := range p.Fits {
		if f.access == no && f.Obstacle.Limit == LimitAccess && len(p.Fits) > 1 && len(p.unknownValues()) == 0 {
			mild := finding(f)
			mild.Level, mild.Fix = site.Warn, "drop "+f.Partition.Name+" from --partition"
			findings = append(findings, mild)
		}
	}
	return findings
}

// otherIdentity suggests an account or QOS of the user's own that opens the partition, or returns "".
func (p *planner) otherIdentity(f Fit) string {
	for _, a := range p.Cluster.User.Associations {
		tries := []job.Option{option("account", a.Account)}
		for _, name := range a.QOS {
			tries = append(tries, option("qos", name))
		}
		for _, o := range tries {
			if open, _ := access(p.Cluster, p.Final.With(o), f.Partition); open == yes {
				return o.String()
			}
		}
	}
	return ""
}
