package preflight

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/script"
)

// scriptSuffixes gives, for an interpreter, the endings by which its script is told from other arguments.
func scriptSuffixes(interpreter string) string {
	switch interpreter {
	case "Rscript", "R":
		return ".R .r"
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
		isPlain := hasSuffixAmong(file, ".py .jl") || (file == args[0] && strings.HasPrefix(name, "python"))
		if isPlain && !hasOption("--no-python --no_python --module") {
			return file
		}
		return script.Word{}
	}
	if script.Among(name, shells) {
		return shellsScript(args)
	}
	if file, given := valueOf(args, "-s --snakefile"); given && name == "snakemake" && !strings.Contains(file.Text, ":") {
		return file
	}
	for _, arg := range args {
		switch {
		case script.Among(arg.Text, "run CMD BATCH -jar -f -s -u") || strings.HasPrefix(arg.Text, "-X"):
		case script.Among(arg.Text, "--vanilla --slave --quiet --no-save --no-restore"):
		case hasSuffixAmong(arg, scriptSuffixes(name)) && !isOption(arg) && !hasOption("-d --directory"):
			return arg
		default:
			return script.Word{}
		}
	}
	return script.Word{}
}

func hasSuffixAmong(file script.Word, suffixes string) bool {
	return script.Among(filepath.Ext(file.Text), suffixes)
}

// shellsScript returns a shell's first argument, if only such switches as -e and -x come before it.
func shellsScript(args []script.Word) script.Word {
	for _, arg := range args {
		switch {
		case !isOption(arg) && !strings.HasPrefix(arg.Text, "+"):
			return arg
		case len(arg.Text) == 1 || strings.Trim(arg.Text[1:], "euvx") != "":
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
	if !strings.HasPrefix(script.BaseName(c.Program[0].Text), "python") || c.LeavesDir() {
		return
	}
	args := slices.DeleteFunc(slices.Clone(c.Args()), func(arg script.Word) bool { return arg.Text == "-u" })
	if script.TextAt(args, 0) != "-m" || !strings.Contains(script.TextAt(args, 1), ".") {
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
