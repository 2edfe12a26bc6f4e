package site

import (
	"math"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"gsub/internal/job"
)

// stray reports a key that a table does not have.
func (r *report) stray(table, v *value, known ...string) {
	if slices.Contains(settingKeys(), v.key) {
		r.errorf(v.line, "%s must stand at the top of the file, before the first table", v.key)
		return
	}
	r.unknown(table, v, known...)
}

func (r *report) route(table *value) Route {
	route := Route{Line: table.line}
	for _, v := range table.items {
		switch v.key {
		case "id":
			route.ID = r.word(v)
		case "when":
			route.When = r.matcher(v)
		case "to":
			route.To, route.ToLine = r.commaGlobs(v), v.line
			if slices.ContainsFunc(route.To, func(name string) bool { return name == "" || name[0] == '!' }) {
				r.wrong(v, `names or patterns of partitions, without "" or "!"`)
			}
		case "message":
			route.Message = r.sentence(v)
		default:
			r.stray(table, v, "id", "when", "to", "message")
		}
	}
	r.needsAny(table, "id")
	r.needsAny(table, "to")
	route.When = unreadIf(table.damaged, route.When)
	return route
}

func (r *report) needsAny(table *value, keys ...string) {
	if !slices.ContainsFunc(keys, func(key string) bool { return table.get(key) != nil }) {
		r.lacks(table, "the key "+either(keys))
	}
}

func (r *report) partition(table *value) Partition {
	partition := Partition{Line: table.line}
	for _, v := range table.items {
		switch v.key {
		case "leftover":
			leftover := r.flag(v)
			partition.Leftover = &leftover
		case "fits":
			partition.Fits = r.matcher(v)
		case "auto":
			partition.Manual = !r.flag(v)
		default:
			r.stray(table, v, "leftover", "fits", "auto")
		}
	}
	return partition
}

func (r *report) share(table *value) Share {
	share := Share{Line: table.line}
	for _, v := range table.items {
		switch v.key {
		case "id":
			share.ID = r.word(v)
		case "when":
			share.When = r.matcher(v)
		case "cpus":
			share.CPUs = r.count(v, 1, math.MaxInt16)
		case "mem":
			share.Memory = r.size(v)
			if share.Memory == 0 && strings.HasPrefix(v.text, "0") {
				r.wrong(v, "above 0")
			}
		default:
			r.stray(table, v, "id", "when", "cpus", "mem")
		}
	}
	r.needsAny(table, "cpus", "mem")
	share.When = unreadIf(table.damaged, share.When)
	return share
}

func (r *report) size(v *value) job.MiB {
	text, ok := r.scalar(v)
	size, err := job.ParseHumanSize(text)
	if ok && err != nil {
		r.invalid(v, err)
	}
	return size
}

func (r *report) rule(table *value) Rule {
	rule := Rule{Line: table.line}
	for _, v := range table.items {
		switch v.key {
		case "id":
			rule.ID = r.word(v)
		case "when":
			rule.When = r.matcher(v)
		case "require":
			// An empty requirement would turn every job that matches into an offender.
			rule.Require = r.matcher(v)
			if v.kind == unstable.Table && len(v.items) == 0 && !v.damaged {
				r.wrong(v, "a table with at least one key")
			}
		case "level":
			rule.Level = r.level(v)
		case "message":
			rule.Message = r.sentence(v)
		case "link":
			rule.Link = r.sentence(v)
		case "fix":
			rule.Fix = r.sentence(v)
		case "default":
			rule.Defaults = r.options(v)
		case "append":
			rule.Append = r.appendable(v)
		default:
			r.stray(table, v, "id", "when", "require", "level", "message", "link", "fix", "default", "append")
		}
	}
	r.needsAny(table, "id")
	if table.get("require") != nil {
		r.needsAny(table, "level")
	} else {
		r.needsAny(table, "level", "default", "append")
	}
	if rule.Level == Deny && table.get("require") == nil && len(rule.When) == 0 {
		r.lacks(table, "when or require, or it would deny every job")
	}
	return rule
}
