package nearest

import "testing"

func TestTo(t *testing.T) {
	known := []string{"cpu", "gpu", "leftover", "nvidia_a100-pcie-40gb", "partition"}
	for word, want := range map[string]string{
		"GPU": "gpu", "gup": "gpu", "gpus": "gpu", "lefover": "leftover", "A100": "nvidia_a100-pcie-40gb",
		"partiton": "partition", "gpu-long": "gpu", "debug": "", "": "",
	} {
		if got, ok := To(word, known); got != want || ok != (want != "") {
			t.Errorf("To(%q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}
