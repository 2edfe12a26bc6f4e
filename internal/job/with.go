package job

import "slices"

// With returns a copy in which the options are in force, as if sbatch met them last.
// Options, Replaced and Resources are derived again, and so are the faults and the
// Unknown that come from values and rivals. As in sbatch, a bad value stays a fault
// when it is replaced.
func (r *Request) With(options ...Option) *Request {
	return r.derive(slices.Concat(r.history(), options))
}

// Without returns a copy in which the named options were never used, in any source.
func (r *Request) Without(names ...string) *Request {
	return r.derive(slices.DeleteFunc(slices.Clone(r.history()), func(use Option) bool {
		return slices.Contains(names, use.Name)
	}))
}

// history falls back on Options for a request that was written as a literal.
func (r *Request) history() []Option {
	if len(r.uses) > 0 {
		return r.uses
	}
	return r.InOrder()
}

func (r *Request) derive(uses []Option) *Request {
	const usualOptions = 32
	next := *r
	next.uses = uses
	next.Options = make(map[string]Option, min(len(uses), usualOptions))
	next.Replaced = nil
	next.Resources = Resources{}
	next.Faults = slices.DeleteFunc(slices.Clone(r.Faults), func(fault Fault) bool { return fault.derived })
	if r.derivedUnknown {
		next.Unknown, next.derivedUnknown = "", false
	}

	d := derivation{Request: &next}
	for _, use := range uses {
		d.apply(use)
	}
	d.settleRivals()
	d.settleHint()
	d.settleMemory()
	d.settleGRES()
	d.settleCPUs()
	d.settlePlace()
	d.settleNodes()
	return &next
}

// A derivation works out what a request's options mean, in sbatch's order.
type derivation struct {
	*Request

	nodeSizes bool // -N lists the sizes that will do
	plane     int
	segment   int
	taskCPUs  int // from --tres-per-task
}

func (d *derivation) apply(use Option) {
	d.drop(use.Name)
	if use.Off {
		return
	}
	problem := d.read(use)
	d.report(use, problem)
	if problem == nil || use.Origin.Source != FromDefaults {
		d.Options[use.Name] = use
	}
}

// drop takes the named options out of force.
func (d *derivation) drop(names ...string) {
	for _, name := range names {
		if loser, ok := d.Options[name]; ok {
			d.Replaced = append(d.Replaced, loser)
			delete(d.Options, name)
		}
	}
}

func (d *derivation) report(use Option, problem *flaw) {
	if problem == nil {
		return
	}
	message := use.typed() + " " + problem.text
	// The plugin that reads the defaults file carries on after most bad values.
	if problem.unsure || use.Origin.Source == FromDefaults {
		d.giveUp(message)
		return
	}
	if cause := HiddenCause(use.Value, use.Origin); cause != "" {
		message += " (" + cause + ")"
	}
	fault := Fault{Kind: BadValue, Origin: use.Origin, Word: use.String(), Message: message, derived: true}
	d.Faults = append(d.Faults, fault)
}

func (d *derivation) giveUp(why string) {
	if d.Unknown == "" {
		d.Unknown, d.derivedUnknown = why, true
	}
}

// typed gives the option for a message, in the form in which the user wrote it.
func (o Option) typed() string {
	name := "--" + o.Name
	if o.Origin.Source == FromEnvironment && o.Origin.Name != "" {
		name = o.Origin.Name
	}
	if !o.HasValue {
		return name
	}
	return name + "=" + Printable(o.Value)
}
