package preflight

import (
	"fmt"
	"path/filepath"
	"strings"

	"gsub/internal/script"
)

// checkOptions looks for the files that sbatch's own options name.
func (w *walk) checkOptions() {
	r := w.request
	if l, lacks := w.files.lacks(r.Dir); lacks && r.Has("chdir") {
		name := r.Options["chdir"].Value
		w.problems = append(w.problems, Problem{
			Kind: MissingFile, Option: "chdir", Fix: w.files.fileAdvice(name, l, makeFolder(l)),
			Message: fmt.Sprintf("there is no folder %s, so the job would start in /tmp", name),
		})
		w.files.dirUnknown = true
	}
	name := r.Options["input"].Value
	path, known := w.files.absolute(r.Dir, script.Word{Text: name})
	if !known || strings.ContainsAny(name, `%\`) || script.Among(name, "none all") {
		return
	}
	if l, lacks := w.files.lacks(path); lacks {
		w.problems = append(w.problems, Problem{
			Kind: MissingFile, Option: "input", Message: "there is no file " + name + " for --input",
			Fix: w.files.fileAdvice(name, l, correctPath(l)),
		})
	}
}

// requireFile reports a file that a command needs and will not find. It returns whether it did.
func (w *walk) requireFile(c script.Command, name script.Word, purpose string) bool {
	path, known := w.files.absolute(c.Dir, name)
	if !known || !c.Sure {
		return false
	}
	l, lacks := w.files.lacks(path)
	if lacks {
		w.report(c, Problem{
			Kind: MissingFile, Message: fmt.Sprintf("there is no file %s %s", name.Text, purpose),
			Fix: w.files.fileAdvice(name.Text, l, correctPath(l)),
		})
	}
	return lacks
}

func (w *walk) checkRedirects(c script.Command) {
	for _, redirect := range c.Redirects {
		isHostsFile := !c.InContainer() || len(c.OwnRunners()) == len(c.Runners)
		switch {
		case !isHostsFile:
		case redirect.Op == "<":
			w.requireFile(c, redirect.Target, "to read from")
		case script.Among(redirect.Op, "> >> >| &> &>> <>"):
			w.requireFolderOf(c, redirect.Target)
			w.files.noteOutput(c, redirect.Target)
		case redirect.Op == ">&" && strings.Trim(redirect.Target.Text, "0123456789-") != "":
			w.files.noteOutput(c, redirect.Target)
		}
	}
}

// noteOutput records a file that a command writes. One named after the job, as logs are, is no other command's input.
func (f *files) noteOutput(c script.Command, target script.Word) {
	if !isUnder(target.Text, "/dev") && (target.Known() || !script.ContainsAny(target.Typed, "JOB_ID", "JOBID", "/dev/fd")) {
		f.noteFile(c.Dir, target)
	}
}

func (w *walk) requireFolderOf(c script.Command, file script.Word) {
	folder := file
	folder.Text, _ = filepath.Split(file.Text)
	path, known := w.files.absolute(c.Dir, folder)
	if !known || !c.Sure {
		return
	}
	if l, lacks := w.files.lacksFolder(path); lacks {
		name := filepath.Clean(folder.Text)
		w.report(c, Problem{
			Kind: MissingFile, Fix: w.files.fileAdvice(name, l, makeFolder(l)),
			Message: fmt.Sprintf("there is no folder %s to write in, so the shell will not run this command", name),
		})
	}
}

func (w *walk) changeDir(c script.Command) {
	names := operands(c.Args())
	if len(names) != 1 || strings.HasPrefix(names[0].Text, "+") {
		return
	}
	path, known := w.files.absolute(c.Dir, names[0])
	if !known || (w.files.hasCDPath && !filepath.IsAbs(names[0].Text)) {
		w.files.dirUnknown = w.files.dirUnknown || known
		return
	}
	l, lacks := w.files.lacksFolder(path)
	if !lacks {
		return
	}
	w.report(c, Problem{
		Kind: MissingFile, Message: fmt.Sprintf("there is no folder %s to change to", names[0].Text),
		Fix: w.files.fileAdvice(names[0].Text, l, correctPath(l)),
	})
	w.files.dirUnknown = true
}

// checkRunners looks for the image of a container, and the environment of conda run.
func (w *walk) checkRunners(c script.Command) {
	own := c.OwnRunners()
	for i, runner := range own {
		isAtHome := i == 0 || !c.LeavesDir()
		image, found := runner.ImageWord()
		if !found && runner.Name == "srun" {
			image, found = valueOf(runner.Options, "--container-image")
		}
		isFile := hasSuffixAmong(image, ".sif .simg .img .sqsh") && !strings.Contains(image.Text, ":")
		if found && isFile && isAtHome && len(own) == len(c.Runners) {
			w.requireFile(c, image, "for the container")
		}
		if script.Among(runner.Name, condaTools) && !c.InContainer() {
			w.condaRun(c, runner)
		}
	}
}
