package slurm

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// date reads TZ through the C library, as Slurm's commands do.
func TestAZoneIsThatOfTheCLibrary(t *testing.T) {
	for _, tz := range []string{
		"JST-9", ":JST-9", "UTC0", "UTC+3", "<+0530>-5:30", "CET-1CEST,M3.5.0,M10.5.0/3",
		"AEST-10AEDT,M10.1.0,M4.1.0/3", "Not/A_Zone",
	} {
		for _, month := range []time.Month{time.January, time.July} {
			at := time.Date(2026, month, 15, 12, 0, 0, 0, time.UTC)
			date := exec.Command("date", "-d", "@"+strconv.FormatInt(at.Unix(), 10), "+%F %T")
			date.Env = []string{"TZ=" + tz}
			want, err := date.Output()
			if err != nil {
				t.Fatal(err)
			}
			if got := at.In(Zone(tz, time.UTC)).Format(time.DateTime); got != strings.TrimSpace(string(want)) {
				t.Errorf("TZ=%s: %s, want %s", tz, got, want)
			}
		}
	}
}

func TestAZoneThatGoKnowsIsKept(t *testing.T) {
	known := time.FixedZone("Etc/GMT+5", -5*3600)
	if got := Zone("Etc/GMT+5", known); got != known {
		t.Errorf("got %v", got)
	}
}
