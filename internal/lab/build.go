package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Binary is a program that every user can run. It lasts until Remove, or until this process ends or drops the value.
type Binary struct {
	Path   string
	Remove func() error
}

// BuildGsub builds a static gsub from the module that holds dir.
func BuildGsub(dir string) (Binary, error) {
	k, err := startKeeper()
	if err != nil {
		return Binary{}, err
	}
	binary := Binary{filepath.Join(k.dir, "gsub"), k.stop}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", binary.Path, "gsub")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return Binary{}, errors.Join(fmt.Errorf("building gsub: %w\n%s", err, out), k.stop())
	}
	return binary, nil
}
