package retry

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gsub/cmd/internal/why/past"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/wrap"
)

// call is a call of sbatch that does what an attempt did.
type call struct {
	dir     string
	line    past.Line
	script  job.Script
	onStdin bool   // the script is Slurm's copy, and is fed to sbatch
	changed bool   // the script is not the one that the attempt ran
	waited  string // the attempt's own dependency
	notes   []string
}

func (c *call) request(grammar wrap.Grammar) *job.Request {
	return grammar.Parse(wrap.Call{Args: c.line.Args(), Dir: c.dir}, c.script).Request
}

// work is the part of the line that says what to run.
func (c *call) work() past.Line {
	if wrapped, found := c.line.Option("wrap"); found {
		return past.Line{Options: []job.Option{wrapped}}
	}
	return past.Line{Operands: c.line.Operands}
}

// refusal says why a job cannot be rebuilt exactly, and what to type.
type refusal struct {
	reason  string
	advice  string      // it leads up to the commands
	choices []past.Line // each is added to the user's own command; none where no command of gsub's would do
}

func (r *refusal) Error() string { return r.reason }

// runAgainAfter is a refusal whose advice leads up to the user's own command.
func runAgainAfter(reason, advice string) *refusal { return &refusal{reason, advice, []past.Line{{}}} }

// rebuild works out the call of an attempt, with the options that the user adds.
func (r *retrier) rebuild(w *work, a *attempt) (*call, error) {
	j := sampleOf(a)
	if j.IsInteractive() {
		return nil, &refusal{reason: "srun or salloc started it", advice: "type that command again"}
	}
	if info, err := os.Stat(j.WorkDir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("its folder, %s, is not there on this host", j.WorkDir)
	}

	stored := r.StoredScript(j)
	c := &call{dir: j.WorkDir}
	recorded := r.recordedLine(j, stored, c)
	c.line = recorded.Line
	replaced := r.replacesScript()
	switch {
	case replaced:
		c.line = c.line.Without("wrap")
		c.line.Operands = r.given.Operands
		if wrapped, found := r.given.Option("wrap"); found {
			c.line = c.line.With(wrapped)
		}
	case recorded.Doubt != "" && len(recorded.Readings) > 0:
		return nil, &refusal{recorded.Doubt, "run what you meant, and mend it if need be", recorded.Readings}
	case recorded.Doubt != "":
		return nil, retype(j, recorded.Doubt)
	}
	if err := r.findScript(c, w, j, stored, replaced); err != nil {
		return nil, err
	}

	request := c.request(r.site.Grammar())
	c.waited = request.Options["dependency"].Value
	if c.waited == "" && j.Known != nil {
		c.waited = j.Known.Dependency
	}
	// These said how or when to submit, not what to run.
	c.line = c.line.Without("array", "dependency", "begin", "hold", "wait", "quiet", "verbose", "parsable")
	if request.Has("chdir") {
		c.line = c.line.With(past.Option("chdir", j.WorkDir)) // a relative one would count twice
	}
	if err := r.restoreSettings(c, j); err != nil {
		return nil, err
	}
	c.line = c.line.With(r.given.Without("array", "parsable", "test-only", "quiet").Options...)
	r.dropOutdatedAdditions(c, recorded.Added)
	return c, r.checkEnvironment(c)
}

func (r *retrier) replacesScript() bool { return r.given.Has("wrap") || len(r.given.Operands) > 0 }

// dropOutdatedAdditions leaves it to gsub to decide anew, where what it added last time now stands in the way of the
// user's own change: a CPU partition, say, for a script that has since asked for a GPU.
func (r *retrier) dropOutdatedAdditions(c *call, added []string) {
	added = slices.DeleteFunc(slices.Clone(added), func(name string) bool { return r.given.Has(name) })
	bare := *c
	bare.line = c.line.Without(added...)
	with, without := c.request(r.site.Grammar()), bare.request(r.site.Grammar())
	overrules := slices.ContainsFunc(added, func(name string) bool {
		if name == "ntasks" { // gsub adds that only to a job with one GPU, one task and no CPUs stated
			return without.MinNodes > 1 || without.Has("ntasks", "ntasks-per-node", "cpus-per-task") ||
				r.given.Has(past.Rivals("gpus")...)
		}
		return c.changed && without.Has(past.Rivals(name)...)
	})
	isUnfit := func(f fit.Fit) bool { return !f.OK() }
	misplaces := len(with.Faults) > 0 || (with.Understood() && slices.ContainsFunc(fit.Each(r.Snapshot(), with), isUnfit))
	userChangedIt := c.changed || len(r.given.Options) > 0
	if userChangedIt && (overrules || misplaces) {
		c.line = bare.line
	}
}

// sampleOf picks the member of an attempt that has the fullest record.
func sampleOf(a *attempt) *past.Job {
	score := func(j *past.Job) (n int) {
		for _, has := range []bool{j.SubmitLine != "", j.Ran(), j.Known != nil} {
			n *= 2
			if has {
				n++
			}
		}
		return n
	}
	return slices.MaxFunc(a.jobs, func(x, y *past.Job) int { return score(x) - score(y) })
}

