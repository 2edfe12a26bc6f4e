package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// gresLines describes a NodeName line's Gres for gres.conf. A link to /dev/null stands for each GPU:
// Slurm checks only that it is a device.
func (c *Cluster) gresLines(l line) ([]string, error) {
	var lines []string
	device := 0
	for item := range strings.SplitSeq(l.get("Gres"), ",") {
		parts := slices.DeleteFunc(strings.Split(item, ":"), func(part string) bool { return part == "no_consume" })
		if len(parts) < 2 {
			continue
		}
		entry := fmt.Sprintf("NodeName=%s Name=%s", l[0].value, parts[0])
		count := parts[len(parts)-1]
		if len(parts) > 2 {
			entry += " Type=" + parts[1]
		}
		if parts[0] != "gpu" {
			lines = append(lines, entry+" Count="+count)
			continue
		}
		gpus, err := strconv.Atoi(count)
		if err != nil {
			return nil, fmt.Errorf("node %s: %q has no GPU count", l[0].value, item)
		}
		lines = append(lines, fmt.Sprintf("%s File=%s/dev/gpu[%d-%d]", entry, c.Dir, device, device+gpus-1))
		for range gpus {
			if err := os.Symlink("/dev/null", c.path("dev", fmt.Sprint("gpu", device))); err != nil &&
				!errors.Is(err, fs.ErrExist) {
				return nil, err
			}
			device++
		}
	}
	return lines, nil
}

// amendGRES applies a fragment's #gres lines to the lab's own.
// One with a File replaces them, and any other adds its settings.
func amendGRES(own, stated []string, devices string) []string {
	var replacements []string
	for _, text := range stated {
		change := parseLine(text)
		if change.get("File") != "" {
			replacements = append(replacements, strings.Replace(text, "File=", "File="+devices+"/", 1))
		}
		var amended []string
		for _, old := range own {
			l := parseLine(old)
			for _, node := range expandHosts(l.get("NodeName")) {
				single := line{{"NodeName", node}}
				switch {
				case l.get("Name") != change.get("Name") || !slices.Contains(expandHosts(change.get("NodeName")), node):
					amended = append(amended, l.with(single).String())
				case change.get("File") == "":
					amended = append(amended, l.with(change).with(single).String())
				}
			}
		}
		own = amended
	}
	return append(own, replacements...)
}
