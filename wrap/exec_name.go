package wrap

import (
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
)

// PlainWordsMark is the mark of a script with several arguments, none of which holds a space.
// SubmitLine joins the words with spaces, so only the mark tells "job.sh a b" from "job.sh 'a b'".
const PlainWordsMark = "gsub/./sbatch"

func hasPlainArguments(line CommandLine) bool {
	needsQuotes := func(word string) bool { return word == "" || strings.Contains(word, " ") }
	return len(line.operands) > 2 && !slices.ContainsFunc(line.operands, needsQuotes)
}

// Marked returns the program under a name by which accounting's SubmitLine shows that the job came through
// gsub: "gsub/sbatch". No field of the job changes. Slurm's messages start with the name's last part, but
// getopt's with all of it, so a line that getopt may refuse stays unmarked.
func (s Sbatch) Marked(line CommandLine) Sbatch {
	if len(line.faults)+len(line.foreign) > 0 || line.lost || line.dangling {
		return s
	}
	if s.command == job.Sbatch && hasPlainArguments(line) {
		s.name = PlainWordsMark
		return s
	}
	if s.command != job.Salloc || line.hasScript || line.Has("no-shell") {
		s.name = "gsub/" + s.command.String()
		return s
	}
	// With no command, salloc may have a shell run the srun beside its own name, so the name must be a true one.
	dir, err := filepath.Abs(filepath.Dir(s.Path))
	if _, beside := program(dir + "/srun"); err == nil && beside && phrase.ShellWord(dir) == dir {
		s.name = dir + "/./salloc"
	}
	return s
}
