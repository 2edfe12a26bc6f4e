package vacancy_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
	"gsub/advise/vacancy"
	"gsub/site"
)

func available(in advise.Input) []vacancy.Availability {
	return vacancy.Count(in.Cluster, cmp.Or(in.Rules, &site.Rules{}), in.Request)
}

func TestWhichPartitionsFreeLists(t *testing.T) {
	advisetest.Table{Conf: advisetest.Lends + "PartitionName=secret Nodes=c1 Hidden=YES"}.Shows(t, func(in advise.Input) string {
		var names []string
		for _, a := range available(in) {
			switch name := a.Fit.Partition.Name; {
			case !a.Fit.OK():
				names = append(names, name+"(never)")
			case a.Leftover:
				names = append(names, name+"(leftover)")
			default:
				names = append(names, name)
			}
		}
		return strings.Join(names, " ")
	}, []advisetest.Row{
		{"", "", "all cpu gpu spare(leftover)"},
		{"", "-c17", "all cpu(never) gpu spare(never)"},
		{"", "-p secret,cpu", "secret cpu"},
	})
}

func TestFreeCPUs(t *testing.T) {
	advisetest.Table{Conf: advisetest.Lends}.Shows(t, func(in advise.Input) string {
		a := available(in)[0]
		return fmt.Sprintf("%d of %d free, %d down; %d of %d nodes down", a.FreeCPUs, a.CPUs, a.DownCPUs, a.NodesDown, a.Nodes)
	}, []advisetest.Row{
		{"", "-p cpu", "32 of 32 free, 0 down; 0 of 2 nodes down"},
		{"NodeName=c[1-2] CPUAlloc=5", "-p cpu", "22 of 32 free, 0 down; 0 of 2 nodes down"},
		{"NodeName=c1 CPUAlloc=6 State=DOWN", "-p cpu", "16 of 32 free, 10 down; 1 of 2 nodes down"},
		{"NodeName=c[1-2] State=RESERVED", "-p cpu", "0 of 32 free, 32 down; 2 of 2 nodes down"},
		{"", "-p spare", "16 of 16 free, ..."},
		{"NodeName=g1 CPUAlloc=30", "-p spare", "10 of 16 free, ..."},
		{"NodeName=g1 CPUAlloc=5 Held=spare=5", "-p spare", "11 of 16 free, ..."},
	})
}

func TestFreeGPUs(t *testing.T) {
	advisetest.Table{}.Shows(t, func(in advise.Input) (text string) {
		for _, c := range available(in)[0].GPUs {
			text += fmt.Sprintf("%s: %d = %d used + %d usable + %d stranded + %d down;", c.Type, c.Total, c.InUse, c.Usable, c.Stranded, c.Down)
		}
		return text
	}, []advisetest.Row{
		{"", "-p cpu", ""},
		{"", "-p gpu", "a100: 8 = 0 used + 8 usable + 0 stranded + 0 down;"},
		{"NodeName=g[1-2] CPUAlloc=29 GresUsed=1", "-p gpu", "a100: 8 = 2 used + 6 usable + 0 stranded + 0 down;"},
		{"NodeName=g[1-2] CPUAlloc=30 GresUsed=1", "-p gpu", "a100: 8 = 2 used + 4 usable + 2 stranded + 0 down;"},
		{"NodeName=g1 CPUAlloc=32 BorrowedCPUs=3", "-p gpu", "a100: 8 = 0 used + 7 usable + 1 stranded + 0 down;"},
		{"NodeName=g1 AllocMem=128G BorrowedMem=2G", "-p gpu", "a100: 8 = 0 used + 6 usable + 2 stranded + 0 down;"},
		{"NodeName=g1 AllocMem=127G", "-p gpu", "a100: 8 = 0 used + 5 usable + 3 stranded + 0 down;"},
		{"NodeName=g1 AllocMem=127G CPUAlloc=30", "-p gpu", "a100: 8 = 0 used + 5 usable + 3 stranded + 0 down;"},
		{"NodeName=g1 AllocMem=128G; SelectTypeParameters=CR_Core", "-p gpu", "a100: 8 = 0 used + 8 usable + 0 stranded + 0 down;"},
		{"NodeName=g[1-2] State=DOWN GresUsed=1", "-p gpu", "a100: 8 = 2 used + 0 usable + 0 stranded + 6 down;"},
		{"NodeName=g[1-2] Gres=gpu:t4:1,nic:1,gpu:a100:1 CPUAlloc=31", "-p gpu",
			"a100: 2 = 0 used + 0 usable + 2 stranded + 0 down;t4: 2 = 0 used + 2 usable + 0 stranded + 0 down;"},
	})
}

func TestTheLargestJobThatFitsNow(t *testing.T) {
	advisetest.Table{}.Shows(t, func(in advise.Input) string {
		a := available(in)[0]
		size := a.Largest(nil)
		if len(a.GPUs) > 0 {
			size = a.Largest(&a.GPUs[0])
		}
		return fmt.Sprintf("-G%d -c%d --mem=%v", size.GPUs, size.CPUs, size.Memory)
	}, []advisetest.Row{
		{"", "-p cpu", "-G0 -c16 --mem=64G"},
		{"NodeName=c1 CPUAlloc=10; NodeName=c2 CPUAlloc=4 AllocMem=60G", "-p cpu", "-G0 -c12 --mem=4G"},
		{"NodeName=c1 CPUAlloc=10", "-p cpu -x c2", "-G0 -c6 --mem=64G"},
		{"NodeName=c[1-2] CPUAlloc=16", "-p cpu", "-G0 -c0 --mem=0M"},
		{"NodeName=c[1-2] AllocMem=65500", "-p cpu", "-G0 -c0 --mem=0M"},
		{"SelectTypeParameters=CR_Core", "-p cpu", "-G0 -c16 --mem=0M"},
		{"QOSName=normal MaxTRESPerJob=cpu=6", "-p cpu", "-G0 -c6 --mem=64G"},
		{"NodeName=g1 CPUAlloc=30 GresUsed=1; NodeName=g2 GresUsed=2", "-p gpu", "-G3 -c2 --mem=128G"},
	})
}
