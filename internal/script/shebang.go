package script

import "strings"

// findShebang finds a #! line anywhere in the header.
func findShebang(text string) (headerLine, bool) {
	for line := range headerLines(text) {
		path, ok := strings.CutPrefix(line.visible, "#!")
		if ok && strings.HasPrefix(strings.TrimLeft(path, " "), "/") {
			return line, true
		}
	}
	return headerLine{}, false
}

// respellShebang repairs a first line such as "# !/bin/bash", "!#/bin/bash" or "#/bin/bash".
func (f *fixer) respellShebang() {
	line := f.text[:lineEnd(f.text, 0)]
	path := strings.TrimLeft(line, "#! ")
	program, _, _ := strings.Cut(path, " ")
	isMisspelt := strings.ContainsAny(line[:len(line)-len(path)], "#!") &&
		!strings.HasPrefix(strings.TrimLeft(line, " "), "#!")
	namesShell := hasAnyPrefix(program, "/bin/", "/usr/bin/") &&
		(isShell(BaseName(program)) || BaseName(program) == "env")
	if !isMisspelt || !namesShell {
		return
	}
	if _, found := findShebang(f.text); !found {
		f.text = "#!" + path + f.text[len(line):]
		f.note(1, "corrected the start of the #! line")
	}
}

// placeShebang moves the #! line to the top. If there is none, only a body that is plainly shell gets one.
func (f *fixer) placeShebang() {
	if strings.HasPrefix(f.text, "#!") {
		return
	}
	if line, ok := findShebang(f.text); ok {
		above := f.text[:line.offset]
		below := f.text[min(line.offset+len(line.text)+1, len(f.text)):]
		if strings.TrimSpace(above) == "" {
			above = ""
		}
		f.text = line.visible + "\n" + above + below
		f.changes = append(f.changes, "moved the #! line to the very start")
	} else if isPlainlyShell(f.text) {
		f.text = "#!/bin/bash\n" + f.text
		f.changes = append(f.changes, "added #!/bin/bash as the first line")
	}
}

// isPlainlyShell reports whether some line is typical of sh, and none of csh, Python, Perl or R.
func isPlainlyShell(text string) bool {
	const usualCommands = "module export source srun mpirun mpiexec cd echo conda python python3 Rscript torchrun " +
		"apptainer singularity"
	typical := false
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, " \t")
		isOtherLanguage := hasAnyPrefix(line, "import ", "from ", "def ", "print(", "library(", "use ", "using ", "#!")
		isCsh := hasAnyPrefix(line, "setenv ", "foreach ", "endif") ||
			(strings.HasPrefix(line, "set ") && strings.Contains(line, "="))
		if isOtherLanguage || isCsh {
			return false
		}
		first, rest, _ := strings.Cut(line, " ")
		if Among(first, usualCommands) {
			typical = typical || !hasAnyPrefix(rest, "=", "<-")
		}
	}
	return typical
}
