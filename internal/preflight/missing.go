package preflight

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/nearest"
	"gsub/internal/phrase"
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

// scriptSuffixes gives, for an interpreter, the endings by which its script is told from other arguments.
func scriptSuffixes(interpreter string) string {
	switch interpreter {
	case "Rscript", "R":
		return ".R .r"
	case "julia":
		return ".jl"
	case "perl":
		return ".pl"
	case "ruby":
		return ".rb"
	case "node":
		return ".js"
	case "java":
		return ".jar"
	case "octave":
		return ".m"
	case "snakemake":
		return ".smk"
	case "nextflow":
		return ".nf"
	default:
		return ""
	}
}

// scriptOperand returns the script that an interpreter is told to run, or the zero Word.
func scriptOperand(c script.Command) script.Word {
	name, args := script.BaseName(c.Program[0].Text), c.Args()
	hasOption := func(list string) bool {
		return slices.ContainsFunc(args, func(arg script.Word) bool { return script.Among(arg.Text, list) })
	}
	if file := c.Script(); file.Text != "" {
		isPlain := strings.HasSuffix(file.Text, ".py") || (file == args[0] && strings.HasPrefix(name, "python"))
		if isPlain && !hasOption("--no-python --no_python --module") {
			return file
		}
		return script.Word{}
	}
	if script.Among(name, shells) && len(args) > 0 && !strings.ContainsAny(args[0].Text[:min(1, len(args[0].Text))], "-+") {
		return args[0]
	}
	for _, arg := range args {
		switch {
		case script.Among(arg.Text, "run CMD BATCH -jar -f -s -u --snakefile") || strings.HasPrefix(arg.Text, "-X"):
		case script.Among(arg.Text, "--vanilla --slave --quiet --no-save --no-restore --project --project=."):
		case script.Among(filepath.Ext(arg.Text), scriptSuffixes(name)) && !isOption(arg) && !hasOption("-d --directory"):
			return arg
		default:
			return script.Word{}
		}
	}
	return script.Word{}
}

func (w *walk) checkScriptOperand(c script.Command) {
	file, name := scriptOperand(c), script.BaseName(c.Program[0].Text)
	if file.Text == "" || c.LeavesDir() || !c.Program[0].Known() || w.tools.runnerMayHideProgram(c) {
		return
	}
	// A shell also looks for its script on PATH, and Nextflow for a pipeline on the web.
	mayBeOnPath := script.Among(name, shells) && !strings.Contains(file.Text, "/") && !w.tools.lacksOnPath(c, file.Text)
	mayBeOnline := strings.Contains(file.Text, "://") || (name == "nextflow" && strings.Count(file.Text, "/") > 1)
	if !mayBeOnPath && !mayBeOnline {
		w.requireFile(c, file, "for "+name+" to run")
	}
}

// checkPythonModule finds a slip in "python -m package.module", where the package is in the job's folder.
func (w *walk) checkPythonModule(c script.Command) {
	args := slices.DeleteFunc(slices.Clone(c.Args()), func(arg script.Word) bool { return arg.Text == "-u" })
	isPython := strings.HasPrefix(script.BaseName(c.Program[0].Text), "python")
	if !isPython || script.TextAt(args, 0) != "-m" || c.LeavesDir() || !strings.Contains(script.TextAt(args, 1), ".") {
		return
	}
	file := args[1]
	file.Text = strings.ReplaceAll(file.Text, ".", "/") + ".py"
	path, known := w.files.absolute(c.Dir, file)
	l, lacks := w.files.lacks(path)
	// Only a package with an __init__.py hides an installed one of its name.
	top, _, _ := strings.Cut(file.Text, "/")
	if !known || !lacks || !w.files.exists(filepath.Join(c.Dir, top, "__init__.py")) {
		return
	}
	stem := strings.TrimSuffix(l.rest, ".py")
	hasOtherForm := slices.ContainsFunc(w.files.names(l.existing), func(name string) bool {
		return name == stem || strings.HasPrefix(name, stem+".")
	})
	if meant, found := w.files.nearestPath(file.Text, l); found && !hasOtherForm {
		w.report(c, Problem{
			Kind: MissingFile, Message: fmt.Sprintf("there is no file %s for python -m to run", file.Text),
			Fix: fmt.Sprintf("did you mean %s?", strings.ReplaceAll(strings.TrimSuffix(meant, ".py"), "/", ".")),
		})
	}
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
		isFile := script.Among(filepath.Ext(image.Text), ".sif .simg .img .sqsh") && !strings.Contains(image.Text, ":")
		if found && isFile && isAtHome && len(own) == len(c.Runners) {
			w.requireFile(c, image, "for the container")
		}
		if script.Among(runner.Name, condaTools) && !c.InContainer() {
			w.condaRun(c, runner)
		}
	}
}

func correctPath(l location) string { return "correct the path; the job will look for " + l.path() }

func makeFolder(l location) string {
	return "make it first: mkdir -p " + phrase.ShellWord(l.path())
}

// fileAdvice suggests what a name may have been meant for.
func (f *files) fileAdvice(name string, l location, otherwise string) string {
	isIn := func(folder string) bool {
		return filepath.IsAbs(folder) && !filepath.IsAbs(name) && f.exists(filepath.Join(folder, name))
	}
	switch {
	case isInSpool(l.path()):
		return spoolAdvice
	case strings.HasPrefix(name, "~/"):
		return "write $HOME for ~, which is not expanded here"
	case isIn(f.startFolder):
		return "the script has left the folder that holds it; write " + phrase.ShellWord(filepath.Join(f.startFolder, name))
	case isIn(f.scriptFolder):
		return "it is beside the script, but a job starts where it is submitted; submit from there: cd " +
			phrase.ShellWord(f.scriptFolder)
	}
	switch meant, found := f.nearestPath(name, l); {
	case !found:
		return otherwise
	case script.Among(strings.TrimPrefix(meant, name), ".c .cc .cpp .cxx .cu .f .f90 .F90 .go .rs"):
		return "compile it first, from " + meant
	default:
		return fmt.Sprintf("did you mean %s?", meant)
	}
}

// maxNames is the size of the largest folder in which a similar name is sought.
const maxNames = 20_000

// nearestPath mends the first part of a name that does not exist.
func (f *files) nearestPath(name string, l location) (string, bool) {
	wrong, below, _ := strings.Cut(l.rest, "/")
	start, endsSo := strings.CutSuffix(filepath.Clean(name), l.rest)
	names := f.names(l.existing)
	if !endsSo || len(names) > maxNames {
		return "", false
	}
	meant, found := nearest.Slip(wrong, names)
	if !found || !f.exists(filepath.Join(l.existing, meant, below)) {
		return "", false
	}
	if strings.HasPrefix(name, "./") {
		start = "./" + start
	}
	return start + filepath.Join(meant, below), true
}

// NearestFile returns the file that a name, which is not in the folder of submission, may have been meant for.
func (in Inspector) NearestFile(name string) (string, bool) {
	f := newFiles(in)
	path, known := f.absolute(in.SubmitDir, script.Word{Text: name})
	l, err := f.locate(path)
	if !known || err != nil || l.rest == "" {
		return "", false
	}
	return f.nearestPath(name, l)
}
