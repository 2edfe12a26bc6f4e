package job

import (
	"fmt"
	"strings"

	"gsub/internal/phrase"
)

// GRESWords writes "4 a100 GPUs" or, for 0, "a100 GPUs".
func GRESWords(item GRES, n int64) string {
	if item.Name != GPU {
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
	return phrase.Count(n, noun)
}
