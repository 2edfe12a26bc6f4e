// Reportbench times gsub site report over a long synthetic history, against the sacct calls that it makes.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"gsub/internal/job"
	"gsub/internal/lab"
)

// stopwatch stands in for sacct. It times each call into a file, so that a slow reader cannot lengthen it.
const stopwatch = `#!/bin/sh
start=$(date +%s%N)
"$REAL_SACCT" "$@" >"$TMPDIR/rows.$$" || exit
echo "$start $(date +%s%N)" >>"$TMPDIR/calls"
cat "$TMPDIR/rows.$$" && rm "$TMPDIR/rows.$$"
`

func main() {
	var version job.Version
	flag.TextVar(&version, "slurm", version, "a `release` from scripts/install-slurm, instead of the host's own")
	jobs := flag.Int("jobs", 1_000_000, "the `number` of jobs, one every 3 seconds")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, version, *jobs, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "reportbench:", err)
		os.Exit(1)
	}
}

// run passes further options, such as --rules or --html with an absolute path, to the report.
func run(ctx context.Context, version job.Version, jobs int, options []string) (err error) {
	gsub, err := lab.Build(".", "gsub")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, gsub.Remove()) }()
	c, err := lab.Start(ctx,
		lab.Config{Layout: "usage", Slurm: version, StandIns: true, Extra: []string{lab.FastScheduler}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	defer context.AfterFunc(ctx, func() { _ = c.Stop() })()
	if err := load(ctx, c, jobs); err != nil {
		return err
	}
	folder := c.Owner().TempDir()
	if err := os.WriteFile(filepath.Join(folder, "sacct"), []byte(stopwatch), 0o755); err != nil {
		return err
	}
	report := c.Command("sh", append([]string{"-c", `PATH=$TMPDIR:$PATH exec "$0" site report --json "$@"`, gsub.Path,
		fmt.Sprintf("--since=now-%d", jobs*spacing+margin)}, options...)...)
	report.Env = append(report.Env, "REAL_SACCT="+c.Command("sacct").Path)
	var output strings.Builder
	report.Stdout, report.Stderr = &output, os.Stderr
	start := time.Now()
	peak, err := runAndWatch(report)
	took := time.Since(start)
	var counted struct{ Jobs struct{ Total int } }
	if err = errors.Join(err, json.Unmarshal([]byte(output.String()), &counted)); err != nil {
		return err
	} else if counted.Jobs.Total != jobs+1 {
		return fmt.Errorf("the report has %d jobs of %d", counted.Jobs.Total, jobs+1)
	}
	calls, err := os.ReadFile(filepath.Join(folder, "calls"))
	inSacct := covered(string(calls))
	fmt.Printf("Slurm %s, %d jobs: the report took %.0f s, %.2f times the %.0f s of its %d sacct calls, "+
		"and gsub held at most %d MB\n",
		c.Slurm, jobs, took.Seconds(), took.Seconds()/inSacct.Seconds(), inSacct.Seconds(),
		strings.Count(string(calls), "\n"), peak)
	return err
}

// covered is the time in which at least one call ran, so that calls side by side do not flatter the ratio.
func covered(calls string) (total time.Duration) {
	var reached time.Duration
	for _, line := range slices.Sorted(strings.Lines(calls)) {
		var start, end time.Duration
		if _, err := fmt.Sscan(line, &start, &end); err == nil && end > reached {
			total, reached = total+end-max(start, reached), end
		}
	}
	return total
}

// runAndWatch returns the process's own peak memory in MB. What wait reports would be the largest of its children.
func runAndWatch(cmd *exec.Cmd) (peak int, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var kB int
		_, _ = fmt.Sscan(rest, &kB)
		peak = max(peak, kB/1000)
		select {
		case err := <-done:
			return peak, err
		case <-time.After(20 * time.Millisecond):
		}
	}
}
