package wrap

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gsub/internal/job"
)

// DefaultsPath returns the file that Slurm's user_defaults plugin reads. It is under the home
// directory of the user database, not $HOME, which stands in only if that gives no answer.
func DefaultsPath() string {
	uid := strconv.Itoa(os.Getuid())
	local, _ := os.ReadFile("/etc/passwd") // without it, the user is not found there
	home := homeOf(uid, string(local))
	if home == "" {
		// Without cgo, getent is the way to LDAP and the like.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		getent := exec.CommandContext(ctx, "getent", "passwd", uid)
		getent.WaitDelay = time.Second
		entry, _ := getent.Output()
		home = homeOf(uid, string(entry))
	}
	if home == "" {
		home = os.Getenv("HOME")
	}
	if home == "" {
		return ""
	}
	return filepath.Join(home, ".slurm", "defaults")
}

func homeOf(uid, passwd string) string {
	for line := range strings.Lines(passwd) {
		if fields := strings.Split(line, ":"); len(fields) == 7 && fields[2] == uid {
			return fields[5]
		}
	}
	return ""
}

// readDefaults reads the user's defaults file. Like the plugin, it passes over one that it cannot open.
func (g Grammar) readDefaults(call Call) (r reading) {
	if call.Defaults == "" {
		return r
	}
	const largest = 1 << 20
	info, err := os.Stat(call.Defaults)
	switch {
	case err != nil || info.IsDir():
		return r
	case info.Size() > largest || info.Mode()&os.ModeNamedPipe != 0:
		r.giveUp(call.Defaults + " is a pipe or larger than 1 MiB")
		return r
	case !info.Mode().IsRegular():
		return r
	}
	text, _ := os.ReadFile(call.Defaults)
	return g.parseDefaults(string(text), call.Defaults, call.Cluster)
}

// parseDefaults reads lines of the form [[command:]cluster:]option = value.
func (g Grammar) parseDefaults(text, path, cluster string) (r reading) {
	origin := job.Origin{Source: job.FromDefaults, Name: path}
	for line := range strings.Lines(text) {
		origin.Line++
		key, value, ok := strings.Cut(strings.Trim(line, job.Space), "=")
		parts := strings.FieldsFunc(key, func(r rune) bool { return r == ':' })
		if !ok || len(parts) == 0 || strings.HasPrefix(key, "#") {
			continue
		}
		for i := range parts {
			parts[i] = strings.Trim(parts[i], job.Space)
		}
		parts = append([]string{"*", "*"}, parts[:min(len(parts), 3)]...)
		command, site, name := parts[len(parts)-3], parts[len(parts)-2], parts[len(parts)-1]
		spec, known := g.named(name)
		switch {
		case !known, command != "*" && !strings.EqualFold(command, g.Command.String()):
			continue
		case strings.HasPrefix(site, "*"):
		case cluster == "":
			r.giveUp(origin.String() + " is for one cluster, and this one's name is not known")
			continue
		case site != cluster:
			continue
		}
		option := job.Option{Name: spec.canonical(), Origin: origin}
		if spec.Arity != Flag { // a flag is on whatever its value
			option.Value, option.HasValue = strings.Trim(value, job.Space), true
		}
		isOddOption := commandLineOnly(name) || name == "autocomplete" || name == "tasks-per-node"
		lacksOptionalValue := spec.Arity == Optional && option.Value == ""
		if isOddOption || lacksOptionalValue {
			r.giveUp(origin.String() + " sets " + name + " in a way that gsub does not follow")
			r.guessed = true
		}
		r.options = append(r.options, option)
	}
	return r
}
