package lab

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"strings"
)

//go:embed standins/*.c
var standIns embed.FS

// OutOfMemory is a shell command that ends its script, or its step under srun sh -c '...', as the memory cgroup would.
// It needs Config.StandIns.
const OutOfMemory = `touch "${SLURM_CONF%/*}/signs/oom-$PPID"; kill -KILL $$`

// UseGPUs returns a shell command after which accounting sees that shell use its GPUs so. The shell has to outlast
// a sample. It needs Config.StandIns and 23.02 or later: older releases record no use of GPUs.
func UseGPUs(percent int, bytes int64) string {
	return fmt.Sprintf(`echo %d %d >"${SLURM_CONF%%/*}/signs/gpu-$$"`, percent, bytes)
}

// standInConf puts the stand-ins ahead of Slurm's own plugins.
func (c *Cluster) standInConf() string {
	return fmt.Sprintf("PluginDir=%s:%s\nTaskPlugin=task/oom", c.path("plugins"), c.slurm.plugins)
}

// buildStandIns needs slurm.conf: a plugin must state the very release that loads it, which sbatch tells.
func (c *Cluster) buildStandIns() error {
	said, err := c.Output("sbatch", "--version")
	if err != nil {
		return err
	}
	var name string
	var major, minor, patch int
	if _, err := fmt.Sscanf(said, "%s %d.%d.%d", &name, &major, &minor, &patch); err != nil {
		return fmt.Errorf("sbatch --version printed %q: %w", said, err)
	}
	signs := c.path("signs")
	if err := errors.Join(require("gcc"), os.Mkdir(signs, 0o777), os.Chmod(signs, 0o777)); err != nil {
		return err
	}
	for source, plugin := range map[string]string{"oom.c": "task_oom.so", "gpu.c": "gpu_generic.so"} {
		text, _ := standIns.ReadFile("standins/" + source) // embedded, so it is there
		gcc := c.Command("gcc", "-shared", "-fPIC", fmt.Sprint("-DVERSION=", major<<16|minor<<8|patch),
			fmt.Sprintf("-DDIR=%q", signs),
			"-o", c.path("plugins", plugin), "-xc", "-")
		gcc.Stdin = strings.NewReader(string(text))
		if out, err := gcc.CombinedOutput(); err != nil {
			return fmt.Errorf("building the stand-in %s: %w\n%s", source, err, out)
		}
	}
	return nil
}
