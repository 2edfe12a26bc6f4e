package app

import (
	"time"

	"gsub/internal/disk"
	"gsub/internal/preflight"
)

// How long gsub waits, in all, for the files, modules and environments that a job needs.
const (
	SubmitFilesPatience = time.Second
	CheckFilesPatience  = 5 * time.Second
)

// NewInspector returns what looks for the things that this process's job will need.
func (p *Process) NewInspector(patience time.Duration) preflight.Inspector {
	return preflight.Inspector{Disk: disk.New(patience), SubmitDir: p.Dir, Env: p.Env}
}
