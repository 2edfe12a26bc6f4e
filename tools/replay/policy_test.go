package main

import (
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// A rival that silently did nothing would flatter gsub.
func TestLuaRouter(t *testing.T) {
	for _, tc := range []struct{ layout, field, cpuJob, gpuJob string }{
		{"mixed", "Partition", "cpu", "gpu"},
		{"single", "Features", "nogpu", "(null)"},
	} {
		c := labtest.Start(t, lab.Config{
			Layout: tc.layout, NoNodes: true,
			Extra: []string{"JobSubmitPlugins=lua"}, Files: map[string]string{"job_submit.lua": luaRouter},
		})
		for option, want := range map[string]string{"-c2": tc.cpuJob, "--gres=gpu:1": tc.gpuJob} {
			id := c.Run(t, "sbatch", "--hold", option, "--wrap", "true").JobID(t)
			if got := c.Job(t, id)[tc.field]; got != want {
				t.Errorf("on %s, %s gave %s=%s, want %s", tc.layout, option, tc.field, got, want)
			}
		}
	}
}
