package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// surroundings is what gsub looks through when a person submits a job.
type surroundings struct {
	modules int // each with its own name, in one folder
	files   int // in one folder, each read by the job
	lines   int // of other commands
}

// commands makes no file, so gsub must look at all that it names. It ends in two slips, the costliest to explain.
func (s surroundings) commands() string {
	var text strings.Builder
	text.WriteString("module load gcc\n")
	for i := range 10 {
		fmt.Fprintf(&text, "module load tool%05d/1.0\n", i)
	}
	for i := range s.files {
		fmt.Fprintf(&text, "wc -l < data/part%05d.txt\n", i)
	}
	text.WriteString(strings.Repeat("echo \"one more step in $HOME\" >> steps.log\n", s.lines))
	return text.String() + "wc -l < data/prat00001.txt\nmodule load tolo00001/1.0\n"
}

// personsFindings prove that the end of the script was reached, and both folders searched.
func personsFindings() []string {
	return []string{"did you mean data/part00001.txt?", "did you mean tool00001/1.0?"}
}

// prepare makes the files, and gives the trial the variables of a person's shell.
func (s surroundings) prepare(t *trial) error {
	modules := t.file(fmt.Sprint("modules-", s.modules))
	t.env = append(t.env, "GSUB_VERBOSE=1", "MODULEPATH="+modules, "BASH_FUNC_module%%=() { :; }", "BASH_ENV=")
	err := os.RemoveAll(t.file("data"))
	write := func(path, text string) {
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
		}
	}
	const modulefile = "local root = pathJoin(os.getenv('HOME'), myModuleFullName())\nprepend_path('PATH', root)\n"
	write(filepath.Join(modules, "gcc/12.lua"), modulefile)
	for i := range s.modules - 1 {
		write(filepath.Join(modules, fmt.Sprintf("tool%05d/1.0.lua", i)), modulefile)
	}
	for i := range s.files {
		write(t.file(fmt.Sprintf("data/part%05d.txt", i)), "")
	}
	return err
}
