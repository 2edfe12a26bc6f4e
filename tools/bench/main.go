// Bench measures gsub's time and memory beside plain sbatch, on private Slurm clusters, and prints Markdown tables.
// gsub's times include the sbatch that it becomes; its memory does not. Run it on a quiet machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/release"
)

type options struct {
	cases              *regexp.Regexp
	slurm              job.Version
	rounds, longRounds int
	gsub               string
}

func main() {
	names := []string{historyCase}
	for _, bc := range cases() {
		names = append(names, bc.name)
	}
	opts := options{cases: new(regexp.Regexp)}
	flag.TextVar(opts.cases, "cases", regexp.MustCompile("."), "a `regexp` that selects from: "+strings.Join(names, " "))
	flag.TextVar(&opts.slurm, "slurm", job.Slurm2605, "the Slurm `release`")
	flag.IntVar(&opts.rounds, "rounds", 100, "rounds of each case")
	flag.IntVar(&opts.longRounds, "long-rounds", 7,
		"rounds of the cases that take seconds: the bursts, the rate limit, check and audit")
	flag.StringVar(&opts.gsub, "gsub", "", "the absolute `path` of a gsub to use, instead of one built from this tree")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := benchmark(ctx, opts)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// benchmark reports what it could measure even if a case fails.
func benchmark(ctx context.Context, opts options) (err error) {
	chosen := slices.DeleteFunc(cases(), func(bc benchCase) bool { return !opts.cases.MatchString(bc.name) })
	withHistory := opts.cases.MatchString(historyCase)
	if (len(chosen) == 0 && !withHistory) || min(opts.rounds, opts.longRounds) < 1 {
		return errors.New("nothing to measure: check -cases and the rounds against -help")
	}
	p := programs{gsub: opts.gsub}
	for pkg, path := range map[string]*string{"gsub": &p.gsub, "gsub/tools/bench/peak": &p.peak,
		"gsub/tools/bench/floor": &p.floor} {
		if *path != "" {
			continue
		}
		binary, buildErr := lab.Build(".", pkg)
		if buildErr != nil {
			return buildErr
		}
		defer func() { err = errors.Join(err, binary.Remove()) }()
		*path, buildErr = install(binary.Path)
		if buildErr != nil {
			return buildErr
		}
	}

	var results []result
	for len(chosen) > 0 && ctx.Err() == nil {
		alike := 1
		for alike < len(chosen) && chosen[alike].shape == chosen[0].shape {
			alike++
		}
		more, groupErr := onOneCluster(ctx, chosen[:alike], p, opts)
		results = append(results, more...)
		err = errors.Join(err, groupErr)
		chosen = chosen[alike:]
	}
	fmt.Printf("Slurm %s, %s, %d cores; medians of alternating runs.\n\n", opts.slurm, runtime.Version(),
		runtime.NumCPU())
	fmt.Print(speedTable(results), addedTable(results), growthTable(results))
	if withHistory && ctx.Err() == nil {
		table, historyErr := measureHistory(ctx, p.gsub, opts)
		fmt.Print(table)
		err = errors.Join(err, historyErr)
	}
	return err
}

// install copies a program, as its users do. The file that the linker wrote starts about 0.5 ms slower
// for as long as it stays in the page cache.
func install(built string) (string, error) {
	installed := filepath.Join(filepath.Dir(built), "bin", filepath.Base(built))
	if out, err := exec.Command("install", "-D", built, installed).CombinedOutput(); err != nil {
		return "", fmt.Errorf("installing %s: %w: %s", built, err, out)
	}
	return installed, nil
}

func onOneCluster(ctx context.Context, group []benchCase, p programs, opts options) (results []result, err error) {
	cfg, err := group[0].shape.config()
	if err != nil {
		return nil, err
	}
	cfg.Slurm = opts.slurm
	if group[0].shape.rateLimited && !opts.slurm.Has(release.RateLimit) {
		return nil, fmt.Errorf("%s: Slurm has a rate limit only from 23.02", group[0].name)
	}
	c, err := lab.Start(ctx, cfg)
	if err != nil {
		return nil, err
	}
	for _, bc := range group {
		fmt.Fprintln(os.Stderr, "measuring", bc.name)
		rounds := opts.rounds
		if slices.Contains([]action{burst, throttled, check, audit}, bc.action) {
			rounds = opts.longRounds
		}
		var r result
		t, caseErr := newTrial(bc, c, p)
		if caseErr == nil {
			r, caseErr = t.measure(ctx, rounds)
		}
		if caseErr == nil {
			results = append(results, r)
		} else if err = errors.Join(err, fmt.Errorf("%s: %w", bc.name, caseErr)); ctx.Err() != nil {
			break
		}
	}
	return results, errors.Join(err, c.Stop())
}
