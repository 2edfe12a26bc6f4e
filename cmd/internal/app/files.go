package app

import (
	"slices"
	"sync"
	"time"

	"gsub/internal/disk"
	"gsub/internal/job"
	"gsub/internal/script"
)

// calledFilesPatience is how long gsub waits, in all, for the files that a job sources or runs.
const calledFilesPatience = time.Second

// scriptReading is the reading of a request's script, which serves every decision on it.
type scriptReading struct {
	request *job.Request
	setting script.Setting
	body    func() script.Body
}

// ReadAhead starts on the script's commands, so that they are read while the rules and the cluster are.
func (p *Pipeline) ReadAhead() {
	body := p.currentReading().body
	go func() {
		defer func() { _ = recover() }() // Decide gets the same panic
		ReserveStack(false)
		body()
	}()
}

// currentReading returns the reading of the request as it is now parsed. Each called file is read only once.
func (p *Pipeline) currentReading() *scriptReading {
	r := p.Parsed.Request
	if p.reading != nil && runsAlike(p.reading.request, r) {
		return p.reading
	}
	var files script.Files = disk.New(calledFilesPatience)
	if p.reading != nil {
		p.reading.body() // a Disk serves one goroutine at a time
		files = p.reading.setting.Files
	}
	setting := script.SettingOf(r, p.Call.Dir, p.Call.Env, files)
	setting.SkipRuns = true // the findings read the script again, with the job's own numbers
	p.reading = &scriptReading{r, setting, sync.OnceValue(func() script.Body { return script.Read(r.Script, setting) })}
	return p.reading
}

// runsAlike reports whether two requests run the same script in the same folder and environment.
func runsAlike(a, b *job.Request) bool {
	exportsAlike := a.Options["export"] == b.Options["export"] && a.Has("export-file") == b.Has("export-file")
	return a.Script == b.Script && a.Dir == b.Dir && slices.Equal(a.Arguments, b.Arguments) && exportsAlike
}
