package clustertest

import (
	"strconv"
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// entry is what the lines say of one node, partition or QOS, or of the cluster.
// Reading a key removes it, so that a misspelt one is left.
type entry struct {
	t      testing.TB
	name   string
	values map[string]string
}

func (e *entry) amend(words []string) {
	for _, word := range words {
		key, value, _ := strings.Cut(word, "=")
		e.values[key] = value
	}
}

func (e *entry) text(key string) string {
	defer delete(e.values, key)
	return e.values[key]
}

func parse[T any](e *entry, key string, read func(string) (T, error)) (value T) {
	if text := e.text(key); text != "" {
		var err error
		if value, err = read(text); err != nil {
			e.t.Fatalf("%s=%s: %v", key, text, err)
		}
	}
	return value
}

func (e *entry) yes(key string) bool     { return e.text(key) == "YES" }
func (e *entry) number(key string) int   { return parse(e, key, strconv.Atoi) }
func (e *entry) size(key string) job.MiB { return job.MiB(e.count(e.text(key))) }

func (e *entry) list(key string) []string {
	if text := e.text(key); text != "" {
		return strings.Split(text, ",")
	}
	return nil
}

// count reads a number, which a G multiplies by 1024.
func (e *entry) count(text string) int64 {
	digits, large := strings.CutSuffix(text, "G")
	n, err := strconv.ParseInt("0"+digits, 10, 64)
	if err != nil {
		e.t.Fatalf("%q is not a count or a size", text)
	}
	if large {
		n *= int64(job.GiB)
	}
	return n
}

// memory reads a pair of keys such as DefMemPerCPU and DefMemPerNode.
func (e *entry) memory(prefix string) job.Memory {
	perCPU, perNode := e.text(prefix+"PerCPU"), e.text(prefix+"PerNode")
	switch {
	case perNode != "":
		return job.Memory{Per: job.PerNode, Size: job.MiB(e.count(perNode))}
	case perCPU != "":
		return job.Memory{Per: job.PerCPU, Size: job.MiB(e.count(perCPU))}
	default:
		return job.Memory{}
	}
}

func (e *entry) tres(key string) (limits cluster.TRES) {
	for _, item := range e.list(key) {
		name, amount, _ := strings.Cut(item, "=")
		limits = with(limits, name, e.count(amount))
	}
	return limits
}

func with(limits cluster.TRES, name string, limit int64) cluster.TRES {
	if limits == nil {
		limits = cluster.TRES{}
	}
	limits[name] = limit
	return limits
}
