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

// Build makes a static binary of a main package, such as "gsub", of the module that holds dir.
func Build(dir, pkg string) (Binary, error) {
	k, err := startKeeper()
	if err != nil {
		return Binary{}, err
	}
	binary := Binary{filepath.Join(k.dir, filepath.Base(pkg)), k.stop}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", binary.Path, pkg)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return Binary{}, errors.Join(fmt.Errorf("building %s: %w\n%s", pkg, err, out), k.stop())
	}
	return binary, nil
}
