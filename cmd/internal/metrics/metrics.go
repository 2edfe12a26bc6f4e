// Package metrics is gsub site metrics: the state of the cluster's GPUs, in the text format of Prometheus.
package metrics

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"gsub/advise/vacancy"
	"gsub/cmd/internal/app"
	"gsub/cmd/internal/export"
	"gsub/cmd/internal/free"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

// gauge is one metric with all its series.
type gauge struct {
	name, help string
	samples    []sample
}

type sample struct {
	labels []label
	value  int
}

type label struct{ name, value string }

// Run prints nothing if the cluster cannot be read, so that a collector does not take zeros for the truth.
func Run(ctx context.Context, w *app.Setup, snapshotFile string) error {
	s, _, err := free.Look(ctx, w, snapshotFile)
	if err != nil {
		return err
	}
	var text strings.Builder
	gauges := gpuGauges(s, w.Rules)
	if snapshotFile == "" {
		gauges = append(gauges, scriptGauges(export.Inspect(ctx, w, s))...)
	}
	for _, g := range gauges {
		g.write(&text)
	}
	_, err = io.WriteString(w.Stdout, text.String())
	return err
}

func gpuGauges(s *cluster.Snapshot, rules *site.Rules) []gauge {
	byPartition := gauge{name: "gsub_gpus",
		help: "GPUs by partition, type and state. A GPU counts in each of its partitions."}
	total := gauge{name: "gsub_cluster_gpus", help: "GPUs by type and state, each once."}
	everywhere := &job.Request{Resources: job.Resources{Partitions: s.PartitionNames()}}
	all := vacancy.Count(s, rules, everywhere)
	all = slices.DeleteFunc(all, func(a vacancy.Availability) bool { return a.Leftover })
	for _, a := range all {
		byPartition.addGPUs(a.GPUs, label{"partition", a.Fit.Partition.Name})
	}
	total.addGPUs(vacancy.EachGPUOnce(all))
	return []gauge{byPartition, total}
}

func (g *gauge) addGPUs(counts []vacancy.GPUCount, labels ...label) {
	for _, count := range counts {
		add := func(state string, gpus int) {
			own := []label{{"type", count.Type}, {"state", state}}
			g.samples = append(g.samples, sample{slices.Concat(labels, own), gpus})
		}
		add("in_use", count.InUse)
		add("usable", count.Usable)
		add("stranded", count.Stranded)
		add("down", count.Down)
	}
}

func (g *gauge) write(w io.Writer) {
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s gauge\n", g.name, g.help)
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, s := range g.samples {
		var labels []string
		for _, l := range s.labels {
			labels = append(labels, l.name+`="`+escape.Replace(phrase.Visible(l.value))+`"`)
		}
		fmt.Fprintf(w, "%s{%s} %d\n", g.name, strings.Join(labels, ","), s.value)
	}
}
