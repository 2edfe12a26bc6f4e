// Lab runs a shell or a command against a private Slurm cluster, and removes the cluster afterwards.
//
//	go run ./tools/lab [-layout mixed] [-slurm 24.11] [command...]
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"gsub/internal/job"
	"gsub/internal/lab"
)

func main() {
	var cfg lab.Config
	flag.StringVar(&cfg.Layout, "layout", "mixed", "one of "+strings.Join(lab.Layouts(), ", "))
	flag.TextVar(&cfg.Slurm, "slurm", job.Version(0),
		"a `release` from scripts/install-slurm, instead of the host's own, which qos always uses")
	flag.BoolVar(&cfg.NoNodes, "no-nodes", false, "start only the controller")
	flag.Func("conf", "one more slurm.conf `line`; may be repeated", func(line string) error {
		cfg.Extra = append(cfg.Extra, line)
		return nil
	})
	flag.Parse()

	var exit *exec.ExitError
	if err := run(cfg, flag.Args()); errors.As(err, &exit) {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func run(cfg lab.Config, argv []string) (err error) {
	// Once the cluster is up, Ctrl-C is for the command.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	c, err := lab.Start(ctx, cfg)
	if err != nil {
		return errors.New(err.Error()) // an exit status inside it is not the command's
	}
	defer func() { err = errors.Join(err, c.Stop()) }()

	if len(argv) == 0 {
		argv = []string{cmp.Or(os.Getenv("SHELL"), "sh")}
		fmt.Fprintf(os.Stderr, "lab: Slurm %s runs %s in %s until you leave this shell\n", c.Slurm, cfg.Layout, c.Dir)
	}
	cmd := c.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = "", append(cmd.Env, "HOME="+os.Getenv("HOME"))
	// A private XDG_CACHE_HOME would make go rebuild everything.
	if cache, err := exec.Command("go", "env", "GOCACHE").Output(); err == nil {
		cmd.Env = append(cmd.Env, "GOCACHE="+strings.TrimSpace(string(cache)))
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
