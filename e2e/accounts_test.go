package e2e

import (
	"strings"
	"testing"

	"gsub/internal/lab/labtest"
)

func TestAccountsAndQOSAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	labtest.RequireOrdinary(t)
	r := startRig(t, "qos",
		"PartitionName=all Nodes=cpu[1-2],a[1-2] Default=YES DefaultTime=60 MaxTime=7-0", "PartitionName=cpu Default=NO",
		"PartitionName=spare Nodes=a[1-2] MaxCPUsPerNode=8 DefaultTime=60 MaxTime=7-0",
		"PartitionName=theirs Nodes=a[1-2] MaxCPUsPerNode=4 DenyAccounts=physics",
		"PartitionName=staff Nodes=a[1-2] MaxCPUsPerNode=4 AllowGroups=backup")
	r.MustRun(t, "sacctmgr", "-i", "add", "qos", "brief", "MaxWall=2:00:00", "Flags=DenyOnLimit")
	labtest.WaitFor(t, "the controller to learn the QOS", func() bool {
		return r.Run(t, "scontrol", "update", "PartitionName=spare", "QOS=brief").Code == 0
	})
	opts := labtest.Options{Ordinary: true}
	for options, want := range map[string]string{
		"": "--partition=cpu,spare", "-t 3:00:00": "--partition=cpu", "-p cpu,gpu": "--partition=cpu",
		"-G1 -c2": "--partition=gpu --exclude=h1", // the default has no H100
	} {
		args := append(strings.Fields(options), "-o", "/dev/null", "--wrap", "true")
		if got := r.check(t, opts, args...).added(); got != want {
			t.Errorf("%q: added %q, want %q", options, got, want)
		}
		r.WaitState(t, r.RunWith(t, opts, r.gsub, args...).JobID(t), "COMPLETED")
	}
	for _, c := range []struct{ options, id, says string }{
		{"-p gpu", "gpu-partition-no-gpu", "QOS gpu"}, {"-p spare -t 3:00:00", "never-fits", "QOS brief"},
		{"-p biology", "no-access", "physics"}, {"-p staff", "no-access", "backup"}, {"-q brief", "no-access", "normal"},
		{"-A biology", "no-access", "biology"}, {"-A phisics", "unknown-name", "phisics"}, {"-q nope", "unknown-name", "nope"},
	} {
		args := append(strings.Fields(c.options), "--wrap", "true")
		if f := r.check(t, opts, args...).finding(c.id); f == nil || f.Level != "error" || !strings.Contains(f.Message, c.says) {
			t.Errorf("%s: got %+v, want %s about %s", c.options, f, c.id, c.says)
		}
		result := r.RunWith(t, opts, r.gsub, args...)
		if result.Code == 0 && result.Stderr != "" {
			t.Errorf("%s: accepted, yet a program read %q", c.options, result.Stderr)
		}
	}
	if waiting, all := r.awaitRest(t), r.queue(t, "%i", "-t", "CD"); len(all) != 4 {
		t.Errorf("jobs %v ran and %v wait; want only the four good ones to run", all, waiting)
	}
}

func TestRequestsThatTheQOSClusterRefusesWork(t *testing.T) {
	t.Parallel()
	labtest.RequireOrdinary(t)
	r := startRig(t, "qos")
	opts := labtest.Options{Ordinary: true}
	for _, options := range []string{"-p cpu,gpu", "-G1"} {
		args := append(strings.Fields(options), "-o", "/dev/null", "--wrap", "srun true")
		if plain := r.RunWith(t, opts, "sbatch", args...); plain.Code == 0 {
			t.Errorf("sbatch accepts %s, so this proves nothing", options)
		}
		r.WaitState(t, r.RunWith(t, opts, r.gsub, args...).JobID(t), "COMPLETED")
	}
}
