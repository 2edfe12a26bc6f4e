package cmd

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/sys/unix"

	"gsub/internal/job"
	"gsub/internal/script"
)

// maxDiffLines keeps a long script with Windows line ends from scrolling the findings away.
const maxDiffLines = 200

func fixScript(out screen, source job.Script) error {
	if source.Path == "" {
		return errors.New("--fix needs a script in a file")
	}
	fixed, changes := script.Fix(source.Text)
	if fixed == source.Text {
		out.line("%s: nothing that gsub can repair", source.Name)
		return nil
	}
	if err := replaceFile(source.Path, fixed); err != nil {
		return fmt.Errorf("%s is as it was: %w", source.Name, err)
	}
	lines := strings.Split(strings.TrimSuffix(udiff.Unified(source.Name, source.Name, source.Text, fixed), "\n"), "\n")
	for _, line := range lines[:min(len(lines), maxDiffLines)] {
		colour := map[string]tone{"+": green, "-": red, "@": cyan}[line[:min(1, len(line))]]
		out.line("%s", out.paint(colour, line))
	}
	if len(lines) > maxDiffLines {
		out.line("... and %d more lines of the diff", len(lines)-maxDiffLines)
	}
	for _, change := range changes {
		out.line("fixed %s: %s", source.Name, change)
	}
	out.line("")
	return nil
}

// replaceFile puts new text in a file's place in one step. It keeps the mode and, where it may, the owner and group.
// A link stays a link: its target is replaced.
func replaceFile(path, text string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if err := unix.Access(path, unix.W_OK); err != nil {
		return err // a rename would get round a read-only file
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".gsub-fix-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Chmod(info.Mode()), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
