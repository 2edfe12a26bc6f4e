package slurm

import (
	"bufio"
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"gsub/internal/cluster"
)

// ExportHeading is the first line of a job_submit.lua that gsub has written.
func ExportHeading(enforces, chains bool) string {
	heading := "-- job_submit.lua from gsub site export lua"
	if enforces {
		heading += " --enforce"
	}
	if chains {
		heading += " --chain"
	}
	return heading
}

// SubmitScriptPath is where the controller looks for job_submit.lua, if its slurm.conf lies where
// this host's does. It may be "".
func SubmitScriptPath() string {
	if conf := confPath(); conf != "" {
		return filepath.Join(filepath.Dir(conf), "job_submit.lua")
	}
	return ""
}

// runsOnlyExport reports whether the script is gsub's own, with none of the site's behind it.
func runsOnlyExport() bool {
	file, err := os.OpenFile(SubmitScriptPath(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	first, _, _ := bufio.NewReader(file).ReadLine()
	return string(first) == ExportHeading(false, false) || string(first) == ExportHeading(true, false)
}

// AllAssociations reads those of every user and account, as far as PrivateData shows them.
func (c Commands) AllAssociations(ctx context.Context) (all []cluster.Association, err error) {
	err = c.query(ctx, func(line string) error {
		if !strings.HasPrefix(line, "ClusterName=") {
			return nil
		}
		r := newRecord(line)
		all = append(all,
			cluster.Association{Account: r.raw("Account"), Partition: r.raw("Partition"), Limits: r.limits()})
		return r.err
	}, "scontrol", "-o", "show", "assoc_mgr", "flags=assoc")
	return all, err
}
