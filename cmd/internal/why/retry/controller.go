package retry

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gsub/cmd/internal/why/past"
	"gsub/internal/job"
	"gsub/internal/release"
	"gsub/internal/script"
	"gsub/wrap"
)

// lineOfController makes a command line from the controller's record, where nothing has recorded the real one.
func (r *retrier) lineOfController(j *past.Job, stored string) past.Recorded {
	if j.Known == nil || stored == "" {
		return past.Recorded{Doubt: "Slurm has no record of its command"}
	}
	var recorded past.Recorded
	recorded.Operands = strings.Fields(j.Known.Command)
	if len(recorded.Operands) > 0 {
		recorded.Operands[0] = strings.TrimPrefix(recorded.Operands[0], j.WorkDir+"/")
	}
	recorded.Options = r.optionsBeyondScript(j, stored, past.ScriptPath(j, recorded.Line))
	text, wrapped := past.Unwrap(stored)
	switch {
	case wrapped:
		recorded.Line = recorded.With(past.Option("wrap", text))
	case len(recorded.Operands) > 0 && hidesArguments(r.site, stored):
		recorded.Doubt = "its script reads arguments, and without accounting this release of Slurm does not show them"
	case len(recorded.Operands) > 2:
		recorded.Doubt, recorded.Readings = past.DoubtArguments(recorded.Operands)
	}
	return recorded
}

func hidesArguments(site *past.Site, stored string) bool {
	return site.Slurm.MayHave(release.HidesScriptArguments) &&
		script.Read(job.Script{Text: stored}, script.Setting{}).ReadsArguments
}

// optionsBeyondScript lists what the record has and the script that ran did not say. Where the user has since changed
// a directive, that stands.
func (r *retrier) optionsBeyondScript(j *past.Job, stored, path string) (options []job.Option) {
	directives := func(text string) *job.Request {
		return r.site.Grammar().Parse(wrap.Call{Dir: j.WorkDir}, job.Script{Text: text}).Request
	}
	then := directives(stored)
	now := then
	if text, _, err := past.ReadScript(path); err == nil {
		now = directives(text)
	}
	for _, option := range r.optionsOfRecord(j) {
		before, wasStated := then.First(past.Rivals(option.Name)...)
		after, _ := now.First(past.Rivals(option.Name)...)
		edited := before.String() != after.String()
		saysTheSame := wasStated && (before.Value == option.Value || sameResources(then, option))
		if !edited && !saysTheSame {
			option.Origin = job.Origin{Source: job.FromArguments}
			options = append(options, option)
		}
	}
	return options
}

// sameResources reports whether an option only restates what a request has. The controller has its own spelling of
// sizes, paths and lists.
func sameResources(request *job.Request, option job.Option) bool {
	if slices.Contains([]string{"output", "error", "input"}, option.Name) {
		return strings.HasSuffix(option.Value, strings.TrimPrefix(request.Options[option.Name].Value, "."))
	}
	return reflect.DeepEqual(request.Resources, request.With(option).Resources)
}

// optionsOfRecord leaves out what restoreSettings deals with.
func (r *retrier) optionsOfRecord(j *past.Job) []job.Option {
	line := past.Line{Options: slices.Concat(j.Known.Options, j.Known.Settings)}
	line = line.Without("partition", "account", "qos")
	// The record of a job that has run has the nodes that it got, not those that it asked for.
	if j.Ran() && !line.Has("nodes") && (line.Has("ntasks") || j.Allocated.Nodes > 1) {
		line = line.With(past.Option("nodes", strconv.Itoa(j.Allocated.Nodes)))
	}
	// Only squeue shows the names of the logs as patterns.
	if queued := r.records.queued[j.Family()]; queued != nil {
		if !isDefaultLog(queued.StdOut, j.WorkDir, queued.RawID) {
			line = line.With(past.Option("output", queued.StdOut))
		}
		if queued.StdErr != queued.StdOut && !isDefaultLog(queued.StdErr, j.WorkDir, queued.RawID) {
			line = line.With(past.Option("error", queued.StdErr))
		}
		if queued.Comment != "" {
			line = line.With(past.Option("comment", queued.Comment))
		}
	}
	return line.Options
}

func isDefaultLog(pattern, dir, rawID string) bool {
	usual := []string{"", past.DefaultLog(false), past.DefaultLog(true), "slurm-" + rawID + ".out"}
	return slices.Contains(usual, strings.TrimPrefix(pattern, dir+"/"))
}
