// Package doctor is gsub doctor: it checks that gsub can do its work on this host.
package doctor

import (
	"fmt"
	"os"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/ui"
	"gsub/internal/cluster"
)

// health is how one part of the setup stands.
type health string

const (
	healthy health = "ok"
	notable health = "note" // gsub works, but could do more
	faulty  health = "fault"
)

// diagnosis is one line of the doctor's report.
type diagnosis struct {
	health health
	text   string
	remedy string // every fault has one
}

func fine(format string, args ...any) diagnosis {
	return diagnosis{health: healthy, text: fmt.Sprintf(format, args...)}
}

// doctor holds what one examination learns for the next.
type doctor struct {
	*app.Setup
	executable string
	// configured is set once Slurm is known to have a configuration. Without one, each of its commands asks DNS.
	configured bool
	answers    bool // the controller does
	snapshot   *cluster.Snapshot
}

// Report is the JSON of gsub doctor.
type Report struct {
	Version    int      `json:"version"`
	Gsub       string   `json:"gsub"`
	Executable string   `json:"executable"`
	Works      bool     `json:"works"` // no check found a fault
	Checks     []Result `json:"checks"`
}

// Result is one line of the report.
type Result struct {
	Part    string `json:"part"`
	Status  health `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// part is one thing that the doctor examines.
type part struct {
	name  string
	check func() []diagnosis
}

// parts are in the order in which each needs the ones before.
func (d *doctor) parts() []part {
	return []part{
		{"controller", d.checkController},
		{"sbatch", d.checkSbatch},
		{"queries", d.checkQueries},
		{"settings", d.checkSettings},
		{"rules", d.checkRulesFile},
		{"lua", d.checkExport},
		{"cache", d.checkCache},
		{"completion", d.checkCompletion},
		{"link", d.checkLink},
		{"mode", d.checkMode},
	}
}

// Run examines the setup. A person gets each result as it comes, since a silent controller takes seconds.
func Run(setup *app.Setup, asJSON bool) error {
	d := &doctor{Setup: setup}
	d.executable, _ = os.Executable()
	report := Report{Version: ui.JSONVersion, Gsub: app.Version(), Executable: d.executable, Works: true}
	if !asJSON {
		d.Stdout.Line("gsub %s at %s", report.Gsub, report.Executable)
	}
	for _, part := range d.parts() {
		for _, found := range part.check() {
			result := Result{part.name, found.health, found.text, found.remedy}
			report.Checks = append(report.Checks, result)
			report.Works = report.Works && result.Status != faulty
			if !asJSON {
				printResult(d.Stdout, result)
			}
		}
	}
	if asJSON {
		if err := d.Stdout.JSON(report); err != nil {
			return err
		}
	}
	if !report.Works {
		return app.ExitStatus(app.ExitProblem)
	}
	return nil
}

func printResult(s ui.Screen, result Result) {
	const statusWidth, partWidth, longestMessage = 5, 10, 600
	const margin = statusWidth + 1 + partWidth + 1
	tones := map[health]ui.Tone{healthy: ui.Green, notable: ui.Yellow, faulty: ui.Red}
	head := ui.Pad(s.Paint(tones[result.Status], string(result.Status)), statusWidth) + " " + ui.Painted(result.Part)
	for _, line := range ui.Fold(ui.Shorten(result.Message, longestMessage), s.Width()-margin) {
		s.Line("%s%s", ui.Pad(head, margin), line)
		head = ""
	}
	if result.Fix != "" {
		s.Hanging(ui.Pad("", margin)+"fix:", margin+len("fix: "), result.Fix, "")
	}
}
