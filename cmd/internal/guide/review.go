package guide

import (
	"slices"
	"strings"

	"gsub/advise/check"
	"gsub/advise/offer"
	"gsub/internal/fit"
	"gsub/internal/phrase"
	"gsub/site"
)

// review shows the script until the user submits it, saves it or quits.
func review(in *interview) (Result, error) {
	for {
		in.draft = withoutNeedlessSkips(in.judge, in.draft)
		text, best := finalScript(in.judge, in.draft)
		in.view.Review(text, best)
		result, done, err := askWhatNow(in, text, best)
		if done || (err != nil && !in.refused(err)) {
			return result, err
		}
	}
}

func askWhatNow(in *interview, text string, best offer.Offer) (result Result, done bool, err error) {
	endWith := func(r Result) func() error {
		return func() error { result, done = r, true; return nil }
	}
	saveAnd := func(submit bool) func() error {
		return func() error {
			path, err := save(in, text)
			if err != nil {
				return err
			}
			return endWith(Result{Script: text, Saved: path, Submit: submit})()
		}
	}

	var actions []action
	forgotArray := strings.Contains(in.draft.command, "SLURM_ARRAY_TASK_ID") && !in.draft.has("array")
	if forgotArray {
		actions = append(actions, action{"make it an array", "else $SLURM_ARRAY_TASK_ID is empty", in.asking(askArray)})
	}
	canRun := best.Worst() < site.Error
	if canRun {
		actions = append(actions,
			action{"save and submit", in.draft.fileName(), saveAnd(true)},
			action{"submit only", "leaves no file", endWith(Result{Script: text, Submit: true})})
	}
	actions = append(actions, action{"save only", in.draft.fileName(), saveAnd(false)})
	actions = append(actions, borrowing(in, best)...)
	usual := 0
	if !canRun && !forgotArray {
		usual = len(actions) // "go back"
	}
	actions = append(actions,
		action{"go back", "change an answer, or the file's name", in.asking(goBack)},
		action{"more options", "an array, several nodes, a longer run, sbatch options", in.asking(askMore)},
		action{"quit", "", endWith(Result{})})
	err = in.menu("What now?", usual, actions...)
	return result, done, err
}

// borrowing offers the partitions in which a GPU job may preempt this one, where there are any for it.
func borrowing(in *interview, best offer.Offer) []action {
	other := in.draft
	other.borrows = !other.borrows
	take := func() error { in.draft = other; return nil }
	if in.draft.borrows {
		return []action{{"stop borrowing", "so that no GPU job preempts this one", take}}
	}
	without := fit.Names(fit.Usable(best.Fits))
	with := fit.Names(fit.Usable(in.judge.offer(other.placed(best)).Fits))
	gained := slices.DeleteFunc(with, func(name string) bool { return slices.Contains(without, name) })
	if len(gained) == 0 || best.Worst() >= site.Error {
		return nil
	}
	effect := "may start sooner in " + phrase.SomeOf(gained, "or") + ", but be stopped and restarted"
	return []action{{"borrow", effect, take}}
}

// withoutNeedlessSkips forgets each overruled warning that a later answer has cured.
func withoutNeedlessSkips(j judge, d draft) draft {
	skips := d.skips
	d.skips = nil
	findings := j.offer(d).Findings
	for _, id := range skips {
		if slices.ContainsFunc(findings, func(f check.Finding) bool { return f.ID == id }) {
			d = d.skipping(id)
		}
	}
	return d
}

// finalScript returns the script as it would be saved, and the decision on that very text.
func finalScript(j judge, d draft) (string, offer.Offer) {
	j.seesFiles = true
	first := j.offer(d)
	placed := d.placed(first)
	final := j.offer(placed)
	final.Stated = first.Stated
	return placed.text(), final
}

func goBack(in *interview) error {
	snapshot, r := in.judge.input.Cluster, in.judge.request(in.draft)
	var actions []action
	if in.draft.source == "" {
		actions = append(actions, action{"command", in.draft.command, in.asking(askCommandAgain)})
	}
	if len(snapshot.User.Accounts()) > 1 {
		actions = append(actions, action{"account", in.draft.value("account"), in.asking(askAccount, askResources)})
	}
	if mostGPUs(snapshot) > 0 {
		actions = append(actions, action{"GPUs", gpuWords(in.draft), in.asking(askResources)})
	}
	return in.menu("Change what?", 0, append(actions,
		action{"CPUs and memory", sizeWords(r), in.asking(askSize, askTime)},
		action{"time", r.Time.Human(), in.asking(askTime)},
		action{"name", in.draft.value("job-name"), in.asking(askName)},
		action{"file", in.draft.fileName(), func() error { return askFile(in, in.draft.fileName()) }},
		action{"nothing", "", nothing})...)
}

func askCommandAgain(in *interview) error {
	err := askCommand(in)
	if err != nil || in.draft.source == "" {
		return err
	}
	return askRequest(in) // the answer named a script, which has its own directives
}
