package script

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// follow reads the shell text or the script that a command starts, and searches the other files
// that it names. It reports whether the commands that it runs were read.
func (r *reader) follow(c Command) bool {
	if Among(c.name(), "conda mamba micromamba spack") {
		r.variables.changeTools()
	}
	switch {
	case c.call.role == shell:
		return r.followShell(c)
	case r.files.disk == nil || !c.call.doesWork():
		return false
	case c.call.program != &noProgram || strings.HasPrefix(c.name(), "python"):
	case strings.Contains(c.Program[0].Text, "/"):
		if hasScriptSuffix(c.name()) || c.Program[0].Known() {
			if r.runFile(c, c.Program[0], "", c.Args()) {
				return true
			}
		} else {
			r.searchIfThere(c, c.Program[0])
		}
	case c.Program[0].Known():
		if r.searchPath(c) {
			return true
		}
	}
	r.searchArguments(c)
	return false
}

// followShell reads what bash or its like is given: the text after -c, a script, or its standard input.
func (r *reader) followShell(c Command) bool {
	args, hasText := c.Args(), false
	for len(args) > 0 && hasAnyPrefix(args[0].Text, "-", "+") {
		option := args[0].Text
		isShort := !strings.HasPrefix(option, "--")
		hasText = hasText || (isShort && strings.Contains(option, "c"))
		args = args[1:]
		if (isShort && hasAnySuffix(option, "o", "O")) || Among(option, "--rcfile --init-file") {
			args = args[min(1, len(args)):]
		}
	}
	switch {
	case len(args) == 0:
		for _, redirect := range c.Redirects {
			if redirect.Op == "<" {
				return r.runFile(c, redirect.Target, c.name(), nil)
			}
		}
		return false
	case !hasText:
		return r.runFile(c, args[0], c.name(), args[1:])
	case strings.HasSuffix(c.name(), "csh"):
		return false
	}
	read := false
	r.child(c, args[0].Text, c.name(), func() {
		r.variables.put(arguments, argumentsOf(args[min(2, len(args)):]))
		read = r.readText(c, args[0], args[0].Text)
	})
	return read
}

// child reads the code that a command gives to a new shell, which sees only what is exported.
func (r *reader) child(c Command, code, shell string, read func()) {
	outer := r.frame
	variables := r.variables
	functions := r.functions
	mayHaveReturned := r.mayHaveReturned
	r.words += (len(variables.byName) + len(functions.byName)) / 4
	r.variables = variables.forChild()
	r.functions = functions.forChild()
	r.mayHaveReturned = false
	for _, a := range c.Assigns {
		r.variables.put(a.Name, variable{value: a.Value.Text, exported: true, place: a.Place})
	}
	if c.LeavesDir() {
		r.variables.forget("PWD", Place{})
	}
	r.runners = slices.Clone(c.Runners)
	for i, runner := range r.runners {
		if runner.row.startsTasks {
			r.variables.enterStep(stepOf(runner).hasCounts())
			r.runners[i].perTask = runner.perTask || variesByTask(code)
		}
	}
	r.unsure, r.plainSh, r.indirect, r.ownArgs = !c.Sure, shell == "sh", true, true
	r.depth++

	read()
	functions.all = r.functions.all
	r.frame = outer
	r.variables = variables
	r.functions = functions
	r.mayHaveReturned = mayHaveReturned
	r.flow = goesOn
}

func variesByTask(code string) bool {
	return ContainsAny(code, "_PROCID", "_NODEID", "_LOCALID", "RANK", "HOST", "NODENAME", "$(", "`", unknownOptions)
}

// runFile reads a script that a command runs, with a shell or else by its #! line.
func (r *reader) runFile(c Command, name Word, shell string, args []Word) bool {
	file := r.open(c, name, shell)
	if file.source == nil {
		return false
	}
	r.child(c, file.code, file.shell, func() {
		r.variables.put("0", variable{value: name.Text})
		r.variables.put(arguments, argumentsOf(args))
		r.readFile(file)
	})
	return file.sure
}

// sourceFile reads a script in the current shell.
func (r *reader) sourceFile(c Command) bool {
	args := c.Args()
	if len(args) == 0 {
		return false
	}
	if isActivation(args[0].Text) {
		r.variables.changeTools()
		return false
	}
	var file calledFile
	if !c.setsUpEnvironment() || r.isUsersOwn(c, args[0]) {
		file = r.open(c, args[0], "bash")
	}
	if file.sure {
		outerArgs, ownArgs := r.variables.get(arguments), r.ownArgs
		if len(args) > 1 {
			r.variables.put(arguments, argumentsOf(args[1:]))
			defer r.variables.put(arguments, outerArgs)
		}
		r.ownArgs = ownArgs || len(args) > 1
		r.untilReturn(func() { r.readFile(file) })
		r.ownArgs = ownArgs
		return true
	}
	if file.source != nil {
		r.subshell(func() { r.readFile(file) })
	}
	r.readsArguments = r.readsArguments || (!c.setsUpEnvironment() && !r.ownArgs)
	if ContainsAny(BaseName(args[0].Text), "activate", "conda", "mamba", "bashrc", "profile") {
		r.variables.changeTools()
	} else {
		r.forgetNamed(unknown, c.Place)
	}
	return false
}

