package guide

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gsub/advise/check"
	"gsub/advise/offer"
	"gsub/internal/fit"
	"gsub/internal/phrase"
	"gsub/site"
)

// finish shows the result until the user submits it, saves it or quits.
func (g *Guide) finish() (Result, error) {
	for {
		text, offer := g.review()
		g.View.Review(text, offer)
		var result *Result
		end := func(save, submit bool) func() error {
			return func() (err error) {
				r := Result{Script: text, Submit: submit}
				if save {
					r.Saved, err = g.save(text)
				}
				if err == nil {
					result = &r
				}
				return err
			}
		}
		var actions []action
		if offer.Worst() < site.Error {
			actions = []action{{"save and submit", g.fileName(), end(true, true)}, {"submit only", "leaves no file", end(false, true)}}
		}
		actions = append(append(actions, action{"save only", g.fileName(), end(true, false)}), g.borrowing(offer)...)
		actions = append(actions, action{"go back", "change an answer, or the file's name", g.goBack},
			action{"more options", "a job array, several nodes, other sbatch options", g.askMore},
			action{"quit", "", func() error { result = &Result{}; return nil }})
		usual := 0
		if offer.Worst() >= site.Error {
			usual = 1
		}
		if strings.Contains(g.draft.command, "SLURM_ARRAY_TASK_ID") && !g.draft.has("array") {
			usual, actions = 0, slices.Insert(actions, 0, action{"make it an array", "else $SLURM_ARRAY_TASK_ID is empty", g.askArray})
		}
		if err := g.menu("What now?", usual, actions...); !g.refused(err) && err != nil {
			return Result{}, err
		}
		if result != nil {
			return *result, nil
		}
	}
}

// borrowing offers the partitions in which a GPU job may preempt this one, where there are any for it.
func (g *Guide) borrowing(now offer.Offer) []action {
	other := g.draft
	other.borrows = !other.borrows
	take := func() error { g.draft = other; return nil }
	if g.draft.borrows {
		return []action{{"stop borrowing", "the job is never preempted for it", take}}
	}
	own := fit.Names(fit.Usable(now.Fits))
	more := slices.DeleteFunc(fit.Names(fit.Usable(g.offer(placed(other, now)).Fits)), func(name string) bool { return slices.Contains(own, name) })
	if len(more) == 0 || now.Worst() >= site.Error {
		return nil
	}
	return []action{{"borrow", "may start sooner in " + phrase.SomeOf(more, "or") + ", but be preempted and start again", take}}
}

// review returns the script as it would be saved, and the decision on that very text.
func (g *Guide) review() (string, offer.Offer) {
	unskipped := g.draft
	unskipped.skips = nil
	findings := g.offer(unskipped).Findings
	g.draft.skips = slices.DeleteFunc(g.draft.skips, func(id string) bool {
		return !slices.ContainsFunc(findings, func(f check.Finding) bool { return f.ID == id })
	})
	first := g.offer(g.draft)
	whole := placed(g.draft, first)
	offer := g.offer(whole)
	offer.Stated = first.Stated
	return whole.text(), offer
}

func (g *Guide) goBack() error {
	var actions []action
	if g.draft.source == "" {
		actions = append(actions, action{"command", g.draft.command, func() error {
			if err := g.askCommand(); err != nil || g.draft.source == "" {
				return err
			}
			return inTurn(g.askAccount, g.askResources, g.askName) // it named a script, which has its own directives
		}})
	}
	if len(g.Cluster.User.Accounts()) > 1 {
		actions = append(actions, action{"account", g.draft.value("account"), func() error { return inTurn(g.askAccount, g.askResources) }})
	}
	if g.mostGPUs() > 0 {
		actions = append(actions, action{"GPUs", g.gpuWords(), g.askResources})
	}
	return g.menu("Change what?", 0, append(actions,
		action{"CPUs and memory", g.sizeWords(g.draft), func() error { return inTurn(g.askSize, g.askTime) }},
		action{"time", g.request(g.draft).Time.Human(), g.askTime},
		action{"name", g.draft.value("job-name"), g.askName},
		action{"file", g.fileName(), func() error { return g.askFile(g.fileName()) }},
		action{"nothing", "", nothing})...)
}

// fileName does not end in .sh, which the program that the job runs may do.
func (g *Guide) fileName() string { return cmp.Or(g.file, stem(g.draft.value("job-name"))+".sbatch") }

func (g *Guide) askFile(usual string) error {
	return g.insist("Save it as?", usual, func(path string) error {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(os.Getenv("HOME"), rest)
		}
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", path)
		}
		if !g.IsFolder(filepath.Dir(path)) {
			return fmt.Errorf("the folder %s does not exist", filepath.Dir(path))
		}
		g.file = path
		return nil
	})
}

// save returns the file's path, in a form that sbatch cannot take for an option.
func (g *Guide) save(text string) (string, error) {
	for {
		path := g.fileName()
		err := create(path, text)
		if !errors.Is(err, fs.ErrExist) {
			return asPath(path), err
		}
		if holds(path, text) {
			return asPath(path), nil
		}
		replaced := false
		if err := g.menu(path+" exists.", 0,
			action{"use another name", "", func() error { return g.askFile(freeName(path)) }},
			action{"overwrite it", "", func() error { replaced = true; return g.Replace(path, text) }},
			action{"go back", "", func() error { return errAgain }}); err != nil || replaced {
			return asPath(path), err
		}
	}
}

func holds(path, text string) bool {
	if info, err := os.Stat(path); err != nil || info.Size() != int64(len(text)) {
		return false
	}
	old, _ := os.ReadFile(path)
	return string(old) == text
}

func create(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

func freeName(path string) string {
	extension := filepath.Ext(path)
	for n := 2; ; n++ {
		name := fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), n, extension)
		if _, err := os.Lstat(name); err != nil {
			return name
		}
	}
}
