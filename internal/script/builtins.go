package script

import "strings"

// builtin does what a command does to its own shell. It reports whether that ran a file or text that was read.
func (r *reader) builtin(c Command) (followed bool) {
	args := c.Args()
	switch c.name() {
	case "source", ".":
		return r.sourceFile(c)
	case "eval":
		return r.eval(c)
	case "exit":
		r.flow = exited
	case "return":
		r.flow = returned
	case "cd", "pushd", "popd":
		r.changeDir(c)
	case "shift":
		r.shift(TextAt(args, 0))
	case "set":
		isOperand := func(arg string) bool { return arg == "--" || !isKnown(arg) }
		if anyText(args, isOperand) || (len(args) > 0 && !hasAnyPrefix(args[0].Text, "-", "+")) {
			r.variables.forget(arguments, Place{})
		}
	case "printf":
		if TextAt(args, 0) == "-v" {
			r.forgetNamed(TextAt(args, 1), c.Place)
		}
	case "read", "unset", "let", "getopts", "mapfile", "readarray":
		r.readsArguments = r.readsArguments || (c.name() == "getopts" && !r.ownArgs)
		for _, arg := range args {
			if arg.Known() {
				r.forgetNamed(arg.Text, c.Place)
			}
		}
	case "module", "ml":
		r.variables.changeTools()
	}
	return false
}

func (s *shellState) shift(count string) {
	s.readsArguments = s.readsArguments || !s.ownArgs
	elements, n := s.variables.get(arguments).elements, number(count)
	if count == "" {
		n = 1
	}
	if n > 0 && n <= len(elements) {
		s.variables.put(arguments, array(elements[n:]))
	} else {
		s.variables.forget(arguments, Place{})
	}
}

// changeDir keeps the folder in PWD, and what pushd has saved in DIRSTACK.
func (s *shellState) changeDir(c Command) {
	args := c.Args()
	for len(args) > 0 && Among(args[0].Text, "-L -P -e --") {
		args = args[1:]
	}
	here, target := s.variables.get("PWD").value, unknown
	switch {
	case c.name() == "popd":
		if saved := s.variables.get("DIRSTACK").elements; len(args) == 0 && len(saved) > 0 {
			target = saved[0]
			s.variables.put("DIRSTACK", array(saved[1:]))
		}
	case len(args) == 0 && c.name() == "cd":
		target = s.variables.get("HOME").value
	case len(args) == 1 && !args[0].Pattern && !hasAnyPrefix(args[0].Text, "-", "+"):
		target = args[0].Text
	}
	if c.name() == "pushd" {
		const deepest = 16
		saved := s.variables.get("DIRSTACK").elements
		s.variables.put("DIRSTACK", array(append([]string{here}, saved[:min(len(saved), deepest)]...)))
	}

	dir, sure := locate(here, target)
	if !sure {
		dir = guess(dir)
	}
	s.variables.put("PWD", variable{value: dir, exported: true})
}

func (r *reader) eval(c Command) (followed bool) {
	args := c.Args()
	switch {
	case len(args) == 0:
	case c.setsUpEnvironment():
		r.variables.changeTools()
	case !isHidden(args[0].Text) && r.readText(c, args[0], strings.Join(textsOf(args), " ")):
		return true
	default:
		r.forgetNamed(unknown, c.Place)
	}
	return false
}

// maxTextDepth is how many times bash -c and eval are followed into their text.
const maxTextDepth = 3

// readText reads the commands in the text of bash -c or eval, which starts in a word. It reports whether it could.
func (r *reader) readText(c Command, word Word, text string) bool {
	r.words += len(text) / 16
	if r.textDepth == maxTextDepth || len(text) > maxValue || r.isSpent() {
		return false
	}
	inner := parse(text, "")
	if inner.tree == nil {
		return false
	}
	outer := r.frame
	if r.textDepth == 0 {
		r.within, r.outer = word, c.Place
	}
	r.source, r.indirect = inner, true
	r.textDepth++
	r.statements(inner.tree.Stmts)
	r.frame = outer
	return true
}

// setsUpEnvironment guesses that a source or eval, whose text was not read, starts no work.
func (c Command) setsUpEnvironment() bool {
	args := c.Args()
	if len(args) == 0 {
		return true
	}
	typed := strings.ToLower(strings.Trim(args[0].Typed, `"'`))
	if hasAnyPrefix(typed, "$(", "`", "<(") && !strings.Contains(args[0].Text, unknown+"/") {
		return ContainsAny(typed, "hook", "init", "activate", "env", "module", "lmod", "spack")
	}
	file := strings.ToLower(args[0].Text)
	hints := []string{"activate", "conda", "mamba", "bashrc", "profile", "env", "module", "setup", "vars"}
	return c.name() != "eval" && (isActivation(file) || ContainsAny(BaseName(file), hints...))
}

// isActivation reports whether a sourced file is a profile, or activates an environment or the module command.
func isActivation(file string) bool {
	name := BaseName(file)
	return ContainsAny(file, "/etc/", "/init/") || hasAnySuffix(name, "rc", "RC") ||
		Among(name, "activate deactivate conda.sh mamba.sh micromamba.sh .profile .bash_profile .bash_login .zprofile")
}
