package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"gsub/cmd/internal/admin"
	"gsub/cmd/internal/app"
	"gsub/internal/slurm"
)

// Command is a call of gsub site export lua.
type Command struct {
	Options
	ChainGiven  bool   // even as "", which ends a chain
	Install     string // the file to write, in place of stdout
	KeepOptions bool   // those of the script in that file
	Snapshot    string
}

// Run prints or installs the script.
func (c Command) Run(ctx context.Context, w *app.Setup) error {
	old, err := Installed(c.Install)
	if err != nil {
		return err
	}
	in := Input{}
	if in.Options, err = c.options(old); err != nil {
		return err
	}
	if in.Chained, err = c.chained(ctx, in.Chain); err != nil {
		return err
	}
	if _, isExport := OptionsOf(old); !isExport && old != "" && in.Chain == "" && !c.ChainGiven {
		return fmt.Errorf("%s is the site's own script; copy it to another name and give --chain the copy, "+
			"or give --chain '' to drop it", c.Install)
	}
	script, err := c.write(ctx, w, in)
	if err != nil {
		return err
	}
	if c.Install == "" {
		_, err = io.WriteString(w.Stdout, script)
		return err
	}
	return c.install(ctx, w, in.Options, old, script)
}

// options keeps an installed script's chain unless told otherwise, so that the site's policy is never lost by a slip.
func (c Command) options(installed string) (Options, error) {
	old, isExport := OptionsOf(installed)
	o := c.Options
	if !c.ChainGiven {
		o.Chain = old.Chain
	}
	switch {
	case c.KeepOptions && !isExport:
		return o, errors.New("--keep-options needs --install, and an earlier export in that file")
	case !c.ChainGiven && old.Chain == "" && hasUnnamedChain(installed):
		return o, fmt.Errorf("%s calls a script of the site's; give its path with --chain once more", c.Install)
	case c.KeepOptions:
		o.Enforce = old.Enforce
	}
	return o, nil
}

// hasUnnamedChain reports whether the heading tells of a chain. Earlier versions of gsub wrote no path after it.
func hasUnnamedChain(script string) bool {
	heading, _, _ := strings.Cut(script, "\n")
	return heading == slurm.ExportHeading(false, true) || heading == slurm.ExportHeading(true, true)
}

// chained reads and checks the site's own script. Only for another cluster's snapshot may it be missing.
func (c Command) chained(ctx context.Context, path string) (Chained, error) {
	switch {
	case path == "":
		return Chained{}, nil
	case !filepath.IsAbs(path):
		return Chained{}, fmt.Errorf("--chain takes an absolute path, not %q", path)
	case sameFile(path, c.Install) || sameFile(path, slurm.SubmitScriptPath()):
		return Chained{}, fmt.Errorf("the export will replace %s; "+
			"copy that script to another name, and give --chain the copy", path)
	}
	chained, err := ReadChained(path)
	if err != nil && c.Snapshot != "" && c.Install == "" {
		return Chained{}, nil
	} else if err != nil {
		return chained, fmt.Errorf("cannot read the script to chain: %w", err)
	}
	if _, isExport := OptionsOf(chained.Text); isExport {
		return chained, fmt.Errorf("%s is itself an export of gsub's; give --chain the site's own script", path)
	}
	err = Validate(ctx, path, chained.Text)
	if errors.Is(err, ErrNoLua) && c.Install == "" {
		return chained, nil
	}
	return chained, err
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return filepath.Clean(a) == filepath.Clean(b) || (errA == nil && errB == nil && os.SameFile(first, second))
}

// write makes the script, and says on stderr what it will not do.
func (c Command) write(ctx context.Context, w *app.Setup, in Input) (text string, err error) {
	const draft = "'gsub site init --adopt' prints one that routes jobs and gives GPUs their share"
	if w.RulesErr != nil {
		return "", w.RulesErr
	}
	if w.Rules.Path == "" && c.Install != "" {
		return "", errors.New("there is no rules file to apply; " + draft)
	}
	if in.Layout, err = w.ReadLayout(c.Snapshot); err != nil {
		return "", err
	}
	// A rule that names what the cluster lacks would hold no job, and nobody would hear of it.
	if mistakes := admin.Mistakes(w, in.Snapshot, false); len(mistakes) > 0 {
		mistakes.Sort()
		return "", fmt.Errorf("%w; 'gsub site check' lists every error", mistakes)
	}
	script := Lua(in)
	if len(w.Rules.Routes)+len(w.Rules.Shares)+len(w.Rules.Rules) == 0 {
		w.Stderr.Say("the script will do nothing without a rules file that has routes, shares or rules; %s", draft)
	}
	for _, omission := range script.Omissions {
		w.Stderr.Say("%s", omission.Text)
	}
	if c.Snapshot != "" {
		return script.Text, nil
	}
	for _, hazard := range Hazards(in.Layout, Associations(ctx, w, in.Snapshot)) {
		w.Stderr.Say("%s", hazard)
	}
	if in.Chain == "" && c.Install == "" && in.Settings.SitePlugin() == "lua" {
		w.Stderr.Say("the controller runs a job_submit.lua, which this one would replace; " +
			"to keep it, copy it and give --chain the copy")
	}
	return script.Text, nil
}

func (c Command) install(ctx context.Context, w *app.Setup, o Options, old, script string) error {
	state := "it only logs"
	if o.Enforce {
		state = "it changes and refuses jobs"
	}
	if o.Chain != "" {
		state += ", and first calls " + o.Chain
	}
	rules := w.Rules
	state += fmt.Sprintf(" (routes: %d, shares: %d, rules: %d)", len(rules.Routes), len(rules.Shares), len(rules.Rules))
	if script == old {
		w.Stdout.Line("%s is unchanged: %s", c.Install, state)
		return nil
	}
	if err := Validate(ctx, "the new script", script); err != nil {
		return err
	}
	if err := Install(c.Install, script); err != nil {
		return err
	}
	w.Stdout.Line("installed %s: %s", c.Install, state)
	return nil
}
