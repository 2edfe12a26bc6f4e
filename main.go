// Command gsub is a drop-in replacement for Slurm's sbatch that keeps GPUs from being wasted.
package main

import (
	"os"

	"gsub/cmd"
)

func main() { os.Exit(cmd.Main(os.Args)) }
