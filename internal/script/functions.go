package script

import (
	"maps"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// functions are those that the script has defined so far.
type functions struct {
	byName map[string]*function
	all    []*function
	locals map[string]variable // what the running function's local variables hide; nil outside one
}

type function struct {
	declaration *syntax.FuncDecl
	home        frame // where it is defined
	called      bool
	running     bool
}

func (s *shellState) define(declaration *syntax.FuncDecl) {
	if s.functions.byName == nil {
		s.functions.byName = map[string]*function{}
	}
	f := &function{declaration: declaration, home: s.frame}
	s.functions.byName[declaration.Name.Value] = f
	s.functions.all = append(s.functions.all, f)
}

// callFunction reads a function's body in the place of its call.
func (r *reader) callFunction(f *function, args variable) {
	if f.running {
		return
	}
	outer, outerLocals := r.frame, r.functions.locals
	r.source, r.file, r.within, r.outer, r.textDepth =
		f.home.source, f.home.file, f.home.within, f.home.outer, f.home.textDepth
	r.indirect, r.ownArgs = true, true
	r.functions.locals = map[string]variable{arguments: r.variables.get(arguments)}
	r.variables.put(arguments, args)

	f.called, f.running = true, true
	r.untilReturn(func() { r.statement(f.declaration.Body) })
	f.running = false

	for name, hidden := range r.functions.locals {
		r.variables.put(name, hidden)
	}
	r.frame, r.functions.locals = outer, outerLocals
}

// untilReturn reads a function or a sourced file, which return may end early.
func (r *reader) untilReturn(read func()) {
	unsure, outerMayHaveReturned, mark := r.unsure, r.mayHaveReturned, r.variables.mark()
	r.unsure, r.mayHaveReturned = unsure || outerMayHaveReturned, false
	read()
	if r.mayHaveReturned {
		r.variables.doubt(mark)
	}
	if r.flow == returned {
		r.flow = goesOn
	}
	r.unsure, r.mayHaveReturned = unsure, outerMayHaveReturned
}

// keepLocal notes the value that a variable gets back when the running function ends.
func (s *shellState) keepLocal(name string) {
	if _, kept := s.functions.locals[name]; !kept && s.functions.locals != nil {
		s.functions.locals[name] = s.variables.get(name)
	}
}

// forChild returns a copy whose new definitions do not reach the parent shell.
func (f functions) forChild() functions { return functions{byName: maps.Clone(f.byName), all: f.all} }

// readUncalledFunctions covers those that a trap, xargs or the like may call at any time.
// Of the functions in other files, which may be whole libraries, it reads only those that the script names.
func (r *reader) readUncalledFunctions() {
	ownCode := r.source.code
	for i := 0; i < len(r.functions.all) && !r.isSpent(); i++ {
		f := r.functions.all[i]
		if f.called {
			continue
		}
		name := f.declaration.Name.Value
		if f.home.file != "" {
			r.words += (len(ownCode) + len(f.home.source.code)) >> 12
			if !strings.Contains(ownCode, name) && strings.Count(f.home.source.code, name) < 2 {
				continue
			}
		}
		r.frame, r.flow, r.variables = f.home, goesOn, startingVariables(r.setting)
		r.unsure = true
		r.variables.forget("PWD", Place{})
		r.callFunction(f, variable{value: unknown})
	}
}
