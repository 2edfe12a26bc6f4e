// Production is the outcome benchmark on a production workload: Alibaba's cluster-trace-gpu-v2023, or a workload
// drawn from its statistics. A real controller places each job on nodes that never boot, under plain sbatch,
// under gsub, and under gsub with the lines of its audit. The result is a Markdown table.
//
// The trace is by Weng, Yang, Yu, Wang, Tang, Yang and Zhang, "Beware of Fragmentation", USENIX ATC 2023.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"gsub/internal/job"
	"gsub/internal/lab"
)

type options struct {
	folder, gsub, journal               string
	mixes, policies, experiments, seeds string
	order                               string
	slurm                               job.Version
	parallel                            int
}

func main() {
	var opts options
	flag.StringVar(&opts.folder, "trace", "",
		"the `folder` with the trace's openb_*.csv files; without it, a workload is drawn")
	flag.StringVar(&opts.mixes, "mixes", "cpu300", "default, cpu250 or cpu300: 13%, 25% or 30% CPU jobs")
	flag.StringVar(&opts.policies, "policies", "sbatch,gsub,audit", "the policies to compare")
	flag.StringVar(&opts.experiments, "experiments", "fill,churn", "the experiments to run")
	flag.StringVar(&opts.seeds, "seeds", "1,2,3", "the workloads, which every policy is given alike")
	flag.StringVar(&opts.order, "order", "published",
		"how nodes are numbered: published, sorted (kind by kind) or reversed")
	flag.TextVar(&opts.slurm, "slurm", job.Slurm2605, "the Slurm `release`")
	flag.IntVar(&opts.parallel, "parallel", 3, "how many clusters run at once")
	flag.StringVar(&opts.journal, "journal", "",
		"add each run to this `file` as JSON, and do not repeat those that it has")
	flag.StringVar(&opts.gsub, "gsub", "", "the absolute `path` of a gsub to use, instead of one built from this tree")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := benchmark(ctx, opts)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "production:", err)
		os.Exit(1)
	}
}

func benchmark(ctx context.Context, opts options) (err error) {
	setups, err := plan(opts)
	if err != nil {
		return err
	}
	results, err := readJournal(opts.journal)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(setups), func(s setup) bool { _, done := results[s]; return done })
	if opts.gsub == "" && len(missing) > 0 {
		gsub, buildErr := lab.Build(".", "gsub")
		if buildErr != nil {
			return buildErr
		}
		defer func() { err = errors.Join(err, gsub.Remove()) }()
		opts.gsub = gsub.Path
	}
	if err := runAll(ctx, missing, opts, results); err != nil {
		return err
	}
	source := "the published trace"
	if opts.folder == "" {
		source = "a workload drawn from the trace's statistics"
	}
	fmt.Printf("Slurm %s, on %s; means of seeds %s.\n\n%s", opts.slurm, source, opts.seeds, markdown(setups, results))
	return nil
}

// plan lists the runs that the options ask for.
func plan(opts options) (setups []setup, err error) {
	mixes, mixErr := choose("mixes", opts.mixes, mixDefault, mixCPU250, mixCPU300)
	policies, policyErr := choose("policies", opts.policies, plainSbatch, gsubAlone, gsubWithAudit)
	experiments, experimentErr := choose("experiments", opts.experiments, fill, churn)
	orders, orderErr := choose("order", opts.order, published, sorted, reversed)
	if err := errors.Join(mixErr, policyErr, experimentErr, orderErr); err != nil {
		return nil, err
	}
	if opts.parallel < 1 || len(orders) > 1 {
		return nil, errors.New("-parallel must be at least 1, and -order takes one word")
	}
	for text := range strings.SplitSeq(opts.seeds, ",") {
		seed, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("-seeds takes numbers, as in 1,2,3: %w", err)
		}
		for _, mix := range mixes {
			for _, experiment := range experiments {
				for _, policy := range policies {
					setups = append(setups, setup{Slurm: opts.slurm, Drawn: opts.folder == "", Order: orders[0],
						Mix: mix, Policy: policy, Experiment: experiment, Seed: uint32(seed)})
				}
			}
		}
	}
	return setups, nil
}

// choose reads a flag's list of words.
func choose[T ~string](flagName, list string, choices ...T) (chosen []T, err error) {
	for word := range strings.SplitSeq(list, ",") {
		if !slices.Contains(choices, T(word)) {
			return nil, fmt.Errorf("-%s takes %v, not %q", flagName, choices, word)
		}
		chosen = append(chosen, T(word))
	}
	return chosen, nil
}

// runAll adds each run's result, and stops at the first failure.
func runAll(ctx context.Context, setups []setup, opts options, results map[setup]result) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var group sync.WaitGroup
	var lock sync.Mutex
	slots := make(chan struct{}, opts.parallel)
	for i, s := range setups {
		slots <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		group.Add(1)
		go func() {
			defer func() { <-slots; group.Done() }()
			got, err := s.run(ctx, opts.folder, opts.gsub)
			lock.Lock()
			defer lock.Unlock()
			if err == nil {
				results[s] = got
				err = appendToJournal(opts.journal, s, got)
			}
			if err != nil {
				fail(fmt.Errorf("%v: %w", s, err))
				return
			}
			fmt.Fprintf(os.Stderr, "%d/%d %v\n", i+1, len(setups), s)
		}()
	}
	group.Wait()
	return context.Cause(ctx)
}
