package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// doctorSays runs gsub doctor, and expects this exit status and each of these phrases, however they are folded.
func doctorSays(t *testing.T, r rig, opts labtest.Options, code int, phrases ...string) {
	t.Helper()
	opts.Env = append([]string{"SHELL=/bin/bash", "GSUB_SITE=/dev/null", "XDG_DATA_HOME=", "XDG_CONFIG_HOME=", "XDG_DATA_DIRS=/nonexistent", "ZDOTDIR="}, opts.Env...)
	doctorJudge(t, r.RunWith(t, opts, r.gsub, "doctor"), code, phrases...)
}

func doctorJudge(t *testing.T, got labtest.Result, code int, phrases ...string) {
	t.Helper()
	if got.Code != code || got.Stderr != "" {
		t.Errorf("exit status %d, want %d\n%s%s", got.Code, code, got.Stdout, got.Stderr)
	}
	text := strings.Join(strings.Fields(got.Stdout), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%s", phrase, got.Stdout)
		}
	}
	if faults := strings.Count(got.Stdout, "\nfault "); strings.Count(got.Stdout, " fix: ") < faults || (faults > 0) != (code == 1) {
		t.Errorf("a fault has no fix, or disagrees with the exit status:\n%s", got.Stdout)
	}
}

// doctorLink makes a folder with one link in it.
func doctorLink(t *testing.T, name, target string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestDoctorFindsEachFaultOfASetup(t *testing.T) {
	r := rigOf(t, lab.Config{Layout: "mixed", NoNodes: true})
	slurm := filepath.Join(r.Dir, "bin")
	path := func(dirs ...string) string { return "PATH=" + strings.Join(dirs, ":") }
	rules := func(name, text string) string { return "GSUB_SITE=" + r.write(t, name+".toml", "version = 1\n"+text) }
	script := func(name, body string) string { return filepath.Dir(r.write(t, name+"/sbatch", "#!/bin/sh\n"+body)) }
	link, noSbatch := doctorLink(t, "sbatch", r.gsub), doctorLink(t, "scontrol", slurm+"/scontrol")
	homeWith := func(file, text string) string {
		return strings.TrimSuffix(r.write(t, "home"+file+"/"+file, text), "/"+file)
	}

	for name, test := range map[string]struct {
		env     []string
		code    int
		phrases []string
	}{
		"healthy": {nil, 0, []string{"ok controller", "ok sbatch " + slurm + "/sbatch is Slurm " + r.Slurm.String(), "partitions (4) and nodes (7)",
			"ok queries jobs", "ok rules no file", "ok cache " + r.Owner().RuntimeDir(), "note completion not found for bash", "note link none on PATH", "ok mode apply"}},

		"no Slurm":        {[]string{path("/nonexistent")}, 1, []string{"fault controller scontrol", "fault sbatch sbatch is not on PATH", "Slurm module"}},
		"no sbatch":       {[]string{path(link, noSbatch)}, 1, []string{"ok controller", "fault sbatch", "note queries jobs: squeue is not on PATH", "mode none"}},
		"named sbatch":    {[]string{path("/nonexistent"), rules("named", "sbatch = '"+slurm+"/sbatch'")}, 0, []string{"ok controller", "ok sbatch", "ok mode apply"}},
		"broken sbatch":   {[]string{path(script("broken", "echo no licence; exit 3"), slurm)}, 1, []string{"fault sbatch", "no licence"}},
		"looping wrapper": {[]string{path(link, script("loop", `exec sbatch "$@"`), noSbatch)}, 1, []string{"fault sbatch", "calls gsub again"}},
		"old sbatch":      {[]string{path(script("old", "echo slurm 20.11.9"), slurm)}, 0, []string{"note sbatch", "Slurm 20.11.9; gsub is tested on"}},
		"lost slurm.conf": {[]string{"SLURM_CONF=/nonexistent"}, 1, []string{"fault controller SLURM_CONF=/nonexistent", "not asked for its version"}},

		"good rules":    {[]string{rules("good", "route = [{ id = 'r', to = ['cpu'] }]")}, 0, []string{"routes: 1", "suits the cluster"}},
		"lost rules":    {[]string{"GSUB_SITE=/nonexistent"}, 1, []string{"fault rules /nonexistent", "unset GSUB_SITE", "mode off"}},
		"broken rules":  {[]string{rules("broken", "routnig = true")}, 1, []string{"fault rules", "broken.toml:2", "mode off"}},
		"foreign rules": {[]string{rules("foreign", "route = [{ id = 'r', to = ['cpus'] }]")}, 1, []string{"fault rules", "foreign.toml:2", "cpus"}},
		"lost sbatch":   {[]string{rules("lost", "sbatch = '/nonexistent/sbatch'")}, 1, []string{"fault rules", "lost.toml:2", "is missing"}},

		"no cache": {[]string{"XDG_RUNTIME_DIR=/nonexistent", "XDG_CACHE_HOME=/nonexistent/cache", "TMPDIR=/nonexistent"}, 1, []string{"fault cache", "TMPDIR", "ok mode apply"}},

		"bashrc":        {[]string{"HOME=" + homeWith(".bashrc", `eval "$(gsub completion bash)"`)}, 0, []string{"ok completion bash"}},
		"comment":       {[]string{"HOME=" + homeWith(".zshrc", "# gsub completion zsh"), "SHELL=/bin/zsh", "FPATH="}, 0, []string{"note completion", ">> "}},
		"fish":          {[]string{"HOME=" + homeWith(".config/fish/completions/gsub.fish", ""), "SHELL=/bin/fish"}, 0, []string{"ok completion fish"}},
		"another shell": {[]string{"SHELL=/bin/tcsh"}, 0, []string{"none for tcsh"}},

		"link":              {[]string{path(link, slurm)}, 0, []string{"ok link", "ok sbatch " + slurm}},
		"link too late":     {[]string{path(slurm, link)}, 1, []string{"fault link", "export PATH=" + link}},
		"link after script": {[]string{path(script("site", "exec "+slurm+`/sbatch "$@"`), link, slurm)}, 0, []string{"note link the script"}},
		"dangling link":     {[]string{path(doctorLink(t, "sbatch", "/nonexistent/gsub"), slurm)}, 1, []string{"fault link", "ln -sf " + r.gsub}},

		"off":        {[]string{"GSUB_MODE=off"}, 0, []string{"mode off: GSUB_MODE"}},
		"advise":     {[]string{"GSUB_MODE=advise"}, 0, []string{"mode advise: GSUB_MODE"}},
		"bad mode":   {[]string{"GSUB_MODE=advice"}, 1, []string{"fault mode off: GSUB_MODE=advice"}},
		"no routing": {[]string{rules("routing", "routing = false")}, 0, []string{"turns routing and filling off"}},
		"no filling": {[]string{rules("filling", "filling = false")}, 0, []string{"turns filling off"}},
	} {
		t.Run(name, func(t *testing.T) { doctorSays(t, r, labtest.Options{Env: test.env}, test.code, test.phrases...) })
	}
	if jobs := r.queue(t, "%i", "--states=all"); len(jobs) > 0 {
		t.Errorf("the doctor submitted %v", jobs)
	}
}

func TestDoctorGivesUpOnASilentController(t *testing.T) {
	r := rigOf(t, lab.Config{NoNodes: true})
	doctorSays(t, r, labtest.Options{}, 0, "ok controller") // what this caches must not hide the fault
	if err := r.Freeze(); err != nil {
		t.Fatal(err)
	}
	doctorSays(t, r, labtest.Options{}, 1, "fault controller scontrol ping did not answer", "ok sbatch", "queries not tried", "mode off")
	if err := r.KillController(); err != nil {
		t.Fatal(err)
	}
	doctorSays(t, r, labtest.Options{}, 1, "fault controller", "whether slurmctld runs", "queries not tried")
}

func TestDoctorExplainsWhyAPluginMeansAdvice(t *testing.T) {
	r := rigOf(t, lab.Config{NoNodes: true, Extra: []string{"JobSubmitPlugins=lua"}, Files: map[string]string{
		"job_submit.lua": "function slurm_job_submit() return slurm.SUCCESS end\nfunction slurm_job_modify() return slurm.SUCCESS end\n"}})
	doctorSays(t, r, labtest.Options{}, 0, "mode advise: the site's job_submit plugin (lua)", "gsub site init")
	doctorSays(t, r, labtest.Options{Env: []string{"GSUB_SITE=" + r.write(t, "site.toml", "version = 1")}}, 0, "ok mode apply")
}

func TestDoctorNamesQueriesThatAreForbidden(t *testing.T) {
	labtest.RequireOrdinary(t)
	r := rigOf(t, lab.Config{NoNodes: true, Extra: []string{"PrivateData=jobs"}})
	doctorSays(t, r, labtest.Options{Ordinary: true}, 0, "note queries jobs: only your own")
	r = rigOf(t, lab.Config{NoNodes: true, Extra: []string{"PrivateData=nodes"}})
	doctorSays(t, r, labtest.Options{Ordinary: true}, 1, "fault queries", "out of PrivateData", "mode off")
}

func TestDoctorChecksAccounting(t *testing.T) {
	labtest.RequireOrdinary(t)
	r := rigOf(t, lab.Config{Layout: "qos", NoNodes: true})
	user := labtest.Options{Ordinary: true}
	doctorSays(t, r, user, 0, "ok queries accounting: limits, QOS and your accounts (physics)")

	dir := filepath.Dir(r.write(t, "closed/sacctmgr", "#!/bin/sh\nexit 1\n"))
	closed := labtest.Options{Ordinary: true, Env: []string{"PATH=" + dir + ":" + filepath.Join(r.Dir, "bin") + ":" + os.Getenv("PATH")}}
	doctorSays(t, r, closed, 0, "note queries accounting: limits only")

	r.MustRun(t, "sacctmgr", "-i", "delete", "user", r.Ordinary().Name)
	labtest.WaitFor(t, "the controller to refuse the user", func() bool {
		return r.RunWith(t, user, "sbatch", "--test-only", "--wrap=true").Code != 0
	})
	doctorSays(t, r, user, 1, "fault queries accounting: "+r.Ordinary().Name+" has no account")
}

// The commands are fakes, since the real ones would ask DNS for a controller.
func TestDoctorAsksOnceWithoutAConfiguration(t *testing.T) {
	for _, path := range []string{"/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf"} {
		if _, err := os.Stat(path); err == nil {
			t.Skip("this host has " + path)
		}
	}
	r := rig{labtest.Client(t), labtest.Gsub(t)}
	var dir string
	for _, name := range []string{"sbatch", "scontrol", "squeue", "sinfo", "sacctmgr"} {
		dir = filepath.Dir(r.write(t, "fake/"+name, "#!/bin/sh\necho "+name+` "$@" >>calls; echo no configuration source >&2; exit 1`))
	}
	rules := r.write(t, "site.toml", "version = 1\nrule = [{ id = 'a', default.comment = 'b' }]")
	got := r.Run(t, "env", "-u", "SLURM_CONF", "PATH="+dir, "GSUB_SITE="+rules, r.gsub, "doctor")
	doctorJudge(t, got, 1, "no configuration source", "gsub sees no slurm.conf", "not held against the cluster")
	if calls := r.read(t, "calls"); calls != "scontrol ping\n" {
		t.Errorf("the doctor ran:\n%s", calls)
	}
}

// That request crashes a controller older than 24.11 which has no accounting.
func TestNoVerbAsksForAssociationsWithoutAccounting(t *testing.T) {
	t.Parallel()
	for layout, wantsRequest := range map[string]bool{"mixed": false, "qos": true} {
		t.Run(layout, func(t *testing.T) {
			t.Parallel()
			r := rigOf(t, lab.Config{Layout: layout, NoNodes: true, SharedDatabase: true})
			r.MustRun(t, "sdiag", "-r")
			for _, verb := range []string{"doctor", "free", "why", "check -G1 --wrap true", "site audit", "site export lua"} {
				r.shell(t, "$GSUB "+verb)
			}
			requests := r.requests(t)
			if asked := requests["REQUEST_ASSOC_MGR_INFO"] > 0; asked != wantsRequest {
				t.Errorf("asked for associations: %t, want %t; the requests were %v", asked, wantsRequest, requests)
			}
		})
	}
}
