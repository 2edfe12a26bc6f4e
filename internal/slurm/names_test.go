package slurm

import (
	"strings"
	"testing"
)

func FuzzNames(f *testing.F) {
	f.Add("12\x1fPD\x1fa|b")
	f.Add("ReservationName=a b StartTime=1893456000 Nodes=n[1-2] Users=-root Accounts=(null) State=ACTIVE")
	f.Fuzz(func(t *testing.T, line string) {
		if j, ok := parseOwnJob(line); ok && !strings.HasSuffix(line, cellEnd+j.Name) {
			t.Errorf("%q gives the job name %q", line, j.Name)
		}
		if r, ok := parseReservation(line); ok && !strings.HasPrefix(line, "ReservationName="+r.Name) {
			t.Errorf("%q gives the reservation %q", line, r.Name)
		}
	})
}
