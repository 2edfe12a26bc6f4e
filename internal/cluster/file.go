package cluster

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gsub/internal/job"
)

const (
	formatVersion   = 1
	maxSnapshotSize = 64 << 20
	// maxAmount bounds a node's CPUs, so that products of counts cannot overflow.
	maxAmount = 1 << 20
)

type savedSnapshot struct {
	Version int `json:"version"`
	*Snapshot
}

// Save writes the snapshot as JSON, without the user.
func (s *Snapshot) Save(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(savedSnapshot{formatVersion, s})
}

// Load reads a file that Save wrote.
func Load(path string) (*Snapshot, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text := transform.NewReader(io.LimitReader(file, maxSnapshotSize+1), unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(text)
	if err != nil {
		return nil, err
	}
	if len(data) > maxSnapshotSize {
		return nil, fmt.Errorf("%s: a snapshot may be at most 64 MiB", path)
	}
	return decode(path, data)
}

func decode(path string, data []byte) (*Snapshot, error) {
	saved := savedSnapshot{Snapshot: &Snapshot{}}
	err := json.Unmarshal(data, &saved)
	at := func(offset int64) int { return 1 + strings.Count(string(data[:min(int(offset), len(data))]), "\n") }
	var syntax *json.SyntaxError
	var mistyped *json.UnmarshalTypeError
	switch {
	case saved.Version > formatVersion:
		return nil, fmt.Errorf("%s: snapshot format %d is newer than this gsub, which reads format %d",
			path, saved.Version, formatVersion)
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("%s:%d: not a snapshot from 'gsub site snapshot': %w", path, at(syntax.Offset), err)
	case errors.As(err, &mistyped):
		return nil, fmt.Errorf("%s:%d: %s cannot be a %s",
			path, at(mistyped.Offset), strings.TrimPrefix(mistyped.Field, "Snapshot."), mistyped.Value)
	case err == nil && (saved.Version < 1 || len(saved.Partitions) == 0):
		err = errors.New("not a snapshot from 'gsub site snapshot': it has no version or no partitions")
	case err == nil:
		err = saved.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return saved.Snapshot, nil
}

// validate checks what the rest of gsub takes for granted, as the file may have been edited.
func (s *Snapshot) validate() error {
	for i := range s.Classes {
		if err := s.Classes[i].validate(); err != nil {
			return fmt.Errorf("nodes %.60s: %w", s.Classes[i].Nodes, err)
		}
	}
	for _, p := range s.Partitions {
		slices.Sort(p.Classes)
		if n := len(p.Classes); n > 0 && (p.Classes[0] < 0 || p.Classes[n-1] >= len(s.Classes)) {
			return fmt.Errorf("partition %.60s: its classes must be between 0 and %d", p.Name, len(s.Classes)-1)
		}
	}
	return nil
}

func (c *Class) validate() error {
	nodes, err := job.ParseHosts(c.Nodes)
	if err = cmp.Or(err, c.ValidateHardware()); err != nil {
		return err
	}
	inUse := 0
	for _, use := range c.Use {
		inUse += use.Count
	}
	if nodes.Len() != c.Count || inUse != c.Count {
		return fmt.Errorf("the list names %d nodes, count is %d, and the counts under use add up to %d",
			nodes.Len(), c.Count, inUse)
	}
	return nil
}

// ValidateHardware checks the amounts of one node.
func (c *Class) ValidateHardware() error {
	counts := []int{c.CPUs, c.Sockets, c.CoresPerSocket, c.CPUsPerCore}
	if slices.Min(counts) < 1 || slices.Max(counts) > maxAmount {
		return fmt.Errorf("cpus, sockets, cores_per_socket and cpus_per_core must be between 1 and %d", maxAmount)
	}
	if c.Memory < 0 || slices.ContainsFunc(c.GRES, func(g job.GRES) bool { return g.Count < 1 }) {
		return errors.New("memory_mib and each count of gres must be positive")
	}
	return nil
}
