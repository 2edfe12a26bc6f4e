package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"gsub/tools/manual"
)

func writeVariables(p *page, code *source) error {
	p.heading("## Variables")
	p.table("Variable", "Meaning")
	var described []string
	for _, variable := range manual.Variables() {
		names := strings.Fields(variable.Names)
		described = append(described, names...)
		p.row(quoted(strings.Join(names, "`, `")), variable.Meaning)
	}
	missing := slices.DeleteFunc(variablesRead(code), func(name string) bool {
		prefix, _, _ := strings.Cut(name, "_")
		return slices.Contains(described, name) || slices.Contains(described, prefix+"_*")
	})
	if len(missing) > 0 {
		return fmt.Errorf("describe %s in tools/manual/manual.go", strings.Join(missing, ", "))
	}
	return nil
}

// variablesRead finds each name that is passed to a Getenv or a LookupEnv, and each constant that starts with GSUB_.
func variablesRead(code *source) []string {
	var names []string
	add := func(expression ast.Expr, pattern *regexp.Regexp) {
		value := code.info.Types[expression].Value
		if value != nil && value.Kind() == constant.String && pattern.MatchString(constant.StringVal(value)) {
			names = append(names, constant.StringVal(value))
		}
	}
	anyName, ownName := regexp.MustCompile(`^\w+$`), regexp.MustCompile(`^GSUB_[A-Z_]+$`)
	for _, call := range nodes[*ast.CallExpr](code) {
		function := strings.ToLower(types.ExprString(call.Fun))
		readsVariable := strings.HasSuffix(function, "getenv") || strings.HasSuffix(function, "lookupenv")
		if readsVariable && len(call.Args) > 0 {
			add(call.Args[len(call.Args)-1], anyName)
		}
	}
	for _, literal := range nodes[*ast.BasicLit](code) {
		add(literal, ownName)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
