package script

import (
	"slices"
	"strings"
)

// gpuSwitches give a container the GPUs' drivers.
const gpuSwitches = "--nv --nvccli --rocm"

// Container is the Apptainer or Singularity call around a command. The zero Container is none.
type Container struct {
	Name      string
	LacksGPUs bool
	Misplaced string // --nv or --rocm, where it comes after the image
}

func (c Command) inContainer() bool {
	return slices.ContainsFunc(c.Runners, func(r Runner) bool { return r.row.isContainer })
}

// containerName is the runner's name with its subcommand.
func (r Runner) containerName() string {
	if find(r.Options, "run").Given {
		return r.Name + " run"
	}
	return r.Name + " exec"
}

// beforeImage returns the words that come before a container's image. The runner's
// Options go on past it, for as long as they look like options.
func (r Runner) beforeImage() []Word {
	withoutImage := *r.row
	withoutImage.operands = 0
	before, _, _ := withoutImage.split(r.Options)
	return before
}

func isImage(name string) bool { return hasAnySuffix(name, ".sif", ".simg", ".img") }

func containerOf(r Runner) Container {
	c := Container{Name: r.containerName()}
	before := r.beforeImage()
	if len(before) == len(r.Options) || find(before, gpuSwitches).Given || mayHideOptions(before) {
		return c
	}
	mayBringDrivers := anyText(r.Options, func(word string) bool {
		namesDrivers := ContainsAny(word, "instance://", "nvidia", "libcuda", "/dev/kfd", "--device", "--cdi")
		return namesDrivers && !isImage(word) && !strings.HasPrefix(word, "docker://")
	})
	// What we took for the image may be a variable with options.
	next := TextAt(r.command, 0)
	mayHaveOptions := isHidden(r.Options[len(before)].Text) && (isImage(next) || strings.HasSuffix(next, unknown))
	if mayBringDrivers || mayHaveOptions {
		return c
	}
	if late := find(slices.Concat(r.Options[len(before):], r.command), gpuSwitches); late.Given {
		c.Misplaced = late.Name
	}
	c.LacksGPUs = true
	return c
}

// SlipKind says which of a container's words is out of place.
type SlipKind uint8

// The slips. Each makes the call fail at once.
const (
	NoImage        SlipKind = iota + 1 // a program stands where the image belongs
	NoCommand                          // exec has only an image
	EarlyOption                        // an option comes before exec or run
	LateOption                         // an option comes after the image
	BareVariable                       // NAME=value has no --env
	BuiltinOfShell                     // the command is one that only a shell has
)

// ContainerSlip is a call of Apptainer or Singularity whose words are out of order.
type ContainerSlip struct {
	Place
	Kind SlipKind
	Name string // "apptainer exec"
	Word string // as typed
	Sure bool
}

// slipIn finds the word that is out of place in a command's call of a container, or returns nil.
func (f *files) slipIn(c Command) *ContainerSlip {
	for _, runner := range c.OwnRunners() {
		if !runner.row.isContainer {
			continue
		}
		kind, word := runner.slip()
		if kind == 0 || (kind == NoImage && f.mayBeImage(c, word.Text)) {
			continue
		}
		slip := ContainerSlip{Place: c.Place, Kind: kind, Name: runner.containerName(), Word: word.Typed, Sure: c.Sure}
		if word.Known() {
			slip.Word = word.Text
		}
		return &slip
	}
	return nil
}

// mayBeImage reports whether an image or its folder has been named after the program that it holds.
func (f *files) mayBeImage(c Command, name string) bool {
	if hasScriptSuffix(name) || strings.Contains(name, "/") {
		return false
	}
	file, _ := locate(c.likelyDir, name)
	return f.written[name] || (file != "" && f.mayExist(file))
}

func (r Runner) slip() (SlipKind, Word) {
	before := r.beforeImage()
	if len(before) == len(r.Options) || mayHideOptions(before) {
		return 0, Word{}
	}
	for _, option := range before {
		if Among(option.Text, r.row.verbs) {
			break
		}
		if Among(option.Text, gpuSwitches+" -B --bind --env -e --cleanenv") {
			return EarlyOption, option
		}
	}
	image := r.Options[len(before)]
	after := slices.Concat(r.Options[len(before)+1:], r.command)
	switch first := TextAt(after, 0); {
	case isAssignment(image.Text):
		return BareVariable, image
	case isProgram(image.Text):
		return NoImage, image
	case strings.HasSuffix(r.containerName(), "run"):
		return 0, Word{} // the image's own script may take any words
	case len(after) == 0 && isImage(image.Text) && !image.Pattern:
		return NoCommand, image
	case strings.HasPrefix(first, "-") && (isImage(image.Text) || strings.Contains(image.Text, "://")):
		return LateOption, after[0]
	case isAssignment(first):
		return BareVariable, after[0]
	case Among(first, "cd source . export"):
		return BuiltinOfShell, after[0]
	}
	return 0, Word{}
}

// isProgram reports whether a word is surely a program, unless an image's folder has that very name.
func isProgram(word string) bool {
	name := BaseName(word)
	if isImage(name) || !isKnown(word) || (name != word && !strings.HasSuffix(word, "/bin/"+name)) {
		return hasScriptSuffix(word) && !strings.Contains(word, "://")
	}
	isPython := strings.HasPrefix(name, "python") && strings.Trim(name[len("python"):], "0123456789.") == ""
	isInterpreter := isPython || Among(name, "R Rscript perl java jupyter")
	return isInterpreter || hasScriptSuffix(name) || programNamed(name) != &noProgram
}
