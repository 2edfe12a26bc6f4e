package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gsub/internal/lab"
)

// modestCPUs for each GPU are within the limits of every layout.
const modestCPUs = 4

var ratioRule = regexp.MustCompile(`(?m)^#\[\[rule]]\n#id = "cores-for-each.*\n(#.+\n)+`)

// submitter returns the command that stands for gsub, and writes any rules file that it takes.
func (p policy) submitter(c *lab.Cluster, gsub string) ([]string, error) {
	if !p.ruled {
		return []string{gsub}, nil
	}
	draft, err := c.Output(gsub, "site", "init")
	rules := strings.Join(ratioRule.FindAllString(draft, -1), "")
	if rules == "" {
		return nil, errors.Join(errors.New("gsub site init drafts no ratio rule"), err)
	}
	path := filepath.Join(c.Dir, "site.toml")
	return []string{"env", "GSUB_SITE=" + path, gsub},
		os.WriteFile(path, []byte(strings.ReplaceAll("version = 1\n"+rules, "\n#", "\n")), 0o644)
}

// submit sends the workload's job of that index. An owner whom the ratio rule refuses asks again, for fewer CPUs.
func (r *run) submit(c *lab.Cluster, index int, s submission, gsub []string) error {
	command := slices.Clip(gsub)
	if every := r.policy.gsubEvery; every == 0 || index%every != 0 {
		command = []string{"sbatch"}
	} else if r.policy.borrows && s.gpus == 0 {
		command = append(command, "--gsub-borrow")
	}
	send := func(args ...string) error {
		_, err := c.Output(command[0], slices.Concat(command[1:], args, []string{fmt.Sprintf("j%d.sh", index)})...)
		return err
	}
	err := send()
	if err != nil && strings.Contains(err.Error(), "[cores-for-each") {
		r.rejected++
		return send(fmt.Sprint("--cpus-per-task=", modestCPUs*s.gpus))
	}
	return err
}

// submitAll sends each submission at its time, and returns when each went.
func (r *run) submitAll(ctx context.Context, c *lab.Cluster, submissions []submission,
	gsub []string) (sent []time.Time) {
	start := time.Now()
	for i, s := range submissions {
		if !pause(ctx, time.Until(start.Add(s.at))) {
			break
		}
		sent = append(sent, time.Now())
		r.lag = max(r.lag, (time.Since(start) - s.at).Seconds())
		if err := r.submit(c, i, s, gsub); err != nil && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, "replay: rejected:", err)
			r.rejected++
		}
	}
	return sent
}
