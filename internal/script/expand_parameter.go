package script

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parameter expands $NAME and ${...}.
func (e expander) parameter(p *syntax.ParamExp) []string {
	name, index := p.Param.Value, ""
	if word, ok := p.Index.(*syntax.Word); ok {
		index = word.Lit()
	}
	if Among(name, "@ * #") || number(name) > 0 {
		e.readsArguments = e.readsArguments || !e.ownArgs
	}
	switch {
	case name == "@" || name == "*":
		name, index = arguments, name
	case number(name) > 0:
		name, index = arguments, strconv.Itoa(number(name)-1)
	case p.Index != nil && index == "":
		index = unknown
	}

	v := e.variables.get(name)
	isMeasured := p.Length || p.Width
	isReshaped := p.Excl || isMeasured || p.Slice != nil || p.Repl != nil
	isWhole := index == "@" || index == "*"
	switch {
	case isWhole && (isReshaped || p.Exp != nil || v.elements == nil):
		e.passOverOperands(p)
		return []string{unknownOptions}
	case isReshaped:
		e.passOverOperands(p)
		return []string{unknown}
	case index == "@":
		return v.elements
	case index == "*":
		return []string{strings.Join(v.elements, " ")}
	}
	value := v.element(index)
	if p.Exp != nil {
		value = e.withOperator(name, value, p)
	}
	if value == unknown && holdsOptions(name) {
		value = unknownOptions
	}
	return []string{value}
}

func (v variable) element(index string) string {
	switch n := number(index); {
	case index == "" || index == "0":
		return v.value
	case n == 0 || v.elements == nil:
		return unknown
	case n < len(v.elements):
		return v.elements[n]
	}
	return ""
}

// withOperator expands ${NAME:-default} and its kin.
func (e expander) withOperator(name, value string, p *syntax.ParamExp) string {
	var operand string
	e.inner.maybe(func() { operand = e.expandText(p.Exp.Word).Text })
	isEmpty := value == "" || value == unset
	switch p.Exp.Op {
	case syntax.DefaultUnsetOrNull, syntax.AssignUnsetOrNull:
		if isEmpty {
			value = operand
		} else if value == unknown {
			value = guess(operand)
		}
		if p.Exp.Op == syntax.AssignUnsetOrNull {
			e.variables.assign(name, variable{value: value, place: e.placeOf(p)})
		}
		return value
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if !isEmpty {
			return value
		}
	case syntax.RemSmallSuffix:
		if operand == "/*" && isKnown(value) && strings.Contains(value, "/") {
			return value[:strings.LastIndexByte(value, '/')]
		}
	case syntax.AssignUnset:
		e.variables.forget(name, e.placeOf(p))
	default:
	}
	return unknown
}

func (e expander) passOverOperands(p *syntax.ParamExp) {
	if p.Exp != nil && p.Exp.Word != nil {
		e.inner.maybe(func() { e.passOver(p.Exp.Word) })
	}
}

func holdsOptions(name string) bool {
	return name == arguments || ContainsAny(strings.ToUpper(name), "ARG", "OPT", "FLAG", "PARAM", "EXTRA", "THREAD")
}
