package doctor

import (
	"context"

	"gsub/cmd/internal/export"
	"gsub/internal/phrase"
)

// checkExport says which parts of an installed export have stood down, where the script can be read.
func (d *doctor) checkExport() (found []diagnosis) {
	if d.snapshot == nil {
		return nil
	}
	status := export.Inspect(context.Background(), d.Setup, d.snapshot)
	if status == nil {
		return nil
	}
	for _, doubt := range status.Doubts {
		if doubt.Part == export.Plugin {
			return []diagnosis{{notable, status.Path + " is gsub's export, but " + doubt.Text, doubt.Fix}}
		}
		found = append(found, diagnosis{faulty, status.Path + ": " + doubt.Text, doubt.Fix})
	}
	var unenforced []string
	for _, omission := range status.Unenforced {
		unenforced = append(unenforced, omission.Denial)
		const remedy = "it binds only jobs that go through gsub; use a setting of Slurm's, such as AllowGroups"
		found = append(found, diagnosis{notable, omission.Text, remedy})
	}
	switch {
	case len(status.Doubts) > 0:
		return found
	case !status.Enforce:
		return append(found, fine("%s only logs, and is up to date", status.Path))
	case len(unenforced) > 0:
		names := phrase.SomeOf(unenforced, "and")
		return append(found, fine("%s is up to date, and applies the rules other than %s", status.Path, names))
	default:
		return append(found, fine("%s enforces the rules, and is up to date", status.Path))
	}
}
