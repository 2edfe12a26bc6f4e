package site

import (
	"errors"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gsub/internal/job"
)

// Parse reads a rules file. Its error is of type Errors and holds every error.
// Even then the rules hold what could be read; they may be checked further, but must not be applied.
func Parse(name string, data []byte) (*Rules, error) {
	if len(data) > maxSize {
		return unreadable(name, errors.New("the file is larger than 1 MiB"))
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return unreadable(name, err)
	}
	r := &report{file: name}
	root := readTOML(strings.ReplaceAll(text, "\r\n", "\n"), r)
	rules := &Rules{Path: name, Lines: make(map[string]int)}
	for _, v := range root.items {
		r.setting(rules, root, v)
	}
	if root.get("filling") == nil {
		rules.NoFilling = rules.NoRouting
	}
	rules.Newer = r.newer(root)
	if len(r.errors) > 0 {
		r.errors.Sort()
		return rules, r.errors
	}
	return rules, nil
}

// newer checks the version, and reports whether it is a later one.
func (r *report) newer(root *value) bool {
	v := root.get("version")
	if v == nil {
		if !root.damaged {
			r.errorf(1, "the file must begin with version = %d", Version)
		}
		return false
	}
	if version := r.count(v, 1, math.MaxInt16); version > Version {
		// What looks like an error may be right in that version.
		r.errors = nil
		r.errorf(v.line, "the file is of version %d, and this gsub reads only version %d: upgrade gsub", version, Version)
		return true
	}
	return false
}

func (r *report) setting(rules *Rules, root, v *value) {
	const maxNice = math.MaxInt32 - 2 // sbatch's limit
	rules.Lines[v.key] = v.line
	switch v.key {
	case "version":
	case "sbatch":
		if filepath.IsAbs(v.text) {
			rules.Sbatch = v.text
		} else {
			r.wrong(v, "an absolute path in quotes")
		}
	case "routing":
		rules.NoRouting = !r.flag(v)
	case "filling":
		rules.NoFilling = !r.flag(v)
	case "overflow":
		rules.NoOverflow = !r.flag(v)
	case "cpu_feature":
		rules.CPUFeature = r.word(v)
	case "borrower_nice":
		rules.BorrowerNice = r.count(v, 0, maxNice)
	case "cache_lifetime":
		rules.CacheLifetime = r.lifetime(v)
	case "levels":
		rules.Levels = make(map[string]Level)
		for _, entry := range r.entries(v) {
			rules.Levels[entry.key] = r.level(entry)
			rules.Lines["levels."+entry.key] = entry.line
		}
	case "partition":
		rules.Partitions = make(map[string]Partition)
		for _, entry := range r.entries(v) {
			if entry.kind == unstable.Table {
				rules.Partitions[entry.key] = r.partition(entry)
			} else {
				r.errorf(entry.line, "%s must be in a table that names its partition: [partition.NAME]", plainKey(entry.key))
			}
		}
	case "route":
		rules.Routes = readTables(r, v, r.route)
	case "share":
		rules.Shares = readTables(r, v, r.share)
	case "rule":
		rules.Rules = readTables(r, v, r.rule)
	default:
		r.unknown(root, v, append(settingKeys(), "levels", "partition", "route", "share", "rule")...)
	}
}

// settingKeys lists the keys that stand before the first table.
func settingKeys() []string {
	return []string{
		"version", "sbatch", "routing", "filling", "overflow", "cpu_feature", "borrower_nice", "cache_lifetime",
	}
}

// lifetime reads seconds too, which a job's time limit would round up to a minute.
func (r *report) lifetime(v *value) time.Duration {
	text := strings.ToLower(strings.TrimSpace(v.text))
	if _, err := strconv.ParseFloat(text, 64); err != nil {
		lifetime, err := time.ParseDuration(strings.NewReplacer(
			" ", "", "seconds", "s", "second", "s", "secs", "s", "sec", "s",
			"minutes", "m", "minute", "m", "mins", "m", "min", "m", "hours", "h", "hour", "h").Replace(text))
		if err == nil && lifetime > 0 {
			return lifetime
		}
		if minutes, err := job.ParseHumanTime(text); err == nil && minutes > 0 && minutes < job.Unlimited {
			return time.Duration(minutes) * time.Minute
		}
	}
	r.wrong(v, `a time above 0 with its unit, such as "30s" or "5m"`)
	return 0
}
