package script

import (
	"cmp"
	"strings"
	"sync"
)

// Need is how strongly a program calls for a GPU.
type Need uint8

// The needs. The zero Need is that of a program which gsub does not know.
const (
	MayUseGPU Need = iota
	UsesNoGPU
	probe // it only looks at the GPUs, so it means nothing if it may fail
	likely
	NeedsGPU
)

// Kind is how a program spreads its work.
type Kind uint8

// The kinds.
const (
	UnknownKind  Kind = iota
	Threaded          // one process, which cannot leave its node
	Hybrid            // it may be one of several ranks, each with its threads
	NodeLauncher      // one copy on each node starts a worker for each GPU
	TaskPerGPU        // srun starts a worker for each GPU
	GPUSplitter       // one copy splits a model over GPUs
)

// role is what a command means to the reader.
type role uint8

const (
	works     role = iota
	delegates      // it works, but its arguments are about something else: a build, another host, other jobs
	shell
	wrapper  // it runs the rest of its command line
	builtin  // it changes its own shell
	question // it is run for its exit status
	chore    // it takes no share of the job's CPUs or GPUs
)

// program is a row of the table. Lists are parted by spaces, long options have - for _, and the
// first spelling of an option is the one that gsub writes: with # if no space may follow it.
type program struct {
	names   string // of commands, Python modules or Python scripts
	role    role
	kind    Kind
	verbs   string // the subcommands that the row is about, if it has any
	clients string // subcommands that do none of its work, with / between two words

	startsScript bool   // its options end at its first operand
	flags        string // its options with no value, if it is a wrapper or starts a script
	last         bool   // options go after its operands
	// sharesArguments is set where a user's script has options among its own, so that --dev is not --devices.
	sharesArguments bool

	gpu              Need
	gpuWith, cpuWith string // a subcommand, option or option=value that settles the need; cpuWith wins
	devices          string // names GPUs by number

	threads string
	serial  bool // it runs one thread unless told otherwise

	workers      string // on each node; for a GPUSplitter, factors parted by commas
	total        bool   // workers counts those of all nodes
	oneByDefault bool   // unless told otherwise it starts one worker on one node, whatever its files and GPUs
	nodes        string
	rank         string // the node's own number
	address      string // where the nodes meet; of several, parted by commas, the first that is given

	pool          string // how many programs it runs at once; likewise the first that is given
	poolIsLimit   bool   // it counts their threads too
	poolElsewhere string // with one of these options they do not run in this job
	profiles      string // folders and $VARIABLES that may give it such an option

	// These are what gsub new adds on one node and on several, unless the command has the option.
	alone, together string
	rendezvous      string // other options that say how the nodes meet

	spreads     bool   // it may start work on other nodes by itself
	spreadsWith string // it does so only with one of these options
	submits     bool   // it may submit jobs with sbatch
	reads       string // files of commands that it reads without being told

	// These describe a wrapper.
	pairs               string // options with two values
	operands            int    // words between the options and the command
	longDash            bool   // one dash can start a long option, so -np is not -n with the value p
	takesVariables      bool   // NAME=value may come before the command
	chdir               string // options that start the command in another folder
	isContainer         bool
	startsTasks         bool
	tasks, tasksPerNode string
}

func (p *program) doesWork() bool { return p.role <= shell }

// readsOwnArguments reports whether the arguments may say what runs here, and on which device.
func (p *program) readsOwnArguments() bool { return p.role == works || p.role == shell }

// These two rows stand outside the table, and are never changed.
var (
	noProgram = program{}
	// otherVerb is for the other subcommands of a program that uses no GPU.
	otherVerb = program{kind: Threaded, gpu: UsesNoGPU}
)

// lightning is known by its options, since the script that it runs may have any name.
const lightning = "Lightning"

// programNamed returns a row of the table, or &noProgram.
func programNamed(name string) *program { return cmp.Or(rowsByName()[name], &noProgram) }

// rowsByName is made at the first look, so that only a call which reads a script pays for it.
var rowsByName = sync.OnceValue(func() map[string]*program {
	rows := make(map[string]*program, 4*len(programs))
	for i := range programs {
		for name := range strings.SplitSeq(programs[i].names, " ") {
			rows[name] = &programs[i]
		}
	}
	return rows
})
