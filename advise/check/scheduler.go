package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

// scheduler is another scheduler than Slurm, as far as its scripts show it.
type scheduler struct {
	prefix string
	// effect says what sbatch does with its lines.
	effect string
	// options gives Slurm's option for each that has the same value. The others are left to translate.
	options   map[string]string
	translate func(option string, values []string) []string
	// variables gives Slurm's variable for each of its own.
	variables [][2]string
}

// schedulers are in the order in which sbatch prefers them.
func schedulers() []scheduler {
	return []scheduler{{
		prefix: "#BSUB",
		effect: "the script is written for LSF: sbatch obeys only the #BSUB options -J, -o, -e, -q, -n, -W, -M, -m, -x " +
			"and -cwd, refuses any other, and reads -W 4:00 as 4 minutes",
		options: map[string]string{
			"-q": "partition", "-n": "ntasks", "-P": "account", "-u": "mail-user", "-o": "output", "-e": "error",
		},
		translate: lsfOption,
		variables: [][2]string{{"LSB_JOBINDEX", "SLURM_ARRAY_TASK_ID"}, {"LSB_JOBID", "SLURM_JOB_ID"},
			{"LS_SUBCWD", "SLURM_SUBMIT_DIR"}},
	}, {
		prefix: "#PBS",
		effect: "the script is written for PBS: sbatch obeys most #PBS lines, even over #SBATCH, " +
			"but silently drops ngpus, pmem and vmem",
		options: map[string]string{
			"-N": "job-name", "-q": "partition", "-A": "account", "-M": "mail-user", "-o": "output", "-e": "error",
			"-J": "array", "-t": "array",
		},
		translate: pbsOption,
		variables: [][2]string{{"PBS_O_WORKDIR", "SLURM_SUBMIT_DIR"}, {"PBS_ARRAYID", "SLURM_ARRAY_TASK_ID"},
			{"PBS_ARRAY_INDEX", "SLURM_ARRAY_TASK_ID"}, {"PBS_JOBID", "SLURM_JOB_ID"}, {"PBS_NP", "SLURM_NTASKS"}},
	}, {
		prefix: "#$",
		effect: "the script is written for Grid Engine: sbatch ignores every #$ line, " +
			"so the job gets none of what they ask",
		options: map[string]string{
			"-N": "job-name", "-q": "partition", "-P": "account", "-M": "mail-user", "-o": "output", "-e": "error",
			"-t": "array", "-wd": "chdir",
		},
		translate: gridEngineOption,
		variables: [][2]string{{"SGE_TASK_ID", "SLURM_ARRAY_TASK_ID"}, {"NSLOTS", "SLURM_CPUS_PER_TASK"},
			{"JOB_ID", "SLURM_JOB_ID"}, {"SGE_O_WORKDIR", "SLURM_SUBMIT_DIR"}},
	}}
}

func otherSchedulerCheck() Check {
	return Check{
		ID: "other-scheduler", Level: site.Warn, run: otherScheduler,
		Summary: "the script has directives for PBS, LSF or Grid Engine",
		Explanation: "sbatch translates some #PBS and #BSUB lines, ignores #$ lines, and sets none of those schedulers' " +
			"variables. gsub gives Slurm's words for the common ones, and changes no job whose #PBS or #BSUB lines " +
			"sbatch obeys. To keep such lines beside #SBATCH ones, add '#SBATCH --ignore-pbs'.",
		Example: Example{Script: "#$ -pe smp 8\n#$ -l h_rt=4:00:00\n./sim"},
	}
}

func otherScheduler(j *Job) []Finding {
	if j.Brief || j.Request.Command != job.Sbatch {
		return nil
	}
	for _, other := range schedulers() {
		isObeyed := other.prefix != "#$" && !j.Request.Has("ignore-pbs")
		first, options := other.read(j)
		missing := slices.DeleteFunc(slices.Clone(options), func(option string) bool { return isCovered(j, option) })
		// A script may be written for two schedulers at once.
		isPortable := len(missing) == 0 && strings.Contains(j.Request.Script.Text, "\n#SBATCH")
		if first == 0 || (!isObeyed && (isPortable || other.prefix != "#$")) {
			continue
		}
		return []Finding{{Origin: scriptLine(j, first), Message: other.effect, Fix: other.advice(j, missing)}}
	}
	return nil
}

// isCovered reports whether the request has an option, or another for the same thing.
func isCovered(j *Job, option string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(option, "--"), "=")
	switch {
	case strings.HasPrefix(name, "mem"):
		return j.Request.Has("mem", "mem-per-cpu", "mem-per-gpu")
	case name == "gres" || name == "gpus-per-node":
		return j.Request.WantsGPU()
	case name == "cpus-per-task" || strings.HasPrefix(name, "ntasks"):
		return j.Request.Has("cpus-per-task", "cpus-per-gpu", "ntasks", "ntasks-per-node")
	default:
		return j.Request.Has(name)
	}
}

