package check

import (
	"gsub/internal/job"
	"gsub/internal/preflight"
	"gsub/internal/script"
	"gsub/site"
)

// Inspector looks at the submit host's files, which stand for those of the nodes.
type Inspector interface {
	// Problems lists what the job will not find when it starts.
	Problems(*job.Request, *script.Body) []preflight.Problem
	// LacksFolder reports whether an absolute path is sure to be no folder.
	LacksFolder(path string) bool
	// NearestFile returns the file that a name may have been meant for.
	NearestFile(name string) (string, bool)
}

// problemsOf inspects a batch job once. A damaged script would show only the consequences of its damage.
func problemsOf(j *Job) []preflight.Problem {
	if j.Inspector == nil || j.Brief || j.Request.Command != job.Sbatch || len(faults(j, job.BadScript)) > 0 {
		return nil
	}
	if !j.inspected {
		j.inspected, j.problems = true, j.Inspector.Problems(j.Request, bodyOf(j))
	}
	return j.problems
}

// problemsOfKind makes the function of a check out of one kind of problem.
func problemsOfKind(kind preflight.Kind) func(*Job) []Finding {
	return func(j *Job) []Finding {
		var findings []Finding
		for _, p := range problemsOf(j) {
			if p.Kind != kind {
				continue
			}
			origin := originOf(j, p.Place)
			if p.Option != "" {
				origin = j.OriginOf(p.Option)
			}
			// A variable in a directive has a finding of its own.
			if p.Option == "" || !isUnexpanded(j, j.Request.Options[p.Option]) {
				findings = append(findings,
					Finding{Level: noteUnless(!p.Doubtful), Origin: origin, Message: p.Message, Fix: p.Fix})
			}
		}
		return findings
	}
}

func syntaxErrorCheck() Check {
	return Check{
		ID: "syntax-error", Level: site.Warn, run: problemsOfKind(preflight.SyntaxError),
		Summary: "the job's shell cannot read the script",
		Explanation: "sbatch does not read a script's commands, so the job waits its turn and then stops at the error. " +
			"gsub asks the job's own shell, in the mode that runs nothing, about the script and those that it calls.",
		Example: Example{Script: "if [ -f in.txt ]; then\n  ./sim"},
	}
}

func missingFileCheck() Check {
	return Check{
		ID: "missing-file", Level: site.Warn, run: problemsOfKind(preflight.MissingFile),
		Summary: "a file or folder that the job needs is not there, or cannot be run",
		Explanation: "gsub looks for the programs and scripts that the job starts or sources, its container images, " +
			"and the folders and files of cd and of redirections. It says nothing of a file that an earlier command " +
			"or job may make, or that may be only on the nodes.",
		Example: Example{Script: "python3 trian.py"},
	}
}

func missingCommandCheck() Check {
	return Check{
		ID: "missing-command", Level: site.Warn, run: problemsOfKind(preflight.MissingCommand),
		Summary: "the job's shell will not have a command",
		Explanation: "The job gets your PATH, with what its modules and environments add. It does not read ~/.bashrc, " +
			"so it may lack module and conda activate, which are shell functions. " +
			"It is a note where an earlier program in the job could yet install the command.",
		Example: Example{Script: "sim in.txt"},
	}
}

func missingModuleCheck() Check {
	return Check{
		ID: "missing-module", Level: site.Warn, run: problemsOfKind(preflight.MissingModule),
		Summary: "a module or its version does not exist",
		Explanation: "gsub reads the folders of MODULEPATH, for Lmod and Environment Modules, with those that a compiler " +
			"or MPI module adds. It is a note in a login shell, whose profile may give a node other modules.",
		Example: Example{Script: "module load cuda/12.9"},
	}
}

func missingEnvironmentCheck() Check {
	return Check{
		ID: "missing-environment", Level: site.Warn, run: problemsOfKind(preflight.MissingEnvironment),
		Summary: "a conda or virtual environment does not exist",
		Explanation: "When activation fails the job goes on with the wrong Python. gsub looks where conda, mamba and " +
			"micromamba do. For a name it is a note after a login profile or another program, which may supply it.",
		Example: Example{Script: "source vnev/bin/activate"},
	}
}

func exportWithoutAllCheck() Check {
	return Check{
		ID: "export-without-all", Level: site.Warn, run: problemsOfKind(preflight.StepsLoseVariables),
		Summary: "srun inherits an --export without ALL",
		Explanation: "With --export=NONE, or a list without ALL, srun too passes on only those variables, " +
			"so its tasks lose what the script has loaded. It is a note where the site or a module may undo that.",
		Example: Example{Options: "--export=NONE", Script: "export DATA=in.txt\nsrun ./sim"},
	}
}
