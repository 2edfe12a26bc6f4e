package job

import (
	"math"
	"strings"

	"gsub/internal/release"
)

// anyTasksPerCore is what --hint=multithread asks for.
const anyTasksPerCore = math.MaxUint16

// settleHint follows validate_hint_option: --hint gives way to the options that it stands for.
func (d *derivation) settleHint() {
	if hint, ok := d.Options["hint"]; ok {
		switch {
		case d.stated("ntasks-per-core", "threads-per-core", "extra-node-info"),
			d.Slurm.Has(release.HintYieldsToSockets) && d.stated("cores-per-socket", "sockets-per-node"),
			d.inherited("hint") && d.inherited("threads-per-core"):
			d.drop("hint")
		case d.stated("hint"):
			d.drop("threads-per-core")
			// Before 25.11 this voids even a stated --sockets-per-node or --cores-per-socket.
			d.SocketsPerNode, d.CoresPerSocket, d.ThreadsPerCore = 0, 0, 0
			fallthrough
		default:
			d.report(hint, d.readHint(hint.Value))
		}
	}
	if d.TasksPerCore == anyTasksPerCore {
		d.TasksPerCore = 0
		if d.ThreadsPerCore > 0 {
			d.giveUp("its --hint turns threads both on and off")
		}
	}
	if d.Slurm.Has(release.TasksPerCoreChecked) && d.ThreadsPerCore > 0 && d.TasksPerCore > d.ThreadsPerCore {
		d.clashInCounts("put more tasks on a core than it has threads",
			"ntasks-per-core", "threads-per-core", "extra-node-info")
	}
}

func (d *derivation) readHint(text string) *flaw {
	for word := range strings.SplitSeq(strings.ReplaceAll(lowerASCII(text), ";", ","), ",") {
		switch word {
		case "compute_bound":
			d.SocketsPerNode, d.CoresPerSocket, d.ThreadsPerCore = 0, 0, 1
		case "memory_bound":
			d.CoresPerSocket, d.ThreadsPerCore = 1, 1
		case "multithread":
			d.ThreadsPerCore, d.TasksPerCore = 0, anyTasksPerCore
		case "nomultithread":
			d.ThreadsPerCore = 1
		case "help":
			return unclear("only prints help")
		default:
			return refused("is not one of compute_bound, memory_bound, multithread, nomultithread")
		}
	}
	return nil
}
