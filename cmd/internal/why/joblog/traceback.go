package joblog

import (
	"strings"
	"unicode"
)

// A traceback is one of Python's whose last line, the exception, has not come yet.
type traceback struct {
	linesLeft int  // for how long the exception is awaited
	frames    int  // how many have been seen
	logged    bool // the program printed it, and so had caught it
	uncaught  bool // it reached the top of the program
	inLibrary bool // it starts inside a library, which therefore caught it
	ignored   bool // Python said that it ignores the exception
}

func (t *traceback) isOpen() bool { return t.linesLeft > 0 }

func (t *traceback) endsWith(line string) bool { return t.isOpen() && isException(line) }

// note takes in each line of a log, and the one before it.
func (t *traceback) note(line, previous string) {
	const longest = 2000
	t.linesLeft = max(0, t.linesLeft-1)
	switch {
	case strings.Contains(line, "Traceback (most recent call last)"):
		*t = traceback{
			linesLeft: longest,
			logged:    holds(previous, "ERROR", "WARN", "INFO"),
			ignored:   holds(previous, "Exception ignored", "--- Logging error", "Error in atexit"),
		}
	case !t.isOpen():
		*t = traceback{}
	case strings.HasPrefix(line, `File "`):
		t.frames++
		if t.frames == 1 {
			t.uncaught = !t.logged && holds(line, "in <module>", "in _run_module_as_main")
			t.inLibrary = !t.uncaught && holds(line, "-packages/", "/multiprocessing/util.py")
		}
	}
}

// isException reports the last line of a traceback, such as "KeyError: 'x'" or "subprocess.TimeoutExpired: Command".
func isException(line string) bool {
	class, _, hasMessage := strings.Cut(line, ": ")
	if strings.ContainsAny(class, " ([=,/") {
		return false
	}
	dot := strings.LastIndexByte(class, '.')
	name := class[dot+1:]
	isClassOfModule := dot > 0 && name != "" && unicode.IsUpper(rune(name[0])) && !strings.HasSuffix(name, "Warning")
	return holds(name, "Error", "Exception", "StopIteration") || (isClassOfModule && hasMessage)
}
