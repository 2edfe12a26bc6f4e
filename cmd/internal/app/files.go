package app

import (
	"time"

	"gsub/internal/disk"
	"gsub/internal/script"
)

// calledFilesPatience is how long gsub waits, in all, for the files that a job sources or runs.
const calledFilesPatience = time.Second

// jobSetting describes the job's folder and environment. However often the request is decided, each file is read once.
func (p *Pipeline) jobSetting() script.Setting {
	if p.calledFiles == nil {
		p.calledFiles = disk.New(calledFilesPatience)
	}
	setting := script.SettingOf(p.Request, p.Call.Dir, p.Call.Env, p.calledFiles)
	setting.SkipRuns = true // the findings read the script again, with the job's own numbers
	return setting
}
