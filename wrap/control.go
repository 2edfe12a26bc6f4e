package wrap

import (
	"strings"

	"gsub/internal/job"
)

// Control is what the user told gsub itself.
type Control struct {
	Off    bool
	Skip   []string // ids of changes and findings
	Borrow bool     // the job may be preempted and restarted
}

// readOption takes the next word if it is one of gsub's options.
func (c *Control) readOption(s *scanner) bool {
	switch text := s.words[s.next].text; {
	case text == "--gsub-off":
		c.Off = true
	case text == "--gsub-borrow":
		c.Borrow = true
	case strings.HasPrefix(text, "--gsub-skip="):
		c.skip(strings.TrimPrefix(text, "--gsub-skip="))
	case text == "--gsub-skip" && s.next+1 < len(s.words) && !isOption(s.words[s.next+1].text):
		s.next++
		c.skip(s.words[s.next].text)
	default:
		return false
	}
	s.next++
	return true
}

// readLine reads what follows #GSUB, and reports whether it made sense.
func (c *Control) readLine(text string) bool {
	text, _, _ = strings.Cut(text, "#")
	text = strings.TrimPrefix(strings.Trim(text, job.Space), "--gsub-")
	switch text {
	case "off":
		c.Off = true
		return true
	case "borrow":
		c.Borrow = true
		return true
	}
	ids, ok := strings.CutPrefix(text, "skip")
	if !ok || strings.IndexAny(ids, "="+job.Space) != 0 {
		return false
	}
	before := len(c.Skip)
	c.skip(ids)
	return len(c.Skip) > before
}

func (c *Control) skip(ids string) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(`,="'`+job.Space, r) }
	c.Skip = append(c.Skip, strings.FieldsFunc(ids, isSeparator)...)
}
