package completions

import (
	_ "embed" // the scripts
	"fmt"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
)

var (
	//go:embed shells/gsub.bash
	bashScript string
	//go:embed shells/gsub.zsh
	zshScript string
	//go:embed shells/gsub.fish
	fishScript string
)

// Script returns the text that makes a shell complete the command of this name.
// It asks the gsub on PATH, or else the one at path. Only a command called gsub is itself ever run.
func Script(shell, name, path string) (string, error) {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	if name == "" || name[0] == '-' || strings.Trim(name, plain) != "" {
		return "", fmt.Errorf("--name %s is not the name of a command, such as sbatch", job.Printable(name))
	}
	var script, typed string
	fallback := phrase.ShellWord(path)
	switch shell {
	case "bash":
		script, typed = bashScript, "$1"
	case "zsh":
		script, typed = zshScript, "${(Q)words[1]}"
	case "fish":
		script, typed = fishScript, "$before[1]"
		fallback = "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(path) + "'"
	default:
		return "", fmt.Errorf("there is no completion for %s; name bash, zsh or fish", job.Printable(shell))
	}
	if name == "gsub" {
		fallback = typed // so a packaged script holds no path
	}
	return strings.NewReplacer("@NAME@", name, "@FALLBACK@", fallback).Replace(script), nil
}
