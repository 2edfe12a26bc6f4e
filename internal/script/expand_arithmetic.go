package script

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// passOver reads a test, a sum or a here-document only for the commands in it and the variables that it sets.
func (e expander) passOver(node syntax.Node) {
	forget := func(target syntax.ArithmExpr) {
		if word, ok := target.(*syntax.Word); ok && word.Lit() != "" {
			e.variables.forget(word.Lit(), e.placeOf(word))
		}
	}
	syntax.Walk(node, func(inner syntax.Node) bool {
		switch n := inner.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ParamExp:
			e.words++
			e.substitute(n.(syntax.WordPart))
			return false
		case *syntax.UnaryArithm:
			if n.Op == syntax.Inc || n.Op == syntax.Dec {
				forget(n.X)
			}
		case *syntax.BinaryArithm:
			operator := n.Op.String()
			if strings.HasSuffix(operator, "=") && !Among(operator, "== != <= >=") {
				forget(n.X)
			}
		}
		return !e.isSpent()
	})
}

// calculate works out sums and products of counts.
func (e expander) calculate(expression syntax.ArithmExpr) (n int, known bool) {
	e.words++
	switch sum := expression.(type) {
	case *syntax.ParenArithm:
		return e.calculate(sum.X)
	case *syntax.Word:
		text := sum.Lit()
		if p, ok := sum.Parts[0].(*syntax.ParamExp); ok && len(sum.Parts) == 1 {
			text = strings.Join(e.parameter(p), " ")
		}
		if syntax.ValidName(text) {
			text = e.variables.get(text).value
		}
		return number(text), strconv.Itoa(number(text)) == text
	case *syntax.BinaryArithm:
		a, knownA := e.calculate(sum.X)
		b, knownB := e.calculate(sum.Y)
		switch {
		case sum.Op == syntax.Add:
			n = a + b
		case sum.Op == syntax.Sub:
			n = a - b
		case sum.Op == syntax.Mul:
			n = a * b
		case sum.Op == syntax.Quo && b > 0:
			n = a / b
		default:
			return 0, false
		}
		return n, knownA && knownB && n >= 0 && n < maxCount
	}
	return 0, false
}
