package site

import (
	"math"
	"strconv"
	"strings"

	"gsub/internal/job"
)

// wrongAmount explains a number that must be inside the term's ranges or, if they are not wanted, outside them.
// The exported script's explain.lua gives the same fix, and a test holds the two together.
func wrongAmount(t *Term, f *Facts, wanted bool) Violation {
	has := f.Amount(t.Key).Value
	allowed := t.allows(wanted)
	target, found := nearestAllowed(has, t.Probes(has), allowed)
	// 250.01G must not read as "250G, and the limit is 250G".
	exact := t.Key.isSize() && job.MiB(has).Human() == job.MiB(target).Human()
	option, _ := f.option(t.Key.options()...)
	v := Violation{Message: "this job has " + t.Key.amount(has, exact) + t.Key.noun(has), Origin: option.Origin}
	if t.Key == Time && job.Minutes(has) == job.Unlimited {
		v.Message = "this job has no time limit"
	}
	v.Message += t.demand(wanted, exact)
	v.Fix = "leave out --" + t.Key.options()[0]
	if found {
		v.Fix = t.advice(has, target, allowed) + retype(t.Key, f, target, allowed)
	}
	return v
}

// allows returns the test of an amount that a job can have, and that keeps the rule.
func (t *Term) allows(wanted bool) func(float64) bool {
	return func(x float64) bool {
		possible := x >= 1 || (x == 0 && t.Key.MayBeZero())
		return possible && t.Admits(x) == wanted
	}
}

// demand ends the sentence that gives the job's amount.
func (t *Term) demand(wanted, exact bool) string {
	if wanted {
		return ", and the site asks for " + t.limits(exact)
	}
	return ", which is not allowed"
}

// advice begins a fix: "use at most 16 CPUs for each GPU: ".
func (t *Term) advice(has, target float64, allowed func(float64) bool) string {
	bound := ""
	switch {
	case target < has && allowed(target-1) && target > 1:
		bound = "at most "
	case target > has && allowed(target+1):
		bound = "at least "
	}
	exact := t.Key.isSize() && job.MiB(target)%(job.GiB/2) != 0 // a rounded size might be past the limit
	return "use " + bound + t.Key.amount(target, exact) + t.Key.noun(target) + ": "
}

func nearestAllowed(to float64, amounts []float64, allowed func(float64) bool) (nearest float64, found bool) {
	for _, x := range amounts {
		if allowed(x) && (!found || math.Abs(x-to) < math.Abs(nearest-to)) {
			nearest, found = x, true
		}
	}
	return nearest, found
}

// retype gives the option that brings a fact to the target. Where it can, it scales the one that the user chose.
func retype(key Key, f *Facts, target float64, allowed func(float64) bool) string {
	has := f.Amount(key).Value
	round := math.Floor
	if target > has {
		round = math.Ceil
	}
	for _, name := range key.options() {
		option, given := f.option(name)
		prefix, value := cutAmount(option)
		if !given || value <= 0 || has == 0 {
			continue
		}
		if target == 0 {
			return removal(option)
		}
		for _, grain := range key.grains() {
			scaled := round(value*target/has/grain) * grain
			closeEnough := grain == 1 || scaled >= 10*grain
			if scaled > 0 && closeEnough && allowed(has*scaled/value) {
				return "--" + name + "=" + prefix + key.spell(scaled)
			}
		}
	}
	name, value := key.direct(f, target)
	text := "--" + name + "=" + key.spell(math.Ceil(value))
	rival, given := f.option(rivals(name)...)
	if given && rival.Name != name && key.excludesRivals() {
		text += " in place of --" + rival.Name
	}
	return text
}

// excludesRivals reports whether the option that sets the fact cannot stand beside those of its kind.
func (k Key) excludesRivals() bool { return k != Time && k != Nodes && k != Tasks }

// cutAmount splits an option's value before the count or size that ends it. The amount is 0 if there is none.
func cutAmount(option job.Option) (prefix string, amount float64) {
	if isSizeOption(option.Name) {
		size, _ := job.ParseHumanSize(canonicalValue(option.Name, option.Value))
		return "", float64(size)
	}
	cut := strings.LastIndexAny(option.Value, ":=") + 1
	count, err := strconv.Atoi(option.Value[cut:])
	isList := strings.Contains(option.Value, ",")
	isOtherGRES := option.Name == "gres" && !strings.HasPrefix(option.Value, job.GPU)
	if err != nil || option.Name == "time" || isList || isOtherGRES {
		return "", 0
	}
	return option.Value[:cut], float64(count)
}

// direct names an option that sets the fact whatever else was asked, and its value.
func (k Key) direct(f *Facts, target float64) (option string, value float64) {
	switch k {
	case CPUs:
		return "cpus-per-task", target / max(f.Tasks.Value, 1)
	case CPUsPerNode:
		_, given := f.option("cpus-per-task")
		if given && f.Request.CPUsPerTask > 0 && math.Mod(target, float64(f.Request.CPUsPerTask)) == 0 {
			return "ntasks-per-node", target / float64(f.Request.CPUsPerTask)
		}
		if f.Tasks.Value <= max(f.Nodes.Value, 1) {
			return "cpus-per-task", target
		}
		return "ntasks-per-node", target
	case Memory:
		return "mem", math.Floor(target / max(f.Nodes.Value, 1))
	case MemoryPerNode:
		return "mem", target
	case Tasks:
		return "ntasks", target
	default:
		return strings.ReplaceAll(k.String(), "_", "-"), target
	}
}

// options lists the options that decide a fact, the most direct first.
func (k Key) options() []string {
	switch {
	case k <= GPUsPerNode:
		return []string{"gpus", "gpus-per-node", "gres", "gpus-per-task", "gpus-per-socket"}
	case k <= CPUsPerGPU:
		return []string{
			"cpus-per-gpu", "cpus-per-task", "mincpus", "ntasks-per-gpu", "ntasks-per-node", "ntasks", "exclusive",
		}
	case k == Nodes:
		return []string{"nodes"}
	case k == Tasks:
		return []string{"ntasks", "ntasks-per-node"}
	case k.isSize():
		return []string{"mem", "mem-per-cpu", "mem-per-gpu"}
	default:
		return []string{"time"}
	}
}

// grains lists the units in which to suggest a value, the roundest first.
func (k Key) grains() []float64 {
	if k.isSize() {
		return []float64{float64(job.GiB), 1}
	}
	return []float64{1}
}
