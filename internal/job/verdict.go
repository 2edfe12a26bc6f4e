package job

// Verdict is the answer to a question about a job, for which gsub may lack a fact.
type Verdict int

// The verdicts.
const (
	Unknown Verdict = iota
	No
	Yes
)

// VerdictOf is the verdict on something that is known.
func VerdictOf(isSo bool) Verdict {
	if isSo {
		return Yes
	}
	return No
}

// And is the verdict on both questions together.
func (v Verdict) And(other Verdict) Verdict {
	switch {
	case v == No || other == No:
		return No
	case v == Unknown || other == Unknown:
		return Unknown
	default:
		return Yes
	}
}

func (v Verdict) String() string { return [...]string{"unknown", "no", "yes"}[v] }
