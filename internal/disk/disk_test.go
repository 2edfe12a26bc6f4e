package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestReadFile(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "fits"), []byte("1234"), 0o600),
		os.WriteFile(filepath.Join(dir, "large"), []byte("123456"), 0o600),
		os.Symlink("fits", filepath.Join(dir, "link")),
		os.Symlink("/dev/zero", filepath.Join(dir, "device")),
		syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]answer[string]{
		"fits":   {"1234", nil},
		"link":   {"1234", nil},
		"large":  {"12345", ErrTooLarge},
		"pipe":   {"", ErrNotRegular},
		"device": {"", ErrNotRegular},
		".":      {"", ErrNotRegular},
		"absent": {"", fs.ErrNotExist},
	} {
		text, err := New(time.Minute).ReadFile(filepath.Join(dir, name), 4)
		if text != want.value || !errors.Is(err, want.err) {
			t.Errorf("%s: got %q, %v, want %+v", name, text, err, want)
		}
	}
}

func TestAHungCallEndsAllLooking(t *testing.T) {
	hung := make(chan bool)
	defer close(hung)
	d := New(time.Millisecond)
	if _, err := Within(d, func() (bool, error) { return <-hung, nil }); !errors.Is(err, ErrTimeout) {
		t.Errorf("the hung call: got %v", err)
	}
	if _, err := d.Stat("."); !errors.Is(err, ErrTimeout) {
		t.Errorf("the next call: got %v", err)
	}
}
