package lab

import (
	"regexp"
	"slices"
	"strings"
)

// Merge applies slurm.conf lines to a fragment, as an administrator would by hand:
//   - a PartitionName or NodeName line adds its settings to the partition or nodes that it names, or declares new ones;
//   - the items of SchedulerParameters join those already there;
//   - any other Key=Value line replaces that key.
//
// An argument may hold several lines. Comments are kept.
func Merge(conf string, lines ...string) string {
	merged := strings.Split(strings.TrimSpace(conf), "\n")
	for text := range strings.Lines(strings.Join(lines, "\n")) {
		merged = mergeLine(merged, strings.TrimSpace(text))
	}
	return strings.Join(merged, "\n") + "\n"
}

func mergeLine(lines []string, text string) []string {
	change := parseLine(text)
	if len(change) == 0 {
		return append(lines, text)
	}
	head := change[0]
	if head.is("NodeName") && head.value != "DEFAULT" {
		return mergeNodes(lines, change)
	}
	for i, existing := range lines {
		old := parseLine(existing)
		if len(old) == 0 || !old[0].is(head.key) || (head.namesRecord() && old[0].value != head.value) {
			continue
		}
		if head.is("SchedulerParameters") {
			change[0].value = mergeItems(old[0].value, head.value)
		}
		lines[i] = old.with(change).String()
		return lines
	}
	return append(lines, text)
}

// mergeNodes splits a line where the change names only some of its nodes.
func mergeNodes(lines []string, change line) []string {
	named := map[string]bool{}
	for _, name := range expandHosts(change[0].value) {
		named[name] = true
	}
	var merged []string
	found := false
	for _, text := range lines {
		old := parseLine(text)
		var changed, kept []string
		for _, name := range expandHosts(old.get("NodeName")) {
			if named[name] {
				changed = append(changed, name)
			} else {
				kept = append(kept, name)
			}
		}
		if len(changed) == 0 {
			merged = append(merged, text)
			continue
		}
		found = true
		if len(kept) > 0 {
			merged = append(merged, old.with(line{{"NodeName", strings.Join(kept, ",")}}).String())
			old[0].value = strings.Join(changed, ",")
		}
		merged = append(merged, old.with(change[1:]).String())
	}
	if !found {
		merged = append(merged, change.String())
	}
	return merged
}

// mergeItems drops an old item that is given anew, since Slurm would obey the first of the two.
func mergeItems(old, added string) string {
	items := strings.Split(old, ",")
	for item := range strings.SplitSeq(added, ",") {
		name, _, _ := strings.Cut(item, "=")
		items = slices.DeleteFunc(items, func(s string) bool { return s == name || strings.HasPrefix(s, name+"=") })
		items = append(items, item)
	}
	return strings.Join(items, ",")
}

type setting struct{ key, value string }

func (s setting) is(key string) bool { return strings.EqualFold(s.key, key) }

// namesRecord reports whether the key may start many lines, each about something else.
func (s setting) namesRecord() bool {
	return slices.ContainsFunc([]string{"PartitionName", "NodeName", "NodeSet", "DownNodes"}, s.is)
}

// line holds the settings on one line of slurm.conf.
type line []setting

var settingPattern = regexp.MustCompile(`(\w+)=("[^"]*"|\S*)`)

func parseLine(text string) line {
	text, _, _ = strings.Cut(text, "#")
	var l line
	for _, match := range settingPattern.FindAllStringSubmatch(text, -1) {
		l = append(l, setting{match[1], match[2]})
	}
	return l
}

func (l line) index(key string) int {
	return slices.IndexFunc(l, func(s setting) bool { return s.is(key) })
}

func (l line) get(key string) string {
	if i := l.index(key); i >= 0 {
		return l[i].value
	}
	return ""
}

func (l line) with(changes line) line {
	l = slices.Clone(l)
	for _, change := range changes {
		if i := l.index(change.key); i >= 0 {
			l[i] = change
		} else {
			l = append(l, change)
		}
	}
	return l
}

func (l line) String() string {
	words := make([]string, len(l))
	for i, s := range l {
		words[i] = s.key + "=" + s.value
	}
	return strings.Join(words, " ")
}
