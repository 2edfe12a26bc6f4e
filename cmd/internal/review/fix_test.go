package review

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gsub/cmd/internal/rewrite"
	"gsub/cmd/internal/ui"
	"gsub/internal/job"
)

func scriptToFix(t *testing.T, text string) job.Script {
	t.Helper()
	path := filepath.Join(t.TempDir(), "job.sh")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return job.Script{Name: "job.sh", Path: path, Text: text}
}

func wantFileToHold(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("the file holds %q, want %q (%v)", got, want, err)
	}
}

func TestFixTakesAnyEncoding(t *testing.T) {
	for _, c := range []struct{ name, text, fixed, shown string }{
		{"Latin-1", "#!/bin/sh\r\n# caf\xe9\r\n", "#!/bin/sh\n# caf\xe9\n", "-# caf<0xe9><U+000D>\n+# caf<0xe9>\n"},
		{"Latin-1 above the change", "#!/bin/sh\n# \xe9\xe9\xe9\n#SBACTH -c 3\n", "#!/bin/sh\n# \xe9\xe9\xe9\n#SBATCH -c 3\n",
			" # <0xe9><0xe9><0xe9>\n-#SBACTH -c 3\n+#SBATCH -c 3\n"},
		{"Shift JIS", "\n#!/bin/sh\n# \x93\xfa\x96\x7b\n", "#!/bin/sh\n# \x93\xfa\x96\x7b\n", " # <0x93><0xfa><0x96>{\n"},
		{"UTF-8", "\ufeff#!/bin/sh\n# café\n", "#!/bin/sh\n# café\n", "-<U+FEFF>#!/bin/sh\n+#!/bin/sh\n # café\n"},
		{"UTF-16LE", "\xff\xfe#\x00!\x00/\x00\xe9\x00\n\x00", "#!/é\n", "fixed job.sh: converted UTF-16 to UTF-8\n"},
		{"UTF-16BE with no mark", "\x00#\x00!\x00/\x00\xe9\x00\n", "#!/é\n", "fixed job.sh: converted UTF-16 to UTF-8\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var out strings.Builder
			source := scriptToFix(t, c.text)
			if err := fixScript(ui.Screen{Writer: &out}, source); err != nil || !strings.Contains(out.String(), c.shown) {
				t.Errorf("%v; it shows:\n%s\nwant:\n%s", err, &out, c.shown)
			}
			wantFileToHold(t, source.Path, c.fixed)
		})
	}
}

// readableBy is an access list, as the kernel stores it, under which one more user may read a file of mode 600.
func readableBy(uid uint32) []byte {
	const none = ^uint32(0)
	type entry struct {
		Tag, Permissions uint16
		ID               uint32
	}
	list, _ := binary.Append([]byte{2, 0, 0, 0}, binary.LittleEndian, []entry{{1, 6, none}, {2, 4, uid}, {4, 0, none}, {16, 4, none}, {32, 0, none}})
	return list
}

func TestFixKeepsOwnerAccessListAndLinks(t *testing.T) {
	const attribute = "system.posix_acl_access"
	source := scriptToFix(t, "#!/bin/sh\r\n")
	link := source.Path + ".link"
	aclErr := unix.Setxattr(source.Path, attribute, readableBy(12345), 0)
	if aclErr != nil && !errors.Is(aclErr, unix.ENOTSUP) {
		t.Fatal(aclErr)
	}
	_ = os.Chown(source.Path, 23456, 34567) // only root may
	var before, after unix.Stat_t
	if err := errors.Join(os.Link(source.Path, link), unix.Stat(source.Path, &before),
		rewrite.File(source.Path, "#!/bin/sh\n"), unix.Stat(source.Path, &after)); err != nil {
		t.Fatal(err)
	}
	wantFileToHold(t, link, "#!/bin/sh\n")
	if before.Uid != after.Uid || before.Gid != after.Gid || before.Mode != after.Mode {
		t.Errorf("the file was %+v, and is %+v", before, after)
	}
	list := make([]byte, len(readableBy(0)))
	if _, err := unix.Getxattr(source.Path, attribute, list); aclErr == nil && !bytes.Equal(list, readableBy(12345)) {
		t.Errorf("the access list is %x (%v)", list, err)
	}
	if entries, _ := os.ReadDir(filepath.Dir(link)); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}
