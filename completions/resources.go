package completions

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/advise/vacancy"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// resources completes [NAME:][TYPE:]COUNT a part at a time, so that no list grows long.
func (q *question) resources(typed string) Answer {
	head, last := cutLast(typed, ",")
	var all []Candidate
	switch q.option {
	case "gres":
		for _, name := range q.cluster.GRESNames() {
			all = append(all, q.resource(head, last, name, name+":")...)
		}
	case "tres-per-task":
		all = []Candidate{{"cpu=", "CPUs for each task"}}
		for _, name := range q.cluster.GRESNames() {
			all = append(all, q.resource(head, last, name, "gres/"+name+":")...)
		}
	default:
		all = q.resource(head, last, job.GPU, "")
	}
	return Answer{Candidates: matching(all, last)}.behind(head)
}

// resource offers the forms of one resource, which the option spells as stem.
func (q *question) resource(head, last, name, stem string) []Candidate {
	var all []Candidate
	offer := func(start, kind string) {
		if !strings.HasPrefix(start, last) || strings.Contains(","+head, ","+start) {
			return
		}
		if places := q.tryAmount(head + start + "1"); len(places) > 0 {
			all = append(all, Candidate{start, q.describeResource(places, name, kind)})
		}
	}
	begun := strings.HasPrefix(last, stem)
	if !begun {
		offer(stem, "")
	}
	for _, kind := range q.cluster.GRESTypes(name) {
		switch start := stem + kind + ":"; {
		case kind == "":
		case strings.HasPrefix(last, start):
			return q.counts(head, start, name)
		case begun || name == job.GPU:
			offer(start, kind)
		}
	}
	if begun && strings.Trim(last[len(stem):], "0123456789") == "" {
		all = append(all, q.counts(head, stem, name)...)
	}
	return all
}

// tryAmount is try, but for the faults of a line that lacks only a later option: --gpus-per-task needs --ntasks.
func (q *question) tryAmount(value string) []fit.Fit {
	return q.places(with(q.request, q.option, value))
}

// counts offers numbers of GPUs, up to what the largest node has. Other resources come in any amount.
func (q *question) counts(head, start, name string) []Candidate {
	if name != job.GPU {
		return nil
	}
	const mostShown = 16
	most := 0
	for i := range q.cluster.Classes {
		most = max(most, q.cluster.Classes[i].GPUs())
	}
	var all []Candidate
	for n := 1; n <= min(most, mostShown); n++ {
		value := start + strconv.Itoa(n)
		if places := q.tryAmount(head + value); len(places) > 0 {
			all = append(all, Candidate{value, describeWait(places)})
		}
	}
	return all
}

func (q *question) describeResource(places []fit.Fit, name, kind string) string {
	if name == job.GPU {
		isOtherKind := func(c vacancy.GPUCount) bool { return kind != "" && c.Type != kind }
		counts := slices.DeleteFunc(q.free(places).GPUs, isOtherKind)
		return when(len(counts) > 0, describeGPUs(counts)+" free")
	}
	var most int64
	for _, class := range q.classes(places) {
		for _, item := range q.cluster.Classes[class].GRES {
			if item.Name == name && (kind == "" || item.Type == kind) {
				most = max(most, item.Count)
			}
		}
	}
	return sentence(fmt.Sprintf("up to %d on a node", most), describeWait(places))
}

func (src *Sources) licenses(typed string) Answer {
	var all []Candidate
	for _, license := range src.Licenses() {
		all = append(all, Candidate{license.Name, fmt.Sprintf("%d of %d free", license.Free, license.Total)})
	}
	return listed(typed, ",|", all)
}
