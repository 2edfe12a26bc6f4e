package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gsub/cmd/internal/app"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/query"
	"gsub/internal/release"
	"gsub/internal/slurm"
	"gsub/wrap"
)

// probePatience is a little more than a submission has, and far less than Slurm's own time-outs.
const probePatience = app.SubmitPatience + time.Second

// probe runs one of Slurm's commands and returns all that it printed, even if it then failed.
func (d *doctor) probe(name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), probePatience)
	defer cancel()
	command := query.Command{Name: name, Args: args, Dir: d.Slurm().Dir}
	output, err := command.Output(ctx)
	answer := strings.TrimSpace(output)
	// scontrol ping gives its reason on standard output.
	if errors.As(err, new(*exec.ExitError)) && answer != "" {
		err = &query.Refusal{Command: command, Complaint: answer}
	}
	return answer, err
}

func firstLineOf(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func (d *doctor) checkController() []diagnosis {
	// Slurm's commands would wait a minute for the file.
	if path, named := d.LookupEnv("SLURM_CONF"); named {
		if err := unix.Access(path, unix.R_OK); err != nil {
			return []diagnosis{{faulty, fmt.Sprintf("SLURM_CONF=%s: %v", path, err),
				"unset SLURM_CONF, or point it at a slurm.conf that you can read"}}
		}
	}
	_, stamp := slurm.Identity()
	d.configured = stamp != ""
	// Where we see no file, Slurm may still know of one, or find its controller through DNS. Only asking can tell.
	answer, err := d.probe("scontrol", "ping")
	for line := range strings.Lines(answer) {
		line = strings.TrimSpace(line)
		if strings.HasSuffix(line, " is UP") {
			d.configured, d.answers = true, true
			return []diagnosis{fine("%s", line)}
		}
	}
	remedy := "ask the administrators whether slurmctld runs, and munged on this host"
	switch {
	case errors.Is(err, query.ErrNotOnPath):
		remedy = app.LoadSlurm
	case !d.configured:
		remedy = "log in to a submit host, load your site's Slurm module, or set SLURM_CONF: gsub sees no slurm.conf here"
	}
	return []diagnosis{{faulty, cmp.Or(err, errors.New(firstLineOf(answer))).Error(), remedy}}
}

func (d *doctor) checkSbatch() []diagnosis {
	if d.SbatchErr != nil {
		return []diagnosis{{faulty, d.SbatchErr.Error(), app.LoadSlurm}}
	}
	name := d.Sbatch.Path
	if wrap.IsScript(name) {
		name += " (a script)"
	}
	if !d.configured {
		return []diagnosis{{notable, name + "; not asked for its version, as Slurm has no configuration", ""}}
	}
	answer, err := d.probe(d.Sbatch.Path, "--version")
	if err != nil {
		return []diagnosis{{faulty, err.Error(),
			`put a working sbatch first on PATH, or set sbatch = "/path/to/sbatch" in the rules file`}}
	}
	number := answer[strings.LastIndexAny(answer, " \n")+1:]
	switch slurm, err := release.Parse(number); {
	case err != nil:
		return []diagnosis{{notable, fmt.Sprintf("%s gives no version of Slurm: %s", name, firstLineOf(answer)), ""}}
	case !slurm.Within(job.Slurm2205, job.Slurm2605):
		return []diagnosis{{notable,
			fmt.Sprintf("%s is Slurm %s; gsub is tested on %s to %s", name, number, job.Slurm2205, job.Slurm2605),
			"try 'gsub check' on your usual jobs before you rely on it"}}
	default:
		return []diagnosis{fine("%s is Slurm %s", name, number)}
	}
}

func (d *doctor) checkQueries() []diagnosis {
	if !d.answers {
		return []diagnosis{{notable, "not tried without a controller", ""}}
	}
	start := time.Now()
	s, err := d.FreshCluster(0, app.VerbPatience)
	took, private := time.Since(start), d.privateData()
	if err != nil {
		remedy := "run that command yourself, and show the administrators what it says"
		if slices.Contains(private, "nodes") || slices.Contains(private, "partitions") {
			remedy = "ask the administrators to take nodes and partitions out of PrivateData in slurm.conf"
		}
		return []diagnosis{{faulty, "cannot read the cluster: " + err.Error(), remedy}}
	}
	d.snapshot = s
	nodes := 0
	for _, class := range s.Classes {
		nodes += class.Count
	}
	found := []diagnosis{fine("cluster %s: partitions (%d) and nodes (%d)", s.Name, len(s.Partitions), nodes)}
	if took > app.SubmitPatience {
		found = append(found,
			diagnosis{notable, fmt.Sprintf("reading them took %.1fs; with nothing cached, a job goes unchanged after %v",
				took.Seconds(), app.SubmitPatience),
				"if it stays so, tell the administrators that the controller is slow"})
	}
	return slices.Concat(found, d.checkJobs(private), checkIdentity(s))
}

// privateData lists what the controller hides from users, if it will say.
func (d *doctor) privateData() []string {
	config, _ := d.probe("scontrol", "show", "config")
	for line := range strings.Lines(config) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "PrivateData" {
			return strings.Split(strings.TrimSpace(value), ",")
		}
	}
	return nil
}

func (d *doctor) checkJobs(private []string) []diagnosis {
	ctx, cancel := context.WithTimeout(context.Background(), probePatience)
	defer cancel()
	if _, err := d.Slurm().OwnJobs(ctx); err != nil {
		return []diagnosis{{notable, fmt.Sprintf("jobs: %v; 'gsub why' needs it, but submitting does not", err), ""}}
	}
	if slices.Contains(private, "jobs") && !d.snapshot.User.Admin {
		return []diagnosis{{notable,
			"jobs: only your own (PrivateData), so 'gsub why' cannot see what is ahead of them", ""}}
	}
	return []diagnosis{fine("jobs")}
}

// checkIdentity covers what decides which partitions are open to the user.
func checkIdentity(s *cluster.Snapshot) []diagnosis {
	accounts := s.User.Accounts()
	switch {
	case s.User.Name == "":
		return []diagnosis{{notable,
			"'id' does not name you, so gsub cannot tell which restricted partitions you may use", ""}}
	case !s.Settings.Accounting:
		return nil
	case len(accounts) == 0 && s.Settings.Enforces("associations"):
		return []diagnosis{{faulty, "accounting: " + s.User.Name + " has no account, so Slurm will refuse every job",
			"ask the administrators to add you to one"}}
	case !slices.ContainsFunc(s.QOS, func(q cluster.QOS) bool { return q.FlagsKnown }):
		return []diagnosis{{notable,
			"accounting: limits only; sacctmgr gives no answer, so gsub cannot tell which QOS you may use",
			"see what 'sacctmgr show qos' says"}}
	default:
		return []diagnosis{fine("accounting: limits, QOS and your accounts (%s)",
			cmp.Or(strings.Join(accounts, ", "), "none"))}
	}
}
