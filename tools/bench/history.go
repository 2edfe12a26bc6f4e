package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gsub/internal/lab"
)

// The history case measures gsub jobs and gsub why beside the very calls of sacct that they make.
const (
	historyCase  = "history"
	historyJobs  = 10_000 // over six days, all of one user
	failedTasks  = 5_000  // of one array, each with its log
	historyRatio = 1.5    // the target: at most this many times sacct, plus historySlack, in under historyMB
	historySlack = time.Second
	historyMB    = 200
)

// measureHistory returns a Markdown table.
func measureHistory(ctx context.Context, gsub string, opts options) (table string, err error) {
	fmt.Fprintln(os.Stderr, "measuring", historyCase)
	cfg := lab.Config{Layout: "usage", Slurm: opts.slurm, Extra: []string{lab.FastScheduler, "MinJobAge=2"}}
	c, err := lab.Start(ctx, cfg)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	if err := loadHistory(ctx, c); err != nil {
		return "", err
	}
	table = fmt.Sprintf("\n| With %d jobs and %d failed tasks | Its sacct calls | gsub | Target | Peak memory |\n"+
		"|---|--:|--:|--:|--:|\n", historyJobs, failedTasks)
	for _, verb := range []struct{ args, mustSay string }{
		{"jobs", fmt.Sprint(failedTasks, " failed")}, {"why 2", fmt.Sprint(failedTasks/2, " failed")},
	} {
		row, err := measureVerb(c, gsub, strings.Fields(verb.args), verb.mustSay, opts.longRounds)
		if err != nil {
			return "", fmt.Errorf("gsub %s: %w", verb.args, err)
		}
		table += row
	}
	return table, nil
}

func measureVerb(c *lab.Cluster, gsub string, args []string, mustSay string, rounds int) (row string, err error) {
	calls, err := sacctCalls(c, gsub, args, mustSay)
	if err != nil {
		return "", err
	}
	var plain, whole timings
	var peakMB float64
	for range rounds {
		start := time.Now()
		for _, call := range calls {
			if err := c.Command("sacct", call...).Run(); err != nil {
				return "", fmt.Errorf("sacct %q: %w", call, err)
			}
		}
		plain = append(plain, time.Since(start))
		start = time.Now()
		peak, err := runForPeak(c.Command(gsub, args...))
		if err != nil {
			return "", err
		}
		whole, peakMB = append(whole, time.Since(start)), max(peakMB, peak)
	}
	target := time.Duration(historyRatio*float64(plain.median())) + historySlack
	missed := map[bool]string{true: " **missed**"}
	return fmt.Sprintf("| `gsub %s` | %.2f s | %.2f s | %.2f s%s | %.0f MB%s |\n", args[0], plain.median().Seconds(),
			whole.median().Seconds(), target.Seconds(), missed[whole.median() > target], peakMB, missed[peakMB >= historyMB]),
		nil
}

// sacctCalls runs gsub behind a sacct that notes its arguments, and makes sure that the answer is whole.
func sacctCalls(c *lab.Cluster, gsub string, args []string, mustSay string) (calls [][]string, err error) {
	dir, err := os.MkdirTemp(c.Dir, "noted")
	if err != nil {
		return nil, err
	}
	const noting = "#!/bin/sh\nprintf '%s\\0' \"$@\" >\"${0%/*}/call.$$\"\nPATH=${PATH#*:} exec sacct \"$@\"\n"
	if err := os.WriteFile(filepath.Join(dir, "sacct"), []byte(noting), 0o755); err != nil {
		return nil, err
	}
	said, err := c.Output("sh", append([]string{"-c", `PATH=$0:$PATH exec "$@"`, dir, gsub}, args...)...)
	if err != nil || !strings.Contains(said, mustSay) {
		return nil, errors.Join(err, fmt.Errorf("it did not say %q:\n%.2000s", mustSay, said))
	}
	files, _ := filepath.Glob(filepath.Join(dir, "call.*"))
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		calls = append(calls, strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00"))
	}
	return calls, nil
}

