package lab

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
)

//go:embed keeper.sh
var keeperScript string

// keeper is a separate process that owns a folder and every process started through it. It ends them when
// its pipe closes, which the kernel sees to however we die. Process groups would not do: slurmstepd and
// jobs leave theirs.
type keeper struct {
	dir      string
	commands io.Writer
	replies  *bufio.Reader
	stop     func() error
}

func startKeeper() (*keeper, error) {
	if err := require("tini", "setsid"); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gsub-lab-")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("tini", "-s", "--", "sh", "-c", keeperScript, "gsub-lab-keeper", dir)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of Ctrl-C
	commands, inErr := cmd.StdinPipe()
	replies, outErr := cmd.StdoutPipe()
	if err = errors.Join(inErr, outErr, os.Chmod(dir, 0o755)); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	stop := sync.OnceValue(func() error { return errors.Join(commands.Close(), cmd.Wait()) })
	return &keeper{dir, commands, bufio.NewReader(replies), stop}, nil
}

// spawn starts a program with its output in the file log, and returns its process id.
func (k *keeper) spawn(log string, env []string, argv ...string) (int, error) {
	words := []string{"setsid", "-f", "sh", "-c", `echo $$; exec env "$@" >"$0" 2>&1`, log}
	words = append(append(words, env...), argv...)
	for i, word := range words {
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var pid int
	_, err := fmt.Fprintln(k.commands, strings.Join(words, " "), "|| echo failed")
	if err == nil {
		_, err = fmt.Fscanln(k.replies, &pid)
	}
	if err != nil {
		return 0, fmt.Errorf("starting %s: %w", argv[0], err)
	}
	return pid, nil
}
