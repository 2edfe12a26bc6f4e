// Floor does nothing but become sbatch: the least that any wrapper written in Go costs.
package main

import (
	"os"
	"os/exec"
	"syscall"
)

func main() {
	path, err := exec.LookPath("sbatch")
	if err == nil {
		err = syscall.Exec(path, os.Args, os.Environ())
	}
	println("floor:", err.Error())
	os.Exit(1)
}
