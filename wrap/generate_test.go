package wrap

import (
	"math/rand/v2"
	"strings"
)

// values gives, for an option, the values to try: the usual ones, then after "||" the odd and the bad.
func values(name string) (usual, odd []string) {
	list := "a|b-1|x y|it's|a#b|a\\b|\"q\"|$USER|a=b,c|--hold|-p||:x|hetjob|é|--| "
	switch name {
	case "cpus-per-task", "cpus-per-gpu", "mincpus", "ntasks", "ntasks-per-core", "ntasks-per-gpu", "ntasks-per-node",
		"ntasks-per-socket", "ntasks-per-tres", "tasks-per-node", "sockets-per-node", "cores-per-socket",
		"threads-per-core", "thread-spec", "core-spec", "segment", "resv-ports":
		list = "1|2|3|4|8||010|+2| 3|3 |0|-1|2x|1k|1.5|0x2|$N|70000|2147483647|99999999999999999999|"
	case "nodes":
		list = "1|2|4|1-2|2-8||0|2-0|-3|3-|4-2|1,2|2,4-6|1-6:2|2:2|1k|2 |x|1-x|1,x|1-2-3|" // not 99999999999, on which 22.05 spins for minutes
	case "extra-node-info":
		list = "2|1:6|2:2:2|*:4|*:*:1||::2|*|1-2|0|x|2:y|1k|1:2:3:4|"
	case "time", "time-min", "delay-boot":
		list = "5|1:30|4:00:00|1-2|2-0:30|1-00:00:01|0||-1|infinite|UNLIMITED|90:90|5-|-5|1h|1:|:5|1-:5|1:2-3|1:2:3:4|1.5| 5|99999999|"
	case "mem", "mem-per-cpu", "mem-per-gpu", "tmp":
		list = "100|4G|4gb|2048M|0|1T||1K|1025kb|+5| 5|1.5G|4GiB|4 G|G|-1|4B|1P|99999999999999T|"
	case "gres":
		list = "gpu|gpu:2|gpu:a100:1|none|gpu:0|shard:2|gpu:1,mps:5||NONE|gres/gpu:2|gres:gpu:2|gpu=2|gpu:1,|x,gpu|gpu:|"
	case "gpus", "gpus-per-node", "gpus-per-socket", "gpus-per-task":
		list = "1|2|a100:2|0||a100|a100=1|a100:1,v100:1|1k|:|"
	case "tres-per-task":
		list = "cpu=2|cpu:4|gres/gpu=1|gres/gpu:a100=2|cpu=3,gres/gpu:1|gres:gpu:1|license/x=1||cpu=0|cpu|mem=1|cpu=1,node=1|gpu:1|gres/gpu|"
	case "exclusive":
		list = "user|mcs|USER||topo|exclusive|oversubscribe|allocation|1|yes|"
	case "hint":
		list = "nomultithread|multithread|compute_bound|memory_bound||NoMultithread|compute_bound,multithread|multithread,nomultithread|x|"
	case "partition":
		list = "cpu|gpu|cpu,gpu||=cpu|,|a b|"
	case "nodelist", "exclude":
		list = "a1|a[1-2]|a1,v[1-2],a1||./hosts|a[|"
	case "chdir":
		list = "/tmp|sub||sub/../sub|./sub"
	case "distribution":
		list = "block|cyclic|block:cyclic|*:fcyclic:*|plane=2|cyclic,pack||fcyclic|plane|plane=0|arbitrary|pack|block:x|x|"
	case "mail-type":
		list = "ALL|begin,end|none|FAIL,x||x|START|begin end|"
	case "begin", "deadline":
		list = "now+1hour|now+60|16:00|2099-01-02T03:04|2099-01-02|tomorrow|now+2days||4:00pm|12/31|123130|12.31.30|12/31/30-16:00|now+1h|25:00|$T|x|"
	case "signal":
		list = "USR1|B:USR1@60|SIGTERM@5|R:10|BR:xcpu||USR3|B:|0|TERM@x|TERM@70000|TERM@|CHLD|SIGSEGV|"
	case "gres-flags":
		list = "enforce-binding|disable-binding||enforce-binding,disable-binding|multiple-tasks-per-sharing|one-task-per-sharing|x|"
	case "gpu-bind":
		list = "closest|none|verbose,single:1|per_task:2|map_gpu:0,1*2|mask_gpu:0x3,0xC||map_gpu:|x|"
	case "gpu-freq":
		list = "high|1200|memory=low,medium|verbose,low||x|"
	case "cpu-freq":
		list = "high|2000000|Performance|ondemand|highm1||0|low-high|x|"
	case "mem-bind":
		list = "local|none|verbose,local|map_mem:0,1|prefer|q||rank|mask_mem:0x1|x|"
	case "acctg-freq":
		list = "30|task=1|energy=5,network=0||x|task=|"
	case "profile":
		list = "all|none|task,energy|Lustre||x|"
	case "open-mode":
		list = "append|truncate|A||x|"
	case "kill-on-invalid-dep":
		list = "yes|no|YES||1|"
	case "wait-all-nodes", "oom-kill-step":
		list = "0|1||2|yes|-1|"
	case "nice", "priority":
		list = "5|100|0||-5|TOP|x|2147483645|2147483646|4294967294|"
	case "no-kill":
		list = "off|no|set||1|"
	case "requeue":
		list = "expedite||x|"
	case "get-user-env":
		list = "10|5L|s||x|"
	case "switches":
		list = "1|2@10:00||0|1@x|x|"
	case "mem-update":
		list = "10@5||10|0@5|10@0|10@x|"
	case "power":
		list = "level||x"
	}
	before, after, _ := strings.Cut(list, "||")
	return strings.Split(before, "|"), strings.Split(after, "|")
}