// runForPeak watches a process's own peak memory. What wait4 reports would include that of its sacct.
func runForPeak(cmd *exec.Cmd) (peakMB float64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended, highest := make(chan error), regexp.MustCompile(`VmHWM:\s+(\d+) kB`)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			return peakMB, err
		case <-time.After(5 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if match := highest.FindSubmatch(status); match != nil {
				kiB, _ := strconv.ParseFloat(string(match[1]), 64)
				peakMB = max(peakMB, kiB*1024/1e6)
			}
		}
	}
}

// loadHistory runs job 1 and the one task of array 2, copies their rows in the database, and writes the copies' logs.
func loadHistory(ctx context.Context, c *lab.Cluster) error {
	for _, args := range [][]string{{"--wrap", "sleep 2"}, {"--array=0", "--wrap", "sleep 2; false"}} {
		if _, err := c.Output("sbatch", args...); err != nil {
			return err
		}
	}
	for known := "some"; known != ""; time.Sleep(time.Second) {
		var err error
		if known, err = c.Output("squeue", "-h", "--states=all"); err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	const firstCopy, secondsApart = 1000, 50
	earlier := func(column string) string { return fmt.Sprintf("t.%s-seq*%d", column, secondsApart) }
	jobs, tasks := fmt.Sprint("seq+", firstCopy), fmt.Sprint("seq+", firstCopy+historyJobs)
	err := errors.Join(
		copyRows(c, 1, historyJobs-1, map[string]string{
			"job_db_inx": jobs, "id_job": jobs, "time_submit": earlier("time_submit"),
			"time_eligible": earlier("time_eligible"),
			"time_start":    earlier("time_start"), "time_end": earlier("time_end"),
		}),
		copyRows(c, 2, failedTasks-1, map[string]string{"job_db_inx": tasks, "id_job": tasks, "id_array_task": "seq"}))

	progress := strings.Repeat("epoch 1, step 100: loss 0.25\n", 100)
	const traceback = "Traceback (most recent call last):\n  File \"train.py\", line 9, in <module>\n"
	write := func(name, text string) {
		err = errors.Join(err, os.WriteFile(filepath.Join(c.Owner().Home, name), []byte(text), 0o644))
	}
	for task := range failedTasks {
		last := [...]string{"KeyError: 'label'\n", "ModuleNotFoundError: No module named 'scipy'\n"}[task%2]
		write(fmt.Sprintf("slurm-2_%d.out", task), progress+traceback+last)
	}
	for number := range historyJobs {
		write(fmt.Sprintf("slurm-%d.out", firstCopy+number), progress)
	}
	return err
}

// copyRows copies a job's row and those of its steps, with SQL expressions in seq for some of the columns.
func copyRows(c *lab.Cluster, id, copies int, varied map[string]string) error {
	sql := func(statement string) (string, error) {
		return c.Output("mariadb", "--no-defaults", "-S", filepath.Join(c.Dir, "db.sock"),
			"-N", "slurm_acct_db", "-e", statement)
	}
	key, err := sql(fmt.Sprint("select job_db_inx from lab_job_table where id_job=", id))
	if err != nil {
		return err
	}
	for _, table := range []string{"lab_job_table", "lab_step_table"} {
		columns, err := sql("select column_name from information_schema.columns where table_name='" + table + "'")
		if err != nil {
			return err
		}
		var names, values []string
		for column := range strings.FieldsSeq(columns) {
			value, isVaried := varied[column]
			if !isVaried {
				value = "t.`" + column + "`"
			}
			names, values = append(names, "`"+column+"`"), append(values, value)
		}
		const statement = "insert into %[1]s (%s) select %s " +
			"from (select * from %[1]s where job_db_inx=%[4]s) t, seq_1_to_%d; analyze table %[1]s"
		_, err = sql(fmt.Sprintf(statement, table, strings.Join(names, ","), strings.Join(values, ","),
			strings.TrimSpace(key), copies))
		if err != nil {
			return err
		}
	}
	return nil
}
