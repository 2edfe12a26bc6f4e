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
func (r *reader) noteIndexUse(stmt *syntax.Stmt) {
	if r.indexUse.Sure || r.variables.byName[ArrayIndex].value != unset {
		return
	}
	use := Use{Place: r.placeOf(stmt), Sure: !r.unsure && !r.mayHaveReturned}
	if (use.Sure || r.indexUse.Line == 0) && r.needsIndex(stmt) && !isGuarded(r.source.code, ArrayIndex) {
		r.indexUse = use
	}
}

func (r *reader) needsIndex(stmt *syntax.Stmt) bool {
	var words []*syntax.Word
	var assigns []*syntax.Assign
	switch command := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		if among(commandName(command), "echo printf : logger") {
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
		if a.Value != nil && a.Name != nil && r.wordNeedsIndex(a.Value) && !isGuarded(r.source.code, a.Name.Value) {
			return true
		}
	}
	for _, word := range words {
		if r.wordNeedsIndex(word) {
			return true
		}
	}
	return false
}

func (r *reader) wordNeedsIndex(word *syntax.Word) (needs bool) {
	typed := r.source.typed(word)
	// Beside the job's id it only makes a name unique, which works without it.
	if !strings.Contains(typed, ArrayIndex) || containsAny(typed, "JOB_ID", "JOBID") {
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

// isGuarded reports whether the code anywhere asks if a variable is empty or, unless it is the index, gives it a default.
func isGuarded(code, name string) bool {
	return anyMention(code, name, func(before, after string) bool {
		const reach = 40
		hasDefault := name != ArrayIndex && strings.HasSuffix(before, "${") && hasAnyPrefix(after, ":-", ":=")
		before = strings.TrimRight(before[max(0, len(before)-reach):], `"${ `)
		isTest := containsAny(before[strings.LastIndexByte(before, '\n')+1:], "[ ", "test ")
		asksIfEmpty := hasAnySuffix(before, "-z", "-n", "-v", "[", "x") || hasAnyPrefix(strings.TrimLeft(after, `"} `), "=", "!=")
		return hasDefault || ((isTest || strings.HasSuffix(before, " [")) && asksIfEmpty)
	})
}
