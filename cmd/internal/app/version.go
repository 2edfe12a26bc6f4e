package app

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// tag and commit are set by the linker, for a packaged build.
var tag, commit string

// Version names the release and the commit, from the linker or else from the go command.
func Version() string {
	name, revision := tag, commit
	if info, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(name, strings.Trim(info.Main.Version, "()"))
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = cmp.Or(revision, setting.Value)
			}
		}
	}
	return cmp.Or(name, "devel") + " (commit " + cmp.Or(revision[:min(12, len(revision))], "unknown") + ")"
}
