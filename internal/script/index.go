package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// ArrayIndex is the variable that Slurm sets only in the tasks of an array.
const ArrayIndex = "SLURM_ARRAY_TASK_ID"

// Use is the place where a variable is expanded.
type Use struct {
	Place
	Sure bool // it stands under no condition
}

// noteIndexUse keeps the first statement that needs the array's index in a job that has none.
func (s *shellState) noteIndexUse(stmt *syntax.Stmt) {
	if s.indexUse.Sure || s.variables.byName[ArrayIndex].value != unset {
		return
	}
	use := Use{Place: s.placeOf(stmt), Sure: !s.unsure && !s.mayHaveReturned}
	if (use.Sure || s.indexUse.Line == 0) && s.source.needsIndex(stmt) && !s.source.guards(ArrayIndex) {
		s.indexUse = use
	}
}

func (s *source) needsIndex(stmt *syntax.Stmt) bool {
	var words []*syntax.Word
	var assigns []*syntax.Assign
	switch command := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		// A command in a variable is a template's, which may be meant to work with the index and without.
		isTemplate := len(command.Args) > 0 && strings.HasPrefix(s.typed(command.Args[0]), "$") &&
			!strings.Contains(s.typed(command.Args[0]), "/")
		if isTemplate || Among(commandName(command), "echo printf : logger") {
			return false
		}
		words, assigns = append(words, command.Args...), command.Assigns
	case *syntax.DeclClause:
		assigns = command.Args
	case *syntax.CaseClause:
		words = append(words, command.Word)
	}
	for _, redirect := range stmt.Redirs {
		if redirect.Op == syntax.RdrIn {
			words = append(words, redirect.Word)
		}
	}
	for _, a := range assigns {
		if a.Value != nil && a.Name != nil && s.wordNeedsIndex(a.Value) && !s.guards(a.Name.Value) {
			return true
		}
	}
	for _, word := range words {
		if s.wordNeedsIndex(word) {
			return true
		}
	}
	return false
}

func (s *source) wordNeedsIndex(word *syntax.Word) (needs bool) {
	typed := s.typed(word)
	// Beside the job's id it only makes a name unique, which works without it.
	if !strings.Contains(typed, ArrayIndex) || ContainsAny(typed, "JOB_ID", "JOBID") {
		return false
	}
	syntax.Walk(word, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst: // its commands are read in their turn
			return false
		case *syntax.ParamExp:
			if n.Exp != nil && n.Exp.Op != syntax.ErrorUnset && n.Exp.Op != syntax.ErrorUnsetOrNull {
				return false
			}
			needs = needs || n.Param.Value == ArrayIndex
		case *syntax.Word: // a sum or a subscript needs no $
			needs = needs || (n != word && n.Lit() == ArrayIndex)
		}
		return true
	})
	return needs
}

// guards reports whether the script anywhere asks if a variable is empty or, unless it is the index
// itself, gives it a default.
func (s *source) guards(name string) bool {
	guarded, known := s.guarded[name]
	if known {
		return guarded
	}
	guarded = anyMention(s.code, name, func(before, after string) bool {
		hasDefault := name != ArrayIndex && strings.HasSuffix(before, "${") && hasAnyPrefix(after, ":-", ":=")
		return hasDefault || testsForEmptiness(before, after)
	})
	if s.guarded == nil {
		s.guarded = map[string]bool{}
	}
	s.guarded[name] = guarded
	return guarded
}

// testsForEmptiness judges the text around a variable's name, as in [ -z "$NAME" ] or [[ $NAME == "" ]].
func testsForEmptiness(before, after string) bool {
	const reach = 40
	before = before[max(0, len(before)-reach):]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	if !ContainsAny(line, "[ ", "test ") {
		return false
	}
	return hasAnySuffix(strings.TrimRight(line, `"${ `), "-z", "-n", "-v", "[") ||
		hasAnyPrefix(strings.TrimLeft(after, `"} `), "=", "!=")
}
