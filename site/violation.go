package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/job"
)

// Violation is how a job breaks a rule.
type Violation struct {
	Message string     // gsub's own words, with the job's value and the limit; the rule's Message is not in it
	Fix     string     // what to type instead: the rule's Fix, if it has one
	Origin  job.Origin // of the offending option, or zero
}

// Broken reports whether the job is known to break the rule, and how.
// Of a list of partitions, any member may match When, and all must meet Require.
func (r *Rule) Broken(f *Facts) (Violation, bool) {
	if r.Level == Off || !r.When.selects(f) {
		return Violation{}, false
	}
	violation, broken := r.violation(f)
	if broken {
		violation.Fix = cmp.Or(r.Fix, violation.Fix)
	}
	return violation, broken
}

func (r *Rule) violation(f *Facts) (Violation, bool) {
	if len(r.Require) == 0 {
		return r.offence(f), true
	}
	for i := range r.Require {
		t := &r.Require[i]
		if t.Key == PartitionName {
			if refused := slices.IndexFunc(f.Partitions, func(name string) bool { return !t.Accepts(name) }); refused >= 0 {
				return wrongName(t, f, f.Partitions[refused], t.Wanted()), true
			}
		} else if t.match(f) == job.No {
			return r.orElsewhere(r.explain(t, f, true), f), true
		}
	}
	return Violation{}, false
}

// NoticeForAll explains a rule that has neither When nor Require.
const NoticeForAll = "this site has a notice for every job"

// offence explains a rule without Require.
func (r *Rule) offence(f *Facts) Violation {
	t := r.Offence()
	switch {
	case t == nil:
		return Violation{Message: NoticeForAll}
	case t.Key == PartitionName:
		return wrongName(t, f, f.Partitions[slices.IndexFunc(f.Partitions, t.Accepts)], negatedNames(t))
	default:
		return r.orElsewhere(r.explain(t, f, false), f)
	}
}

// Offence returns the term of When that a user can most easily escape, or nil if there is none.
// A rule without Require is explained by it.
func (r *Rule) Offence() *Term {
	var easiest *Term
	for i := range r.When {
		if t := &r.When[i]; easiest == nil || t.ease() > easiest.ease() {
			easiest = t
		}
	}
	return easiest
}

// ease ranks a term by how readily a user can change what it is about.
func (t *Term) ease() int {
	switch {
	case t.Key >= JobName:
		return 6
	case t.Key == Dir:
		return 5
	case t.Key.IsOfNode(), t.Key.Numeric() && t.Key != GPUs:
		return 4
	case t.Key == GPUs && t.Admits(0):
		return 3
	case t.Key == GPUs:
		return 1
	case t.Key == User || t.Key == Group:
		return 0
	default:
		return 2
	}
}

// orElsewhere names the other way out of a rule that holds only in some partitions.
func (r *Rule) orElsewhere(v Violation, f *Facts) Violation {
	t := r.When.Term(PartitionName)
	if t == nil {
		return v
	}
	name := f.Partitions[slices.IndexFunc(f.Partitions, t.Accepts)]
	v.Message += fmt.Sprintf(" in partition %q", name)
	v.Fix = orAnotherPartition(v.Fix)
	if option, given := f.option("partition"); given && v.Origin == (job.Origin{}) {
		v.Origin = option.Origin
	}
	return v
}

func orAnotherPartition(fix string) string {
	switch {
	case fix == askForAccess:
		return "choose another --partition, or " + askForAccess
	case strings.Contains(fix, "--partition"):
		return fix
	default:
		return fix + ", or choose another --partition"
	}
}

const askForAccess = "ask the cluster's administrators for access"

// explain says how to make a term hold or, if it is not wanted, fail.
func (r *Rule) explain(t *Term, f *Facts, wanted bool) Violation {
	switch {
	case t.Key.IsOfNode():
		return r.wrongNode(t, f, wanted)
	case t.Key == Interactive && t.Accepts("true") == wanted:
		return Violation{Message: "this job may not be a batch job", Fix: "run it with srun or salloc"}
	case t.Key == Interactive:
		return Violation{Message: "this job may not be interactive", Fix: "submit it with sbatch"}
	case t.Key.Numeric():
		return wrongAmount(t, f, wanted)
	case t.Key == Given || t.Key == Absent:
		if option, given := f.option(t.Names...); given {
			return Violation{Message: "--" + option.Name + " is not allowed", Fix: removal(option), Origin: option.Origin}
		}
		options := dashed(t.Names)
		return Violation{Message: "this job needs " + either(options), Fix: "add " + either(options)}
	case t.Key == User || t.Key == Group:
		return Violation{Message: "you may not run this job", Fix: askForAccess}
	}
	word, _ := f.word(t)
	if wanted {
		return wrongName(t, f, word, t.Wanted())
	}
	return wrongName(t, f, word, negatedNames(t))
}

// wrongNode explains a kind of node that the job may not have.
func (r *Rule) wrongNode(t *Term, f *Facts, wanted bool) Violation {
	option, _ := f.option("nodelist", "constraint", "partition")
	v := Violation{
		Message: "this job may not run on " + t.describe(),
		Fix:     "leave out the --nodelist, --constraint or --partition that keeps it from other nodes, or ask for less",
		Origin:  option.Origin,
	}
	if wanted {
		v.Message = "this job may run only on " + t.describe()
	}
	gpus := r.When.Term(GPUs)
	if gpus != nil && !gpus.Admits(1) && gpus.Admits(0) {
		v.Fix = "ask for a GPU, or " + v.Fix
	}
	return v
}

func negatedNames(t *Term) []string {
	var names []string
	for _, glob := range t.Names {
		if name, negated := strings.CutPrefix(glob, "!"); negated {
			names = append(names, name)
		}
	}
	return names
}

func removal(option job.Option) string {
	if option.Origin.Source == job.FromEnvironment {
		return "unset " + option.Origin.Name
	}
	return "remove " + option.String()
}

// wrongName explains a name that is not allowed, given the globs of those that are.
func wrongName(t *Term, f *Facts, name string, allowed []string) Violation {
	noun, spelling, options := t.Noun(), "--"+t.Key.String()+"=", []string{t.Key.String()}
	switch t.Key {
	case GPUType:
		spelling, options = "the GPU type ", GPUs.options()
	case Dir:
		spelling, options = "--chdir=", []string{"chdir"}
	case JobName:
		spelling, options = "--job-name=", []string{"job-name"}
	case OptionValue:
		spelling, options = "--"+t.Option+"=", []string{t.Option}
	default:
	}
	option, given := f.option(options...)
	v := Violation{Message: fmt.Sprintf("the %s %q is not allowed", noun, name), Origin: option.Origin}
	if name == "" {
		v.Message = "this job needs a value for " + noun
	} else if t.Key == OptionValue {
		v.Message = option.String() + " is not allowed"
	}
	var choices []string
	for _, glob := range allowed {
		if IsGlob(glob) {
			choices = append(choices, "any "+noun+" that matches "+glob)
		} else if glob != "" {
			choices = append(choices, spelling+glob)
		}
	}
	switch {
	case len(choices) > 0:
		v.Fix = "use " + either(choices)
	case t.Key == OptionValue && given:
		v.Fix = removal(option) + ", or give it another value"
	default:
		v.Fix = "choose another " + noun + " with --" + cmp.Or(option.Name, options[0])
	}
	return v
}
