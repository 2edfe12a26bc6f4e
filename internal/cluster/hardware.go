package cluster

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Slurm records a node's architecture once the node has reported, and nothing else about its processors or its GPUs.
// The rest is told from the words in which sites name their features and their types of GPU.
// In these lists a star stands for any ending, and # for a number.
const (
	armWords   = "aarch* arm arm64 armv* a64fx altra grace gh200 gb200 gb300 graviton* kunpeng* neoverse* thunderx*"
	powerWords = "ppc* power# powerpc*"

	// processorWords name a maker, a generation or an instruction set, any of which a compiled program may need.
	processorWords = `intel xeon amd epyc* opteron avx* sse* amx sve* knl
		nehalem westmere sandy* ivy* haswell broadwell skylake cascade* icelake sapphire* emerald* granite*
		snb ivb hsw bdw skl skx clx csl icl icx spr emr gnr
		interlagos zen zen# znver# naples rome milan genoa bergamo turin`

	// otherMakeWords name GPUs that run no CUDA.
	otherMakeWords = "mi# mi#x mi#a instinct radeon rocm gfx* pvc max# gaudi*"

	// lesserGPUWords name cards for displays, and generations that today's CUDA has left behind.
	lesserGPUWords = `gt gt# gtx* rtx20* 980* 1080* 2080* nvs* grid p400 p600 p620 p1000 p2000 p2200 t400 t600 t1000
		fermi kepler maxwell c20* m20* k# k#m k#x k#c m10 m40 m60 m2000 m4000`

	displayWords = "vis vis# viz* visu* vnc vdi vgl virtualgl desktop* display* graphic* render*"
)

// Architecture is the family of the node's processors, as uname -m names it.
func (c *Class) Architecture() string {
	labels := slices.Concat(c.Features, c.GPUTypes())
	switch {
	case c.Arch != "":
		return c.Arch
	case mentions(armWords, labels...):
		return "aarch64"
	case mentions(powerWords, labels...):
		return "ppc64le"
	default:
		return "x86_64"
	}
}

// Hardware is what tells a class of node from another, to a program that runs on it.
type Hardware struct {
	architecture string
	processors   []string // the features' words among processorWords
	gpuTypes     []string
	gpuMemory    []string // words such as the 80gb of a100_80gb, by which features tell cards of one type apart
	build        string   // where GPUs have no type, only nodes of the same build can be taken to have the same ones
}

// Hardware reads the labels of the class.
func (c *Class) Hardware() Hardware {
	h := Hardware{architecture: c.Architecture(), gpuTypes: c.GPUTypes()}
	words := wordsOf(c.Features...)
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		if isAmong(word, processorWords) {
			h.processors = append(h.processors, word)
		} else if isAmong(word, "#g #gb") {
			h.gpuMemory = append(h.gpuMemory, word)
		}
	}
	if slices.Contains(h.gpuTypes, "") {
		h.build = fmt.Sprint(c.GPUs(), c.CPUs, slices.Sorted(slices.Values(c.Features)))
	}
	return h
}

// RunsProgramsOf reports whether a program that was built for the other's processors also runs on these.
func (h Hardware) RunsProgramsOf(other Hardware) bool {
	return h.architecture == other.architecture && hasAll(h.processors, other.processors)
}

// HasGPUsLike reports whether each GPU that a job may get here is of a kind that it could get on the other.
func (h Hardware) HasGPUsLike(other Hardware, jobNamesType bool) bool {
	sameTypes := hasAll(other.gpuTypes, h.gpuTypes) && (h.build == "" || h.build == other.build)
	return (jobNamesType || sameTypes) && slices.Equal(h.gpuMemory, other.gpuMemory)
}

// HasGPUsWithoutCUDA reports whether some GPU of the node is known to be of another make than NVIDIA.
func (c *Class) HasGPUsWithoutCUDA() bool { return mentions(otherMakeWords, c.gpuLabels()...) }

// HasLesserGPUs reports whether a job may get a slice of a GPU here, a card for displays, or a very old one.
func (c *Class) HasLesserGPUs() bool {
	return slices.ContainsFunc(c.gpuLabels(), isGPUSlice) || mentions(lesserGPUWords, c.gpuLabels()...)
}

// gpuLabels are the types of the node's GPUs or, if they have none, its features.
func (c *Class) gpuLabels() []string {
	if types := c.GPUTypes(); !slices.Contains(types, "") {
		return types
	}
	return c.Features
}

// isGPUSlice knows MIG's profiles, such as 1g.10gb.
func isGPUSlice(label string) bool {
	words := wordsOf(label)
	for i := range words {
		if words[i] == "mig" || (i > 0 && isAmong(words[i-1], "#g") && isAmong(words[i], "#gb")) {
			return true
		}
	}
	return false
}

// IsForDisplays reports whether the partition's name says that it is for visualisation.
func (p *Partition) IsForDisplays() bool { return mentions(displayWords, p.Name) }

// IsForDisplays reports whether the nodes' names or features say that they are for visualisation.
func (c *Class) IsForDisplays() bool {
	return mentions(displayWords, c.Features...) || mentions(displayWords, c.Nodes)
}

func hasAll(words, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
}

// wordsOf splits labels such as "AMD_EPYC_7763" and "cpu_gen:skylake" into words in lower case.
func wordsOf(labels ...string) (words []string) {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, label := range labels {
		words = append(words, strings.FieldsFunc(strings.ToLower(label), isSeparator)...)
	}
	return words
}

// mentions reports whether any word of the labels is in the list.
func mentions(list string, labels ...string) bool {
	return slices.ContainsFunc(wordsOf(labels...), func(word string) bool { return isAmong(word, list) })
}

func isAmong(word, list string) bool {
	for pattern := range strings.FieldsSeq(list) {
		if matchesPattern(word, pattern) {
			return true
		}
	}
	return false
}

func matchesPattern(word, pattern string) bool {
	if start, anyEnding := strings.CutSuffix(pattern, "*"); anyEnding {
		return strings.HasPrefix(word, start)
	}
	start, end, hasNumber := strings.Cut(pattern, "#")
	if !hasNumber {
		return word == pattern
	}
	rest, starts := strings.CutPrefix(word, start)
	number, ends := strings.CutSuffix(rest, end)
	return starts && ends && number != "" && strings.Trim(number, "0123456789") == ""
}
