// Package script reads the text of a batch script: what its body runs, which
// directives sbatch ignores, and what an editor or a web page has damaged.
//
// It runs nothing, reaches files only through Files, and stops at stated limits.
// Where it cannot tell, it gives the answer that raises no alarm and changes no job.
package script

import (
	"strings"

	"gsub/internal/job"
)

// Body is what a script, or the text of --wrap, shows about its job.
type Body struct {
	// Unread says why the script's commands are unknown, as a clause: "the script is written for csh".
	// It is empty for a script in another language, which is searched.
	Unread string
	// TooLarge is set where the script is past a limit on its size, in any language.
	TooLarge bool
	// UnreadFile says likewise which file that the job runs could not be read.
	UnreadFile string

	// Commands are in the order in which they run. Those of a function come where it is called, or else last.
	Commands []Command
	// Runs are the commands that do work.
	Runs []Run
	// Steps are the calls of srun that the job's own counts must hold.
	Steps []Srun
	// ContainerSlips are the calls of Apptainer or Singularity whose words are out of order.
	ContainerSlips []ContainerSlip
	// Cut is set where Commands may lack some of the script's own.
	Cut bool
	// Partial is set where the job may use more at once than any one of Runs shows.
	Partial bool
	// OnlyTrivia is set for a mere trial, which does no work that more nodes could share.
	OnlyTrivia bool

	// GPUProgram is the first command that is sure to run and to need a GPU, or zero.
	GPUProgram Run
	// HintsAtGPU is set by GPUProgram and by weaker signs, which are reason
	// enough to leave the job on GPU nodes but not to warn.
	HintsAtGPU bool
	// OtherDevice is set where launchers may be driving CPUs or another make of accelerator.
	OtherDevice bool

	// Reaches is set if a command may start work on other nodes.
	Reaches bool
	// Launcher is set by Reaches, and where a program may have been told the names of the other nodes.
	Launcher bool
	// SrunCountsCPUs is set if an srun may work out its number of tasks from the job's CPUs.
	SrunCountsCPUs bool

	// These are set by any mention outside comments, in the script or in a file that it starts.
	CallsSbatch      bool
	CallsSrun        bool
	StepWithoutGPU   bool // srun --gres=none
	StepMemoryPerCPU bool // srun --mem-per-cpu
	Requeues         bool // scontrol requeue
	SizesSteps       bool // it sets SLURM_CPUS_PER_TASK or its kin

	// UnsetIndex is the first command that needs the array's index, if Setting.Slurm says that there is none.
	UnsetIndex Use
	// ReadsArguments is set if the script may look at its own arguments.
	ReadsArguments bool
	// Source is the first source command that sh, and not bash, is to run.
	Source Run
	// Ignored is in the order of the lines. Past 100 entries it gains only the first that wants a GPU.
	Ignored []Ignored

	texts map[string]string // of the shell scripts that were followed, by Place.File
}

// LineAt returns a line of a script that the job's own sources or runs.
func (b *Body) LineAt(place Place) string { return Line(b.texts[place.File], place.Line) }

// Read reads a script as it would run in a setting.
func Read(s job.Script, setting Setting) Body {
	text := strings.TrimPrefix(s.Text, byteOrderMark)
	shell := interpreter(text)
	if s.Wrapped {
		shell = "sh"
	}
	own := parse(text, shell)
	r := readCommands(own, setting)
	if r.isSpent() && len(r.files.read) > 0 {
		// The other files may be to blame, and the script's own commands still count.
		setting.Files = nil
		r = readCommands(own, setting)
		r.files.unread = "the scripts that the job runs have " + tooManyWords
	}

	body := Body{Unread: own.unread, UnreadFile: r.files.unread, Cut: own.tree == nil || r.isSpent()}
	body.texts, body.TooLarge = r.files.texts, len(text) > maxScript || r.isSpent()
	if r.isSpent() {
		body.Unread = "the script has " + tooManyWords
	}
	if !body.Cut {
		body.Commands, body.UnsetIndex = r.commands, r.indexUse
	}
	code := strings.Join(append([]string{own.code}, r.files.shellCode...), "\n")
	body.ReadsArguments = body.Cut || r.readsArguments
	body.OnlyTrivia = body.hasOnlyTrivia()
	if !setting.SkipRuns {
		body.findRuns()
	}
	body.findGPUs(code, body.Cut || r.skipped || r.files.someUnsure)
	body.findLaunches(code, strings.Join(r.files.otherCode, "\n"))
	if !s.Wrapped {
		body.Ignored = report(findIgnored(text, own.remarks))
	}
	return body
}

func (b *Body) hasOnlyTrivia() bool {
	for _, c := range b.Commands {
		isTrivial := Among(c.name(), "true : echo hostname sleep date exit env printenv pwd")
		if !isTrivial || c.Background || c.Depth > 0 {
			return false
		}
	}
	return !b.Cut
}
