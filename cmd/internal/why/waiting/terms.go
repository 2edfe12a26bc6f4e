package waiting

import "strings"

// The kinds of dependency that gsub tells apart.
const (
	AfterOK    = "afterok"
	AfterNotOK = "afternotok"
	AfterAny   = "afterany"
	AfterCorr  = "aftercorr"
	Singleton  = "singleton"
)

// Term is one condition on one job.
type Term struct {
	Kind   string
	ID     string // 7, 7_3, or 7_* for a whole array; "" for a singleton
	Delay  string // minutes, for "after"
	Failed bool   // the controller has found that it can never be met
}

// Dependency is what a job waits for.
type Dependency struct {
	Terms     []Term
	AnyWillDo bool
}

// ParseDependency reads a dependency as sbatch takes it, or as squeue shows it.
func ParseDependency(text string) Dependency {
	d := Dependency{AnyWillDo: strings.Contains(text, "?")}
	for item := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' || c == '?' }) {
		condition, verdict, _ := strings.Cut(item, "(")
		kind, ids, hasIDs := strings.Cut(condition, ":")
		if !hasIDs && kind != Singleton {
			kind, ids = AfterAny, condition
		}
		for id := range strings.SplitSeq(ids, ":") {
			term := Term{Kind: kind, Failed: verdict == "failed)"}
			term.ID, term.Delay, _ = strings.Cut(id, "+")
			d.Terms = append(d.Terms, term)
		}
	}
	return d
}

// Family is the id of the job or the array that the term names.
func (t Term) Family() string {
	family, _, _ := strings.Cut(t.ID, "_")
	return family
}

// String writes the term as sbatch and scontrol take it.
func (t Term) String() string {
	switch id := strings.TrimSuffix(t.ID, "_*"); {
	case id == "":
		return t.Kind
	case t.Delay != "":
		return t.Kind + ":" + id + "+" + t.Delay
	default:
		return t.Kind + ":" + id
	}
}
