package script

import (
	"slices"
	"strings"
)

// findGPUs looks for signs that the job uses a GPU. Where some commands were not read, their names count.
func (b *Body) findGPUs(code string, someUnread bool) {
	b.HintsAtGPU = mentionsCUDA(code) || (someUnread && mentionsGPUProgram(code))
	hidden, anyHiddenProgram, anyNamedProgram := false, false, false
	for i, c := range b.Commands {
		for _, a := range c.Assigns {
			if strings.HasSuffix(a.Name, "_VISIBLE_DEVICES") {
				hidden = hidden || hidesGPUs(a.Value.Text)
				b.HintsAtGPU = b.HintsAtGPU || (!hidesGPUs(a.Value.Text) && a.Value.Typed != "")
			}
			// A long command is often put together in a variable first.
			if words := wordsOf(a.Value.Text); len(words) > 0 && identify(words).need(words[1:]) >= likely {
				b.HintsAtGPU, anyNamedProgram = b.HintsAtGPU || len(words) > 1, true
			}
		}
		anyHiddenProgram = anyHiddenProgram || isHidden(c.name())

		name, need := b.needOf(i)
		if need >= probe && need != likely && c.Sure && b.GPUProgram.Name == "" {
			b.GPUProgram = Run{Place: c.programPlace(), Name: name, Sure: true, GPU: need}
		}
		b.HintsAtGPU = b.HintsAtGPU || need >= likely || b.GPUProgram.Name != "" || c.asksForGPU()
	}
	b.HintsAtGPU = b.HintsAtGPU || (anyNamedProgram && anyHiddenProgram)
	hasLauncher := slices.ContainsFunc(b.Commands, func(c Command) bool { return c.call.kind >= NodeLauncher })
	b.OtherDevice = (hasLauncher || b.GPUProgram.Name != "") && mentionsOtherDevice(code)
	if hidden || b.OtherDevice {
		b.GPUProgram = Run{}
	}
}

// wordsOf splits the start of a value as a command line.
func wordsOf(value string) []Word {
	const most = 64
	var words []Word
	for text := range strings.FieldsSeq(value) {
		if len(words) < most && text != `\` {
			words = append(words, Word{Text: text})
		}
	}
	return words
}

// needOf returns a command's need of a GPU, and the name of what has it.
func (b *Body) needOf(i int) (string, Need) {
	c := b.Commands[i]
	for _, runner := range c.OwnRunners() {
		drivers := find(runner.Options, gpuSwitches)
		if runner.row.isContainer && drivers.Given && !b.usesNoGPU(i) {
			return runner.containerName() + " " + drivers.Name, NeedsGPU
		}
	}
	if c.IsFunction || len(c.Program) == 0 || !c.call.readsOwnArguments() || c.isSilencedProbe() {
		return "", MayUseGPU
	}
	return c.title(), c.call.need(c.Args())
}

// usesNoGPU reports whether all the work that a command starts is known to need no GPU.
func (b *Body) usesNoGPU(i int) bool {
	commands := b.Commands[i : i+1]
	if commands[0].Followed {
		commands = b.innerOf(i)
	}
	anyWork := false
	for _, c := range commands {
		if c.Followed || (!c.doesWork() && c.call.gpu != probe) {
			continue
		}
		if c.call.need(c.Args()) != UsesNoGPU {
			return false
		}
		anyWork = true
	}
	return anyWork
}

// programPlace is the line of the program's own name, which may follow its runners or stand within bash -c.
func (c Command) programPlace() Place {
	place := Place{File: c.File, Line: c.Program[0].Line}
	if before, _, found := strings.Cut(c.within.Typed, c.Program[0].Typed); found && c.within.Typed != "" {
		place.Line = c.within.Line + strings.Count(before, "\n")
	}
	return place
}

// asksForGPU looks for a step with a GPU, and for arguments such as --use-gpu, -nb gpu and trainer.accelerator=gpu.
func (c Command) asksForGPU() bool {
	stepHasGPU := slices.ContainsFunc(c.OwnRunners(), func(r Runner) bool {
		for i, option := range r.Options {
			if r.Name == "srun" && optionWantsGPU(option.Text, TextAt(r.Options, i+1)) {
				return true
			}
		}
		return false
	})
	args := c.Args()
	if stepHasGPU || !anyText(args, namesGPU) || !c.call.readsOwnArguments() || c.call.need(args) != MayUseGPU {
		return stepHasGPU
	}
	for i, arg := range args {
		previous := strings.TrimLeft(TextAt(args, max(0, i-1)), "-")
		choosesGPU := Among(arg.Text, "gpu GPU cuda CUDA") &&
			Among(previous, "nb pme bonded update sf pk device accelerator backend platform")
		setsKey := hasAnySuffix(arg.Text, "accelerator=gpu", "device=gpu")
		if choosesGPU || setsKey || isGPUSwitch(arg.Text, TextAt(args, i+1)) {
			return true
		}
	}
	return false
}

func namesGPU(arg string) bool {
	return ContainsAny(arg, "gpu", "cuda") || arg == "GPU" || arg == "CUDA"
}

func isGPUSwitch(option, next string) bool {
	name, value, attached := strings.Cut(strings.TrimLeft(option, "-"), "=")
	if !attached {
		value = next
	}
	if !strings.HasPrefix(option, "-") || !ContainsAny(name, "gpu", "cuda") {
		return false
	}
	if hasAnyPrefix(name, "no", "disable", "without", "skip") || Among(strings.ToLower(value), "-1 false no none off") {
		return false
	}
	// In "--gpu 0" and "--gpu-id 0" the number picks a device. Elsewhere it is a count.
	return value != "0" || name == "gpu" || ContainsAny(name, "id", "device")
}
