package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// entry is a line of the journal.
type entry struct {
	setup
	result
}

// readJournal returns the runs that are done already. The journal need not exist.
func readJournal(path string) (map[setup]result, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	results := map[setup]result{}
	for i, line := range slices.Collect(strings.Lines(string(text))) {
		var e entry
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		results[e.setup] = e.result
	}
	return results, nil
}

func appendToJournal(path string, s setup, r result) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(entry{s, r}), file.Close())
}

// markdown has a row for each mix and policy, with means over the seeds and the total of refusals.
func markdown(setups []setup, results map[setup]result) string {
	type row struct {
		mix    mix
		policy policy
	}
	var rows []row
	runs := map[row]map[experiment][]result{}
	refused := map[row]int{}
	for _, s := range setups {
		r := row{s.Mix, s.Policy}
		if runs[r] == nil {
			rows, runs[r] = append(rows, r), map[experiment][]result{}
		}
		runs[r][s.Experiment] = append(runs[r][s.Experiment], results[s])
		refused[r] += results[s].Refused
	}
	columns := []struct {
		title      string
		experiment experiment
		figure     func(result) float64
	}{
		{"Fill: GPUs allocated, %", fill, func(r result) float64 { return r.GPUsAllocated }},
		{"Fill: CPUs allocated, %", fill, func(r result) float64 { return r.CPUsAllocated }},
		{"Churn: stranded GPUs", churn, func(r result) float64 { return r.Stranded }},
		{"GPU jobs wait, minutes", churn, func(r result) float64 { return r.GPUWait }},
		{"CPU jobs wait, minutes", churn, func(r result) float64 { return r.CPUWait }},
	}
	text := "| Mix | Policy |"
	for _, column := range columns {
		text += " " + column.title + " |"
	}
	text += " Refused |\n|---|---|" + strings.Repeat("--:|", len(columns)+1) + "\n"
	for _, r := range rows {
		text += fmt.Sprintf("| %s | %s |", r.mix, r.policy)
		for _, column := range columns {
			if seeds := runs[r][column.experiment]; len(seeds) > 0 {
				text += fmt.Sprintf(" %.1f", mean(seeds, column.figure))
			}
			text += " |"
		}
		text += fmt.Sprintf(" %d |\n", refused[r])
	}
	return text
}
