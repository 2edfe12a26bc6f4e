package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

const idleScript = "function slurm_job_submit() return slurm.SUCCESS end\nfunction slurm_job_modify() return slurm.SUCCESS end\n"

// luaRig is a cluster whose controller runs a job_submit.lua, and whose users have a rules file.
type luaRig struct {
	rig
	ruled labtest.Options // its variable names the rules file
}

func startLuaRig(t *testing.T, cfg lab.Config) luaRig {
	t.Helper()
	cfg.Extra = append(cfg.Extra, "JobSubmitPlugins=lua", lab.FastScheduler)
	cfg.Files = map[string]string{"job_submit.lua": idleScript}
	r := luaRig{rig: rigOf(t, cfg)}
	r.ruled.Env = []string{"GSUB_SITE=" + r.write(t, "site.toml", "version = 1")}
	t.Cleanup(func() {
		if fault := regexp.MustCompile(`.*accepted unchanged.*`).FindString(r.log(t)); fault != "" {
			t.Error(fault)
		}
	})
	return r
}

func (r luaRig) script() string { return filepath.Join(r.Dir, "job_submit.lua") }

func (r luaRig) site(t *testing.T, args ...string) labtest.Result {
	t.Helper()
	return r.RunWith(t, r.ruled, r.gsub, append([]string{"site"}, args...)...)
}

func (r luaRig) install(t *testing.T, options ...string) labtest.Result {
	t.Helper()
	return r.site(t, append([]string{"export", "lua", "--install", r.script()}, options...)...)
}

// enforce makes these the site's rules, and has the controller enforce them. It returns the export's notes.
func (r luaRig) enforce(t *testing.T, rules string) string {
	t.Helper()
	r.write(t, "site.toml", "version = 1\n"+strings.Replace(rules, "version = 1", "", 1))
	got := r.install(t, "--enforce", "--chain", "")
	if got.Code != 0 {
		t.Fatalf("gsub site export lua: %s", got.Stderr)
	}
	return got.Stderr
}

// replace puts a script in place by hand, dated after the last: the controller loads only a newer one.
func (r luaRig) replace(t *testing.T, script string) {
	t.Helper()
	old, err := os.Stat(r.script())
	if err == nil {
		err = os.WriteFile(r.script(), []byte(script), 0o644)
	}
	if err == nil {
		err = os.Chtimes(r.script(), time.Time{}, old.ModTime().Add(time.Second))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (r luaRig) log(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(r.Dir, "log/slurmctld"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func (r luaRig) logs(t *testing.T, want string) {
	t.Helper()
	labtest.WaitFor(t, "the controller to log "+want, func() bool { return regexp.MustCompile(want).MatchString(r.log(t)) })
}

// queued is what the controller made of a request.
type queued struct{ refusal, partitions, excluded, cpus string }

var deniedByRule = queued{refusal: "a rule"}

// hold submits a job that will not start.
func (r luaRig) hold(t *testing.T, program, request string) (queued, labtest.Result) {
	t.Helper()
	got := r.RunWith(t, r.ruled, program, append(strings.Fields("-H "+request), "--wrap", "python3 work.py")...)
	switch {
	case got.Code != 0 && (strings.Contains(got.Stderr, "denied") || strings.Contains(got.Stderr, "deny")):
		return deniedByRule, got
	case got.Code != 0:
		return queued{refusal: "Slurm"}, got
	}
	fields := r.Job(t, got.JobID(t))
	excluded, _ := job.ParseHosts(strings.TrimPrefix(fields["ExcNodeList"], "(null)"))
	cpus, _, _ := strings.Cut(fields["NumCPUs"], "-")
	return queued{partitions: fields["Partition"], excluded: excluded.String(), cpus: cpus}, got
}

func (r luaRig) expect(t *testing.T, want queued, requests ...string) {
	t.Helper()
	for _, request := range requests {
		if got, result := r.hold(t, "sbatch", request); got != want {
			t.Errorf("sbatch %s: %+v, want %+v\n%s", request, got, want, result.Stderr)
		}
	}
}

// bothDeny wants the controller and gsub each to refuse the requests, with the same fix.
func (r luaRig) bothDeny(t *testing.T, id string, requests ...string) {
	t.Helper()
	for _, request := range requests {
		_, got := r.hold(t, "sbatch", request)
		found := r.check(t, r.ruled, append(strings.Fields(request), "--wrap", "true")...).finding(id)
		if found == nil || found.Level != "deny" || got.Code == 0 || !strings.Contains(got.Stderr, "fix: "+found.Fix+"\n") {
			t.Errorf("%s: gsub finds %+v, and sbatch says %+v", request, found, got)
		}
	}
}

func (r luaRig) says(t *testing.T, verb, want string) {
	t.Helper()
	got := r.RunWith(t, r.ruled, r.gsub, strings.Fields(verb)...).Stdout
	if !regexp.MustCompile(want).MatchString(strings.Join(strings.Fields(got), " ")) {
		t.Errorf("gsub %s does not say %q:\n%s", verb, want, got)
	}
}

// output runs a batch script to its end, and returns what it printed.
func (r luaRig) output(t *testing.T, request, script string) string {
	t.Helper()
	id := r.Run(t, "sbatch", append(strings.Fields(request), "-o", "%j.out", "--wrap", script)...).JobID(t)
	r.WaitState(t, id, "COMPLETED")
	return r.read(t, id+".out")
}
