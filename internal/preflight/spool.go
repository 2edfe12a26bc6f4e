package preflight

import (
	"path/filepath"
	"strings"

	"gsub/internal/script"
)

const spoolAdvice = "Slurm runs a copy of the script, so $0 and BASH_SOURCE do not lead to your files; " +
	"use $SLURM_SUBMIT_DIR, which is the folder that you submit from"

// isInSpool reports whether a path was made from the script's own, as by dirname "$0".
func isInSpool(path string) bool { return isUnder(filepath.Clean(path), script.Spool) }

// spoolHas reports whether a path is that of the script's copy, or of a folder above it.
func spoolHas(path string) bool { return isUnder(script.SpoolCopy, filepath.Clean(path)) }

// withoutSpool writes the spool's folders as a script would name them.
func withoutSpool(text string) string {
	name := `$(dirname "$0")`
	for folder := filepath.Dir(script.SpoolCopy); folder != "/"; folder = filepath.Dir(folder) {
		text = strings.ReplaceAll(text, folder, name)
		name += "/.."
	}
	return text
}
