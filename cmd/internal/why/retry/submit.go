package retry

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"gsub/cmd/internal/why/lookup"
	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/waiting"
	"gsub/internal/cache"
)

// lineOf completes a batch's line. earlier is the id of the batch that was submitted before it, or "".
func (r *retrier) lineOf(p *plan, b *batch, earlier string) past.Line {
	line, request := b.line, b.call.request(r.site.Grammar())
	if b.indices[0] != past.NoIndex {
		line = line.With(past.Option("array", b.array()))
	}
	waitsFor := b.waitsFor
	// A throttle counts the tasks of one array, so the parts of a throttled one run in turn.
	if b.throttle > 0 && earlier != "" && !strings.Contains(waitsFor, "?") {
		waitsFor = strings.TrimPrefix(waitsFor+","+waiting.AfterAny+":"+earlier, ",")
	}
	if waitsFor != "" || request.Has("dependency") {
		line = line.With(past.Option("dependency", waitsFor))
	}
	return line.With(past.Option("comment", past.MarkRetry(request.Options["comment"].Value, p.work.id)))
}

// submit hands the plan's batch with that number to gsub itself, as a user would, and records the new attempt.
func (r *retrier) submit(p *plan, number int) error {
	b, earlier := p.batches[number], ""
	if number > 0 {
		earlier = p.batches[number-1].id
	}
	b.id = "NEW" + strconv.Itoa(number+1)
	if !r.dryRun {
		id, err := r.runGsub(b.call, r.lineOf(p, b, earlier))
		if err != nil {
			return err
		}
		b.id = id
		if r.given.Has("parsable") {
			r.Stdout.Line("%s", id)
		} else {
			r.Stdout.Line("Submitted batch job %s", id)
		}
	}
	a := &attempt{id: b.id, status: map[int]status{}}
	for _, index := range b.indices {
		a.status[index] = queued
	}
	p.work.add(a)
	return nil
}

func (r *retrier) runGsub(c *call, line past.Line) (id string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	var output strings.Builder
	gsub := &exec.Cmd{
		Path: self, Args: slices.Concat([]string{"gsub", "--parsable"}, r.control, line.Args()),
		Dir: c.dir, Env: append(withoutSettings(r.Env), "PWD="+c.dir), Stdout: &output, Stderr: os.Stderr,
	}
	if c.onStdin {
		gsub.Stdin = strings.NewReader(c.script.Text)
	}
	err = gsub.Run()
	// A site's wrapper may print lines of its own, and under #SBATCH --wait the status is the job's.
	for _, printed := range slices.Backward(strings.Split(strings.TrimSpace(output.String()), "\n")) {
		if id, _, _ := strings.Cut(strings.TrimPrefix(printed, "Submitted batch job "), ";"); lookup.IsID(id) {
			return id, nil
		}
	}
	if err != nil {
		return "", errors.New("the submission was refused")
	}
	return "", fmt.Errorf("sbatch printed no job id; run the same command again to see what is queued")
}

// waitForOtherRetries keeps two retries on one host from both finding that nothing is queued.
func waitForOtherRetries() (done func()) {
	folder, err := cache.OpenFolder()
	if err != nil {
		return func() {}
	}
	lock, err := os.OpenFile(filepath.Join(string(folder), "retry.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)
	return func() { _ = lock.Close() }
}
