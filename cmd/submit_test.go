package cmd

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gsub/cmd/internal/app"
	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// TestMain lets the test binary stand in for gsub: as it is, with another defaults file,
// or with a bug, before or after it has made its plan.
func TestMain(m *testing.M) {
	if path := os.Getenv("GSUB_TEST_DEFAULTS"); path != "" {
		app.DefaultsPath = func() string { return path }
		os.Exit(Main(os.Args))
	}
	switch os.Getenv("GSUB_TEST_PANIC") {
	case "early":
		os.Exit(standIn(app.ThisProcess(), job.Sbatch, os.Args[1:], func(*submission) { panic("a bug") }))
	case "late":
		os.Exit(standIn(app.ThisProcess(), job.Sbatch, os.Args[1:], func(s *submission) {
			s.prepare()
			panic("a bug")
		}))
	}
	testscript.Main(m, map[string]func(){"gsub": func() { os.Exit(Main(os.Args)) }})
}

func TestAPanicCostsNoJob(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "mixed", NoNodes: true})
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	const script = "#!/bin/sh\n#SBATCH -H -G1\ntrue\n"
	for _, when := range []string{"early", "late"} {
		opts := labtest.Options{Stdin: strings.NewReader(script), Env: []string{"GSUB_TEST_PANIC=" + when, "GSUB_VERBOSE=1"}}
		result := c.RunWith(t, opts, self, "--gsub-skip=fill")
		id := result.JobID(t)
		if c.Job(t, id)["Partition"] != "all" || c.MustRun(t, "scontrol", "write", "batch_script", id, "-") != script ||
			!strings.Contains(result.Stderr, "submitting unchanged: internal error: a bug") {
			t.Errorf("%s: %+v", when, result)
		}
	}
	if jobs := strings.Fields(c.MustRun(t, "squeue", "-ho", "%i")); len(jobs) != 2 {
		t.Errorf("the queue holds %v", jobs)
	}
}
