package prompt

import (
	"bytes"
	"errors"
	"os"
	"regexp"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	cursorQuery     = "\x1b[6n"
	positionPattern = `\x1b\[\d+;\d+R`
	escape          = '\x1b'
	ctrlC           = "\x03"
	ctrlD           = "\x04"

	replyPatience = 1500 * time.Millisecond
	// tick is how soon a signal is noticed, and how long the rest of an escape sequence may take.
	tick = 50 * time.Millisecond
)

// keyboard stands between survey and the terminal. Left alone, survey loses what is typed ahead,
// takes Ctrl-D for Enter, fails on Alt and a key, and waits for ever for the cursor's position.
type keyboard struct {
	in, out   *os.File
	signalled <-chan struct{}
	typed     []byte // read, but not yet handed on
	ended     bool

	position *regexp.Regexp
	queried  bool
	reply    []byte // the terminal's last
	inText   bool
}

func (k *keyboard) Fd() uintptr { return k.in.Fd() }

// unbuffer turns off echo and line editing for all questions, since survey does so only within each.
func (k *keyboard) unbuffer() error {
	fd := int(k.Fd())
	before, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil {
		return err
	}
	before.Lflag &^= unix.ECHO | unix.ICANON | unix.ISIG
	before.Cc[unix.VMIN], before.Cc[unix.VTIME] = 1, 0
	return unix.IoctlSetTermios(fd, unix.TCSETS, before)
}

func (k *keyboard) width() int {
	if width, _, err := term.GetSize(int(k.out.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// await reads until done, or until patience runs out if it is not zero.
func (k *keyboard) await(patience time.Duration, done func() bool) error {
	for start := time.Now(); ; k.fill() {
		select {
		case <-k.signalled:
			k.ended = true
		default:
		}
		if k.ended {
			return ErrCancelled
		}
		if done() || (patience > 0 && time.Since(start) > patience) {
			return nil
		}
	}
}

func (k *keyboard) fill() {
	ready, err := unix.Poll([]unix.PollFd{{Fd: int32(k.Fd()), Events: unix.POLLIN}}, int(tick.Milliseconds()))
	if ready == 0 || errors.Is(err, unix.EINTR) {
		return
	}
	var chunk [4096]byte
	n, _ := k.in.Read(chunk[:])
	k.typed = append(k.typed, chunk[:n]...)
	k.ended = n == 0 || bytes.ContainsAny(chunk[:n], ctrlC+ctrlD)
}

func (k *keyboard) answersQueries() bool {
	k.position = regexp.MustCompile(positionPattern)
	_, _ = k.out.WriteString(cursorQuery)
	return k.awaitReply() == nil && k.reply != nil
}

// awaitReply picks the cursor's position out from among the keys. Without one, the last stays.
func (k *keyboard) awaitReply() error {
	err := k.await(replyPatience, func() bool { return k.position.Match(k.typed) })
	if at := k.position.FindIndex(k.typed); at != nil {
		k.reply = bytes.Clone(k.typed[at[0]:at[1]])
		k.typed = append(k.typed[:at[0]], k.typed[at[1]:]...)
	}
	return err
}

// Read hands on one key at a time, so that no question swallows the answer to the next.
func (k *keyboard) Read(p []byte) (int, error) {
	if k.queried {
		k.queried = false
		_ = k.awaitReply() // survey would crash on an error here; the next key brings it
		return copy(p, k.reply), nil
	}
	for {
		if err := k.await(0, func() bool { return len(k.typed) > 0 }); err != nil {
			return 0, err
		}
		_ = k.await(tick, func() bool { return keyLength(k.typed) > 0 })
		n := keyLength(k.typed)
		if n == 0 {
			n = len(k.typed)
		}
		key := k.translate(string(k.typed[:n]))
		k.typed = k.typed[n:]
		if key != "" {
			return copy(p, key), nil
		}
	}
}

// keyLength is the length of the first byte or escape sequence, or 0 if that is not whole.
func keyLength(typed []byte) int {
	if typed[0] != escape {
		return 1
	}
	for i := 1; i < len(typed); i++ {
		c := typed[i]
		opensSequence := i == 1 && (c == '[' || c == 'O')
		isParameter := i > 1 && '0' <= c && c <= '?'
		if !opensSequence && !isParameter {
			return i + 1
		}
	}
	return 0
}

// translate returns a key as survey knows it, or "".
func (k *keyboard) translate(key string) string {
	switch {
	case key == "\t" && k.inText:
		return " " // survey would drop it, and join two pasted words
	case key == "\x1b[1~":
		return "\x1b[H"
	case key == "\x1b[4~", key == "\x05":
		return "\x1b[F"
	case key[0] != escape, key == "\x1b[3~", len(key) == 3 && bytes.IndexByte([]byte("ABCDFH"), key[2]) >= 0:
		return key
	default:
		return ""
	}
}

// display is the output that goes with a keyboard.
type display struct{ *keyboard }

func (d display) Fd() uintptr { return d.out.Fd() }

// Write notes a cursor query, and hides errors: after a hang-up, Read ends the question.
func (d display) Write(p []byte) (int, error) {
	d.queried = string(p) == cursorQuery
	if !d.queried || !d.ended {
		_, _ = d.out.Write(p)
	}
	return len(p), nil
}
