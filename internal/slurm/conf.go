package slurm

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	maxIncludes = 1000
	maxConfSize = 64 << 20
)

// Under these, a record of slurm.conf keeps what no single key says. No key of Slurm's has a space.
const (
	splitKey     = "split network"  // the answer of splitNetwork
	inheritedKey = "inherited keys" // those of the PartitionName=DEFAULT lines
)

// confPath finds slurm.conf where Slurm's own commands look for it, or returns "".
func confPath() string {
	if path := os.Getenv("SLURM_CONF"); path != "" {
		return path
	}
	if os.Getenv("SLURM_CONF_SERVER") != "" {
		return ""
	}
	for _, path := range []string{"/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf"} {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// Identity names the cluster that Slurm's commands talk to from here, without asking it.
// The stamp changes when its configuration file does.
func Identity() (name, stamp string) {
	path := confPath()
	if info, err := os.Stat(path); err == nil {
		path, _ = filepath.Abs(path)
		return path, fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	// Each installation of Slurm has its own built-in place for the file.
	scontrol, _ := exec.LookPath("scontrol")
	return path + " " + os.Getenv("SLURM_CONF_SERVER") + " " + scontrol, ""
}

// readConf returns the cluster-wide settings, with keys in lower case.
func (c Commands) readConf(ctx context.Context) (*record, error) {
	conf, err := c.readConfKeys(ctx)
	if err == nil {
		conf.fields[splitKey] = c.splitNetwork(ctx, conf)
	}
	return conf, err
}

// readConfKeys uses the file where it is the whole configuration:
// asking the controller costs two requests of a rate-limited user's allowance.
func (c Commands) readConfKeys(ctx context.Context) (*record, error) {
	if path := confPath(); path != "" {
		file := confFile{folder: filepath.Dir(path), fields: map[string]string{}}
		if file.read(path) == nil && file.hasPartitions {
			return &record{fields: file.fields}, nil
		}
	}
	conf := &record{fields: map[string]string{}}
	return conf, c.query(ctx, func(line string) error {
		key, value, _ := strings.Cut(line, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		if conf.fields[key] == "" {
			conf.fields[key] = strings.TrimSpace(value)
		}
		return nil
	}, "scontrol", "show", "config")
}

// confFile reads slurm.conf and the files that it includes.
type confFile struct {
	folder        string
	fields        map[string]string
	hasPartitions bool
	files         int
}

func (c *confFile) read(path string) error {
	c.files++
	if c.files > maxIncludes {
		return fmt.Errorf("%s: too many includes", path)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return c.parse(io.LimitReader(file, maxConfSize))
}

func (c *confFile) parse(text io.Reader) error {
	var joined strings.Builder
	return eachLine(text, func(line string) error {
		line, _, _ = strings.Cut(line, "#")
		line, continued := strings.CutSuffix(strings.TrimSpace(line), `\`)
		joined.WriteString(line)
		if continued {
			return nil
		}
		line = joined.String()
		joined.Reset()
		return c.parseLine(line)
	})
}

func (c *confFile) parseLine(line string) error {
	end := strings.IndexAny(line, "= \t")
	if end < 0 {
		return nil
	}
	switch strings.ToLower(line[:end]) {
	case "include":
		path := strings.ReplaceAll(strings.TrimSpace(line[end:]), "%c", strings.ToLower(c.fields["clustername"]))
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.folder, path)
		}
		return c.read(path)
	case "partitionname":
		c.hasPartitions = true
		own := confFile{fields: map[string]string{}}
		own.parsePairs(line)
		if strings.EqualFold(own.fields["partitionname"], "DEFAULT") {
			for key := range own.fields {
				c.fields[inheritedKey] += key + " "
			}
		}
	case "nodename", "nodeset", "downnodes", "frontendname":
	default:
		c.parsePairs(line)
	}
	return nil
}

// parsePairs reads Key=Value pairs. A line may hold several, with spaces round the sign and quotes round a value.
func (c *confFile) parsePairs(line string) {
	for {
		key, rest, ok := strings.Cut(line, "=")
		if !ok {
			return
		}
		rest = strings.TrimSpace(rest)
		var value string
		if quoted, ok := strings.CutPrefix(rest, `"`); ok {
			value, line, _ = strings.Cut(quoted, `"`)
		} else if end := strings.IndexAny(rest, " \t"); end >= 0 {
			value, line = rest[:end], rest[end:]
		} else {
			value, line = rest, ""
		}
		c.fields[strings.ToLower(strings.TrimSpace(key))] = value
	}
}
