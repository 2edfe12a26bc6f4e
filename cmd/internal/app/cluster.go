package app

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"strings"
	"time"

	"gsub/internal/cache"
	"gsub/internal/cluster"
	"gsub/internal/layout"
	"gsub/internal/slurm"
)

const (
	// cacheFormat changes with any cached type.
	cacheFormat = "8"
	// DefaultLifetime is how long a snapshot is used, unless the rules say otherwise.
	DefaultLifetime = time.Minute
	// LoadLifetime is how old the state of the GPU nodes may be when a fill goes by it.
	LoadLifetime = 2 * time.Second

	// SubmitPatience is how long a submission waits for the cluster.
	SubmitPatience = 2 * time.Second
	// VerbPatience is longer, since a verb has nothing to do without the cluster.
	VerbPatience = 6 * time.Second
)

// Slurm finds the other commands beside an sbatch that the site names, if they are not on PATH.
func (w *Setup) Slurm() slurm.Commands {
	if w.Rules.Sbatch == "" {
		return slurm.Commands{}
	}
	return slurm.Commands{Dir: filepath.Dir(w.Rules.Sbatch)}
}

// Cached names a question about this cluster.
func Cached[T any](kind string) cache.Query[T] {
	name, stamp := slurm.Identity()
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name))
	folder, _ := cache.OpenFolder() // without one, every call asks
	return cache.Query[T]{Folder: folder, Name: fmt.Sprintf("%s-%x", kind, hash.Sum64()),
		Stamp: strings.Join([]string{cacheFormat, tag, commit, name, stamp}, " ")}
}

// RecentCluster returns the cached snapshot, and asks the cluster only when that is due.
func (w *Setup) RecentCluster(patience time.Duration) (s *cluster.Snapshot, err error) {
	query := Cached[cluster.Snapshot]("cluster")
	query.Lifetime = cmp.Or(w.Rules.CacheLifetime, DefaultLifetime)
	query.Patience = patience
	query.Ask = w.Slurm().Read
	query.Insists = patience >= SubmitPatience // a Tab makes do with an old one
	s, w.Stale, err = query.GetAged()
	return s, err
}

// FreshCluster returns a snapshot that is no older than age, with nothing carried over from the last.
func (w *Setup) FreshCluster(age, patience time.Duration) (*cluster.Snapshot, error) {
	query := Cached[cluster.Snapshot]("cluster")
	query.Lifetime, query.Patience, query.Strict = age, patience, true
	query.Ask = func(ctx context.Context, _ *cluster.Snapshot) (*cluster.Snapshot, error) {
		return w.Slurm().Read(ctx, nil)
	}
	return query.Get()
}

// gpuLoad is the question of what is in use on a snapshot's GPU nodes. A user's submissions share one answer.
func (w *Setup) gpuLoad(s *cluster.Snapshot) cache.Query[slurm.GPULoad] {
	query := Cached[slurm.GPULoad]("load")
	query.Lifetime, query.Patience, query.Strict = LoadLifetime, SubmitPatience, true
	query.Ask = func(ctx context.Context, _ *slurm.GPULoad) (*slurm.GPULoad, error) {
		return w.Slurm().ReadGPULoad(ctx, s)
	}
	return query
}

// ReadCluster is what a verb looks at: the file of its --snapshot, or else the cluster as it is now.
func (w *Setup) ReadCluster(snapshotFile string) (*cluster.Snapshot, error) {
	if snapshotFile != "" {
		return cluster.Load(snapshotFile)
	}
	s, err := w.FreshCluster(0, VerbPatience)
	if err != nil {
		return nil, fmt.Errorf("cannot read the cluster: %w", err)
	}
	return s, nil
}

// BusyCluster also learns how much of each partition's cap on CPUs is taken, and what is borrowed, where the
// queue may be read.
func (w *Setup) BusyCluster(ctx context.Context, snapshotFile string) (*cluster.Snapshot, error) {
	s, err := w.ReadCluster(snapshotFile)
	if err == nil && snapshotFile == "" {
		ctx, cancel := context.WithTimeout(ctx, VerbPatience)
		defer cancel()
		// Without it, the room under a cap is an upper bound.
		_ = w.Slurm().CountPartitionUse(ctx, s, layout.New(s, w.Rules).GivesWay)
	}
	return s, err
}

// ReadLayout is ReadCluster, as the rules in force see it.
func (w *Setup) ReadLayout(snapshotFile string) (layout.Layout, error) {
	if w.RulesErr != nil {
		w.Stderr.Say("leaving out the site's rules: %v", w.RulesErr)
	}
	s, err := w.ReadCluster(snapshotFile)
	return layout.New(s, w.Rules), err
}
