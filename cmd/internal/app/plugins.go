package app

import (
	"context"
	"time"

	"gsub/wrap"
)

const (
	// PluginsLifetime is how long what only an upgrade changes is cached.
	PluginsLifetime = time.Hour
	pluginsPatience = 300 * time.Millisecond
)

// WithPlugins adds the options of the site's SPANK plugins to a grammar, if the command will tell them.
func (w *Setup) WithPlugins(g wrap.Grammar) wrap.Grammar {
	if w.SbatchErr != nil {
		return g
	}
	type answer struct{ Specs []wrap.Spec }
	query := Cached[answer]("plugins-" + g.Command.String())
	query.Lifetime, query.Patience = PluginsLifetime, pluginsPatience
	query.Ask = func(ctx context.Context, _ *answer) (*answer, error) {
		specs, err := g.AskPlugins(ctx, w.Sbatch.Path, w.Env)
		return &answer{specs}, err
	}
	if plugins, err := query.Get(); err == nil {
		g.Plugins, g.PluginsKnown = plugins.Specs, true
	}
	return g
}