// families are options that bear on one another. A request draws most of its options from one.
func families() []string {
	return []string{
		"mem mem-per-cpu mem-per-gpu time time-min partition",
		"cpus-per-task cpus-per-gpu tres-per-task gpus-per-task mincpus",
		"hint threads-per-core ntasks-per-core extra-node-info sockets-per-node cores-per-socket nodes",
		"nodes ntasks ntasks-per-node tasks-per-node nodelist distribution segment",
		"ntasks-per-gpu ntasks-per-tres ntasks-per-node tasks-per-node gpus-per-task gpus-per-socket tres-per-task",
		"gres gpus gpus-per-node gpus-per-socket",
		"exclusive oversubscribe overcommit core-spec thread-spec hold no-kill",
		"job-name comment constraint account qos exclude chdir",
	}
}

// A generator makes requests that are mostly valid, in every spelling and from every source.
type generator struct {
	*rand.Rand
	specs    []Spec // of all releases, so that some are unknown to the one under test
	defaults bool
}

func pick[T any](g generator, list ...T) T { return list[g.IntN(len(list))] }

func (g generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g generator) sample() sample {
	s := sample{Env: map[string]string{}, Script: "#!/bin/sh\n"}
	family := strings.Fields(pick(g, families()...))
	for range 1 + g.IntN(5) {
		spec, _ := Grammar{}.named(pick(g, family...))
		if g.chance(30) {
			spec = pick(g, g.specs...)
		}
		usual, odd := values(spec.Name)
		value := pick(g, usual...)
		if g.chance(12) {
			value = pick(g, odd...)
		}
		g.place(&s, spec, value)
	}
	if g.chance(10) {
		s.Script += pick(g, "true\n#SBATCH -c3\n", " #SBATCH -c3\n", "#SBATCH -J\n", "#SBATCH --\n", "#SBATCH stray\n", "#SBATCH -\n",
			"#SBATCH hetjob\n#SBATCH -c3\n", "#PBS -q x\n", "\u00a0\n#SBATCH -c3\n", "#SBATCH -J 'a\n", "\r\n", "#GSUB off\n")
	}
	s.Script += "true\n"
	switch n := g.IntN(20); n {
	case 0:
		s.Stdin = true
	case 1:
		s.Argv = append(s.Argv, "--wrap", "true")
	case 2:
		s.Argv = append(s.Argv, "--", "SCRIPT")
	case 3:
		s.Argv = append(s.Argv, "SCRIPT", "-c", "0", ":", "--gsub-off")
	default:
		s.Argv = append(s.Argv, "SCRIPT")
	}
	return s
}

func (g generator) place(s *sample, spec Spec, value string) {
	switch source := g.IntN(10); {
	case spec.Name == "bbf", spec.Name == "verbose", spec.Name == "external": // these would get past the oracle's stop
	case source < 3 && spec.Variable != "":
		if spec.Arity == Flag || spec.Arity == Optional && g.chance(50) {
			value = pick(g, "", "", "1", "yes", "0", "true")
		}
		s.Env[pick(g, spec.Variable, spec.Variable, strings.Replace(spec.Variable, "SBATCH", "SLURM", 1))] = value
	case source < 6 && g.defaults:
		s.Defaults += pick(g, "", "", "", "here:", "*:", "there:", "sbatch:*:", "srun:*:", " SBATCH : here : ", "# ") +
			spec.Name + pick(g, "=", " = ") + value + "\n"
	case source%2 == 0:
		s.Argv = append(s.Argv, g.spell(spec, value)...)
	default:
		s.Script += pick(g, "", "", "", "\n", "  # note\n") + pick(g, "#SBATCH ", "#SBATCH ", "#SBATCH\t", "#SBATCH", "#SLURM ")
		for _, text := range g.spell(spec, value) {
			s.Script += g.quote(text) + pick(g, " ", " ", " ", "\t", "  ", "\n#SBATCH ")
		}
		s.Script += pick(g, "", "", "", "", "# it's -c0", `"" -c0`, `\`, "hetjob -c0") + "\n"
	}
}

func (g generator) spell(spec Spec, value string) []string {
	name, joint := "--"+spec.Name, "="
	switch {
	case spec.Short != 0 && g.chance(50):
		name, joint = "-"+pick(g, "", "", "", "H", "OH")+string(spec.Short), ""
	case g.chance(15):
		name = name[:len(name)-g.IntN(len(spec.Name)/2+1)]
	case g.chance(1):
		name = pick(g, name[1:], name+"x")
	}
	switch {
	case spec.Arity == Flag && !g.chance(5), spec.Arity == Optional && g.chance(50):
		return []string{name}
	case spec.Arity == Required && g.chance(40), g.chance(2):
		return []string{name, value}
	}
	return []string{name + joint + value}
}

func (g generator) quote(text string) string {
	switch g.IntN(12) {
	case 0:
		return text
	case 1:
		return "'" + text + "'"
	case 2:
		return strings.NewReplacer(" ", `\ `, "#", `\#`, "'", `\'`, `"`, `\"`).Replace(text)
	case 3:
		return strings.Replace(text, "=", `=""`, 1)
	}
	quoted, _ := QuoteDirective(text)
	return quoted
}
