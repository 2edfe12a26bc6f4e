package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// A report is a type that a command prints as JSON. The types within it are found from the source.
type report struct {
	command  string // "" for a type that no command prints
	typeName string // package.Type
}

func reports() []report {
	return []report{
		{"check --json", "review.checkReport"},
		{"free --json", "free.Report"},
		{"jobs --json", "jobs.Report"},
		{"why JOB --json", "why.JobReport"},
		{"why JOB JOB --json", "why.Reports"},
		{"why --json", "why.QueueReport"},
		{"usage --json", "usage.Report"},
		{"doctor --json", "doctor.Report"},
		{"site report --json", "report.Report"},
		{"site audit --json", "admin.AuditJSON"},
	}
}

// A jsonWriter describes each type of object once, under the path at which it first occurs.
type jsonWriter struct {
	page     *page
	comments map[token.Pos]string // of fields
	places   map[*types.Struct]string
	command  string
	queue    []object
}

// An object is a struct at its path in a report.
type object struct {
	path   string
	fields *types.Struct
}

func writeJSON(p *page, code *source, reports []report) error {
	p.heading("## JSON")
	p.line("Within a `version`, fields may be added, and none changes its name or meaning.")
	p.line("`?` marks a field that may be absent, and `[]` a list. Null means not measured. Times are in RFC 3339.")
	p.line("What `gsub site snapshot` prints is a stored format for gsub's own use.")

	w := jsonWriter{page: p, comments: map[token.Pos]string{}, places: map[*types.Struct]string{}}
	for _, field := range nodes[*ast.Field](code) {
		for _, name := range field.Names {
			w.comments[name.Pos()] = strings.TrimSpace(field.Comment.Text())
		}
	}
	tagged := taggedTypes(code)
	for _, r := range reports {
		fields := tagged[r.typeName]
		if fields == nil {
			return fmt.Errorf("tools/reference/json.go names %s, which is no type with JSON fields", r.typeName)
		}
		if r.command == "" {
			w.places[fields] = ""
			continue
		}
		w.writeReport(r.command, fields)
	}

	var missing []string
	for name, fields := range tagged {
		if _, described := w.places[fields]; !described {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		return fmt.Errorf("no report in tools/reference/json.go holds %s", strings.Join(missing, ", "))
	}
	return nil
}

// taggedTypes finds the structs under cmd that have JSON fields.
func taggedTypes(code *source) map[string]*types.Struct {
	tagged := map[string]*types.Struct{}
	for _, spec := range nodes[*ast.TypeSpec](code) {
		declared := code.info.Defs[spec.Name]
		fields, isStruct := declared.Type().Underlying().(*types.Struct)
		if !isStruct || !strings.HasPrefix(declared.Pkg().Path(), "gsub/cmd") {
			continue
		}
		for i := range fields.NumFields() {
			if tag := jsonTag(fields, i); tag != "" && tag != "-" {
				tagged[declared.Pkg().Name()+"."+declared.Name()] = fields
			}
		}
	}
	return tagged
}

func jsonTag(fields *types.Struct, i int) string { return reflect.StructTag(fields.Tag(i)).Get("json") }

func (w *jsonWriter) writeReport(command string, fields *types.Struct) {
	w.page.heading("### " + quoted("gsub "+command))
	w.page.table("Object", "Fields")
	w.command, w.queue = command, []object{{"", fields}}
	w.places[fields] = "the top of " + quoted(command)
	for len(w.queue) > 0 {
		next, label := w.queue[0], "the top"
		w.queue = w.queue[1:]
		if next.path != "" {
			label = quoted(next.path)
		}
		w.page.row(label, byKind(w.describeFields(next)))
	}
}

// A field is one of an object's, ready to print.
type field struct{ kind, text string }

// byKind names each kind of value once, before its fields.
func byKind(fields []field) string {
	var kinds []string
	texts := map[string][]string{}
	for _, f := range fields {
		if texts[f.kind] == nil {
			kinds = append(kinds, f.kind)
		}
		texts[f.kind] = append(texts[f.kind], f.text)
	}
	var groups []string
	for _, kind := range kinds {
		groups = append(groups, kind+": "+strings.Join(texts[kind], ", "))
	}
	return strings.Join(groups, "; ")
}

func (w *jsonWriter) describeFields(o object) []field {
	var described []field
	for i := range o.fields.NumFields() {
		declared := o.fields.Field(i)
		name, options, _ := strings.Cut(jsonTag(o.fields, i), ",")
		inner, isStruct := pointee(declared.Type()).Underlying().(*types.Struct)
		if declared.Embedded() && name == "" && isStruct {
			if _, seen := w.places[inner]; !seen {
				w.places[inner] = ""
			}
			described = append(described, w.describeFields(object{o.path, inner})...)
			continue
		}
		if name == "-" || !declared.Exported() {
			continue
		}
		name = cmp.Or(name, declared.Name())
		f := field{w.describeType(declared.Type(), strings.TrimPrefix(o.path+"."+name, ".")), quoted(name)}
		if strings.Contains(options, "omit") {
			f.text += "?"
		} else if _, isPointer := declared.Type().(*types.Pointer); isPointer {
			f.kind += " or null"
		}
		if comment := w.comments[declared.Pos()]; comment != "" {
			f.text += " (" + strings.ReplaceAll(comment, "nil ", "null ") + ")"
		}
		described = append(described, f)
	}
	return described
}

func pointee(t types.Type) types.Type {
	if pointer, ok := t.(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

func (w *jsonWriter) describeType(t types.Type, path string) string {
	t = pointee(t)
	if t.String() == "time.Time" {
		return "time"
	}
	if types.NewMethodSet(types.NewPointer(t)).Lookup(nil, "MarshalText") != nil {
		return "text"
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		switch {
		case t.Info()&types.IsBoolean != 0:
			return "boolean"
		case t.Info()&types.IsNumeric != 0:
			return "number"
		}
		return "text"
	case *types.Slice:
		return "[]" + w.describeType(t.Elem(), path+"[]")
	case *types.Array:
		return "[]" + w.describeType(t.Elem(), path+"[]")
	case *types.Map:
		return w.describeType(t.Elem(), path+".*") + " by key"
	case *types.Struct:
		if place := w.places[t]; place != "" {
			return "like " + strings.TrimSuffix(place, " of "+quoted(w.command))
		}
		w.places[t] = quoted(path) + " of " + quoted(w.command)
		w.queue = append(w.queue, object{path, t})
		return "object"
	}
	return "any value"
}
