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
		namesDrivers := containsAny(word, "instance://", "nvidia", "libcuda", "/dev/kfd", "--device", "--cdi")
		return namesDrivers && !isImage(word) && !strings.HasPrefix(word, "docker://")
	})
	// What we took for the image may be a variable with options.
	next := textAt(r.command, 0)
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
