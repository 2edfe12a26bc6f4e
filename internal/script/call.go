package script

import "strings"

// call is a command that has been looked up in the table.
type call struct {
	*program
	title  string
	args   []Word // the program's own, without those of a script that it starts
	start  int    // how many of the command's arguments come before these
	open   bool   // variables or a file may give further options
	script Word   // the file that an interpreter or a launcher runs, if any
	module string // that of python -m
}

// identify looks a command up, through python, java and a subcommand.
func identify(words []Word) call {
	name, args := BaseName(words[0].Text), words[1:]
	c := call{title: name}
	switch {
	case isPython(words[0]):
		name = c.lookThroughPython(args)
	case name == "java":
		jar := find(args, "-jar")
		if strings.HasPrefix(strings.ToLower(BaseName(jar.value)), "trimmomatic") {
			name, c.title, c.start = "trimmomatic", "trimmomatic", jar.at+jar.width
		}
	}
	c.program = programNamed(name)
	if c.program == &noProgram && usesLightning(args) {
		c.program, c.title = programNamed(lightning), lightning
	}
	if c.program == &noProgram || !c.doesWork() {
		return c
	}

	verb := TextAt(args, c.start)
	switch {
	case c.isClient(args[c.start:]):
		c.program = &noProgram
		return c
	case Among(verb, c.verbs):
		c.title, c.start = c.title+" "+verb, c.start+1
	case c.verbs != "" && c.gpu == UsesNoGPU:
		c.program = &otherVerb
	case c.verbs != "":
		c.program = &noProgram
		return c
	}
	c.args = args[c.start:]
	if c.startsScript {
		c.stopAtScript()
	}
	c.open = c.open || mayHideOptions(c.args) || c.has("--config --config-file --flagfile --parametersFiles")
	return c
}

func isPython(command Word) bool {
	name := BaseName(command.Text)
	return strings.HasPrefix(name, "python") || (isHidden(name) && ContainsAny(command.Typed, "$PYTHON", "${PYTHON"))
}

// lookThroughPython returns the name of the module or script that python runs, if any.
func (c *call) lookThroughPython(args []Word) string {
	c.title = "python"
	for i := 0; i < len(args); i++ {
		arg := args[i].Text
		switch {
		case Among(arg, "-m -um") && i+1 < len(args):
			c.module, c.start = args[i+1].Text, i+2
			c.title = "python -m " + c.module
			// The name goes into messages, so it may hold nothing odd.
			isPlain := len(c.module) < 80 && strings.Trim(c.module, "abcdefghijklmnopqrstuvwxyz_.") == ""
			if isPlain && strings.HasPrefix(c.module, "vllm.entrypoints.") {
				return "vllm"
			}
			return c.module
		case Among(arg, "-W -X"):
			i++
		case Among(arg, "-c -uc -"):
			return ""
		case strings.HasSuffix(arg, ".py"):
			c.title, c.start, c.script = BaseName(arg), i+1, args[i]
			return c.title
		case !strings.HasPrefix(arg, "-"):
			c.script = args[i]
			return ""
		}
	}
	return ""
}

// isClient reports whether the arguments start with one of the subcommands that do none of the program's work.
func (c call) isClient(args []Word) bool {
	first, second := TextAt(args, 0), TextAt(args, 1)
	return Among(first, c.clients) || Among(first+"/"+second, c.clients)
}

// stopAtScript ends the program's own arguments at its first operand.
func (c *call) stopAtScript() {
	for i := 0; i < len(c.args); i++ {
		arg := c.args[i].Text
		if !strings.HasPrefix(arg, "-") {
			c.open = mayHideOptions(c.args[i : i+1])
			if hasScriptSuffix(arg) {
				c.script = c.args[i]
			}
			c.args = c.args[:i]
			return
		}
		hasValue := strings.Contains(arg, "=") || (len(arg) > 2 && arg[1] != '-' && isDigit(arg[len(arg)-1]))
		// Programs gain options, so one that the row lacks takes no word that is plainly another option or the script.
		next := TextAt(c.args, i+1)
		nextIsNoValue := (strings.HasPrefix(next, "-") && number(next[1:]) == 0) || strings.HasSuffix(next, ".py")
		if !hasValue && !nextIsNoValue && !Among(plainOption(arg), c.flags) {
			i++
		}
	}
}

func (c call) find(spellings string) Count { return findAs(c.args, spellings, !c.sharesArguments) }

func (c call) has(spellings string) bool { return c.find(spellings).Given }

func usesLightning(args []Word) bool {
	hasTrainer := anyText(args, func(arg string) bool { return strings.Contains(arg, "trainer.") })
	submitsJobs := anyText(args, func(arg string) bool {
		return arg == "--multirun" || strings.Contains(arg, "hydra/launcher")
	})
	if !hasTrainer || submitsJobs {
		return false
	}
	row := programNamed(lightning)
	if find(args, row.workers+" "+row.nodes+" --trainer.strategy --trainer.accelerator").Given {
		return true
	}
	return find(args, "fit").Given && hasLightningOption(args)
}

// hasLightningOption tells Lightning's own command line from Hydra's, which has no dashes.
func hasLightningOption(args []Word) bool {
	return anyText(args, func(arg string) bool { return strings.HasPrefix(arg, "--trainer.") })
}

// need is the call's need of a GPU, given all the command's arguments.
func (c call) need(args []Word) Need {
	switch {
	case onlyInforms(args):
		return MayUseGPU
	case c.program == &noProgram && namesCUDA(args):
		return NeedsGPU
	case c.gpu >= probe && find(args, "--cpu --use-cpu --no-cuda --cpu-only").Given:
		return MayUseGPU
	}
	onCPU, unsure := c.matches(c.cpuWith)
	onGPU, _ := c.matches(c.gpuWith)
	mayBeToldCPU := c.open && c.cpuWith != "" && c.kind != Hybrid
	switch {
	case onCPU:
		return UsesNoGPU
	case onGPU && (unsure || mayBeToldCPU):
		return likely
	case onGPU:
		return NeedsGPU
	}
	return c.gpu
}

// matches reports whether any of the modes is chosen, and whether a variable may choose one.
func (c call) matches(modes string) (yes, unsure bool) {
	for mode := range strings.FieldsSeq(modes) {
		name, want, _ := strings.Cut(mode, "=")
		got := c.find(name)
		if isSubcommand := isLetter(name[0]) && want == ""; isSubcommand {
			got = Count{Given: TextAt(c.args, 0) == name}
		}
		yes = yes || (got.Given && strings.HasPrefix(strings.ToLower(got.value), want))
		unsure = unsure || (isHidden(got.value) && want != "")
	}
	return yes, unsure
}

// namesCUDA reports whether any program is told to run on a GPU, unless it may pass that on to jobs of its own.
func namesCUDA(args []Word) bool {
	if !anyText(args, namesGPU) {
		return false
	}
	device := find(args, "--device --accelerator").value
	if device != "cuda" && device != "gpu" && !strings.HasPrefix(device, "cuda:") {
		return false
	}
	return !anyText(args, passesWorkOn)
}

// passesWorkOn reports whether an argument suggests that the program only submits jobs or builds.
func passesWorkOn(arg string) bool {
	return ContainsAny(strings.ToLower(arg), "submit", "multirun", "slurm", "sbatch", "launch", "setup.py", "build",
		"dry")
}
