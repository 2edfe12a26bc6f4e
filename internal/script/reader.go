package script

import (
	"mvdan.cc/sh/v3/syntax"
)

// The reader stops after maxWords, where a function counts at each call and a loop may count twice.
const (
	maxWords     = 30_000
	tooManyWords = "more than 30,000 words"
)

// reader goes through a script's statements as a shell would, and lists the commands in place of running them.
type reader struct {
	shellState
	expander expander
	commands []Command

	flow      flow
	questions int  // how many commands so far were run for their exit status
	skipped   bool // some statement comes after an exit
}

// flow says whether the next statement runs.
type flow uint8

const (
	goesOn flow = iota
	returned
	exited
)

func readCommands(own *source, setting Setting) *reader {
	r := &reader{shellState: shellState{setting: setting, variables: startingVariables(setting)}}
	r.files = files{disk: setting.Files, budget: &r.budget}
	r.expander = expander{shellState: &r.shellState, inner: r}
	if own.tree == nil {
		return r
	}
	r.source, r.plainSh = own, own.shell == "sh"
	// A Command is large, so growing the list would cost more than all else.
	r.commands = make([]Command, 0, min(2*len(own.tree.Stmts)+4, maxWords))
	r.statements(own.tree.Stmts)
	r.readUncalledFunctions()
	return r
}

func (r *reader) statements(list []*syntax.Stmt) {
	for _, stmt := range list {
		r.statement(stmt)
	}
}

func (r *reader) statement(stmt *syntax.Stmt) {
	r.words++
	switch {
	case r.isSpent():
	case r.flow != goesOn:
		r.skipped = r.skipped || r.file == ""
	case stmt.Background:
		r.subshell(func() {
			r.background = true
			r.redirected(stmt)
		})
	default:
		r.redirected(stmt)
	}
}

func (r *reader) redirected(stmt *syntax.Stmt) {
	if stmt.Negated {
		r.questions++
	}
	r.noteIndexUse(stmt)
	redirects := r.expander.expandRedirects(stmt.Redirs)
	switch command := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		r.simple(command, r.newCommand(stmt, redirects))
	case *syntax.DeclClause:
		r.declare(command, r.newCommand(stmt, redirects))
	default:
		if len(redirects) > 0 {
			r.add(r.newCommand(stmt, redirects))
		}
		r.compound(command)
	}
}

func (r *reader) compound(command syntax.Command) {
	switch c := command.(type) {
	case nil:
	case *syntax.Block:
		r.statements(c.Stmts)
	case *syntax.Subshell:
		r.bracketed(c.Stmts)
	case *syntax.BinaryCmd:
		r.joined(c)
	case *syntax.IfClause:
		r.branches(c)
	case *syntax.CaseClause:
		r.expander.expandText(c.Word)
		for _, item := range c.Items {
			r.maybe(func() { r.statements(item.Stmts) })
		}
	case *syntax.WhileClause:
		r.loop(func() {
			r.excused(c.Cond...)
			r.statements(c.Do)
		})
	case *syntax.ForClause:
		r.forLoop(c)
	case *syntax.FuncDecl:
		r.define(c)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			r.statement(c.Stmt)
		}
	case *syntax.CoprocClause:
		r.redirectedInBackground(c.Stmt)
	default: // [[ ]], (( )) and let
		r.questions++
		r.expander.passOver(c)
	}
}

func (r *reader) redirectedInBackground(stmt *syntax.Stmt) {
	detached := *stmt
	detached.Background = true
	r.statement(&detached)
}

// joined reads a pipe, && or ||.
func (r *reader) joined(c *syntax.BinaryCmd) {
	switch c.Op {
	case syntax.AndStmt:
		// "cd run && torchrun" is sure to run; "[ -n "$GPU" ] && torchrun" is not.
		before := r.questions
		r.statement(c.X)
		if r.questions > before {
			r.maybe(func() { r.statement(c.Y) })
		} else {
			r.statement(c.Y)
		}
	case syntax.OrStmt:
		if endsJob(c.Y) {
			r.statement(c.X)
		} else {
			r.excused(c.X)
		}
		r.questions++
		r.maybe(func() { r.statement(c.Y) })
	default:
		r.subshell(func() { r.statement(c.X) })
		r.subshell(func() { r.statement(c.Y) })
	}
}

// endsJob reports whether the statement after an || only gives up.
func endsJob(handler *syntax.Stmt) bool {
	switch c := handler.Cmd.(type) {
	case *syntax.Block:
		return len(c.Stmts) > 0 && endsJob(c.Stmts[len(c.Stmts)-1])
	case *syntax.CallExpr:
		succeeds := len(c.Args) == 2 && c.Args[1].Lit() == "0"
		return Among(commandName(c), "exit die") && !succeeds
	}
	return false
}

func (r *reader) branches(c *syntax.IfClause) {
	r.excused(c.Cond...)
	r.maybe(func() { r.statements(c.Then) })
	if c.Else != nil {
		r.maybe(func() { r.branches(c.Else) })
	}
}

// excused reads statements that run, and are allowed to fail.
func (r *reader) excused(list ...*syntax.Stmt) {
	unsure := r.unsure
	r.unsure = true
	r.statements(list)
	r.unsure = unsure
}

// maybe reads what may not run at all. Afterwards, the variables that it changed are unknown.
func (r *reader) maybe(read func()) {
	if r.flow != goesOn {
		return
	}
	outer, mark := r.frame, r.variables.mark()
	r.unsure = true
	read()
	if r.flow == exited {
		r.variables.undo(mark)
	} else {
		r.variables.doubt(mark)
	}
	r.mayHaveReturned = r.mayHaveReturned || r.flow == returned
	r.frame, r.flow = outer, goesOn
}

// subshell reads what cannot change the variables or the folder of the shell around it.
func (r *reader) subshell(read func()) {
	outer := r.frame
	flow := r.flow
	mayHaveReturned := r.mayHaveReturned
	mark := r.variables.mark()
	r.depth++
	read()
	r.variables.undo(mark)
	r.frame, r.flow, r.mayHaveReturned = outer, flow, mayHaveReturned
}

// bracketed reads the statements of (...) or $(...), and returns their commands.
func (r *reader) bracketed(list []*syntax.Stmt) []Command {
	first := len(r.commands)
	r.subshell(func() {
		r.indirect = true
		r.statements(list)
	})
	return r.commands[first:]
}

func (r *reader) forLoop(c *syntax.ForClause) {
	if over, ok := c.Loop.(*syntax.WordIter); ok {
		r.expander.expandWords(over.Items)
		r.readsArguments = r.readsArguments || (!over.InPos.IsValid() && !r.ownArgs)
		r.variables.forget(over.Name.Value, r.placeOf(c))
	} else {
		r.expander.passOver(c.Loop)
	}
	r.loop(func() { r.statements(c.Do) })
}

// loop reads a loop's body. If that changes a known variable, the next round would differ, so it is read again.
func (r *reader) loop(read func()) {
	inLoop, first := r.inLoop, len(r.commands)
	r.inLoop = true
	for again := true; again && !r.isSpent(); {
		r.commands = r.commands[:first]
		mark := r.variables.mark()
		read()
		again = r.variables.doubt(mark)
		r.mayHaveReturned = r.mayHaveReturned || r.flow == returned
		r.flow = goesOn
	}
	r.inLoop = inLoop
}
