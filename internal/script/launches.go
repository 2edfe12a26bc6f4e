package script

import (
	"slices"
	"strings"
)

// findLaunches looks for the steps and jobs that the job starts, in its commands, in its
// shell code, and in the code of other languages that it runs.
func (b *Body) findLaunches(shellCode, otherCode string) {
	mentions := func(sign func(string) bool) bool { return sign(shellCode) || sign(otherCode) }
	b.CallsSbatch = mentions(mentionsSbatch)
	b.CallsSrun = mentions(mentionsSrun)
	b.StepWithoutGPU = mentions(mentionsNoGRES)
	b.StepMemoryPerCPU = mentions(mentionsMemoryPerCPU)
	b.Requeues = mentions(mentionsRequeue)
	b.SizesSteps = mentions(setsStepSize)
	b.SrunCountsCPUs = mentionsSrun(otherCode) || (b.Cut && b.CallsSrun)
	b.Reaches = b.Cut || mentionsSrun(otherCode) || mentionsMPILauncher(otherCode)
	b.Launcher = mentionsNodeList(shellCode)

	for _, c := range b.Commands {
		b.CallsSbatch = b.CallsSbatch || c.call.submits
		b.SrunCountsCPUs = b.SrunCountsCPUs || slices.ContainsFunc(c.OwnRunners(), Runner.isSrunThatCountsCPUs)
		b.Reaches = b.Reaches || c.reachesOtherNodes()
		listsNodes := c.name() == "scontrol" && strings.HasPrefix(TextAt(c.Program, 2), "hostname")
		b.Launcher = b.Launcher || listsNodes || (c.call.kind == NodeLauncher && c.call.spreadsWith != "")
	}
	b.Launcher = b.Launcher || b.Reaches

	// These scripts see to it themselves that source works.
	if b.Source.Line > 0 && ContainsAny(shellCode, "alias source", "BASH_VERSION", "exec bash", "exec /bin/bash") {
		b.Source = Run{}
	}
}

// reachesOtherNodes reports whether a command may start work on other nodes, or hides what it runs.
func (c Command) reachesOtherNodes() bool {
	if slices.ContainsFunc(c.OwnRunners(), Runner.StartsTasks) {
		return true
	}
	if c.call.startsTasks {
		return !onlyInforms(c.Args()) // a step of another job
	}
	if c.Followed || !c.doesWork() {
		return false
	}
	name := c.name()
	isUnknown := name == "" || (isHidden(name) && !isPython(c.Program[0])) || hasAnySuffix(c.Program[0].Typed, ")", "`")
	hidesCommands := c.call.role == shell || c.call.role == builtin || hasShellSuffix(name)
	isToldToSpread := c.call.spreadsWith != "" && (c.call.open || c.call.has(c.call.spreadsWith))
	if isUnknown || hidesCommands || c.call.spreads || isToldToSpread {
		return true
	}
	return c.call.readsOwnArguments() && anyText(c.Args(), namesOtherNodes)
}

// namesOtherNodes looks for a list of hosts, or for a launcher that xargs, parallel or a profiler is to run.
func namesOtherNodes(arg string) bool {
	if option, isLong := strings.CutPrefix(arg, "--"); isLong {
		if hasAnyPrefix(option, "sshlogin", "slf", "hostfile", "machinefile", "machine-file", "launcher") {
			return true
		}
		arg = option[strings.IndexByte(option, '=')+1:]
	}
	return hasAnyPrefix(arg, "srun", "mpirun", "mpiexec") || arg == "ssh"
}
