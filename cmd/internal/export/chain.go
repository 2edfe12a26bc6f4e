package export

import (
	"fmt"
	"hash/fnv"
	"os"
)

// Chained is the site's own script. The zero value stands for none, or for one on another host.
type Chained struct {
	Text   string
	Public bool // every user may read it
}

// ReadChained reads the site's own script.
func ReadChained(path string) (Chained, error) {
	text, info, err := readScript(path)
	if err != nil {
		return Chained{}, err
	}
	return Chained{text, info.Mode().Perm()&0o004 != 0}, nil
}

// fields writes a checksum, so that an edit makes a new export, which the controller then loads. Every user can read
// an export, so it holds a copy only of a script that is public anyway.
func (c Chained) fields() expr {
	hash := fnv.New64a() // the start-up of the crypto packages would slow every submission
	_, _ = hash.Write([]byte(c.Text))
	sum := fmt.Sprintf("%x", hash.Sum64())
	copied := field("chain_copy", when(c.Public, quote(c.Text)))
	return when(c.Text != "", join(",\n  ", field("chain_sum", quote(sum)), copied))
}

const largestScript = 16 << 20

func readScript(path string) (string, os.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > largestScript {
		return "", nil, fmt.Errorf("%s is not a regular file of at most 16 MiB", path)
	}
	text, err := os.ReadFile(path)
	return string(text), info, err
}
