package past

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gsub/internal/job"
	"gsub/wrap"
)

// submission tells the jobs apart that can have been given different options.
type submission struct{ family, line string }

// Grammar is that of the cluster's sbatch.
func (s *Site) Grammar() wrap.Grammar { return wrap.Grammar{Slurm: s.Slurm} }

// Stated reads back the request that the user made, as far as it can: the submit line has lost its quotes,
// and the script, unless Slurm has a copy, may have changed since.
func (s *Site) Stated(j *Job) *job.Request {
	key := submission{j.Family(), j.SubmitLine}
	if request := s.stated[key]; request != nil {
		return request
	}
	source := job.Script{Text: s.Script(j)}
	recorded := ReadRecorded(s.Grammar(), j, source.Text)
	line := recorded.Line
	if len(recorded.Readings) > 0 {
		line = line.With(recorded.Readings[0].Options...)
	}
	if source.Text == "" {
		source.Text, _, _ = ReadScript(ScriptPath(j, line)) // without it, the command line still counts
	}
	if s.stated == nil {
		s.stated = map[submission]*job.Request{}
	}
	s.stated[key] = s.Grammar().Parse(wrap.Call{Args: line.Args(), Dir: j.WorkDir}, source).Request
	return s.stated[key]
}

// ScriptPath is where the script of a job's line lay, or "" for one that had no file.
func ScriptPath(j *Job, line Line) string {
	var command string
	if j.Known != nil {
		command = j.Known.Command
	}
	if len(line.Operands) == 0 {
		path, _, _ := strings.Cut(command, " ") // 22.05 adds the arguments
		return path
	}
	name := line.Operands[0]
	// The controller has the path that sbatch found, which may be on PATH, or not under --chdir.
	if path, _, _ := strings.Cut(command+" ", filepath.Base(name)+" "); strings.HasSuffix(path, "/") {
		return path + filepath.Base(name)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(j.WorkDir, name)
}

// ReadScript reads a regular file of a size that a controller would take. Even to open a pipe could block.
func ReadScript(path string) (text string, modified time.Time, err error) {
	const largest = 16 << 20
	info, err := os.Stat(path)
	if err != nil {
		return "", time.Time{}, err
	}
	if !info.Mode().IsRegular() || info.Size() > largest || IsDescriptor(path) {
		return "", time.Time{}, errors.New("it is not a file that can be read again")
	}
	data, err := os.ReadFile(path)
	return string(data), info.ModTime(), err
}

// IsDescriptor reports whether a path names a stream of the process that opens it, such as /dev/stdin.
func IsDescriptor(path string) bool {
	return path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/")
}
