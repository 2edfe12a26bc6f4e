package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shellState is what the job's shell knows at one point of the script. Its methods read no statement.
type shellState struct {
	frame
	budget
	setting   Setting
	variables *variables
	functions functions
	files     files

	mayHaveReturned bool // from the current function or sourced file
	readsArguments  bool
	indexUse        Use
}

// budget bounds the time of a reading. Every kind of work is counted in words.
type budget struct {
	words int // read so far
}

func (b *budget) isSpent() bool { return b.words > maxWords }

// frame is where the reader stands. Each construct that changes it puts the outer one back.
type frame struct {
	source    *source
	file      string // its name; empty for the job's script
	fileDepth int
	within    Word  // the word of bash -c or eval whose text is being read
	outer     Place // of that bash or eval
	textDepth int

	runners    []Runner
	depth      int
	unsure     bool
	inLoop     bool
	background bool
	indirect   bool
	plainSh    bool
	ownArgs    bool // $1 is no longer that of the job's script
	installed  bool // the script was found on the PATH
}

func (s *shellState) placeOf(node syntax.Node) Place {
	if s.textDepth > 0 {
		return s.outer
	}
	return Place{File: s.file, Line: int(node.Pos().Line())}
}

// likelyDirOf returns a command's folder. Where that is unknown, it is most likely a copy of the job's first one.
func (s *shellState) likelyDirOf(c Command) string {
	dir := s.variables.get("PWD").value
	if c.LeavesDir() || strings.Contains(dir, unknown) {
		return guess(s.setting.Dir)
	}
	return dir
}
