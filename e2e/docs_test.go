package e2e

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"gsub/internal/lab/labtest"
	"gsub/site"
)

var update = flag.Bool("update", false, "rewrite what the docs take from gsub itself")

func docPages(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../README.md", "../CHANGELOG.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

func rewrite(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// steady hides what differs from run to run: a job's owner, the time that it has left, and whether backfill has made its estimate.
func steady(output string) string {
	output = regexp.MustCompile(`(?m)^  Slurm's estimate .*\n`).ReplaceAllString(output, "")
	output = regexp.MustCompile(`after \d+ seconds?|0:0\d:\d\d +\S+ +\S+ +\S+`).ReplaceAllString(output, "")
	output = regexp.MustCompile(`USER +`).ReplaceAllString(output, "USER ")
	return regexp.MustCompile(`(?m)^(  \d+ +)\S+ +(.* )\d+:\d\d(  \S+)$`).ReplaceAllString(output, "$1$2$3")
}

// example runs one command of a console block at a terminal. One that only looks is run until the scheduler has caught up.
func (r rig) example(t *testing.T, command, want string) string {
	t.Helper()
	looks := strings.HasPrefix(command, "gsub free") || strings.HasPrefix(command, "gsub why") ||
		strings.HasPrefix(command, "gsub jobs")
	tries := 60
	if *update {
		tries = 4
	}
	for ; ; tries-- {
		got := r.atTerminal(t, []string{"TERM=dumb"}, "bash", "-c", "stty cols 80; "+command)
		got = strings.NewReplacer("\r", "", r.Owner().Home, "/home/you").Replace(got)
		if !looks || tries == 0 || steady(got) == steady(want) {
			return got
		}
		time.Sleep(time.Second)
	}
}

// Each page's console blocks run in order on a fresh mixed cluster, in a folder that holds examples/.
func TestDocsExamples(t *testing.T) {
	t.Parallel()
	for path, text := range docPages(t) {
		if !strings.Contains(text, "```console") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			layout := "mixed"
			if strings.Contains(text, "$ gsub retry") {
				layout = "usage" // the same, with accounting
			}
			r := startRig(t, layout)
			r.gsub = filepath.Join(r.Dir, "bin", "gsub")
			if err := errors.Join(os.Symlink(labtest.Gsub(t), r.gsub), os.CopyFS(filepath.Join(r.Owner().Home, "examples"), os.DirFS("../examples"))); err != nil {
				t.Fatal(err)
			}
			seen := regexp.MustCompile("(?s)```console\n.*?```").ReplaceAllStringFunc(text, func(block string) string {
				out := "```console\n"
				for _, step := range strings.Split(strings.TrimSuffix(block, "```"), "\n$ ")[1:] {
					command, want, _ := strings.Cut(strings.TrimSuffix(step, "\n")+"\n", "\n")
					got := r.example(t, command, want)
					if !*update && steady(got) != steady(want) {
						t.Errorf("$ %s\n%s\nThe page shows, and 'make docs' would replace:\n%s", command, got, want)
					}
					out += "$ " + command + "\n" + got
				}
				return out + "```"
			})
			if *update {
				rewrite(t, path, seen)
			}
		})
	}
}

func TestDocsRulesAreValid(t *testing.T) {
	blocks := 0
	for path, text := range docPages(t) {
		for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(text, -1) {
			blocks++
			if _, err := site.Parse(path, []byte("version = 1\n"+strings.TrimPrefix(block[1], "version = 1\n"))); err != nil {
				t.Errorf("%v in:\n%s", err, block[1])
			}
		}
	}
	if blocks == 0 {
		t.Error("the docs show no rules")
	}
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	pages := docPages(t)
	for path, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^)#]*)(#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(strings.TrimPrefix(link[2], "#"), "-", "[- ]") + `$`)
			if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.MatchString(pages[target]) {
				t.Errorf("%s: %s leads nowhere", path, link[0])
			}
		}
	}
}
