package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// comment is the place of a comment in a text.
type comment struct {
	start, end int
	nested     bool // it stands in a compound command or in the middle of a simple one, or may do so
	isCommand  bool // it is the command SBATCH: a directive that lacks its #
}

// remark is a whole line, outside quotes and here-documents, that resembles a directive.
type remark struct {
	offset int
	text   string
	nested bool
}

func commentsOf(tree *syntax.File, text string) []comment {
	comments := make([]comment, 0, strings.Count(text, "\n#")+1) // most start a line
	syntax.Walk(tree, func(node syntax.Node) bool {
		if c, ok := node.(*syntax.Comment); ok {
			start := min(int(c.Hash.Offset()), len(text))
			// Within backquotes a comment ends before its line does.
			end := min(start+len("#")+len(c.Text)+len("\r"), len(text))
			end = lineEnd(text[:end], start)
			if strings.HasPrefix(text[start:end], "#") {
				comments = append(comments, comment{start: start, end: end})
			}
		} else if simple, ok := node.(*syntax.CallExpr); ok && commandName(node) != "SBATCH" {
			end := min(int(simple.End().Offset()), len(text))
			return strings.ContainsAny(text[min(int(simple.Pos().Offset()), end):end], "#\n")
		} else if ok {
			start := min(int(node.Pos().Offset()), len(text))
			if startsLine(text, start) {
				comments = append(comments, comment{start: start, end: lineEnd(text, start), isCommand: true})
			}
		}
		return true
	})
	slices.SortFunc(comments, func(a, b comment) int { return a.start - b.start })

	next := 0
	for _, stmt := range tree.Stmts {
		start, end := int(stmt.Pos().Offset()), int(stmt.End().Offset())
		for ; next < len(comments) && comments[next].start < end; next++ {
			comments[next].nested = comments[next].start > start
		}
	}
	return comments
}

// guessComments finds the comments of a text that is not parsed: Python, Perl, R, csh and their like.
// It passes over strings, so that a template for another job is not taken for directives.
func guessComments(text string, mayNest bool) []comment {
	const maxComments = 10_000
	var comments []comment
	headerEnd := readHeader(text).end
	for at := 0; at < len(text) && len(comments) < maxComments; at++ {
		switch c := text[at]; c {
		case '#':
			end := lineEnd(text, at)
			comments = append(comments, comment{start: at, end: end, nested: mayNest && at > headerEnd})
			at = end
		case '"', '\'':
			quote := text[at : at+1]
			if at+2 < len(text) && text[at+1] == c && text[at+2] == c {
				quote = text[at : at+3]
			}
			at = closingQuote(text, at+len(quote), quote) + len(quote) - 1
		case '<':
			if strings.HasPrefix(text[at:], "<<") {
				return comments // perhaps a here-document, whose end we cannot find
			}
		}
	}
	return comments
}

// takeComments sets the source's code and remarks.
func (s *source) takeComments(comments []comment) {
	var code strings.Builder
	code.Grow(len(s.text))
	copied, exit := 0, s.firstExit()
	for _, c := range comments {
		if c.start < copied {
			continue
		}
		if !c.isCommand {
			code.WriteString(s.text[copied:c.start])
			copied = c.end
		}
		spelling, _ := splitPrefix(s.text[c.start:c.end])
		if spelling == noDirective || c.start > exit || !startsLine(s.text, c.start) {
			continue
		}
		start := len(strings.TrimRight(s.text[:c.start], " \t"))
		continuesCommand := strings.HasSuffix(s.text[:start], "\\\n")
		s.remarks = append(s.remarks, remark{start, s.text[start:lineEnd(s.text, start)], c.nested || continuesCommand})
	}
	code.WriteString(s.text[copied:])
	s.code = code.String()
}

func startsLine(text string, offset int) bool {
	before := strings.TrimRight(text[:offset], " \t")
	return before == "" || before[len(before)-1] == '\n'
}