// isUsersOwn tells the user's env.sh from a vendor's, which is long and starts no work.
func (s *shellState) isUsersOwn(c Command, name Word) bool {
	file, _ := locate(c.likelyDir, name.Text)
	isUnder := func(dir string) bool { return dir != "" && strings.HasPrefix(file, dir+"/") }
	isVendors := ContainsAny(file, "/spack/", "/oneapi/", "/intel/", "/share/")
	isNearby := !path.IsAbs(name.Text) || isUnder(s.setting.Dir) || isUnder(s.variables.get("HOME").value)
	return file != "" && isNearby && !isVendors
}

// readFile reads a script's commands. Those of a file that may not be the one that runs are not kept:
// it is read only for the other files that it leads to.
func (r *reader) readFile(file calledFile) {
	outer, first, outerSource := r.frame, len(r.commands), r.variables.get("BASH_SOURCE")
	r.source = file.source
	r.file = file.name
	r.within = Word{}
	r.textDepth = 0
	r.indirect = true
	r.fileDepth++
	r.variables.put("BASH_SOURCE", variable{value: file.typed})
	defined, indexUse := len(r.functions.all), r.indexUse
	r.statements(file.tree.Stmts)
	r.variables.put("BASH_SOURCE", outerSource)
	r.frame = outer
	if !file.sure {
		r.commands = r.commands[:first]
		r.functions.all = r.functions.all[:defined]
		r.indexUse = indexUse
		r.files.noteUnsure(file.source)
	}
}

// searchArguments searches the files of code among a program's arguments, such as the one that Python runs.
func (r *reader) searchArguments(c Command) {
	main := c.call.script
	switch {
	case c.call.module != "" && c.call.program == &noProgram:
		module := strings.ReplaceAll(c.call.module, ".", "/")
		r.searchIfThere(c, Word{Text: module + ".py"})
		r.searchIfThere(c, Word{Text: module + "/__main__.py"})
	case main.Text != "":
		r.search(c, main)
	}
	for _, arg := range c.Args() {
		// A word may be a whole command, as for parallel.
		for text := range strings.FieldsSeq(arg.Text) {
			text = text[strings.LastIndexByte(text, '=')+1:]
			if hasScriptSuffix(text) && arg != main {
				r.searchIfThere(c, Word{Text: text, Pattern: arg.Pattern})
			}
		}
	}
	for name := range strings.FieldsSeq(c.call.reads) {
		r.searchIfThere(c, Word{Text: name})
	}
}

// search reads a file only for what it mentions.
func (r *reader) search(c Command, name Word) {
	file := r.open(c, name, "")
	if file.source != nil {
		file.sure = false
		r.child(c, file.code, file.shell, func() { r.readFile(file) })
	}
}

// searchIfThere searches a file that the job may not run, so that a name which is unknown counts for nothing.
func (r *reader) searchIfThere(c Command, name Word) {
	if file, _ := locate(c.likelyDir, name.Text); file != "" && !name.Pattern {
		r.search(c, name)
	}
}

// searchPath searches a command that is a script on the PATH, outside the system's own folders.
// It reports whether the command was rather a script in the working folder, whose commands were read.
func (r *reader) searchPath(c Command) bool {
	const mostFolders = 20
	list := strings.TrimPrefix(r.variables.get("PATH").value, guessed)
	folders := slices.DeleteFunc(strings.Split(list, ":"), func(folder string) bool {
		return folder == "" || Among(folder, "/bin /sbin /usr/bin /usr/sbin /usr/local/sbin /usr/games")
	})
	for _, folder := range folders[:min(len(folders), mostFolders)] {
		name := folder + "/" + c.name()
		if r.files.isReadable(c, name) {
			installed := r.installed
			r.installed = true
			r.search(c, Word{Text: name})
			r.installed = installed
			return false
		}
	}
	// srun and mpirun also look in the working folder.
	if c.ownRunners > 0 && c.Runners[len(c.Runners)-1].row.startsTasks && r.files.isReadable(c, c.name()) {
		return r.runFile(c, c.Program[0], "", c.Args())
	}
	return false
}

// isReadable notes a folder that did not answer, but not one that is closed: the job's shell passes over that too.
func (f *files) isReadable(c Command, name string) bool {
	file, _ := locate(c.likelyDir, name)
	if file == "" {
		return false
	}
	start, err := f.peek(file)
	if err == nil || start != "" {
		return true
	}
	var refusal *fs.PathError
	if !isAbsent(err) && !errors.As(err, &refusal) {
		f.giveUp(c.name(), err.Error())
	}
	return false
}

func hasScriptSuffix(name string) bool {
	suffix := name[strings.LastIndexByte(name, '.')+1:]
	return len(suffix) < len(name) && (hasShellSuffix(name) || Among(suffix, "py R r jl pl rb lua m smk nf mk"))
}

func hasShellSuffix(name string) bool {
	return hasAnySuffix(name, ".sh", ".bash", ".zsh", ".csh", ".slurm", ".sbatch")
}
