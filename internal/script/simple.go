package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The variables whose values a Command keeps.
const (
	threadVariables  = "OMP_NUM_THREADS MKL_NUM_THREADS OPENBLAS_NUM_THREADS JULIA_NUM_THREADS"
	deviceVariables  = "CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES"
	watchedVariables = threadVariables + " " + deviceVariables + " " + peerVariables
)

func (s *shellState) newCommand(stmt *syntax.Stmt, redirects []Redirect) Command {
	c := Command{
		Place: s.placeOf(stmt), Runners: s.runners, Redirects: redirects,
		Sure: !s.unsure && !s.mayHaveReturned, InLoop: s.inLoop, Background: s.background, Depth: s.depth,
		call: call{program: &noProgram}, indirect: s.indirect, within: s.within, plainSh: s.plainSh,
	}
	if dir := s.variables.get("PWD").value; isKnown(dir) {
		c.Dir = dir
	}
	return c
}

// add lists a command, and returns its index.
func (r *reader) add(c Command) int {
	r.words++
	r.files.noteWrites(c)
	r.commands = append(r.commands, c)
	return len(r.commands) - 1
}

// simple reads a simple command, and what that runs in its turn.
func (r *reader) simple(typed *syntax.CallExpr, c Command) {
	c.Words = r.expander.expandWords(typed.Args)
	for _, assign := range typed.Assigns {
		assignment, value := r.expander.assignment(assign)
		if len(c.Words) == 0 {
			r.variables.assign(assignment.Name, value)
		}
		assignment.Exported = len(c.Words) > 0 || r.variables.get(assignment.Name).exported
		c.Assigns = append(c.Assigns, assignment)
	}
	if len(c.Words) == 0 {
		r.add(c)
		return
	}

	f := r.functions.byName[c.Words[0].Text]
	c.Program, c.IsFunction = c.Words, f != nil
	if !c.IsFunction {
		r.unwrap(&c)
		c.call, c.likelyDir = identify(c.Program), r.likelyDirOf(c)
		c.poolIsIdle, c.slip = r.poolIsIdle(c), r.files.slipIn(c)
		c.inherited = r.inheritedBy(c)
	}
	if c.isQuestion() {
		r.questions++
	}
	i := r.add(c)
	followed := false
	switch {
	case c.IsFunction:
		r.callWithAssignments(f, c)
	case c.call.role == builtin:
		followed = r.builtin(c)
	default:
		followed = r.follow(c)
	}
	r.commands[i].Followed, r.commands[i].inner = followed, len(r.commands)-i-1
}

func (r *reader) callWithAssignments(f *function, c Command) {
	for _, a := range c.Assigns {
		defer r.variables.put(a.Name, r.variables.get(a.Name))
		r.variables.put(a.Name, variable{value: a.Value.Text, exported: true, place: a.Place})
	}
	r.callFunction(f, argumentsOf(c.Args()))
}

// argumentsOf makes $1, $2 and so on. A pattern, or an unknown value outside quotes, may be any number of them.
func argumentsOf(words []Word) variable {
	for _, w := range words {
		isOneWord := w.Known() || (strings.HasPrefix(w.Typed, `"`) && !strings.Contains(w.Typed, "@"))
		if w.Pattern || !isOneWord {
			return variable{value: unknown}
		}
	}
	return array(textsOf(words))
}

// isQuestion reports whether a command is run for its exit status.
func (c Command) isQuestion() bool {
	asksForProgram := c.name() == "command" && Among(TextAt(c.Program, 1), "-v -V")
	// A variable may hold true or false, as in: $USE_GPU && torchrun
	return c.call.role == question || asksForProgram || isHidden(c.name()) || c.isSilencedProbe()
}

func (c Command) isSilencedProbe() bool {
	silences := func(r Redirect) bool { return r.Target.Text == "/dev/null" }
	return c.call.gpu == probe && slices.ContainsFunc(c.Redirects, silences)
}

// declare reads export, local and their kin.
func (r *reader) declare(typed *syntax.DeclClause, c Command) {
	verb := typed.Variant.Value
	c.Words = []Word{{Text: verb, Typed: verb, Line: c.Line}}
	exports := verb == "export"
	isLocal := Among(verb, "local declare typeset")
	isPlain := true
	for _, arg := range typed.Args {
		if arg.Name == nil { // an option, or a word that is quoted or expanded
			word := r.expander.expandText(arg.Value)
			c.Words = append(c.Words, word)
			if strings.HasPrefix(word.Text, "-") {
				exports, isLocal = exports || word.Text == "-x", isLocal && word.Text != "-g"
				isPlain = isPlain && Among(word.Text, "-x -r -a -g")
			} else {
				r.forgetNamed(word.Text, c.Place)
			}
			continue
		}
		a, value := r.expander.assignment(arg)
		if isLocal {
			r.keepLocal(a.Name)
		}
		if arg.Naked && !isLocal {
			value = r.variables.get(a.Name)
			a.Value.Text = value.value
		} else if arg.Naked || !isPlain {
			value, a.Value.Text = variable{value: unknown, place: a.Place}, unknown
		}
		value.exported = exports && isPlain
		r.variables.assign(a.Name, value)
		a.Exported = r.variables.get(a.Name).exported
		c.Assigns = append(c.Assigns, a)
	}
	c.Program = c.Words
	c.call = identify(c.Program)
	r.add(c)
}

// forgetNamed makes unknown the variable that a text such as "N" or "N += 1" starts with.
func (s *shellState) forgetNamed(text string, place Place) {
	if isHidden(text) {
		s.words += len(s.variables.byName)
		s.variables.forgetAll()
	} else if name := leadingName(text); name != "" {
		s.variables.forget(name, place)
	}
}

func leadingName(text string) string {
	n := 0
	for n < len(text) && isNameByte(text[n]) && !isDigit(text[0]) {
		n++
	}
	return text[:n]
}

// inheritedBy lists the watched variables that the script exports to a command.
func (s *shellState) inheritedBy(c Command) []Assignment {
	if len(c.Assigns) == 0 && !s.variables.hasWatched {
		return nil
	}
	var inherited []Assignment
	for name := range strings.FieldsSeq(watchedVariables) {
		v := s.variables.byName[name]
		a := Assignment{Name: name, Value: Word{Text: v.value}, Exported: v.exported, Place: v.place}
		for _, own := range c.Assigns {
			if own.Name == name {
				a = own
			}
		}
		if a.Exported && a.Place.Line > 0 {
			inherited = append(inherited, a)
		}
	}
	return inherited
}

// firstNamed returns the first of the assignments that is to one of the names.
func firstNamed(assignments []Assignment, names string) (Assignment, bool) {
	for _, a := range assignments {
		if Among(a.Name, names) {
			return a, true
		}
	}
	return Assignment{}, false
}
