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

func TestSlipsAndTypos(t *testing.T) {
	known := []string{"script", "python", "gmt", "job.sh", "train.py", "training-data"}
	for word, want := range map[string]string{"job": "job.sh", "trian.py": "train.py", "data": ""} {
		if got, _ := Slip(word, known); got != want {
			t.Errorf("Slip(%q) is %q, want %q", word, got, want)
		}
	}
	for word, want := range map[string]string{"pyhton": "python", "Python": "python", "Rscript": "", "gmx": ""} {
		if got, _ := Typo(word, known); got != want {
			t.Errorf("Typo(%q) is %q, want %q", word, got, want)
		}
	}
}
