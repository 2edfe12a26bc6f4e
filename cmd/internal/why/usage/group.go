package usage

import (
	"slices"
	"strings"

	"gsub/cmd/internal/why/past"
	"gsub/internal/history"
)

// Group is like jobs: one user's, with the same request, and the same name but for its numbers.
type Group struct {
	Name     string         `json:"name"`
	User     string         `json:"user"`
	JobIDs   []string       `json:"job_ids"`
	Causes   past.Causes    `json:"causes"` // those that have not ended are "running"
	Asked    past.Asked     `json:"asked"`
	Used     past.Used      `json:"used"`
	Restarts *past.Restarts `json:"restarts,omitempty"`
	Notes    []string       `json:"notes"`
	Next     []string       `json:"next"`
	Command  string         `json:"command,omitempty"` // the latest job's, with Next, where Slurm recorded it exactly

	jobs []*past.Job
}

// kindOf is the job's name without its numbers. All jobs of --wrap have one name, so their first words tell them apart.
func kindOf(j *past.Job) string {
	name := j.Name
	if _, command, found := strings.Cut(j.SubmitLine, " --wrap"); found && name == "wrap" {
		words := strings.Fields(strings.TrimPrefix(command, "="))
		name = strings.Join(words[:min(len(words), 2)], " ")
	}
	return strings.Join(strings.FieldsFunc(name, func(c rune) bool { return '0' <= c && c <= '9' }), "0")
}

// Groups groups the jobs that have run, in the order of their first members, and advises each group.
// Their logs must have been read. dir is the folder in which the user will type a command.
func Groups(site *past.Site, jobs []*past.Job, dir string) []*Group {
	type likeness struct {
		user, name string
		asked      past.Asked
	}
	groups, index := []*Group{}, map[likeness]*Group{}
	gpus := gpuMeters{site: site}
	for _, j := range jobs {
		gpus.learnFrom(&j.Run)
		if waitsForRestart := !j.Ran() && len(j.Earlier) > 0; waitsForRestart {
			j = &past.Job{Job: history.Job{Run: j.Earlier[len(j.Earlier)-1], Earlier: j.Earlier}, Known: j.Known}
		}
		if !j.Ran() {
			continue
		}
		like := likeness{j.User, kindOf(j), j.Asked()}
		if index[like] == nil {
			index[like] = &Group{Name: j.Name, User: j.User, Asked: like.asked, Causes: past.Causes{}, Notes: []string{}}
			groups = append(groups, index[like])
		}
		g := index[like]
		g.jobs, g.JobIDs = append(g.jobs, j), append(g.JobIDs, j.ID)
		g.Used = g.Used.Max(site.Measure(j))
		g.Causes[site.Cause(j)]++
	}
	for _, g := range groups {
		g.Restarts = past.RestartsOf(g.jobs...)
		options := advise(site, g)
		gpus.judge(g)
		g.Next = past.Words(options)
		for _, j := range slices.Backward(g.jobs) {
			if len(options) > 0 && j.RetryOf() == "" { // a retry has only some of an array's tasks
				g.Command = site.Command(j, options, dir)
				break
			}
		}
	}
	return groups
}
