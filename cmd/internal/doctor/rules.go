package doctor

import (
	"fmt"
	"strings"

	"gsub/advise/hold"
	"gsub/cmd/internal/admin"
	"gsub/cmd/internal/app"
	"gsub/internal/cache"
)

func (d *doctor) checkRulesFile() []diagnosis {
	const remedy = "correct the file; 'gsub site check' lists every error"
	rules := d.Rules
	switch {
	case d.RulesErr != nil && d.Getenv("GSUB_SITE") != "":
		return []diagnosis{{faulty, d.RulesErr.Error(), remedy + "; or unset GSUB_SITE, which names it"}}
	case d.RulesErr != nil:
		return []diagnosis{{faulty, d.RulesErr.Error(), remedy}}
	case rules.Path == "":
		return []diagnosis{fine("no file; gsub decides from the cluster alone")}
	}
	scope := "not held against the cluster"
	mistakes := admin.Mistakes(d.Setup, d.snapshot, true)
	if d.snapshot != nil {
		scope = "suits the cluster"
	}
	mistakes.Sort()
	if len(mistakes) > 0 {
		return []diagnosis{{faulty, mistakes.Error(), remedy}}
	}
	return []diagnosis{fine("%s (routes: %d, shares: %d, rules: %d): %s", rules.Path, len(rules.Routes),
		len(rules.Shares), len(rules.Rules), scope)}
}

func (*doctor) checkCache() []diagnosis {
	folder, err := cache.OpenFolder()
	if err == nil {
		err = folder.Writable()
	}
	if err != nil {
		return []diagnosis{{faulty,
			fmt.Sprintf("%s; every submission asks the controller", strings.ReplaceAll(err.Error(), "\n", "; ")),
			"remove that folder, or set XDG_RUNTIME_DIR or TMPDIR to a local folder that you can write"}}
	}
	return []diagnosis{fine("%s", folder)}
}

// checkMode follows the order in which a submission gives up.
func (d *doctor) checkMode() []diagnosis {
	const draftRules = "if the plugin does not route jobs, install a rules file: 'gsub site init' prints one"
	stands := func(text, remedy string) []diagnosis { return []diagnosis{{notable, text, remedy}} }
	switch mode, err := d.Mode, d.ModeErr; {
	case err != nil:
		return []diagnosis{{faulty, "off: " + err.Error(), "unset GSUB_MODE, or correct it"}}
	case d.SbatchErr != nil:
		return stands("none: there is no sbatch to hand jobs to", "")
	case mode == app.ModeOff:
		return stands("off: GSUB_MODE says so, and jobs go to sbatch unchanged", "unset GSUB_MODE to turn gsub on")
	case d.RulesErr != nil:
		return stands("off: jobs go to sbatch unchanged until the rules file can be read", "")
	case d.snapshot == nil:
		return stands("off: without a recent reading of the cluster, jobs go to sbatch unchanged", "")
	case mode == app.ModeAdvise:
		return stands("advise: GSUB_MODE says so, and gsub adds nothing", "unset GSUB_MODE to let gsub add options")
	case hold.SitePlugin(d.snapshot, d.Rules) != "":
		return stands("advise: "+hold.SitePlugin(d.snapshot, d.Rules), draftRules)
	case d.Rules.NoRouting && d.Rules.NoFilling:
		return stands("apply, but the rules file turns routing and filling off", "")
	case d.Rules.NoRouting:
		return stands("apply, but the rules file turns routing off", "")
	case d.Rules.NoFilling:
		return stands("apply, but the rules file turns filling off", "")
	case len(hold.OfSite(d.snapshot)) > 0:
		return []diagnosis{fine("apply: gsub routes and fills, but for what the settings hold back")}
	default:
		return []diagnosis{fine("apply: gsub routes jobs and fills in CPUs for GPUs")}
	}
}
