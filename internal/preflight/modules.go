package preflight

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/modules"
	"gsub/internal/nearest"
	"gsub/internal/phrase"
	"gsub/internal/script"
)

const (
	loadVerbs = "load add"
	// quietVerbs make nothing appear.
	quietVerbs = "purge unload rm del remove unuse list li avail av spider show display whatis help keyword " +
		"is-loaded is-avail save savelist"
	otherVerbs = "try-load try-add load-any swap sw switch use restore r reset refresh reload update source"
)

// isModuleInit reports whether a file is the one with which Lmod or Environment Modules defines its command.
func isModuleInit(path string) bool {
	return strings.Contains(path, "/init/") && script.ContainsAny(strings.ToLower(path), "lmod", "modules")
}

// module follows a module or ml command.
func (w *walk) module(c script.Command) {
	name := c.Program[0].Text
	if !w.tools.defined[name] && w.tools.lacksOnPath(c, name) {
		w.report(c, noModuleCommand(name, w.request.Script))
		w.tools.hasUnread = true
		return
	}
	words := operands(c.Args())
	verb, names := script.TextAt(words, 0), words[min(1, len(words)):]
	if name == "ml" && !script.Among(verb, loadVerbs+" "+quietVerbs+" "+otherVerbs) {
		verb, names = "load", words
	}
	switch {
	case len(words) == 0 || script.Among(verb, quietVerbs):
	case script.Among(verb, loadVerbs):
		for _, module := range names {
			w.loadModule(c, module)
		}
	case script.Among(verb, "swap sw switch") && len(names) > 0:
		w.loadModule(c, names[len(names)-1])
	case verb == "use":
		for _, folder := range names {
			if path, known := w.files.absolute(c.Dir, folder); known && !w.files.anyMade {
				w.tools.modules.Use(path)
			} else {
				w.tools.modules.UseUnknown()
			}
		}
	default:
		if _, isSlip := nearest.Typo(verb, []string{"load"}); isSlip {
			w.report(c, Problem{Kind: MissingCommand, Message: "module has no subcommand " + verb, Fix: "did you mean load?"})
		}
		w.tools.hasUnread = true
	}
}

func noModuleCommand(name string, s job.Script) Problem {
	p := Problem{
		Kind: MissingCommand, Message: fmt.Sprintf("the job's shell will have no %s command", name),
		Fix: "make #!/bin/bash -l the script's first line, so that it reads the site's profile",
	}
	if s.Wrapped {
		p.Fix = "put the commands in a script whose first line is #!/bin/bash -l"
	}
	return p
}

func (w *walk) loadModule(c script.Command, name script.Word) {
	t := w.tools
	w.steps.hasSetup = true
	if !isExact(name) {
		t.hasUnread = true
		return
	}
	if c.Sure && !t.hasUnread && t.modules.Lacks(name.Text) && !t.modules.HasUnseenFolder() {
		// The profile may give a node other modules than it gave this shell, so a name like none here may be one of those.
		if fix, hasHint := moduleAdvice(t.modules, name.Text); hasHint || !t.hasProfile {
			w.report(c, Problem{
				Kind: MissingModule, Message: fmt.Sprintf("there is no module %s to load", name.Text),
				Fix: fix, Doubtful: t.hasProfile,
			})
		}
	}
	t.modules.Load(name.Text)
}

// moduleAdvice says what to load instead, and whether it found anything like the name.
func moduleAdvice(session *modules.Session, name string) (fix string, hasHint bool) {
	if parent, found := session.Parent(name); found {
		return fmt.Sprintf("it appears once %s is loaded: module load %s %s",
			parent, phrase.ShellWord(parent), phrase.ShellWord(name)), true
	}
	base, version, hasVersion := strings.Cut(name, "/")
	if versions := session.Versions(base); hasVersion && len(versions) > 0 {
		slices.Reverse(versions)
		return "use " + phrase.SomeOf(versions, "or"), true
	}
	meant, found := nearest.To(base, session.Names())
	if !found {
		return "see which there are: module avail", false
	}
	if hasVersion && len(session.Versions(meant+"/"+version)) > 0 {
		meant += "/" + version
	}
	return fmt.Sprintf("did you mean %s?", meant), true
}
