// Package view is a request on its cluster, as the decision and the findings both see it. It changes nothing.
package view

import (
	"cmp"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/script"
	"gsub/site"
)

// The ids of the built-in changes.
const (
	RouteID = "route"
	FillID  = "fill"
)

// Job is a request, with what is known of where it would run.
type Job struct {
	Request *job.Request      // as the user gave it
	Cluster *cluster.Snapshot // nil if it could not be read
	Rules   *site.Rules
	Layout  layout.Layout
	Body    script.Body
	Borrow  bool     // the owner agrees that the job may be preempted and restarted
	Skip    []string // ids of changes and findings that the user turned off

	// OldLoad is set if gsub could not learn what is in use on the GPU nodes now.
	OldLoad bool

	// Stated is the request with the site's defaults, but without gsub's own additions.
	// It is what rules mean by the options that are given.
	Stated *job.Request
	Final  *job.Request // with every addition so far

	Base []fit.Fit // where plain sbatch would put the job
	Fits []fit.Fit // where the final request would go
}

// New describes a request to which nothing has been added. The caller sets Body, Base and Fits. The rules may be nil.
func New(r *job.Request, s *cluster.Snapshot, rules *site.Rules) Job {
	rules = cmp.Or(rules, &site.Rules{})
	return Job{Request: r, Cluster: s, Rules: rules, Layout: layout.New(s, rules), Stated: r, Final: r}
}

// Skips reports whether the user turned a change or a finding off.
func (j *Job) Skips(id string) bool { return slices.Contains(j.Skip, id) }

// SeemsToWantGPU reports whether the script hints at a GPU, by a command or by a directive that sbatch ignores.
func (j *Job) SeemsToWantGPU() bool {
	wantsGPU := func(line script.Ignored) bool { return line.WantsGPU }
	return j.Body.HintsAtGPU || slices.ContainsFunc(j.Body.Ignored, wantsGPU)
}

// TakesWholeNodes reports whether the job gets its nodes to itself in any of the fits.
func (j *Job) TakesWholeNodes(fits []fit.Fit) bool {
	getsWhole := func(f fit.Fit) bool { return f.OK() && f.Demand.WholeNodes }
	return j.Request.WholeNodes || slices.ContainsFunc(fits, getsWhole)
}

// Rank orders partitions for this job: the lower, the better.
func (j *Job) Rank(f fit.Fit) int { return j.Layout.Rank(f.Partition, j.Request.WantsGPU()) }

// RunsShell reports whether srun or salloc starts a shell, in which anything may be typed.
func (j *Job) RunsShell() bool {
	return j.Request.Command != job.Sbatch && j.Request.Script.Text == ""
}

// UsesOnlyFirstNode reports whether the script does real work, and starts none on other nodes.
func (j *Job) UsesOnlyFirstNode() bool {
	return !j.Body.Launcher && j.Request.Script.Text != "" && !j.Body.OnlyTrivia
}

// Splits reports whether a script that uses only its first node could have had all its tasks on one, and here cannot.
func (j *Job) Splits(f fit.Fit, nodes fit.View) bool {
	mayLackLauncher := j.UsesOnlyFirstNode() || j.RunsShell() || j.Body.Unread != ""
	return f.Demand.Tasks > 1 && !f.OnOneNode(nodes) && mayLackLauncher &&
		slices.ContainsFunc(j.Base, func(old fit.Fit) bool { return old.OnOneNode(fit.UpNodes) })
}

// StartsNow reports whether the job fits on what is free, and is not reserved before it would end.
func (j *Job) StartsNow(f fit.Fit) bool {
	f, _ = f.Reservations().From(j.Cluster.Taken)
	return f.Now()
}

// Borrows reports whether the job may run where it gives way to GPU jobs.
func (j *Job) Borrows() bool {
	return slices.ContainsFunc(j.Fits, func(f fit.Fit) bool {
		return f.Uses((*cluster.Class).HasGPUs) && j.Layout.IsBorrowable(f.Partition)
	})
}

// PluginMayRewrite reports whether a plugin of the site may still change the request.
func (j *Job) PluginMayRewrite() bool {
	if j.Cluster == nil {
		return false
	}
	isSitesOwn := func(filter string) bool { return filter != "user_defaults" && filter != "syslog" }
	return j.Cluster.Settings.SitePlugin() != "" || slices.ContainsFunc(j.Cluster.Settings.CLIFilters, isSitesOwn)
}

// OriginOf returns where the first of the named options came from, if the user gave any.
func (j *Job) OriginOf(names ...string) job.Origin {
	option, _ := j.Request.First(names...)
	return option.Origin
}

// GPUOrigin returns where the user asked for GPUs.
func (j *Job) GPUOrigin() job.Origin {
	return j.OriginOf("gres", "gpus", "gpus-per-node", "gpus-per-task",
		"gpus-per-socket", "tres-per-task", "ntasks-per-gpu")
}
