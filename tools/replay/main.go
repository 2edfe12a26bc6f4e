// Replay is the outcome benchmark of small clusters.
// It sends a seeded mix of naive jobs to a private Slurm cluster under each policy, and prints Markdown tables of
// stranded GPUs and waits, each against plain sbatch on the same jobs. A run takes about 35 s.
//
// Jobs only sleep, so more CPUs never make one faster: read the CPUs per GPU beside the waits.
package main

import (
	"cmp"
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
	"time"

	"gsub/internal/job"
	"gsub/internal/lab"
)

type options struct {
	layouts, policies, seeds string
	slurm                    job.Version
	parallel                 int
	gsub, journal            string
}

func main() {
	var names []string
	for _, p := range policies() {
		names = append(names, p.name)
	}
	var opts options
	flag.StringVar(&opts.layouts, "layouts", "mixed,uneven,single", "the clusters to run on")
	flag.StringVar(&opts.policies, "policies", strings.Join(names, ","),
		"the policies to compare; sbatch is always among them, and gsub+rule and the like add the ratio rule")
	flag.StringVar(&opts.seeds, "seeds", "1,2,3,4,5,6,7,8,9,10", "the workloads, which every row is given alike")
	flag.TextVar(&opts.slurm, "slurm", job.Slurm2605, "the Slurm `release`")
	flag.IntVar(&opts.parallel, "parallel", 4, "how many clusters run at once")
	flag.StringVar(&opts.journal, "journal", "", "add each run to this `file`, and do not repeat those that it has")
	flag.StringVar(&opts.gsub, "gsub", "", "the absolute `path` of a gsub to use, instead of one built from this tree")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := benchmark(ctx, opts)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(1)
	}
}

func benchmark(ctx context.Context, opts options) (err error) {
	comparisons, runs, err := plan(opts)
	if err != nil {
		return err
	}
	missing, err := recall(opts.journal, opts.slurm, runs)
	if err != nil {
		return err
	}
	if opts.gsub == "" && slices.ContainsFunc(missing, func(r *run) bool { return r.policy.needsGsub() }) {
		gsub, buildErr := lab.Build(".", "gsub")
		if buildErr != nil {
			return buildErr
		}
		defer func() { err = errors.Join(err, gsub.Remove()) }()
		opts.gsub = gsub.Path
	}
	if err := playAll(ctx, missing, opts); err != nil {
		return err
	}
	fmt.Printf("Slurm %s; means of seeds %s, with 95%% intervals; no submission was over %.1f s late.\n",
		opts.slurm, opts.seeds,
		slices.MaxFunc(runs, func(a, b *run) int { return cmp.Compare(a.lag, b.lag) }).lag)
	for _, c := range comparisons {
		fmt.Print("\n", c.markdown())
	}
	return nil
}

// plan returns the runs to make, both grouped for the report and as one list.
func plan(opts options) (comparisons []comparison, runs []*run, err error) {
	if opts.parallel < 1 {
		return nil, nil, errors.New("-parallel must be at least 1")
	}
	for layout := range strings.SplitSeq(opts.layouts, ",") {
		if _, err := lab.Layout(layout); err != nil {
			return nil, nil, err
		}
		var c comparison
		names := slices.DeleteFunc(strings.Split(opts.policies, ","), func(name string) bool { return name == "sbatch" })
		for _, name := range append([]string{"sbatch"}, names...) {
			p := policyNamed(name)
			if p.name == "" {
				return nil, nil, fmt.Errorf("no policy is named %q; -help lists them", name)
			}
			if !p.suits(layout, opts.slurm) {
				fmt.Fprintf(os.Stderr, "leaving out %s on %s\n", p.title, layout)
				continue
			}
			var s series
			for text := range strings.SplitSeq(opts.seeds, ",") {
				seed, err := strconv.ParseUint(text, 10, 64)
				if err != nil {
					return nil, nil, fmt.Errorf("-seeds takes numbers, as in 1,2,3: %w", err)
				}
				s = append(s, &run{layout: layout, policy: p, seed: seed})
			}
			c, runs = append(c, s), append(runs, s...)
		}
		comparisons = append(comparisons, c)
	}
	return comparisons, runs, nil
}

// stagger keeps the first runs from all starting their opening burst at once.
const stagger = 5 * time.Second

// tolerableLag is in seconds. A later submission means that the machine stalled, and the run is made again.
const tolerableLag = 1.5

// playAll stops at the first failure.
func playAll(ctx context.Context, runs []*run, opts options) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// The runs of a seed go side by side, so that they meet the same load on the machine.
	runs = slices.SortedStableFunc(slices.Values(runs), func(a, b *run) int { return cmp.Compare(a.seed, b.seed) })
	var group sync.WaitGroup
	slots := make(chan struct{}, opts.parallel)
	for i, r := range runs {
		slots <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		if 0 < i && i < opts.parallel {
			pause(ctx, stagger)
		}
		group.Add(1)
		go func() {
			defer func() { <-slots; group.Done() }()
			label := fmt.Sprintf("%s, %s, seed %d", r.layout, r.policy.title, r.seed)
			err := r.play(ctx, opts.slurm, opts.gsub)
			for tries := 1; err == nil && r.lag > tolerableLag && tries < 3; tries++ {
				r.outcome = outcome{}
				err = r.play(ctx, opts.slurm, opts.gsub)
			}
			if err == nil {
				err = r.record(opts.journal, opts.slurm)
			}
			if err != nil {
				fail(fmt.Errorf("%s: %w", label, err))
				return
			}
			fmt.Fprintf(os.Stderr, "%d/%d %s: stranded %.1f GPU-s, CPU wait %.1f s, submissions at most %.1f s late\n",
				i+1, len(runs), label, r.stranded, r.cpuWait, r.lag)
		}()
	}
	group.Wait()
	return context.Cause(ctx)
}