// retype is for a line of which gsub can offer no reading.
func retype(j *past.Job, reason string) *refusal {
	advice := "add the script, with its options and arguments as you typed them"
	if _, recorded, _ := strings.Cut(j.SubmitLine, " "); recorded != "" {
		advice = "Slurm recorded '" + recorded + "'; " + advice
	}
	return runAgainAfter(reason, advice+", to")
}

func (r *retrier) recordedLine(j *past.Job, stored string, c *call) past.Recorded {
	if j.SubmitLine == "" {
		c.notes = append(c.notes, "without its submit line, gsub has only the options that the controller shows: "+
			"add --export, --signal and the like if you typed them")
		return r.lineOfController(j, stored)
	}
	if j.Known != nil && j.Known.SubmitLine != "" {
		exact := *j
		exact.SubmitLine = j.Known.SubmitLine
		return past.ReadRecorded(r.site.Grammar(), &exact, stored)
	}
	recorded := past.ReadRecorded(r.site.Grammar(), j, stored)
	unsure := recorded.Without("dependency")
	if _, wrapped := past.Unwrap(stored); wrapped && strings.Contains(stored, recorded.Value("wrap")) {
		unsure = unsure.Without("wrap")
	}
	if words := strings.ReplaceAll(unsure.String(), "$?", ""); recorded.Doubt == "" && strings.Contains(words, "?") {
		recorded.Doubt = "its command has a '?', which accounting also writes for a letter that it cannot store"
	}
	return recorded
}

// findScript gives the call its script: the file as it is now or, where there is none, Slurm's copy.
func (r *retrier) findScript(c *call, w *work, j *past.Job, stored string, replaced bool) error {
	if wrapped, found := c.line.Option("wrap"); found {
		c.script = job.Script{Name: "--wrap", Text: wrapped.Value, Wrapped: true}
		return nil
	}
	if len(c.line.Operands) == 0 {
		c.script, c.onStdin = job.Script{Name: "stdin", Text: stored}, true
		if stored == "" {
			const reason = "its script came from standard input, and Slurm has kept no copy"
			return runAgainAfter(reason, "save the script in a file, and add the file's name to")
		}
		c.notes = append(c.notes, "its script came from standard input; Slurm's copy of it runs")
		return nil
	}

	name := c.line.Operands[0]
	path := r.pathOfScript(c, j, replaced)
	text, modified, err := past.ReadScript(path)
	switch {
	case err != nil && replaced:
		return fmt.Errorf("cannot read the script %s: %w", name, err)
	case err != nil:
		return useStoredCopy(c, j, stored)
	case !replaced && j.Known == nil && c.line.Has("chdir") && strings.HasPrefix(name, "."):
		return retype(j, "it used --chdir, and Slurm does not record the folder in which "+name+" lay")
	}
	c.script = job.Script{Name: name, Path: path, Text: text}
	if !filepath.IsAbs(name) && path != filepath.Join(c.dir, name) {
		c.line.Operands = slices.Concat([]string{path}, c.line.Operands[1:])
	}
	c.changed = strings.TrimSpace(text) != strings.TrimSpace(stored) // accounting adds a line break
	if stored == "" {
		c.changed = isAfter(modified, j.Submitted())
	}
	if !c.changed || replaced {
		return nil
	}
	// A script that is written anew for each job now holds another job's work.
	if other := r.records.laterUser(w, path, modified); other != nil {
		reason := fmt.Sprintf("%s has changed, and job %s was submitted from it since, so it may now do other work",
			name, other.Family())
		return &refusal{reason, "to run it as it is now", []past.Line{c.work()}}
	}
	c.notes = append(c.notes, name+" has changed since; it runs as it is now")
	return nil
}

func (r *retrier) pathOfScript(c *call, j *past.Job, replaced bool) string {
	if !replaced {
		return past.ScriptPath(j, c.line)
	}
	// The user may have typed the name in another folder than the job's.
	name := c.line.Operands[0]
	for _, dir := range []string{c.dir, r.Dir} {
		if path := filepath.Join(dir, name); !filepath.IsAbs(name) && wrap.IsScript(path) {
			return path
		}
	}
	return name
}

// useStoredCopy is for a script whose file is gone. The word may also be no script at all, but the rest of an
// option's value.
func useStoredCopy(c *call, j *past.Job, stored string) error {
	name := c.line.Operands[0]
	isScript := j.Name == filepath.Base(name) || past.IsDescriptor(name)
	if j.Known != nil {
		isScript = strings.Contains(j.Known.Command+" ", "/"+filepath.Base(name)+" ")
	}
	switch {
	case !isScript:
		return retype(j, "there is no script "+name+": it is gone, or is part of a value that has lost its quotes")
	case stored == "":
		return runAgainAfter("its script, "+name+", is gone, and Slurm has kept no copy", "put the script back, then run")
	}
	if !past.IsDescriptor(name) {
		c.notes = append(c.notes, name+" is gone; Slurm's copy of it runs")
	}
	c.script, c.onStdin = job.Script{Name: name, Text: stored}, true
	c.line.Operands = slices.Concat([]string{"/dev/stdin"}, c.line.Operands[1:])
	return nil
}
