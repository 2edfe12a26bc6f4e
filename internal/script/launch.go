package script

import (
	"cmp"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
)

// Size is what the job around a command line asks for.
type Size struct {
	SeveralNodes, SeveralTasks bool
	GPUs, CPUsPerTask          bool
}

// Launch is a command line made fit for a job.
type Launch struct {
	Text string // with the lines that must come before it
	Kind Kind   // the most demanding among its programs
	MPI  bool   // it starts with mpirun or the like, which wants a task for each rank
	// CPUs and GPUs are the counts that the line itself states, or 0.
	CPUs, GPUs int
}

// edit replaces text[from:to].
type edit struct {
	from, to int
	text     string
}

type launchWriter struct {
	Launch
	line    string
	size    Size
	edits   []edit
	added   string // all the options that were added
	unknown bool   // the line runs a program that is not in the table
	stepped bool   // the line has its own srun or mpirun
}

// WriteLaunch gives the known programs of a command line their counts and their rendezvous, and starts it on each node.
// Counts that the line states stay as they are.
func WriteLaunch(line string, size Size) Launch {
	l := launchWriter{line: line, size: size}
	p := parser{text: line, seen: &evidence{}, lines: lineCounter{text: line}, visit: l.command}
	if p.run(block{}); p.seen.lost {
		l = launchWriter{}
	}
	text := line
	slices.Reverse(l.edits) // so that those in one place keep their order
	slices.SortStableFunc(l.edits, func(a, b edit) int { return cmp.Or(b.from-a.from, b.to-a.to) })
	for _, e := range l.edits {
		text = text[:e.from] + e.text + text[e.to:]
	}
	launches := l.stepped || l.Kind != NodeLauncher && Scan(job.Script{Text: line, Wrapped: true}).Launcher
	// Copies of these would all do the same work.
	single := l.Kind == GPUSplitter || l.Kind == Threaded && !l.unknown && !containsAny(line, "SLURM_PROCID", "SLURM_NODEID")
	if (size.SeveralNodes || size.SeveralTasks || l.Kind == TaskPerGPU) && !launches && !single {
		first, _, _ := strings.Cut(line, " ")
		if strings.ContainsAny(line, "$`;&|<>()\n") || strings.Contains(first, "=") || strings.Contains(l.added, "NODEID") {
			text = "bash -c " + phrase.ShellWord(text)
		}
		if size.CPUsPerTask {
			text = `--cpus-per-task="$SLURM_CPUS_PER_TASK" ` + text // 22.05 does not inherit it
		}
		text = "srun " + text
	}
	for _, setup := range [...][2]string{
		{"$HOSTFILE", `export HOSTFILE="$PWD/hosts-$SLURM_JOB_ID"` + "\n" +
			`scontrol show hostnames "$SLURM_JOB_NODELIST" | sed "s/$/ slots=$SLURM_GPUS_ON_NODE/" > "$HOSTFILE"`},
		{"$MASTER_PORT", `export MASTER_PORT=$((20000 + SLURM_JOB_ID % 10000))  # other jobs may share the node`},
		{"$MASTER_ADDR", `export MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n1)  # where the nodes meet`},
	} {
		if strings.Contains(l.added, setup[0]) {
			text = setup[1] + "\n" + text
		}
	}
	l.Text = text
	return l.Launch
}

func (l *launchWriter) command(p *parser, words []word) {
	for len(words) > 0 && p.top().kind != subshell {
		name, args := baseName(words[0].text()), words[1:]
		r, isRunner := runnerNamed(name)
		switch {
		case p.assignment(words[0]):
			words = args
		case isRunner:
			own, command := r.split(args)
			if l.stepped = l.stepped || isLauncher(name); among(name, "mpirun mpiexec") {
				step := stepOf(name, own, command)
				if l.MPI, l.CPUs = true, step.Tasks.N; !step.Tasks.Given && !step.TasksPerNode.Given && !step.Unread {
					l.insert(words[0], `-np "$SLURM_NTASKS"`)
				}
			}
			words = command
		default:
			if c := identify(name, args); c.kind != UnknownKind && !onlyInforms(args) {
				l.program(c, words)
			} else {
				l.unknown = l.unknown || !p.builtin(name, words[0], nil)
			}
			return
		}
	}
}

func (l *launchWriter) insert(after word, text string) {
	end := after.offset + len(after.raw)
	l.edits, l.added = append(l.edits, edit{end, end, " " + text}), l.added+text
}

func (l *launchWriter) program(c call, words []word) {
	var run Run
	run.countWorkers(c)
	if l.Kind = max(l.Kind, c.kind); run.Workers.Given {
		l.GPUs = run.Workers.N
	}
	after := words[c.start]
	if c.last {
		after = words[len(words)-1]
	}
	if threads := find(c.args, c.threads); threads.Given && !l.MPI {
		l.CPUs = max(l.CPUs, threads.N)
	} else if !threads.Given && c.threads != "" && l.size.CPUsPerTask && !l.MPI && !c.open && !c.has("-ntmpi") {
		l.insert(after, threads.With(`"$SLURM_CPUS_PER_TASK"`))
	}
	options := c.alone
	switch {
	case l.size.SeveralNodes && l.stepped && strings.Contains(c.together, "NODEID"), !l.size.SeveralNodes && !l.size.GPUs,
		l.size.SeveralNodes && c.together == "":
		return
	case l.size.SeveralNodes:
		options = c.together
		c.args = l.drop(c.args, c.flags, c.nodes+" "+c.rank+" "+c.rendezvous)
	}
	for option := range strings.FieldsSeq(options) {
		name, value, hasValue := strings.Cut(option, "=")
		counts := among(plainOption(name), c.workers)
		if counts && run.Workers.Given || !counts && c.has(strings.TrimSpace(c.rendezvous+" "+plainOption(name))) ||
			name == "--multi_gpu" && (!l.size.GPUs || c.has("--config-file --use-deepspeed --use-fsdp --use-megatron-lm")) {
			continue
		}
		if c.kind == TaskPerGPU && !slices.ContainsFunc(words, func(w word) bool { return strings.HasPrefix(w.raw, "--trainer.") }) {
			name = "++" + name[2:] // Hydra's way to set a key, whether or not the file has it
		}
		if !l.size.GPUs {
			value = strings.NewReplacer("$SLURM_GPUS_ON_NODE", "1", "SLURM_GPUS_ON_NODE", "1").Replace(value)
		}
		if strings.Contains(value, "$") {
			value = `"` + value + `"`
		}
		if hasValue {
			name += "=" + value
		}
		l.insert(after, name)
	}
}

// drop takes options out of the line: those that say how the nodes meet cannot be known before the job runs.
func (l *launchWriter) drop(args []word, flags, spellings string) []word {
	for found := find(args, spellings); found.Given; found = find(args, spellings) {
		end := min(found.at+found.width, len(args))
		if among(plainOption(found.Name), flags) {
			end = found.at + 1
		}
		for _, w := range args[found.at:end] {
			from := len(strings.TrimRight(l.line[:w.offset], " \t"))
			l.edits = append(l.edits, edit{from, w.offset + len(w.raw), ""})
		}
		args = slices.Concat(args[:found.at], args[end:])
	}
	return args
}
