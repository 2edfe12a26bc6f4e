package release

// Quirks of scontrol update, for a job that waits.
var (
	UpdateKeepsGPUType  = Quirk{0, 2405, "run on 22.05, gone in 24.11: with another type of GPU, it gets BadConstraints"}
	UpdateKeepsGPUsCPUs = Quirk{0, 2511, "run on 22.05 and 24.11: with other GPUs, --cpus-per-gpu keeps its old total"}
)

// LogNamesRestarts is a quirk of the names of logs.
var LogNamesRestarts = Quirk{2511, 0, "run on 26.05, absent in 24.11: --output takes %r and %S"}
