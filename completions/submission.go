package completions

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/wrap"
)

// cursor marks the end of the word to complete. No argument can hold it, so sbatch's own grammar
// can tell whose value it is, through abbreviations and joined letters alike.
const cursor = "\x00"

const skipOption = "--gsub-skip"

// submission completes among the command's options. A verb that takes them brings its flags along.
func (src *Sources) submission(line Line, flags []Candidate, takesScript bool) Answer {
	before := src.withoutForeign(line.Before)
	if _, hasScript := src.grammar(0).Split(before).Script(); hasScript {
		return Answer{Paths: Files}
	}
	// Each part of a heterogeneous job has its own options.
	for slices.Contains(before, ":") {
		before = before[slices.Index(before, ":")+1:]
	}
	if ids, ok := strings.CutPrefix(line.Word, skipOption+"="); ok {
		return listed(ids, ",", src.findings()).behind(skipOption + "=")
	}
	if len(before) > 0 && before[len(before)-1] == skipOption {
		return listed(line.Word, ",", src.findings())
	}

	args := append(slices.Clone(before), line.Word+cursor)
	request := src.grammar(0).Parse(wrap.Call{Args: args}, job.Script{}).Request
	name, typed, isValue := optionAtCursor(request)
	head := strings.TrimSuffix(line.Word, typed)
	isLetter := head != "" && !strings.HasPrefix(head, "--")
	switch {
	case isValue && isLetter && typed == "":
		return Answer{Candidates: []Candidate{{Value: line.Word}}}
	case isValue:
		a := src.values(name, typed, slices.Concat(args, line.After)).behind(head)
		if isLetter {
			a.Paths = NoPaths // no shell finds the path in -oFILE
		}
		return a
	case strings.HasPrefix(line.Word, "-") && !slices.Contains(before, "--"), !takesScript, request.Has("wrap"):
		return Answer{Candidates: append(flags, src.options(line)...)}
	case src.command != job.Sbatch:
		return src.programs(line.Word)
	default:
		return src.scripts(line.Word)
	}
}

func optionAtCursor(r *job.Request) (name, typed string, ok bool) {
	for _, option := range slices.AppendSeq(slices.Clone(r.Replaced), maps.Values(r.Options)) {
		if typed, ok := strings.CutSuffix(option.Value, cursor); ok {
			return option.Name, typed, true
		}
	}
	return "", "", false
}

// withoutForeign drops the options that may be a plugin's, each with the word that seems to be its value.
// Only sbatch could tell for sure, and a Tab never runs it.
func (src *Sources) withoutForeign(args []string) []string {
	specs := src.grammar(0).Specs()
	isKnown := func(name string) bool {
		return strings.HasPrefix(name, "gsub-") ||
			slices.ContainsFunc(specs, func(s wrap.Spec) bool { return strings.HasPrefix(s.Name, name) })
	}
	kept := make([]string, 0, len(args))
	for i := 0; i < len(args); i++ {
		name, isLong := strings.CutPrefix(args[i], "--")
		if !isLong || strings.Contains(name, "=") || isKnown(name) || !src.grammar(0).OptionComesNext(kept) {
			kept = append(kept, args[i])
			continue
		}
		if i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") && src.scriptPath(args[i+1]) == "" {
			i++
		}
	}
	return kept
}

// scriptPath returns the regular #! file that a word names, or "".
func (src *Sources) scriptPath(word string) string {
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		word = filepath.Join(src.Home, rest)
	}
	if path, found := wrap.FindScript(word, src.Dir, ""); found && wrap.IsScript(path) {
		return path
	}
	return ""
}

// request reads the whole line with its script's directives and sbatch's variables.
func (src *Sources) request(s *cluster.Snapshot, args []string) *job.Request {
	g := src.grammar(s.Slurm)
	call := wrap.Call{Args: src.withoutForeign(args), Env: src.Env, Dir: src.Dir, Cluster: s.Name}
	if s.Settings.ReadsUserDefaults() {
		call.Defaults = src.Defaults()
	}
	var script job.Script
	if word, named := g.Split(call.Args).Script(); named {
		if path := src.scriptPath(word); path != "" {
			script, _ = wrap.Load(g.Split([]string{"--", path}), call) // without it, the line still counts
		}
	}
	return g.Parse(call, script).Request
}

// options lists the names. None ends in =, as a shell expands ~ only in a word of its own.
func (src *Sources) options(line Line) []Candidate {
	var all []Candidate
	for _, spec := range src.grammar(src.Release()).Specs() {
		if spec.Short != 0 {
			all = append(all, Candidate{"-" + string(spec.Short), spec.Summary})
		}
		all = append(all, Candidate{"--" + spec.Name, spec.Summary})
	}
	if line.Foreign {
		return all
	}
	if len(line.Before) == 0 && line.Place != InVerb {
		all = append(all, Candidate{"--gsub", "run one of gsub's verbs"})
	}
	if src.command == job.Sbatch {
		all = append(all, Candidate{"--gsub-borrow", "use idle cores, at the risk of a restart"})
	}
	return append(all, Candidate{"--gsub-off", "submit unchanged"},
		Candidate{skipOption + "=", "skip changes or findings"})
}

// values completes the value of an option. args is the whole line.
func (src *Sources) values(name, typed string, args []string) Answer {
	switch name {
	case "output", "error", "input", "nodefile", "export-file", "bbf", "prolog", "epilog", "task-prolog", "task-epilog":
		return Answer{Paths: Files}
	case "chdir", "container":
		return Answer{Paths: Folders}
	case "jobid":
		return abridge(src.queuedJobs(typed, nil), "jobs")
	case "dependency":
		return src.dependencies(typed)
	case "licenses":
		return src.licenses(typed)
	case "export":
		return src.variables(typed)
	}
	live := liveValues(name)
	if live == nil {
		return src.fixed(name, typed)
	}
	s := src.Cluster()
	if s == nil {
		return src.fixed(name, typed)
	}
	r := src.request(s, args).Without(name)
	if r.Has("clusters") {
		return src.fixed(name, typed)
	}
	return live(&question{src: src, cluster: s, request: r, option: name}, typed)
}

func liveValues(option string) func(*question, string) Answer {
	switch option {
	case "partition":
		return (*question).partitions
	case "gres", "gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket", "tres-per-task":
		return (*question).resources
	case "constraint", "prefer", "batch":
		return (*question).features
	case "account":
		return (*question).accounts
	case "qos":
		return (*question).qualities
	case "nodelist", "exclude":
		return (*question).nodes
	case "reservation":
		return (*question).reservations
	case "time":
		return (*question).times
	}
	return nil
}
