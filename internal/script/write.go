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
	body := Read(job.Script{Text: line, Wrapped: true}, Setting{})
	for _, c := range body.Commands {
		if !c.indirect && !strings.HasPrefix(line, byteOrderMark) {
			l.command(c)
		}
	}
	l.Text = l.edited()

	launches := l.stepped || (l.Kind != NodeLauncher && body.Launcher)
	// Copies of these would all do the same work.
	onlyTools := l.Kind == Threaded && !l.unknown && !ContainsAny(line, "SLURM_PROCID", "SLURM_NODEID")
	wantsTasks := size.SeveralNodes || size.SeveralTasks || l.Kind == TaskPerGPU
	if wantsTasks && !launches && !onlyTools && l.Kind != GPUSplitter {
		l.Text = l.underSrun(l.Text)
	}
	l.Text = l.setup() + l.Text
	return l.Launch
}

func (l *launchWriter) edited() string {
	text := l.line
	slices.Reverse(l.edits) // so that those in one place keep their order
	slices.SortStableFunc(l.edits, func(a, b edit) int { return cmp.Or(b.from-a.from, b.to-a.to) })
	for _, e := range l.edits {
		text = text[:e.from] + e.text + text[e.to:]
	}
	return text
}

func (l *launchWriter) underSrun(text string) string {
	first, _, _ := strings.Cut(l.line, " ")
	needsShell := strings.ContainsAny(l.line, "$`;&|<>()\n") || strings.Contains(first, "=")
	if needsShell || strings.Contains(l.added, "NODEID") {
		text = "bash -c " + phrase.ShellWord(text)
	}
	if l.size.CPUsPerTask {
		text = `--cpus-per-task="$SLURM_CPUS_PER_TASK" ` + text // 22.05 does not inherit it
	}
	return "srun " + text
}

// setup returns the lines that set the variables which the added options use.
func (l *launchWriter) setup() (lines string) {
	const hosts = `scontrol show hostnames "$SLURM_JOB_NODELIST"`
	if strings.Contains(l.added, "$MASTER_ADDR") {
		lines += `export MASTER_ADDR=$(` + hosts + " | head -n1)  # where the nodes meet\n"
	}
	if strings.Contains(l.added, "$MASTER_PORT") {
		lines += "export MASTER_PORT=$((20000 + SLURM_JOB_ID % 10000))  # other jobs may share the node\n"
	}
	if strings.Contains(l.added, "$HOSTFILE") {
		lines += `export HOSTFILE="$PWD/hosts-$SLURM_JOB_ID"` + "\n"
		lines += hosts + ` | sed "s/$/ slots=$SLURM_GPUS_ON_NODE/" > "$HOSTFILE"` + "\n"
	}
	return lines
}

func (l *launchWriter) command(c Command) {
	editable := l.isEditable(c)
	at := 0
	for _, runner := range c.Runners {
		l.stepped = l.stepped || runner.row.startsTasks
		if Among(runner.Name, "mpirun mpiexec") {
			step := stepOf(runner)
			l.MPI, l.CPUs = true, step.Tasks.N
			if editable && !step.hasCounts() {
				l.insert(c.Words[at], `-np "$SLURM_NTASKS"`)
			}
		}
		at += 1 + len(runner.Options)
	}
	if editable && c.call.kind != UnknownKind && !onlyInforms(c.Args()) {
		l.program(c.call, c.Program)
	} else if c.doesWork() {
		l.unknown = true
	}
}

// isEditable reports whether each of a command's words has its own place in the line, and is not part of a variable.
func (l *launchWriter) isEditable(c Command) bool {
	for i, w := range c.Words {
		sharesPlace := i > 0 && c.Words[i-1].offset == w.offset
		if sharesPlace || w.offset+len(w.Typed) > len(l.line) {
			return false
		}
	}
	return true
}

func (l *launchWriter) insert(after Word, text string) {
	end := after.offset + len(after.Typed)
	l.edits = append(l.edits, edit{end, end, " " + text})
	l.added += text
}

func (l *launchWriter) program(c call, words []Word) {
	var run Run
	run.countWorkers(c)
	l.Kind = max(l.Kind, c.kind)
	if run.Workers.Given {
		l.GPUs = run.Workers.N
	}
	after := words[c.start]
	if c.last {
		after = words[len(words)-1]
	}
	if !l.MPI {
		l.addThreads(c, after)
	}

	options := c.alone
	switch {
	case !l.size.SeveralNodes && !l.size.GPUs:
		return
	case !l.size.SeveralNodes:
	case c.together == "":
		return
	case l.stepped && strings.Contains(c.together, "NODEID"):
		return // the line's own srun would give each node the first one's number
	default:
		options = c.together
		l.drop(&c, c.nodes+" "+c.rank+" "+c.rendezvous)
	}
	for option := range strings.FieldsSeq(options) {
		if l.lacks(c, option, run.Workers.Given) {
			l.insert(after, l.spell(c, option, words))
		}
	}
}

func (l *launchWriter) addThreads(c call, after Word) {
	threads := c.find(c.threads)
	if threads.Given {
		l.CPUs = max(l.CPUs, threads.N)
	} else if c.threads != "" && l.size.CPUsPerTask && !c.open && !c.has("-ntmpi") {
		l.insert(after, threads.With(`"$SLURM_CPUS_PER_TASK"`))
	}
}

// lacks reports whether a call still needs one of its row's options.
func (l *launchWriter) lacks(c call, option string, hasWorkers bool) bool {
	name, _, _ := strings.Cut(option, "=")
	if Among(plainOption(name), c.workers) {
		return !hasWorkers
	}
	if name == "--multi_gpu" && (!l.size.GPUs || c.has("--config-file --use-deepspeed --use-fsdp --use-megatron-lm")) {
		return false
	}
	return !c.has(strings.TrimSpace(c.rendezvous + " " + plainOption(name)))
}

// spell writes one of a row's options for this command and job.
func (l *launchWriter) spell(c call, option string, words []Word) string {
	name, value, hasValue := strings.Cut(option, "=")
	if c.kind == TaskPerGPU && !hasLightningOption(words) {
		name = "++" + name[2:] // Hydra's way to set a key, whether or not the file has it
	}
	if !hasValue {
		return name
	}
	if !l.size.GPUs {
		value = strings.NewReplacer("$SLURM_GPUS_ON_NODE", "1", "SLURM_GPUS_ON_NODE", "1").Replace(value)
	}
	if strings.Contains(value, "$") {
		value = `"` + value + `"`
	}
	return name + "=" + value
}

// drop takes options out of the line: those that say how the nodes meet cannot be known before the job runs.
func (l *launchWriter) drop(c *call, spellings string) {
	for found := c.find(spellings); found.Given; found = c.find(spellings) {
		end := min(found.at+found.width, len(c.args))
		if Among(plainOption(found.Name), c.flags) {
			end = found.at + 1
		}
		for _, w := range c.args[found.at:end] {
			from := len(strings.TrimRight(l.line[:w.offset], " \t"))
			l.edits = append(l.edits, edit{from, w.offset + len(w.Typed), ""})
		}
		c.args = slices.Concat(c.args[:found.at], c.args[end:])
	}
}
