package e2e

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gsub/advise/check"
	"gsub/internal/lab/labtest"
	"gsub/internal/release"
)

// circumstance brings about what an example is given.
type circumstance struct {
	before, after string // shell commands
	options       labtest.Options
	cannot        bool // on this machine, so the page keeps what it has
}

func (r rig) circumstances() map[string]circumstance {
	const running = "; until [ $(squeue -ht R | wc -l) = 3 ]; do sleep 0.1; done"
	sh, _ := filepath.EvalSymlinks("/bin/sh")
	return map[string]circumstance{
		"source-under-sh":    {cannot: filepath.Base(sh) != "dash"},
		"overridden":         {options: labtest.Options{Env: []string{"SBATCH_TIMELIMIT=5"}}},
		"log-folder-missing": {cannot: labtest.Version().Has(release.MakesLogFolders)},
		"no-access": {
			before:  "scontrol update PartitionName=gpu AllowGroups=adm",
			after:   "scontrol update PartitionName=gpu AllowGroups=ALL",
			options: labtest.Options{Ordinary: true}, cannot: r.Ordinary() == r.Owner(),
		},
		"nodes-down": {
			before: "scontrol update NodeName=v[1-2] State=DRAIN Reason=test",
			after: "scontrol update NodeName=v[1-2] State=UNDRAIN; " +
				"until [ \"$(sinfo -h -n v[1-2] -o %t)\" = idle ]; do sleep 0.1; done",
		},
		"near-miss": {
			before: "for i in 1 2 3; do sbatch -p cpu -c 20 -o /dev/null --wrap 'exec sleep 600'; done" + running,
			after:  "scancel --me; while squeue -h | grep -q .; do sleep 0.1; done",
		},
	}
}

// findingExample runs a check's example, and returns its input with what gsub check printed of that finding.
func (r rig) findingExample(t *testing.T, c check.Check, given circumstance, dir string) string {
	t.Helper()
	r.write(t, "findings/job.sh", "#!/bin/bash\n"+cmp.Or(c.Example.Script, "./sim")+"\n")
	command := strings.Join(strings.Fields("check "+c.Example.Options+" job.sh "+c.Example.Arguments), " ")
	given.options.Dir = dir
	given.options.Env = append(given.options.Env, "MODULEPATH="+dir+"/modules", "BASH_FUNC_module%%=() { :; }")
	r.MustRun(t, "sh", "-ec", given.before)
	printed := r.RunWith(t, given.options, "bash", "-c", r.gsub+" "+command)
	r.MustRun(t, "sh", "-ec", given.after)

	var input string
	if c.Example.Script != "" {
		input = c.Example.Script + "\n\n"
	}
	if c.Example.Options+c.Example.Arguments != "" {
		input += "$ gsub " + command + "\n"
	}
	for paragraph := range strings.SplitSeq(printed.Stdout, "\n\n") {
		first, _, _ := strings.Cut(paragraph, "\n")
		if strings.HasSuffix(first, "["+c.ID+"]") && strings.Contains(paragraph, "fix:") {
			withoutQuote := regexp.MustCompile(`(?m)^ +\d+ \| .*\n`).ReplaceAllString(paragraph, "")
			return input + strings.ReplaceAll(withoutQuote, dir, "/home/me")
		}
	}
	t.Errorf("the example of %s does not get it, with a fix:\n%s%s%s", c.ID, input, printed.Stdout, printed.Stderr)
	return input
}

func TestDocsOnFindingsComeFromTheChecks(t *testing.T) {
	t.Parallel()
	const path, heading = "../docs/findings.md", "\n## "
	r := startRig(t, "mixed")
	const program = "#!/bin/sh\nexec /bin/true\n"
	dir := r.folder(t, "findings", map[string]string{
		"sim": program, "train.py": "", "in.txt": "", "venv/bin/activate": "",
		"modules/cuda/11.8.lua": "", "modules/cuda/12.4.lua": "",
	})
	page := docPages(t)[path]
	text, _, _ := strings.Cut(page, heading)
	plain := strings.NewReplacer("*", `\*`, "$", `\$`, "~", `\~`)
	for _, c := range check.Checks() {
		title := heading + c.ID + "\n"
		given := r.circumstances()[c.ID]
		if given.cannot {
			_, section, _ := strings.Cut(page, title)
			section, _, _ = strings.Cut(section, heading)
			text += title + section
			continue
		}
		text += fmt.Sprintf("%s\n`%s`: %s.", title, c.Level, plain.Replace(c.Summary))
		if c.Example.Given != "" {
			text += " Here " + c.Example.Given + "."
		}
		text += "\n\n```text\n" + r.findingExample(t, c, given, dir) + "\n```\n"
	}
	if *update {
		rewrite(t, path, text)
		return
	}
	for line := range strings.Lines(text) {
		if !strings.Contains(page, line) {
			t.Errorf("the page lacks: %s", line)
		}
	}
	if text != page {
		t.Errorf("%s is out of date; run 'make docs'", path)
	}
}
