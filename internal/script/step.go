package script

import (
	"slices"
	"strings"
)

// Step is the srun or mpirun that starts a command. The zero Step is none.
type Step struct {
	Launcher                                      string
	Tasks, TasksPerNode, Nodes, CPUs, GPUsPerTask Count
	// Under is a launcher with no counts of its own, which starts this one in each task.
	Under string
	// Unread is set where it has options whose effect gsub does not know.
	Unread bool

	devices string // the choice of GPUs that it inherits
}

// Srun is a call of srun that no other launcher starts, and whose options can all be seen.
type Srun struct {
	Place
	Options []string // their values may not be known
	Sure    bool
}

// sruns lists the command's call of srun, if it has one.
func (c Command) sruns() []Srun {
	i := slices.IndexFunc(c.Runners, Runner.StartsTasks)
	if i < len(c.Runners)-c.ownRunners {
		return nil
	}
	r := c.Runners[i]
	namesOtherJob := find(r.Options, "--jobid").Given &&
		!slices.ContainsFunc(r.Options, func(w Word) bool { return strings.Contains(w.Typed, "SLURM_JOB") })
	mayHaveMoreOptions := mayHideOptions(r.Options) || isHidden(c.name())
	if r.Name != "srun" || namesOtherJob || mayHaveMoreOptions || r.hasSeveralParts() {
		return nil
	}
	return []Srun{{Place: c.Place, Options: textsOf(r.Options), Sure: c.Sure}}
}

func (r Runner) hasSeveralParts() bool {
	return anyText(r.command, func(word string) bool { return word == ":" })
}

func stepOf(r Runner) Step {
	s := Step{Launcher: r.Name, devices: r.devices}
	s.Tasks = find(r.Options, r.row.tasks)
	s.TasksPerNode = find(r.Options, r.row.tasksPerNode)
	placesTasks := func(option string) bool {
		places := ContainsAny(strings.ToLower(option),
			"oversubscribe", "ppr:", "pe=", "-host", "machinefile", "rankfile", "pernode", "persocket", "-app")
		return (places && option != s.TasksPerNode.Name) || Among(option, "-H -f -configfile")
	}
	if r.Name == "srun" {
		s.Tasks = findAs(r.Options, r.row.tasks, true)
		s.Nodes = findAs(r.Options, "--nodes -N", true)
		s.CPUs = findAs(r.Options, "--cpus-per-task -c", true)
		s.GPUsPerTask = find(r.Options, "--gpus-per-task")
		placesTasks = func(option string) bool {
			return hasAnyPrefix(option, "-w", "-r", "-O", "--nodelist", "--relative", "--overcommit", "--multi-prog",
				"--het", "--gpu-bind", "--tres", "--ntasks-per-gpu", "--ntasks-per-socket", "--ntasks-per-core")
		}
	}
	s.Unread = r.row.tasks == "" || mayHideOptions(r.Options) || anyText(r.Options, placesTasks) || r.hasSeveralParts()
	return s
}

// hasCounts reports whether the step may be of another size than its job.
func (s Step) hasCounts() bool {
	countsTasks := s.Tasks.Given || s.TasksPerNode.Given || s.Nodes.Given
	sizesTasks := s.CPUs.Given || s.GPUsPerTask.Given
	return s.Unread || countsTasks || sizesTasks
}

// isSrunThatCountsCPUs reports whether srun is left to work out its number of tasks from the job's CPUs.
func (r Runner) isSrunThatCountsCPUs() bool {
	if r.Name != "srun" {
		return false
	}
	step := stepOf(r)
	return !step.Tasks.Given && (step.CPUs.Given || mayHideOptions(r.Options))
}
