package script

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"gsub/internal/job"
)

// Variable is one that a script reads before it has set it.
type Variable struct {
	Name        string
	OnlyPrinted bool // echo or printf writes it to the log, and nothing else reads it
}

// Inherited lists the variables that a script's own text takes from its environment, in the order of their first uses.
func Inherited(s job.Script) []Variable {
	text := strings.TrimPrefix(s.Text, byteOrderMark)
	own := parse(text, interpreter(text))
	if own.tree == nil {
		return searchInherited(own)
	}
	uses := variableUses{setAt: map[string]uint{}}
	syntax.Walk(own.tree, uses.visit)
	var variables []Variable
	place := map[string]int{}
	for _, read := range uses.reads {
		// A function may be called at any later point.
		if at, isSet := uses.setAt[read.Name]; isSet && (at <= read.at || read.inFunction) {
			continue
		}
		if i, isListed := place[read.Name]; isListed {
			variables[i].OnlyPrinted = variables[i].OnlyPrinted && read.OnlyPrinted
		} else {
			place[read.Name] = len(variables)
			variables = append(variables, read.Variable)
		}
	}
	return variables
}

type variableRead struct {
	Variable
	at         uint
	inFunction bool
}

// variableUses notes where a script reads and sets its variables.
type variableUses struct {
	reads []variableRead
	setAt map[string]uint // the offset from which each is set
	open  []syntax.Node   // the nodes around the one that is visited
}

func (u *variableUses) set(name string, from syntax.Pos) {
	if _, isSet := u.setAt[name]; !isSet {
		u.setAt[name] = from.Offset()
	}
}

func (u *variableUses) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case nil:
		u.open = u.open[:len(u.open)-1]
		return true
	case *syntax.ParamExp:
		if node.Param != nil && syntax.ValidName(node.Param.Value) && node.Param.Value != "_" {
			u.read(node.Param)
		}
	case *syntax.Assign:
		if node.Name != nil && !node.Naked {
			u.set(node.Name.Value, node.End())
		}
	case *syntax.WordIter:
		u.set(node.Name.Value, node.Pos())
	case *syntax.BinaryArithm:
		if target, isWord := node.X.(*syntax.Word); isWord && node.Op == syntax.Assgn {
			u.set(target.Lit(), node.End())
		}
	case *syntax.CallExpr:
		u.setByBuiltin(node)
	}
	u.open = append(u.open, node)
	return true
}

func (u *variableUses) setByBuiltin(call *syntax.CallExpr) {
	name := commandName(call)
	for i, word := range call.Args {
		afterV := i > 0 && call.Args[i-1].Lit() == "-v"
		if Among(name, "read readarray mapfile getopts let unset") || (name == "printf" && afterV) {
			target, _, _ := strings.Cut(word.Lit(), "=")
			u.set(target, call.Pos())
		}
	}
}

func (u *variableUses) read(name *syntax.Lit) {
	read := variableRead{Variable: Variable{Name: name.Value}, at: name.Pos().Offset()}
	goesElsewhere := false
	for _, node := range u.open {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			read.inFunction, goesElsewhere = true, true
		case *syntax.CmdSubst, *syntax.ProcSubst:
			goesElsewhere = true
		case *syntax.BinaryCmd:
			goesElsewhere = goesElsewhere || node.Op == syntax.Pipe || node.Op == syntax.PipeAll
		case *syntax.Stmt:
			goesElsewhere = goesElsewhere || len(node.Redirs) > 0
		case *syntax.CallExpr:
			read.OnlyPrinted = Among(commandName(node), "echo printf")
		}
	}
	read.OnlyPrinted = read.OnlyPrinted && !goesElsewhere
	u.reads = append(u.reads, read)
}

// searchInherited is for a script that has no tree: it finds how Python, R and Perl read a variable, or else each
// $NAME that the script does not seem to set.
func searchInherited(own *source) (variables []Variable) {
	pattern := `(?:environ\[|environ\.get\(|getenv\(|ENV[\[{])\s*['"]?([A-Z][A-Z0-9_]*)`
	if own.unread != "" {
		pattern = `\$\{?([A-Z][A-Z0-9_]*)`
	}
	const most = 100
	seen := map[string]bool{}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(own.code, -1) {
		name := match[1]
		if seen[name] || len(seen) == most {
			continue
		}
		seen[name] = true
		sets := func(form string) bool { return own.unread != "" && strings.Contains(own.code, form) }
		if !slices.ContainsFunc([]string{name + "=", "set " + name + " ", "setenv " + name + " "}, sets) {
			variables = append(variables, Variable{Name: name})
		}
	}
	return variables
}
