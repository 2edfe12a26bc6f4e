package script

import "strings"

// Place is a line of the job's script, or of a file that it sources or runs.
type Place struct {
	File string // as the script names it; empty for the script itself
	Line int    // from 1
}

// Command is a simple command, with its variables expanded.
type Command struct {
	// Place is where it starts. For the text of bash -c or eval, that is where the bash or eval does.
	Place
	// Words is empty for a bare assignment or redirection.
	Words []Word
	// Program is the end of Words, past such runners as srun, env and apptainer exec.
	Program []Word
	// Runners are listed from the outermost, and include those around the shell that runs the command.
	Runners   []Runner
	Assigns   []Assignment
	Redirects []Redirect

	// Sure is set where it stands under no condition, in no uncalled function, and before no || that excuses it.
	Sure       bool
	InLoop     bool
	Background bool
	// IsFunction is set where it calls a function of the script's own.
	IsFunction bool
	// Followed is set where the file or text that it runs was read. Those commands come next.
	Followed bool
	// Dir is the absolute folder in which it runs, or empty where that is unknown.
	Dir string
	// Depth is 0 in the job's own shell, and one more in each subshell, pipeline and child shell.
	Depth int

	call       call
	likelyDir  string // where its files are sought: Dir, or a guess at it
	slip       *ContainerSlip
	poolIsIdle bool
	inner      int          // how many of the next commands are those of its function, file or text
	ownRunners int          // how many of the last Runners are among its own Words
	inherited  []Assignment // the watched variables that the script gives it
	indirect   bool         // it stands in brackets, a function, or another text than the script's
	within     Word         // the word of bash -c or eval that holds it, if any
	plainSh    bool         // its shell is sh
}

// name is that of the program, without its folder.
func (c Command) name() string { return BaseName(TextAt(c.Program, 0)) }

// title names the program in a message.
func (c Command) title() string {
	if c.call.title == "" || !isKnown(c.call.title) {
		return "the program"
	}
	return c.call.title
}

// Args returns the program's arguments.
func (c Command) Args() []Word { return c.Program[min(1, len(c.Program)):] }

// Runner is a program that runs the rest of its command line.
type Runner struct {
	Name    string // without its folder
	Options []Word // all between its name and the command, such as a container's image
	Place   Place

	row     *program
	command []Word
	devices string // the choice of GPUs that it inherits
	perTask bool   // it starts a shell whose commands may differ from task to task
}

// Assignment is NAME=value, alone, before a command, or after export and its kin.
type Assignment struct {
	Name     string
	Value    Word
	Exported bool
	Place    Place
}

// Redirect is a redirection. A here-document has its delimiter for a Target.
type Redirect struct {
	Descriptor string // the number before Op, if any
	Op         string // <, >, >>, &>, >&, << and so on
	Target     Word
}

// Word is a word after expansion.
type Word struct {
	// Text has control characters, from U+0001 to U+0004, in place of each part that is not Known.
	Text string
	// Typed is the word as it stands in the script. Several words may have come from it.
	Typed string
	Line  int
	// Pattern is set where the shell may yet expand *, ?, [...] or {a,b} in it.
	Pattern bool

	offset int // of Typed
}

// In expanded text, these stand for what is not known before the job runs.
const (
	unknown        = "\x01"
	unknownOptions = unknown + unknown // a variable whose name says that it holds options
	localID        = "\x02"            // $SLURM_LOCALID within a step
	unset          = "\x03"            // a variable that Slurm does not set for this job
	guessed        = "\x04"            // comes before a path that is likely, which will do for searching a file
	ownHost        = unknown + localID // the name of the node, within a step
	placeholders   = unknown + localID + unset + guessed
)

// Known reports whether Text is what the command will get.
func (w Word) Known() bool { return isKnown(w.Text) }

func isKnown(text string) bool { return !strings.ContainsAny(text, placeholders) }

// isHidden reports whether a value starts with a variable, expanded or not, that cannot be known.
func isHidden(value string) bool { return hasAnyPrefix(value, "$", "`", unknown, localID, guessed) }

// TextAt is the text of a word, or "" past the last.
func TextAt(words []Word, i int) string {
	if i < len(words) {
		return words[i].Text
	}
	return ""
}

func textsOf(words []Word) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.Text
	}
	return texts
}

// anyText reports whether the text of any word passes the test.
func anyText(words []Word, test func(string) bool) bool {
	for _, w := range words {
		if test(w.Text) {
			return true
		}
	}
	return false
}
