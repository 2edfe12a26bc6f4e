package advise_test

import (
	"fmt"
	"log"

	"gsub/advise"
	"gsub/internal/cluster"
	"gsub/wrap"
)

// Parse a call of sbatch, and print what gsub would add to it and say about it.
func Example() {
	snapshot, err := cluster.Load("../examples/cluster.json")
	if err != nil {
		log.Fatal(err)
	}
	grammar := wrap.Grammar{Slurm: snapshot.Slurm, PluginsKnown: true}
	parsed := grammar.Read(wrap.Call{Args: []string{"--gres=gpu:a100:1", "--mem=16", "--wrap=python train.py"}})

	plan := advise.Decide(advise.Input{Request: parsed.Request, Cluster: snapshot, Grammar: grammar})
	for _, change := range plan.Added {
		fmt.Printf("%s: %s\n", change.ID, change.Option)
	}
	for _, finding := range plan.Findings {
		fmt.Printf("%s: %s\n", finding.Level, finding.ID)
	}
	// Output:
	// route: --partition=gpu
	// fill: --cpus-per-gpu=8
	// fill: --ntasks=1
	// warn: tiny-memory
}
