//go:build dist

package e2e

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gsub/internal/lab/labtest"
)

// distFile returns the one file that make dist left under this pattern.
func distFile(t *testing.T, pattern string) string {
	t.Helper()
	dist, _ := filepath.Abs("../dist")
	paths, _ := filepath.Glob(filepath.Join(dist, pattern))
	if len(paths) != 1 {
		t.Fatalf("dist/%s matches %v; run make test-dist", pattern, paths)
	}
	return paths[0]
}

func distCommit(t *testing.T) string {
	t.Helper()
	_, rest, _ := strings.Cut(installRun(t, distFile(t, "gsub_linux_"+runtime.GOARCH+"*/bin/gsub"), "version"), "(commit ")
	return installRun(t, "git", "rev-parse", "--verify", strings.TrimSuffix(rest, ")")+"^{commit}")
}

func TestDistCoversEachArchitecture(t *testing.T) {
	if sums := installRun(t, "sh", "-c", "cd dist && sha256sum --check checksums.txt"); strings.Count(sums, ": OK") != 9 {
		t.Errorf("want the checksums of nine files:\n%s", sums)
	}
	for _, arch := range []struct {
		name, deb, rpm string
		machine        elf.Machine
	}{{"amd64", "amd64", "x86_64", elf.EM_X86_64}, {"arm64", "arm64", "aarch64", elf.EM_AARCH64}, {"ppc64le", "ppc64el", "ppc64le", elf.EM_PPC64}} {
		dir := t.TempDir()
		installRun(t, "tar", "-xf", distFile(t, "*_"+arch.name+".tar.gz"), "--strip-components=1", "-C", dir)
		binary, err := elf.Open(filepath.Join(dir, "libexec/gsub/sbatch"))
		if err != nil {
			t.Fatal(err)
		}
		if binary.Machine != arch.machine || binary.Section(".interp") != nil {
			t.Errorf("the binary for %s is for %v, or is not static", arch.name, binary.Machine)
		}
		_ = binary.Close()
		deb := distFile(t, "*_"+arch.deb+".deb")
		if got := installRun(t, "dpkg-deb", "--field", deb, "Architecture"); got != arch.deb {
			t.Errorf("%s is for %s", deb, got)
		}
		for zsh, listing := range map[string]string{
			"share/zsh/vendor-completions/_gsub": installRun(t, "dpkg-deb", "--contents", deb),
			"share/zsh/site-functions/_gsub":     installRun(t, "rpm", "--query", "--list", "--package", distFile(t, "*."+arch.rpm+".rpm")),
		} {
			for _, name := range append(installFiles(), zsh, "lib/systemd/system/gsub-export.timer") {
				if !strings.Contains(listing, "/usr/"+name) {
					t.Errorf("a package for %s lacks %s:\n%s", arch.name, name, listing)
				}
			}
		}
	}
}

func TestDistArchive(t *testing.T) {
	r := startRig(t, "mixed")
	archive := filepath.Join(r.Owner().Home, "gsub.tar.gz")
	installRun(t, "install", "-m644", distFile(t, "*_"+runtime.GOARCH+".tar.gz"), archive)
	prefix := strings.TrimSpace(installShell(t, r, "tar -xf "+archive+"; echo $PWD/gsub-*").Stdout)
	installWorks(t, r, prefix)
	installNamesCommit(t, r, prefix+"/bin/gsub", distCommit(t))
}

func TestDistDeb(t *testing.T) {
	labtest.RequireOrdinary(t)
	if _, err := os.Lstat("/usr/bin/gsub"); err == nil {
		t.Fatal("this host has a /usr/bin/gsub, which the test would replace and remove")
	}
	r := startRig(t, "mixed")
	deb := distFile(t, "*_"+installRun(t, "dpkg", "--print-architecture")+".deb")
	t.Cleanup(func() {
		installRun(t, "dpkg", "--purge", "gsub")
		if _, err := os.Lstat("/usr/libexec/gsub"); err == nil {
			t.Error("removing the package left /usr/libexec/gsub")
		}
	})
	installRun(t, "dpkg", "--path-include=/usr/share/man/*", "--install", deb) // containers leave man pages out
	installWorks(t, r, "/usr")
	installNamesCommit(t, r, "gsub", distCommit(t))
}

func TestDistRPM(t *testing.T) {
	labtest.RequireOrdinary(t)
	r := startRig(t, "mixed")
	root := filepath.Join(r.Owner().Home, "root")
	installRun(t, "rpm", "--root", root, "--dbpath", "/db", "--install", distFile(t, "*."+installRun(t, "uname", "-m")+".rpm"))
	installWorks(t, r, root+"/usr")
}

// This installs what is committed, as a user who can write nothing but a home.
func TestDistFromAClone(t *testing.T) {
	r := startRig(t, "mixed")
	user := r.Ordinary()
	checkout, _ := filepath.Abs("..")
	clone := filepath.Join(user.Home, "gsub")
	installRun(t, "git", "clone", "--quiet", "file://"+checkout, clone)
	commit := installRun(t, "git", "-C", clone, "rev-parse", "HEAD")

	// The user gets the modules from the developer's cache, not the network.
	env := []string{"GOMODCACHE=" + filepath.Join(user.Home, "modules"), "GOFLAGS=-modcacherw"}
	fetch := exec.Command("go", "list", "-deps", ".", "./tools/man")
	fetch.Dir = clone
	fetch.Env = append(append(os.Environ(), env...), "GOPROXY=file://"+installRun(t, "go", "env", "GOMODCACHE")+"/cache/download")
	if out, err := fetch.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	installRun(t, "chown", "-R", user.Name, user.Home)

	inClone := "unset GOBIN GOPATH GOCACHE; export GOPROXY=off " + strings.Join(env, " ") + "; cd gsub; "
	installShell(t, r, inClone+"go install")
	installRoutes(t, r, "~/go/bin/gsub", "gpu")
	installNamesCommit(t, r, "~/go/bin/gsub", commit)

	installShell(t, r, inClone+"make install 'PREFIX=~/.local'")
	installWorks(t, r, filepath.Join(user.Home, ".local"))
	installNamesCommit(t, r, "~/.local/bin/gsub", commit)
}
