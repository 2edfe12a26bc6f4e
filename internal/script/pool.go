package script

import "strings"

// poolOptions are what data loaders and their like call their number of processes, in any program.
const poolOptions = "num-workers n-workers nworkers workers dataloader-num-workers dataloader-workers " +
	"num-dataloader-workers num-data-workers data-workers n-jobs"

// countPool finds how many processes a command keeps busy at once on its own node.
func (r *Run) countPool(c Command) {
	switch {
	case c.poolIsIdle:
	case c.call.pool != "":
		r.Pool, r.PoolIsLimit = c.call.ownPool(), c.call.poolIsLimit
	case c.call.runsUsersCode():
		pool := findPoolOption(c.Args())
		if pool.Given && !anyText(c.Args(), passesWorkOn) && !anyText(c.Args(), waitsOnOthers) {
			r.Pool = pool
		}
	}
}

// poolIsIdle reports whether the workers of a command only wait: for a profile's cluster, a server or a disk.
func (s *shellState) poolIsIdle(c Command) bool {
	if c.call.pool == "" {
		return false
	}
	waits := func(arg string) bool {
		if f := s.functions.byName[arg]; f != nil {
			arg = f.home.source.typed(f.declaration)
			s.words += len(arg) / 32
		}
		return waitsOnOthers(arg)
	}
	return anyText(c.Args(), waits) || s.hasProfile(c)
}

// waitsOnOthers reports whether an argument names a program or a server that leaves the workers nothing to compute.
func waitsOnOthers(arg string) bool {
	for word := range strings.FieldsSeq(arg) {
		if Among(BaseName(word), "srun sbatch gsub ssh scp rsync wget curl aws gsutil prefetch cp mv rm") {
			return true
		}
	}
	return ContainsAny(plainOption(strings.ToLower(arg)), "http://", "https://", "api-", "base-url", "download")
}

// ownPool reads the option of a program that the table knows to run others.
func (c call) ownPool() Count {
	mayRunElsewhere := c.has(c.poolElsewhere) || mayHideOptions(c.args)
	if c.poolElsewhere != "" && mayRunElsewhere {
		return Count{}
	}
	for spellings := range strings.SplitSeq(c.pool, ",") {
		if count := c.find(spellings); count.Given {
			return count
		}
	}
	return Count{}
}

// runsUsersCode reports whether the arguments go to a program of which the table says nothing.
func (c call) runsUsersCode() bool {
	return c.program == &noProgram || c.kind == NodeLauncher || c.kind == TaskPerGPU
}

// findPoolOption also knows the keys of a configuration, as in data.num_workers=8.
func findPoolOption(args []Word) Count {
	var found Count
	for i, arg := range args {
		name, value, joined := strings.Cut(arg.Text, "=")
		key := strings.TrimLeft(name[strings.LastIndexByte(name, '.')+1:], "-+")
		isOption := joined || strings.HasPrefix(name, "-") || strings.Contains(name, ".")
		if !isOption || !Among(strings.ReplaceAll(strings.ToLower(key), "_", "-"), poolOptions) {
			continue
		}
		if !joined {
			value = TextAt(args, i+1)
		}
		found = countOf(name, value)
		found.joined = joined
	}
	return found
}

// hasProfile reports whether a variable or a folder gives the program options that are not on its command line.
func (s *shellState) hasProfile(c Command) bool {
	for name := range strings.FieldsSeq(c.call.profiles) {
		if variable, isVariable := strings.CutPrefix(name, "$"); isVariable {
			_, isGiven := firstNamed(c.Assigns, variable)
			if isGiven || s.variables.get(variable).exported {
				return true
			}
		} else if file, _ := locate(c.likelyDir, name); file != "" && s.files.mayExist(file) {
			return true
		}
	}
	return false
}
