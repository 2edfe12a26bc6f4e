package script

import (
	"slices"
	"strings"
)

// OnlyTrivia reports whether a script is a mere trial, which does no work that more nodes could share.
func OnlyTrivia(text string) bool {
	trivia := []string{"true", ":", "echo", "hostname", "sleep", "date", "exit", "env", "printenv", "pwd"}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		command, _, _ := strings.Cut(line, " ")
		if line != "" && line[0] != '#' && (!slices.Contains(trivia, command) || strings.ContainsAny(line, ";&|")) {
			return false
		}
	}
	return true
}
