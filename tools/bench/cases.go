package main

import (
	"cmp"
	"fmt"
	"strings"

	"gsub/internal/lab"
)

// action is what gets timed.
type action int

const (
	submit      action = iota // one submission
	submitLarge               // the same, but the baseline also lists the nodes, as any cold start must
	burst                     // burstSize submissions at once
	throttled                 // throttledSize submissions in a row, under the controller's rate limit
	complete                  // one completion, beside one sinfo
	switchedOff               // one submission under GSUB_MODE=off
	step                      // one srun inside a job
	check                     // gsub check, beside a listing of the partitions
	audit                     // gsub site audit, likewise
)

const (
	burstSize     = 200
	throttledSize = 40
	usualRules    = 20
	usualScript   = 4 // kB
)

// shape describes a cluster; cases of one shape share it.
type shape struct {
	nodes          int
	partitions     int // beyond the layout's four
	rateLimited    bool
	gpuNodes       int // zero is a fifth
	neverSchedules bool
}

type benchCase struct {
	name           string
	shape          shape
	action         action
	cold           bool
	bare           bool // time the floor command in gsub's place
	overFloor      bool // the baseline goes through the floor command
	unheld         bool // let the controller schedule the jobs
	nodeState      nodeState
	rules          int     // zero is usualRules
	scriptKB       int     // zero is usualScript
	maxRatio       float64 // the targets; zero is none
	maxMB          float64
	maxAddedMS     float64
	person         *surroundings // a person submits a job among these; nil for a program
	addsAsLittleAs string        // the case whose added time this one's may not pass
	tenTimes       string        // the case of which this one is ten times the size
}

func cases() []benchCase {
	small, medium, large := shape{nodes: 7}, shape{nodes: 1000}, shape{nodes: 10000}
	some, many := shape{nodes: 1000, partitions: 16}, shape{nodes: 1000, partitions: 196}
	hundreds := shape{nodes: 10000, partitions: 196}
	thousands := shape{nodes: 10000, partitions: 1996}
	return append([]benchCase{
		{name: "floor-7", shape: small, bare: true},
		{name: "warm-7", shape: small, maxRatio: 1.75, maxMB: 20},
		{name: "cold-7", shape: small, cold: true, maxRatio: 5},
		{name: "completion", shape: small, action: complete, maxRatio: 1.5},
		{name: "off", shape: small, action: switchedOff},
		{name: "step", shape: small, action: step, addsAsLittleAs: "off"},
		{name: "rules-200", shape: small, rules: 200, tenTimes: "warm-7"},
		{name: "script-40kB", shape: small, scriptKB: 40, tenTimes: "warm-7"},
		{name: "script-400kB", shape: small, scriptKB: 400, tenTimes: "script-40kB"},
		{name: "person", shape: small, person: &surroundings{modules: 5000, files: 100, lines: 100}, maxAddedMS: 50},
		{name: "person-modules", shape: small, person: &surroundings{50000, 100, 100}, tenTimes: "person"},
		{name: "person-files", shape: small, person: &surroundings{5000, 1000, 100}, tenTimes: "person"},
		{name: "person-script", shape: small, person: &surroundings{5000, 100, 1000}, tenTimes: "person"},
		{name: "warm-1000", shape: medium, maxRatio: 1.75, maxMB: 20},
		{name: "cold-1000", shape: medium, cold: true},
		{name: "warm-10000", shape: large, maxRatio: 1.75, maxMB: 20, tenTimes: "warm-1000"},
		{name: "cold-10000", shape: large, action: submitLarge, cold: true, maxRatio: 1.5, maxMB: 50,
			tenTimes: "cold-1000"},
		{name: "burst-floor", shape: large, action: burst, bare: true},
		{name: "burst-warm", shape: large, action: burst, overFloor: true, maxRatio: 1.35},
		{name: "burst-cold", shape: large, action: burst, overFloor: true, cold: true, maxRatio: 1.5},
		{name: "burst-unheld", shape: large, action: burst, unheld: true},
		{name: "partitions-20-warm", shape: some},
		{name: "partitions-20-cold", shape: some, cold: true},
		{name: "partitions-200-warm", shape: many, tenTimes: "partitions-20-warm"},
		{name: "partitions-200-cold", shape: many, cold: true, tenTimes: "partitions-20-cold"},
		{name: "check-200", shape: hundreds, action: check},
		{name: "audit-200", shape: hundreds, action: audit},
		{name: "check-2000", shape: thousands, action: check, tenTimes: "check-200"},
		{name: "audit-2000", shape: thousands, action: audit, tenTimes: "audit-200"},
		{name: "rate-limit", shape: shape{nodes: 7, rateLimited: true}, action: throttled, cold: true, maxRatio: 1.5},
	}, fillCases()...)
}

