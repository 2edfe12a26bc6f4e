// Picture runs a short session on a private cluster, and prints what the terminal showed as SVG.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/creack/pty"

	"gsub/internal/lab"
)

// settleTime lets the scheduler start the jobs of one command before the next looks at them.
const settleTime = 2 * time.Second

func main() {
	shown, err := session("gsub sweep.sh", "gsub train.sh", "gsub mistakes.sh", "gsub free -p gpu,leftover")
	if err != nil {
		fmt.Fprintln(os.Stderr, "picture:", err)
		os.Exit(1)
	}
	fmt.Print(draw(shown))
}

// session runs the commands in a folder that holds the examples.
func session(commands ...string) (text string, err error) {
	gsub, err := lab.Build(".", "gsub")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, gsub.Remove()) }()
	c, err := lab.Start(context.Background(), lab.Config{Layout: "mixed", Extra: []string{lab.FastScheduler}})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	if err := errors.Join(os.Symlink(gsub.Path, filepath.Join(c.Dir, "bin", "gsub")), os.CopyFS(c.Owner().Home, os.DirFS("examples"))); err != nil {
		return "", err
	}
	var shown strings.Builder
	for _, command := range commands {
		cmd := c.Command("sh", "-c", command)
		cmd.Env = append(cmd.Env, "TERM=xterm", "NO_COLOR=")
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: columns, Rows: 50})
		if err != nil {
			return "", err
		}
		output, _ := io.ReadAll(terminal) // it ends in EIO
		if err := errors.Join(cmd.Wait(), terminal.Close()); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", command, err, output)
		}
		fmt.Fprintf(&shown, "\x1b[1m$ %s\x1b[0m\n%s", command, strings.ReplaceAll(string(output), "\r", ""))
		time.Sleep(settleTime)
	}
	return shown.String(), nil
}
