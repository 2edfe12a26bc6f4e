package cluster

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

func TestABadSnapshotNamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "f:1: not a snapshot",
		"{\n\"version\": 1,\n}":  "f:3: not a snapshot",
		`{"version": 2}`:         "format 2 is newer",
		`{"jobs": []}`:           "no version",
		"{\n\"classes\": \"x\"}": "f:2: classes cannot be a string",
		`{"version": 1, "partitions": [{"name": "p", "classes": [3]}]}`:              "partition p",
		`{"version": 1, "partitions": [{"name": "p"}], "classes": [{"nodes": "a"}]}`: "nodes a: cpus",
	} {
		if _, err := decode("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; want %q", text, err, want)
		}
	}
}

func FuzzSnapshot(f *testing.F) {
	sample, err := os.ReadFile("../../examples/cluster.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := decode("f", data)
		var saved bytes.Buffer
		if err != nil || s.Save(&saved) != nil {
			return
		}
		if _, err := decode("saved", saved.Bytes()); err != nil {
			t.Error(err)
		}
	})
}
