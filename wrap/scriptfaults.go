package wrap

import (
	"strings"

	"gsub/internal/job"
)

// scriptFaults gives the reasons for which sbatch's _get_script_buffer refuses a script.
func scriptFaults(script job.Script) (faults []job.Fault) {
	text := script.Text
	refuse := func(offset int, message string) {
		origin := job.Origin{Source: job.FromScript, Name: script.Name, Line: 1 + strings.Count(text[:offset], "\n")}
		faults = append(faults, job.Fault{Kind: job.BadScript, Origin: origin, Message: message})
	}
	switch {
	case strings.TrimLeft(text, job.Space) == "":
		refuse(0, "the script is empty")
		return faults
	case strings.HasPrefix(text, "\xff\xfe"), strings.HasPrefix(text, "\xfe\xff"):
		refuse(0, "the script is saved as UTF-16; save it as UTF-8 without a byte order mark")
		return faults
	case strings.HasPrefix(text, "\x7fELF"):
		refuse(0, "this is a compiled program, not a script; run it with --wrap")
		return faults
	case strings.HasPrefix(text, byteOrderMark):
		refuse(0, "the script starts with an invisible byte order mark (BOM); save it as UTF-8 without one")
	case strings.HasPrefix(text, "#!"):
	case strings.HasPrefix(strings.TrimLeft(text, job.Space), "#!"):
		refuse(0, "#! must be the very first characters of the script; remove the blanks before it")
	default:
		refuse(0, "the first line must name an interpreter, as in #!/bin/bash")
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		refuse(at, "the script holds a NUL byte")
	}
	if at := strings.Index(text, "\r\n"); at >= 0 {
		refuse(at, "the script has Windows (CRLF) line endings; save it with Unix (LF) ones")
	}
	return faults
}