// read returns the number of the script's first line for the scheduler, and Slurm's options for those that it knows.
func (s scheduler) read(j *Job) (first int, options []string) {
	const most = 30
	for number, line := range headerLines(j) {
		rest, found := strings.CutPrefix(line, s.prefix)
		rest, _, _ = strings.Cut(rest, "#")
		words := strings.Fields(rest)
		if !found || len(words) == 0 || !strings.HasPrefix(words[0], "-") || len(options) >= most {
			continue
		}
		if first == 0 {
			first = number
		}
		for len(words) > 0 {
			length := 1
			for length < len(words) && !strings.HasPrefix(words[length], "-") {
				length++
			}
			options = append(options, s.slurmOptions(words[0], words[1:length])...)
			words = words[length:]
		}
	}
	return first, options
}

func (s scheduler) slurmOptions(option string, values []string) []string {
	if len(values) == 0 {
		return nil
	}
	for i := range values {
		values[i] = strings.Trim(values[i], `"'`)
	}
	if name := s.options[option]; name != "" {
		patterns := strings.NewReplacer("%J", "%j", "%I", "%a", "$JOB_ID", "%j", "$TASK_ID", "%a", "$JOB_NAME", "%x")
		return []string{"--" + name + "=" + patterns.Replace(values[0])}
	}
	return s.translate(option, values)
}

func (s scheduler) advice(j *Job, options []string) string {
	var variables []string
	for _, pair := range s.variables {
		text := j.Request.Script.Text
		if strings.Contains(text, "$"+pair[0]) || strings.Contains(text, "${"+pair[0]) {
			variables = append(variables, fmt.Sprintf("$%s for $%s", pair[1], pair[0]))
		}
	}
	advice := "replace the " + s.prefix + " lines"
	if len(variables) > 0 {
		advice = "write " + phrase.SomeOf(variables, "and") + ", and " + advice
	}
	if len(options) == 0 {
		return advice + " with #SBATCH ones"
	}
	return advice + " with: #SBATCH " + shellWords(options)
}

func pbsOption(option string, values []string) []string {
	if option != "-l" {
		return nil
	}
	return pbsResources(values[0])
}

// pbsResources translates a list such as nodes=2:ppn=4,walltime=1:00:00.
func pbsResources(list string) []string {
	names := map[string]string{
		"nodes": "nodes", "select": "nodes", "ppn": "ntasks-per-node", "mpiprocs": "ntasks-per-node",
		"ncpus": "cpus-per-task", "gpus": "gpus-per-node", "ngpus": "gpus-per-node", "walltime": "time",
		"mem": "mem", "pmem": "mem-per-cpu",
	}
	// With mpiprocs, ncpus counts the CPUs of all of a node's tasks.
	if strings.Contains(list, "mpiprocs=") {
		names["ncpus"], names["ompthreads"] = "", "cpus-per-task"
	}
	var options []string
	for item := range strings.SplitSeq(list, ",") {
		parts := strings.Split(item, ":")
		if strings.HasPrefix(item, "walltime=") {
			parts = []string{item}
		}
		for _, part := range parts {
			if key, value, _ := strings.Cut(part, "="); names[key] != "" {
				options = append(options, slurmOption(names[key], value))
			}
		}
	}
	return options
}

// slurmOption writes a size or a time as Slurm does. For PBS and Grid Engine, the last number of a time is seconds.
func slurmOption(name, value string) string {
	switch seconds, err := strconv.Atoi(value); {
	case name == "time" && err == nil:
		value = job.Minutes((seconds + 59) / 60).String()
	case strings.HasPrefix(name, "mem"):
		if size, err := job.ParseHumanSize(value); err == nil {
			value = size.String()
		}
	}
	return "--" + name + "=" + value
}

func gridEngineOption(option string, values []string) []string {
	if option == "-pe" && len(values) > 1 {
		most := values[1][strings.LastIndexByte(values[1], '-')+1:]
		if strings.Contains(values[0], "mpi") || strings.Contains(values[0], "orte") {
			return []string{"--ntasks=" + most}
		}
		return []string{"--cpus-per-task=" + most}
	}
	names := map[string]string{
		"h_rt": "time", "h_vmem": "mem-per-cpu", "mem_free": "mem-per-cpu", "h_data": "mem-per-cpu", "gpu": "gpus-per-node",
	}
	var options []string
	for item := range strings.SplitSeq(values[0], ",") {
		if key, value, _ := strings.Cut(item, "="); option == "-l" && names[key] != "" {
			options = append(options, slurmOption(names[key], value))
		}
	}
	return options
}

func lsfOption(option string, values []string) []string {
	value := values[0]
	switch option {
	case "-W": // hours and minutes, or minutes alone
		if strings.Contains(value, ":") {
			value += ":00"
		}
		return []string{"--time=" + value}
	case "-J":
		name, indexes, isArray := strings.Cut(value, "[")
		if isArray {
			return []string{"--job-name=" + name, "--array=" + strings.Replace(indexes, "]", "", 1)}
		}
		return []string{"--job-name=" + name}
	case "-gpu":
		if count, found := strings.CutPrefix(value, "num="); found {
			count, _, _ = strings.Cut(count, ":")
			return []string{"--gpus-per-node=" + count}
		}
	case "-R":
		if strings.Contains(strings.Join(values, " "), "span[hosts=1]") {
			return []string{"--nodes=1"}
		}
	}
	return nil
}
