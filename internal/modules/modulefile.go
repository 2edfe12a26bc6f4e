package modules

import "strings"

// unknownText stands in a value for a part that only running the modulefile would give.
const unknownText = "\x00"

type actionKind int

const (
	setVariable actionKind = iota
	loadModule
	defineCommand
	doAnything
)

// action is one thing that a modulefile may do.
type action struct {
	kind        actionKind
	name, value string
}

func actionsOf(file modulefile, text string, getenv func(string) string) []action {
	// A modulefile may ask for a variable that an earlier one has set, so only those that none sets are known.
	lasting := func(name string) string {
		if name == "HOME" || name == "USER" || name == "MODULEPATH_ROOT" {
			if value := getenv(name); value != "" {
				return value
			}
		}
		return unknownText
	}
	switch {
	case strings.HasSuffix(file.path, ".lua"):
		return luaActions(text, file.name, lasting)
	case strings.HasPrefix(text, "#%Module"):
		return tclActions(text, lasting)
	default: // such as the link named "default", to a file of either language
		return luaActions(text, unknownText, lasting)
	}
}

// variables holds a modulefile's own. One that is given two values is unknown, as either branch may be taken.
type variables map[string]string

func (v variables) set(name, value string) {
	if old, isSet := v[name]; isSet && old != value {
		value = unknownText
	}
	v[name] = value
}

func (v variables) get(name string) string {
	if value, isSet := v[name]; isSet {
		return value
	}
	return unknownText
}

// maxValue keeps values that are built of each other from doubling without end.
const maxValue = 4096

func bounded(value string) string {
	if len(value) > maxValue {
		return unknownText
	}
	return value
}

// commandActions gives the actions of a modulefile's command. Lua and Tcl differ only in its spelling.
func commandActions(command string, args []string) []action {
	switch strings.ReplaceAll(command, "-", "_") {
	case "prepend_path", "append_path", "setenv", "pushenv":
		if len(args) < 2 || strings.HasPrefix(args[0], "-") {
			return []action{{kind: doAnything}}
		}
		return []action{{setVariable, args[0], strings.Join(args[1:], ":")}}
	case "load", "try_load", "always_load", "load_any", "depends_on", "depends_on_any", "prereq", "prereq_any":
		actions := make([]action, len(args))
		for i, name := range args {
			actions[i] = action{kind: loadModule, name: name}
		}
		return actions
	case "set_alias", "set_shell_function", "set_function":
		if len(args) > 0 {
			return []action{{kind: defineCommand, name: args[0]}}
		}
	case "help", "whatis", "module_whatis", "conflict", "family", "add_property", "extensions", "unload", "unsetenv",
		"remove_path", "unset_alias", "isloaded", "is_loaded", "isDir", "isFile", "mode", "LmodMessage", "LmodWarning",
		"LmodError":
		return nil
	}
	return []action{{kind: doAnything}}
}
