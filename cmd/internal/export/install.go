package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// ErrNoLua says that scripts cannot be checked on this host.
var ErrNoLua = errors.New("there is no lua on PATH to check the script with; install the release of Lua that " +
	"slurmctld uses (lua5.1 on Debian and Ubuntu, lua elsewhere)")

// Validate says why the controller could not load a script, which it names so.
func Validate(ctx context.Context, name, script string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	lua := exec.CommandContext(ctx, "lua", "-e", source("validate"))
	lua.Stdin = strings.NewReader(script)
	answer, err := lua.CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return ErrNoLua
	case ctx.Err() != nil:
		return fmt.Errorf("%s does not finish loading", name)
	case err != nil || len(answer) > 0:
		return errors.Join(fmt.Errorf("%s does not load: %s", name, answer), err)
	}
	return nil
}

// Installed returns the script at a path, or "" if there is none.
func Installed(path string) (string, error) {
	text, _, err := readScript(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}

// Install puts a script in place in one step, since a broken or missing one can stop slurmctld.
func Install(path, script string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// The controller loads a file only if it is newer than the last, in whole seconds.
	fresh := time.Now()
	if old, err := os.Stat(path); err == nil && old.ModTime().Unix() >= fresh.Unix() {
		fresh = old.ModTime().Add(time.Second)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".gsub-export-*")
	if err != nil {
		return fmt.Errorf("cannot write beside %s: %w", path, errors.Unwrap(err))
	}
	_, err = file.WriteString(script)
	err = errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close(), os.Chtimes(file.Name(), fresh, fresh))
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
