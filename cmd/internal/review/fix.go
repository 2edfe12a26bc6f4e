package review

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"gsub/cmd/internal/rewrite"
	"gsub/cmd/internal/ui"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
)

// maxDiffLines keeps a long script with Windows line ends from scrolling the findings away.
const maxDiffLines = 200

func fixScript(out ui.Screen, source job.Script) error {
	if source.Path == "" {
		return errors.New("--fix needs a script in a file")
	}
	fixed, changes := script.Fix(source.Text)
	if fixed == source.Text {
		out.Line("%s: nothing that gsub can repair", source.Name)
		return nil
	}
	lines := diffLines(source, fixed)
	if err := rewrite.File(source.Path, fixed); err != nil {
		return fmt.Errorf("cannot repair %s: %w", source.Name, err)
	}
	for _, line := range lines[:min(len(lines), maxDiffLines)] {
		colour := map[string]ui.Tone{"+": ui.Green, "-": ui.Red, "@": ui.Cyan}[line[:min(1, len(line))]]
		out.Line("%s", out.Paint(colour, line))
	}
	if len(lines) > maxDiffLines {
		out.Line("... and %d more lines of the diff", len(lines)-maxDiffLines)
	}
	for _, change := range changes {
		out.Line("fixed %s: %s", source.Name, change)
	}
	out.Line("")
	return nil
}

// diffLines compares the texts as they are shown, since udiff takes only UTF-8 and a script may hold any bytes.
func diffLines(source job.Script, fixed string) []string {
	if strings.Contains(source.Text, "\x00") {
		return nil // it was UTF-16, so no line is as it was
	}
	shown := func(text string) string {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = phrase.Visible(line)
		}
		return strings.Join(lines, "\n")
	}
	name := phrase.Visible(source.Name)
	return strings.Split(strings.TrimSuffix(udiff.Unified(name, name, shown(source.Text), shown(fixed)), "\n"), "\n")
}
