package doctor

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"gsub/cmd/internal/app"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/wrap"
)

// shellSetup is where one shell can learn gsub's completion.
type shellSetup struct {
	files   []string // that it loads by itself
	startup string   // the user's own start-up file
	line    string   // for that file
}

func shellSetupOf(getenv func(string) string, shell string) (setup shellSetup, known bool) {
	home := getenv("HOME")
	data := filepath.SplitList(cmp.Or(getenv("XDG_DATA_HOME"), home+"/.local/share") + ":" +
		cmp.Or(getenv("XDG_DATA_DIRS"), "/usr/local/share:/usr/share"))
	under := func(dirs []string, name string) (files []string) {
		for _, dir := range dirs {
			files = append(files, filepath.Join(dir, name))
		}
		return files
	}
	switch shell {
	case "bash":
		return shellSetup{append(under(data, "bash-completion/completions/gsub"), "/etc/bash_completion.d/gsub"),
			home + "/.bashrc", `eval "$(gsub completion bash)"`}, true
	case "zsh":
		fpath := getenv("FPATH") +
			":/usr/local/share/zsh/site-functions:/usr/share/zsh/site-functions:/usr/share/zsh/vendor-completions"
		return shellSetup{under(filepath.SplitList(fpath), "_gsub"),
			cmp.Or(getenv("ZDOTDIR"), home) + "/.zshrc", `eval "$(gsub completion zsh)"`}, true
	case "fish":
		config := cmp.Or(getenv("XDG_CONFIG_HOME"), home+"/.config") + "/fish"
		return shellSetup{append(under(data, "fish/vendor_completions.d/gsub.fish"), config+"/completions/gsub.fish",
			"/etc/fish/completions/gsub.fish"),
			config + "/config.fish", "gsub completion fish | source"}, true
	default:
		return shellSetup{}, false
	}
}

func (d *doctor) checkCompletion() []diagnosis {
	shell := filepath.Base(cmp.Or(d.Getenv("SHELL"), "sh"))
	setup, known := shellSetupOf(d.Getenv, shell)
	if !known {
		return []diagnosis{{notable, fmt.Sprintf("there is none for %s, only for bash, zsh and fish", shell), ""}}
	}
	for _, file := range setup.files {
		if _, err := os.Stat(file); err == nil && filepath.IsAbs(file) {
			return []diagnosis{fine("%s loads %s", shell, file)}
		}
	}
	text, _ := os.ReadFile(setup.startup)
	for line := range bytes.Lines(text) {
		if code, _, _ := bytes.Cut(line, []byte("#")); bytes.Contains(code, []byte("gsub completion")) {
			return []diagnosis{fine("%s loads it in %s", shell, setup.startup)}
		}
	}
	return []diagnosis{{notable, "not found for " + shell,
		fmt.Sprintf("echo '%s' >> %s", setup.line, phrase.ShellWord(setup.startup))}}
}

// checkLink says whether whoever runs Slurm's commands reaches gsub.
// That is a choice, so only a failed attempt is a fault.
func (d *doctor) checkLink() []diagnosis {
	var found []diagnosis
	var unlinked []string
	for _, command := range [...]job.Command{job.Sbatch, job.Srun, job.Salloc} {
		link, exists := d.linkOf(command)
		behind := *d.Setup
		switch err := behind.Aim(command).SbatchErr; {
		case err != nil && d.SbatchErr == nil && exists:
			found = append(found, diagnosis{faulty, fmt.Sprintf("the link %s has nothing behind it: %v", command, err),
				"install Slurm's " + command.String() + " beside its sbatch, or remove the link"})
		case exists:
			found = append(found, link)
		default:
			unlinked = append(unlinked, command.String())
		}
	}
	if len(unlinked) == 0 {
		return found
	}
	remedy := fmt.Sprintf("to opt in: ln -s %s DIR/%s, where DIR comes first on PATH", phrase.ShellWord(d.executable),
		unlinked[0])
	if dir := filepath.Join(d.executable, "../../libexec/gsub"); app.IsFolder(dir) {
		remedy = "to opt in: " + putFirst(dir)
	}
	return append(found, diagnosis{notable,
		"none on PATH, so programs that run " + phrase.SomeOf(unlinked, "or") + " bypass gsub", remedy})
}

func (d *doctor) linkOf(command job.Command) (_ diagnosis, exists bool) {
	var first string // the first program of that name on PATH that is not gsub
	for _, dir := range filepath.SplitList(d.Getenv("PATH")) {
		dir = cmp.Or(dir, ".")
		path := dir + "/" + command.String()
		_, unusable := exec.LookPath(path)
		_, passedOver := wrap.Grammar{Command: command}.Find("", dir)
		target, _ := os.Readlink(path)
		switch {
		case unusable != nil && filepath.Base(target) == "gsub" && first == "":
			return diagnosis{faulty, fmt.Sprintf("%s leads to %s, which cannot be run", path, target),
				fmt.Sprintf("ln -sf %s %s", phrase.ShellWord(d.executable), phrase.ShellWord(path))}, true
		case unusable != nil:
		case !errors.Is(passedOver, wrap.ErrNoSbatch):
			first = cmp.Or(first, path)
		case first == "":
			return d.linkInForce(path), true
		case wrap.IsScript(first):
			return diagnosis{notable,
				fmt.Sprintf("the script %s comes before %s; programs reach gsub only if it calls that", first, path),
				putFirst(dir)}, true
		default:
			return diagnosis{faulty, fmt.Sprintf("%s comes before %s on PATH, so programs bypass gsub", first, path),
				putFirst(dir)}, true
		}
	}
	return diagnosis{}, false
}

func (d *doctor) linkInForce(path string) diagnosis {
	target, err := filepath.EvalSymlinks(path)
	if err == nil && target != d.executable && filepath.Base(target) == "gsub" {
		return diagnosis{notable, fmt.Sprintf("%s leads to another gsub, %s", path, target),
			"check that one: " + filepath.Base(path) + " --gsub doctor"}
	}
	return fine("programs that run %s reach gsub through %s", filepath.Base(path), path)
}

func putFirst(dir string) string { return "export PATH=" + phrase.ShellWord(dir) + `:"$PATH"` }
