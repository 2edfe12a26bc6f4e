package advise

import (
	"fmt"
	"strings"

	"gsub/internal/job"
)

func count(n int, noun string) string { return job.Count(n, noun) }

// gresWords writes "4 a100 GPUs" or, for 0, "a100 GPUs".
func gresWords(item job.GRES, n int64) string {
	if item.Name != job.GPU {
		name := strings.TrimSuffix(item.Name+":"+item.Type, ":")
		if n == 0 {
			return name
		}
		return fmt.Sprintf("%d of %s", n, name)
	}
	noun := strings.TrimSpace(item.Type + " GPU")
	if n == 0 {
		return noun + "s"
	}
	return count(int(n), noun)
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// someOf lists the first few names: "a, b or c".
func someOf(names []string, conjunction string) string {
	const most = 6
	switch n := len(names); {
	case n > most:
		return fmt.Sprintf("%s %s %d more", strings.Join(names[:most], ", "), conjunction, n-most)
	case n > 1:
		return strings.Join(names[:n-1], ", ") + " " + conjunction + " " + names[n-1]
	default:
		return strings.Join(names, "")
	}
}

// option makes one of gsub's own.
func option(name, value string) job.Option {
	return job.Option{Name: name, Value: value, HasValue: true, Origin: job.Origin{Source: job.FromGsub}}
}

func partitionOption(names []string) job.Option { return option("partition", strings.Join(names, ",")) }

func memoryOption(m job.Memory) job.Option {
	if m.Per == job.PerNode {
		return option("mem", m.Size.String())
	}
	return option("mem-per-"+string(m.Per), m.Size.String())
}
