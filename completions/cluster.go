package completions

import (
	"slices"
	"strings"

	"gsub/advise/vacancy"
	"gsub/internal/job"
)

func (q *question) partitions(typed string) Answer {
	var all []Candidate
	inList, wantsGPU := strings.Contains(typed, ","), q.request.WantsGPU()
	for _, a := range vacancy.Count(q.cluster, q.src.Rules, q.request) {
		fit, needs := q.amend(q.request, a.Fit)
		spoilsList := inList && needs != "" && a.Fit.RefusesList()
		if !fit.OK() || (a.Leftover && wantsGPU) || spoilsList {
			continue
		}
		p := fit.Partition
		all = append(all, Candidate{p.Name, sentence(when(needs != "", "needs"+needs), when(!fit.Now(), "no room now"),
			describeFree(a, wantsGPU), describeLimit(p.MaxTime), when(p.Default, "default"))})
	}
	return listed(typed, ",", all)
}

// features completes the last name in an expression, with those that go with the names that are and-ed to it.
func (q *question) features(typed string) Answer {
	const operators = "&,|()[]"
	head, last := cutLast(typed, operators)
	_, required := cutLast(head, "|()[]")
	required = strings.TrimLeft(strings.ReplaceAll(required, ",", "&"), "&")
	if q.option != "constraint" && q.request.Constraint != "" {
		required = q.request.Constraint + "&" + required
	}
	var all []Candidate
	for _, feature := range q.cluster.Features() {
		if !strings.HasPrefix(feature, last) {
			continue
		}
		if places := q.places(with(q.request, "constraint", required+feature)); len(places) > 0 {
			all = append(all, Candidate{feature, describeFree(q.free(places), q.request.WantsGPU())})
		}
	}
	return listed(typed, operators, all)
}

func (q *question) accounts(string) Answer {
	var a Answer
	for _, name := range q.cluster.User.Accounts() {
		if places := q.try(name); len(places) > 0 {
			a.Candidates = append(a.Candidates, Candidate{name,
				sentence(when(name == q.cluster.User.DefaultAccount, "default"),
					describeFree(q.free(places), q.request.WantsGPU()))})
		}
	}
	return a
}

func (q *question) qualities(typed string) Answer {
	own := q.ownQOS()
	var all []Candidate
	for _, qos := range q.cluster.QOS {
		if len(own) > 0 && q.cluster.Settings.Enforces("qos") && !slices.Contains(own, qos.Name) {
			continue
		}
		if places := q.try(qos.Name); len(places) > 0 {
			all = append(all, Candidate{qos.Name, sentence(describeLimit(qos.MaxWall),
				describeFree(q.free(places), q.request.WantsGPU()))})
		}
	}
	return listed(typed, ",", all)
}

func (q *question) reservations(string) Answer {
	var a Answer
	for _, r := range q.src.Reservations() {
		reserved, _ := job.ParseHosts(r.Nodes) // one of licenses alone has none
		usable := slices.ContainsFunc(q.classes(q.try(r.Name)), func(class int) bool {
			nodes, _ := job.ParseHosts(q.cluster.Classes[class].Nodes)
			return reserved.Len() == 0 || nodes.Minus(reserved).Len() < nodes.Len()
		})
		if usable && r.Admits(&q.cluster.User, q.request.Account) {
			const asSlurmWrites = "2006-01-02T15:04:05"
			from := r.From.Local().Format(asSlurmWrites)
			until := r.Until.Local().Format(asSlurmWrites)
			about := sentence(when(!r.Active, "from "+from), "until "+until, r.Nodes)
			a.Candidates = append(a.Candidates, Candidate{r.Name, about})
		}
	}
	return a
}

func usualTimes() []job.Minutes {
	return []job.Minutes{10, 30, job.Hour, 4 * job.Hour, 12 * job.Hour, job.Day, 2 * job.Day, 7 * job.Day}
}

// times offers the usual limits and the partitions' own.
func (q *question) times(string) Answer {
	limits := usualTimes()
	for _, fit := range q.places(q.request) {
		if most := fit.Partition.MaxTime; most > 0 && most != job.Unlimited {
			limits = append(limits, most)
		}
	}
	slices.Sort(limits)
	var a Answer
	for _, limit := range slices.Compact(limits) {
		if len(q.try(limit.String())) > 0 {
			a.Candidates = append(a.Candidates, Candidate{limit.String(), limit.Human()})
		}
	}
	return a
}
