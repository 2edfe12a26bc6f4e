package app

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/slurm"
)

// SubmitHost is this machine, as advise asks about it. With no setup it asks the controller nothing.
type SubmitHost struct{ setup *Setup }

// ShLacksSource reports whether /bin/sh is dash.
func (SubmitHost) ShLacksSource() bool {
	path, _ := filepath.EvalSymlinks("/bin/sh")
	return filepath.Base(path) == "dash"
}

// ContainersGetGPUs reports whether Apptainer is set to pass GPUs in without --nv.
func (SubmitHost) ContainersGetGPUs() bool {
	for _, name := range []string{"apptainer", "singularity"} {
		program, _ := exec.LookPath(name)
		program, _ = filepath.EvalSymlinks(program)
		for _, maker := range []string{"nv", "rocm"} {
			if slices.Contains([]string{"1", "true", "yes"}, strings.ToLower(os.Getenv(strings.ToUpper(name+"_"+maker)))) {
				return true
			}
			for _, etc := range []string{"/etc", filepath.Join("/", program, "../../etc")} {
				conf, _ := os.ReadFile(filepath.Join(etc, name, name+".conf"))
				if strings.Contains("\n"+strings.ReplaceAll(string(conf), " ", ""), "\nalwaysuse"+maker+"=yes") {
					return true
				}
			}
		}
	}
	return false
}

// LacksJob reports whether the controller says that it has no such job.
func (h SubmitHost) LacksJob(id string) bool {
	if h.setup == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), SubmitPatience)
	defer cancel()
	_, err := h.setup.Slurm().Jobs(ctx, id)
	return errors.Is(err, slurm.ErrNoJob)
}
