package retry

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"gsub/cmd/internal/why/past"
	"gsub/internal/release"
)

// scriptOf reads a job's script as it is now. changed says that it was written after the job was submitted.
func scriptOf(j *past.Job, site *past.Site) (path string, changed bool, err error) {
	path = past.ScriptPath(j, past.ReadRecorded(site.Grammar(), j, "").Line)
	_, modified, err := past.ReadScript(path)
	return path, isAfter(modified, j.Submitted()), err
}

// isAfter allows for Slurm's times, which are whole seconds.
func isAfter(modified, submitted time.Time) bool {
	return modified.Truncate(time.Second).After(submitted)
}

func scriptIsNewer(j *past.Job, site *past.Site) bool {
	_, changed, err := scriptOf(j, site)
	return changed || err != nil
}

// rerunsOf returns a test for the jobs with which the user has run an attempt's work again by hand. Such a job has the
// same name, folder, script and arguments, and came after the failure. Jobs that came before it are its replicas.
func (r *records) rerunsOf(a *attempt) func(*past.Job) bool {
	site, original := r.Site(), a.first()
	var firstFailure time.Time
	for _, t := range past.TasksOf(a.jobs) {
		if a.status[t.Index] == failed && (firstFailure.IsZero() || t.End.Before(firstFailure)) {
			firstFailure = t.End
		}
	}
	return func(j *past.Job) bool {
		isLater := !firstFailure.IsZero() && !j.Submitted().Before(firstFailure)
		isLike := j.Name == original.Name && j.WorkDir == original.WorkDir && j.IsTask() == original.IsTask()
		if !isLater || cameFirst(j, original) || !isLike || !r.sameCommand(original, j) {
			return false
		}
		// Where the environment steers the script, the same command may be other work.
		return len(inheritedBy(site.Stated(original), r.Inquiry)) == 0
	}
}

// cameFirst tells by their ids which of two jobs of the same second was submitted first.
func cameFirst(j, other *past.Job) bool {
	id, _ := strconv.Atoi(j.Family())
	otherID, _ := strconv.Atoi(other.Family())
	return j.Submitted().Equal(other.Submitted()) && id < otherID
}

// isRerunOf reports whether an attempt was made by hand at the work of the job with that id. Only then do that job's
// retries count for it: the retry of one replica does not stand for another.
func (r *records) isRerunOf(id string, a *attempt) bool {
	original, err := r.read(id)
	return err == nil && r.rerunsOf(original)(a.first())
}

// sameCommand reports whether two jobs surely ran the same text with the same arguments.
func (r *records) sameCommand(a, b *past.Job) bool {
	site := r.Site()
	if a.SubmitLine != "" && b.SubmitLine == "" && b.Known != nil {
		return r.matchesRecord(a, b)
	}
	if a.SubmitLine == "" || b.SubmitLine == "" {
		if a.Known == nil || b.Known == nil || a.Known.Command != b.Known.Command {
			return false
		}
		stored := r.StoredScript(a)
		return stored != "" && stored == r.StoredScript(b) && !hidesArguments(site, stored)
	}
	one := past.ReadRecorded(site.Grammar(), a, "")
	other := past.ReadRecorded(site.Grammar(), b, "")
	for _, name := range []string{"wrap", "export", "export-file", "input"} {
		if one.Value(name) != other.Value(name) {
			return false
		}
	}
	if one.Has("wrap") {
		return true
	}
	if len(one.Operands) == 0 || len(other.Operands) == 0 || scriptIsNewer(a, site) {
		return false
	}
	samePath := past.ScriptPath(a, one.Line) == past.ScriptPath(b, other.Line)
	return samePath && slices.Equal(one.Operands[1:], other.Operands[1:])
}

// matchesRecord is sameCommand for a job so new that only the controller has it, without its submit line.
func (r *records) matchesRecord(a, fresh *past.Job) bool {
	site, stored := r.Site(), r.StoredScript(fresh)
	line := past.ReadRecorded(site.Grammar(), a, "").Line
	if line.Has("export", "export-file", "input") {
		return false
	}
	if text, wrapped := past.Unwrap(stored); wrapped {
		return text == line.Value("wrap")
	}
	if len(line.Operands) == 0 || stored == "" || scriptIsNewer(a, site) || hidesArguments(site, stored) {
		return false
	}
	command := []string{past.ScriptPath(a, line)}
	if !site.Slurm.MayHave(release.HidesScriptArguments) {
		command = append(command, line.Operands[1:]...)
	}
	return fresh.Known.Command == strings.Join(command, " ")
}

// laterUser returns a job of other work that was submitted from a script after that was last written, or nil.
func (r *records) laterUser(w *work, path string, modified time.Time) *past.Job {
	for _, family := range r.families {
		j := family[0]
		if w.attempt(j.Family()) != nil || isAfter(modified, j.Submitted()) {
			continue
		}
		if used, _, _ := scriptOf(j, r.Site()); used == path && j.RetryOf() == "" {
			return j
		}
	}
	return nil
}
