package guide

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// folder is what saving a script needs of the user's files.
type folder struct {
	home    string
	exists  func(path string) bool
	replace func(path, text string) error
}

func askFile(in *interview, usual string) error {
	return in.askText("Save it as?", usual, func(path string) error {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(in.folder.home, rest)
		}
		info, err := os.Stat(path)
		if err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", path)
		}
		if !in.folder.exists(filepath.Dir(path)) {
			return fmt.Errorf("the folder %s does not exist", filepath.Dir(path))
		}
		in.draft.file = path
		return nil
	})
}

// save returns the file's path, in a form that sbatch cannot take for an option.
func save(in *interview, text string) (string, error) {
	for {
		path := in.draft.fileName()
		err := create(path, text)
		if !errors.Is(err, fs.ErrExist) {
			return asPath(path), err
		}
		if hasText(path, text) {
			return asPath(path), nil
		}
		replaced := false
		err = in.menu(path+" exists.", 0,
			action{"use another name", "", func() error { return askFile(in, freeName(path)) }},
			action{"overwrite it", "", func() error { replaced = true; return in.folder.replace(path, text) }},
			action{"go back", "", func() error { return errAgain }})
		if err != nil || replaced {
			return asPath(path), err
		}
	}
}

func hasText(path, text string) bool {
	info, err := os.Stat(path)
	if err != nil || info.Size() != int64(len(text)) {
		return false
	}
	old, _ := os.ReadFile(path)
	return string(old) == text
}

func create(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

func freeName(path string) string {
	extension := filepath.Ext(path)
	for n := 2; ; n++ {
		name := fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), n, extension)
		if _, err := os.Lstat(name); err != nil {
			return name
		}
	}
}
