// Peak stands in for sbatch to learn gsub's peak memory. The kernel carries that figure across exec, and the real
// sbatch would bury it under its own, while this program is far smaller than gsub. It writes the figure,
// in KiB, to the file that BENCH_PEAK names, and then becomes BENCH_SBATCH.
package main

import (
	"os"
	"strconv"
	"syscall"
)

func main() {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	if err == nil {
		err = os.WriteFile(os.Getenv("BENCH_PEAK"), strconv.AppendInt(nil, usage.Maxrss, 10), 0o644)
	}
	if err == nil {
		err = syscall.Exec(os.Getenv("BENCH_SBATCH"), os.Args, os.Environ())
	}
	_, _ = os.Stderr.WriteString("peak: " + err.Error() + "\n")
	os.Exit(1)
}