func (bc benchCase) baseline() string {
	if bc.overFloor {
		return fmt.Sprint(burstSize, " of the floor at once")
	}
	return [...]string{
		submit:      "sbatch",
		submitLarge: "scontrol + sbatch",
		burst:       fmt.Sprint(burstSize, " sbatch at once"),
		throttled:   fmt.Sprint(throttledSize, " sbatch in a row"),
		complete:    "sinfo",
		switchedOff: "sbatch",
		step:        "srun",
		check:       "scontrol",
		audit:       "scontrol",
	}[bc.action]
}

// calls gives the baseline's command and gsub's arguments, for the actions that submit nothing.
func (a action) calls() (baseline, gsub []string) {
	partitions := []string{"scontrol", "-ao", "show", "partition"}
	switch a {
	case complete:
		return []string{"sinfo"}, []string{"__complete", "-p", ""}
	case step:
		return []string{"srun", "true"}, []string{"srun", "true"}
	case check:
		return partitions, []string{"check", "job.sh"}
	case audit:
		return partitions, []string{"site", "audit"}
	default:
		return nil, nil
	}
}

// config gives the mixed layout for 7 nodes, and otherwise the large one, cut down to size.
func (s shape) config() (lab.Config, error) {
	if s.rateLimited {
		return lab.Config{Extra: []string{"SlurmctldParameters=rl_enable"}}, nil
	}
	var cfg lab.Config
	if s.neverSchedules {
		cfg.Extra = []string{neverSchedule}
	}
	if s.nodes == 7 {
		return cfg, nil
	}
	text, err := lab.Layout("large")
	gpuNodes := cmp.Or(s.gpuNodes, s.nodes/5)
	cfg.Conf = strings.NewReplacer(
		"-8000]", fmt.Sprintf("-%04d]", s.nodes-gpuNodes),
		"-1500]", fmt.Sprintf("-%04d]", gpuNodes*3/4),
		"-500]", fmt.Sprintf("-%03d]", gpuNodes/4),
	).Replace(text)
	// Each group of users owns a few nodes of both kinds.
	for i := range s.partitions {
		cfg.Extra = append(cfg.Extra, fmt.Sprintf("PartitionName=group%d Nodes=cpu[%04d-%04d],a%04d MaxTime=1-0", i, 4*i+1,
			4*i+4, i%(s.nodes*15/100)+1))
	}
	return cfg, err
}

// rulesFile holds a route, a share and as many rules, of the kinds that sites write. Only the last has anything
// to say of the benchmark's job, so its note proves that all were read.
func rulesFile(count int) string {
	kinds := []string{
		"when = { gpu_type = \"a100\" }\nrequire = { cpus_per_gpu = \"..18\" }\nlevel = \"warn\"",
		"when = { partition = \"gpu*\" }\nrequire = { time = \"..2-0\" }\nlevel = \"deny\"",
		"when = { gpus = 0 }\nrequire = { mem_per_node = \"..180G\" }\nlevel = \"warn\"",
		"when = { job_name = \"debug*\" }\ndefault = { time = \"30\" }",
		"when = { gpus = \"1..\" }\nrequire = { nodes = \"..16\" }\nlevel = \"note\"",
	}
	var text strings.Builder
	text.WriteString("version = 1\n\n[[route]]\nid = \"gpu-jobs\"\nwhen = { gpus = \"1..\", " +
		"partition = \"\" }\nto = [\"gpu\"]\n" +
		"\n[[share]]\nwhen = { gpu_type = \"a100\" }\ncpus = 8\n")
	for i := range count - 1 {
		fmt.Fprintf(&text, "\n[[rule]]\nid = \"rule-%d\"\n%s\nmessage = \"this request is outside the site's policy\"\n", i,
			kinds[i%len(kinds)])
	}
	fmt.Fprintf(&text, "\n[[rule]]\nid = \"last\"\nwhen = { job_name = \"bench\" }\nlevel = \"note\"\nmessage = %q\n",
		lastRuleNote)
	return text.String()
}

const lastRuleNote = "the last rule was reached"

// script is a GPU job for gsub to route and fill. It is held, so that scheduling does not compete with the measurement.
// An unheld one names its partition, so that the controller searches the same nodes with gsub and without.
func (bc benchCase) script() string {
	const step = "# one more step\npython train.py --epochs 10 --data \"$SCRATCH/set one\" | tee -a train.log\n"
	header := "#!/bin/bash\n#SBATCH --job-name=bench\n#SBATCH --gres=gpu:1\n#SBATCH --time=1:00:00\n#SBATCH " +
		"--output=/dev/null\n"
	switch {
	case bc.unheld:
		header += "#SBATCH --partition=gpu\n"
	case bc.person != nil: // gsub would not look for the files of a held job
		header += "#SBATCH --test-only\n"
	case bc.nodeState == notNeeded:
		header += "#SBATCH --hold\n"
	}
	if bc.person != nil {
		return header + bc.person.commands()
	}
	return header + strings.Repeat(step, (1000*cmp.Or(bc.scriptKB, usualScript)-len(header))/len(step))
}
