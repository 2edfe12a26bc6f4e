package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// assignment expands NAME=value, NAME+=value, NAME[i]=value or NAME=(...).
func (e expander) assignment(typed *syntax.Assign) (Assignment, variable) {
	a := Assignment{Name: typed.Name.Value, Value: e.expandText(typed.Value), Place: e.placeOf(typed)}
	old := e.variables.get(a.Name)
	if strings.Contains(a.Value.Typed, ":~/") {
		a.Value.Text = strings.ReplaceAll(a.Value.Text, ":~/", ":"+e.expandTilde("~/"))
	}
	if typed.Append {
		a.Value.Text = old.value + a.Value.Text
	}
	value := variable{value: a.Value.Text}
	if typed.Array != nil {
		value = e.arrayOf(typed, old)
		a.Value.Text = unknown
	}
	if typed.Index != nil || len(a.Value.Text) > maxValue {
		value, a.Value.Text = variable{value: unknown}, unknown
	}
	value.place = a.Place
	return a, value
}

func (e expander) arrayOf(typed *syntax.Assign, old variable) variable {
	var words []Word
	isPlain := !typed.Append || old.elements != nil
	for _, element := range typed.Array.Elems {
		isPlain = isPlain && element.Index == nil
		if element.Value != nil {
			words = append(words, e.expandWords([]*syntax.Word{element.Value})...)
		}
	}
	value := argumentsOf(words)
	if !isPlain || value.elements == nil {
		return variable{value: unknown}
	}
	if typed.Append {
		e.words += len(old.elements) / 16
		return array(slices.Concat(old.elements, value.elements))
	}
	return value
}
