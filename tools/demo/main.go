// Demo sends the same jobs through sbatch and through gsub on a private Slurm cluster,
// and shows what becomes of its GPUs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"gsub/internal/job"
	"gsub/internal/lab"
)

const (
	sweepScript = `#!/bin/sh
#SBATCH --job-name=sweep --array=1-16 --cpus-per-task=16 --time=1:00:00
sleep 600
`
	trainScript = `#!/bin/sh
#SBATCH --job-name=train --gpus=1 --time=1:00:00
sleep 600
`
	// settleTime allows several passes of both schedulers, after which a job that has not started is stuck.
	settleTime = 4 * time.Second
)

func main() {
	var version job.Version
	flag.TextVar(&version, "slurm", version, "a `release` from scripts/install-slurm, instead of the host's own")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, version)
	if ctx.Err() != nil {
		err = errors.New("interrupted; the cluster is gone")
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, version job.Version) (err error) {
	gsub, err := lab.Build(".", "gsub")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, gsub.Remove()) }()
	c, err := lab.Start(ctx, lab.Config{Layout: "usage", Slurm: version, Extra: []string{lab.FastScheduler}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	err = errors.Join(os.Symlink(gsub.Path, filepath.Join(c.Dir, "bin", "gsub")),
		os.WriteFile(filepath.Join(c.Owner().Home, "sweep.sh"), []byte(sweepScript), 0o644),
		os.WriteFile(filepath.Join(c.Owner().Home, "train.sh"), []byte(trainScript), 0o644))
	if err != nil {
		return err
	}

	heading(fmt.Sprintf("A private Slurm %s cluster with fake GPUs, and two ordinary job scripts", c.Slurm))
	if err := show(c, `sinfo -e -o '%10P %10N %5c %G'`, "grep SBATCH sweep.sh train.sh"); err != nil {
		return err
	}
	var outcomes []string
	for _, submit := range []string{"sbatch", "gsub"} {
		heading("With " + submit)
		outcome, err := play(ctx, c, submit)
		if err != nil {
			return err
		}
		outcomes = append(outcomes, fmt.Sprintf("%-7s %s", submit+":", outcome))
	}
	heading("What the administrator sees afterwards, from Slurm's accounting")
	if err := show(c, "gsub site report --since 1m | sed '/^The cure/,$d'"); err != nil {
		return err
	}
	heading("The same scripts, the same cluster")
	fmt.Println(strings.Join(outcomes, "\n"))
	return nil
}

// play submits the sweep and then the GPU job to an empty cluster, and describes the outcome.
func play(ctx context.Context, c *lab.Cluster, submit string) (string, error) {
	if err := c.CancelAll(ctx); err != nil {
		return "", err
	}
	for _, script := range []string{"sweep.sh", "train.sh"} {
		if err := show(c, submit+" "+script); err != nil {
			return "", err
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(settleTime):
		}
	}
	if err := show(c, `squeue --sort=j,-t,i -o '%12i %13P %6j %8T %5C %R'`, "gsub free"); err != nil {
		return "", err
	}
	running, runningErr := c.Output("squeue", "-h", "--name=sweep", "--states=RUNNING", "-o", "%i")
	cpus, cpusErr := c.Output("squeue", "-h", "--name=train", "--states=RUNNING", "-o", "%C")
	train := "waits, though every GPU is idle"
	if cpus != "" {
		train = "runs with " + strings.TrimSpace(cpus) + " CPUs"
	}
	return fmt.Sprintf("%d CPU tasks run; the GPU job %s", len(strings.Fields(running)), train),
		errors.Join(runningErr, cpusErr)
}

func heading(text string) { fmt.Printf("\n== %s\n", text) }

// show prints each shell command and then runs it.
func show(c *lab.Cluster, commands ...string) error {
	for _, command := range commands {
		fmt.Printf("\n$ %s\n", command)
		cmd := c.Command("sh", "-c", command)
		if !term.IsTerminal(int(os.Stdout.Fd())) {
			cmd.Env = append(cmd.Env, "GSUB_VERBOSE=1") // or gsub would say nothing
		}
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", command, err)
		}
	}
	return nil
}
