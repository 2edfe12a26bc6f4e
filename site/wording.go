package site

import "math"

// Placeholder stands in a Wording for the job's own amount or name.
const Placeholder = "<value>"

// Wording is a Violation as far as it can be written without the job, for the exported script to complete.
type Wording struct {
	Message, Fix string

	// The rest is for an amount that the job can change.
	Advice  map[float64]string // how the fix begins, for each limit that it may name
	Noun    string             // what follows any other amount
	Options []string           // those that the fix may scale, the most direct first
	Direct  string             // the option that it gives if none of those will do
	Rivals  []string           // the options that Direct replaces
	OrElse  string             // how the fix ends
}

// Wording explains one term of the rule: one of Require or, without that, the Offence.
func (r *Rule) Wording(t *Term) Wording {
	wanted := len(r.Require) > 0
	var w Wording
	if t.Key.Numeric() && !t.Key.IsOfNode() {
		w = t.amountWording(wanted)
	} else {
		v := r.explainWithoutJob(t, wanted)
		w = Wording{Message: v.Message, Fix: v.Fix}
	}
	if r.When.Term(PartitionName) == nil || t.Key == PartitionName {
		return w
	}
	w.Message += " in this partition"
	if w.Advice != nil {
		w.OrElse = orAnotherPartition("")
	} else {
		w.Fix = orAnotherPartition(w.Fix)
	}
	return w
}

func (r *Rule) explainWithoutJob(t *Term, wanted bool) Violation {
	isGiven := (t.Key == Absent && wanted) || (t.Key == Given && !wanted)
	switch {
	case isGiven:
		return Violation{Message: Placeholder + " is not allowed", Fix: "remove " + Placeholder}
	case t.Key == OptionValue && wanted:
		return Violation{Message: "this job needs " + t.describe(), Fix: wrongName(t, &Facts{}, "", t.Wanted()).Fix}
	case t.Key == OptionValue:
		option := "--" + t.Option + "=" + Placeholder
		return Violation{Message: option + " is not allowed", Fix: "remove " + option + ", or give it another value"}
	case t.Key.IsOfNode(), t.Key == Interactive, t.Key == Given, t.Key == Absent, t.Key == User, t.Key == Group:
		return r.explain(t, &Facts{}, wanted)
	case wanted:
		return wrongName(t, &Facts{}, Placeholder, t.Wanted())
	default:
		return wrongName(t, &Facts{}, Placeholder, negatedNames(t))
	}
}

func (t *Term) amountWording(wanted bool) Wording {
	w := Wording{
		Message: "this job has " + Placeholder + t.Key.noun(2) + t.demand(wanted, false),
		Fix:     "leave out --" + t.Key.options()[0],
		Advice:  map[float64]string{},
		Noun:    t.Key.noun(2),
		Options: t.Key.options(),
	}
	w.Direct, _ = t.Key.direct(&Facts{}, 0)
	if t.Key.excludesRivals() {
		w.Rivals = rivals(w.Direct)
	}
	allowed := t.allows(wanted)
	for _, limit := range t.Probes(0) {
		has := limit + 1 // a job that is sent to this limit has an amount on its other side
		if allowed(has) {
			has = limit - 1
		}
		if allowed(limit) && (!allowed(has) || limit != math.Trunc(limit)) {
			w.Advice[limit] = t.advice(has, limit, allowed)
		}
	}
	return w
}
