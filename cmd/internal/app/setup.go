package app

import (
	"os"

	"gsub/site"
	"gsub/wrap"
)

// LoadSlurm is the advice for a host where Slurm's commands are not found.
const LoadSlurm = `load your site's Slurm module, log in to a submit host, ` +
	`or set sbatch = "/path/to/sbatch" in the rules file`

// Setup is how gsub is set up on this host: the mode, the site's rules and the real sbatch.
// Each part keeps its own error, since a submission goes on without it.
type Setup struct {
	*Process
	Rules     *site.Rules // empty if there is no file, or a broken one
	RulesErr  error
	Mode      Mode
	ModeErr   error
	Sbatch    wrap.Sbatch
	SbatchErr error
	Stale     bool // the snapshot that RecentCluster gave is past its lifetime
}

// Load reads the mode and the rules file, and finds sbatch.
func (p *Process) Load() *Setup { return p.LoadMode().LoadRest() }

// LoadMode is the quick first half of Load.
func (p *Process) LoadMode() *Setup {
	w := &Setup{Process: p, Rules: &site.Rules{}}
	w.Mode, w.ModeErr = p.readMode()
	return w
}

// LoadRest reads the rules file, and finds sbatch. A pipeline that has been started gets the rules too.
func (w *Setup) LoadRest() *Setup {
	var named string
	if path := w.RulesPath(); path != "" {
		rules, err := site.Load(path)
		if rules != nil {
			named = rules.Sbatch // even a broken file may be the only way to find it
		}
		if err == nil {
			*w.Rules = *rules
		}
		w.RulesErr = err
	}
	w.Sbatch, w.SbatchErr = wrap.FindSbatch(named, w.Getenv("PATH"))
	return w
}

// IsFolder gives a folder that the user may not look into the benefit of the doubt.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return os.IsPermission(err)
	}
	return info.IsDir()
}
