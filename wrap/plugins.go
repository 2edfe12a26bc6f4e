package wrap

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/query"
	"gsub/internal/release"
)

// AskPlugins asks the command at path for the options that gsub's table lacks: those of SPANK plugins,
// and those of a release that is newer than gsub. It submits nothing.
func (g Grammar) AskPlugins(ctx context.Context, path string, env []string) ([]Spec, error) {
	// A bad value in a variable must not spoil the answer.
	env = slices.DeleteFunc(append([]string{}, env...), func(entry string) bool {
		return strings.HasPrefix(entry, "SBATCH_") || len(g.readVariables([]string{entry}).options) > 0
	})
	ask := func(option string) (string, error) {
		return query.Command{Name: path, Args: []string{option}, UserEnv: env}.Output(ctx)
	}
	if g.Slurm.MayHave(release.Autocomplete) {
		out, err := ask("--autocomplete=--")
		if err == nil {
			return g.pluginsInTable(out)
		}
		if g.Slurm != 0 {
			return nil, err
		}
	}
	out, err := ask("--help")
	if err != nil {
		return nil, err
	}
	return pluginsInHelp(out)
}

var errNoOptions = errors.New("the command did not list its options")

// pluginsInTable reads --autocomplete, in which "--x" is a flag and "--x=" needs
// a value, unless a line "--x " follows it.
func (g Grammar) pluginsInTable(text string) ([]Spec, error) {
	var specs []Spec
	for line := range strings.Lines(text) {
		name, ok := strings.CutPrefix(strings.Trim(line, job.Space), "--")
		if !ok {
			continue
		}
		name, valued := strings.CutSuffix(name, "=")
		switch last := len(specs) - 1; {
		case valued:
			specs = append(specs, Spec{Name: name, Arity: Required})
		case last >= 0 && specs[last].Name == name:
			specs[last].Arity = Optional
		default:
			specs = append(specs, Spec{Name: name})
		}
	}
	if !slices.ContainsFunc(specs, func(spec Spec) bool { return spec.Name == "partition" }) {
		return nil, errNoOptions
	}
	return slices.DeleteFunc(specs, func(spec Spec) bool {
		_, own := g.named(spec.Name)
		return own || spec.Name == ""
	}), nil
}

func pluginsInHelp(text string) ([]Spec, error) {
	if !strings.Contains(text, "--partition") {
		return nil, errNoOptions
	}
	_, section, _ := strings.Cut(text, "\nOptions provided by plugins:\n")
	section, _, _ = strings.Cut(section, "\n\n")
	var specs []Spec
	for line := range strings.Lines(section) {
		// A description that runs on is indented further.
		entry, ok := strings.CutPrefix(line, "      --")
		end := strings.IndexAny(entry, "="+job.Space)
		if !ok || end <= 0 {
			continue
		}
		spec := Spec{Name: entry[:end]}
		if entry[end] == '=' {
			spec.Arity = Valued
		}
		specs = append(specs, spec)
	}
	return specs, nil
}
