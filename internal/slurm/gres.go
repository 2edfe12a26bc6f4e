package slurm

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/job"
)

// gresItem is one item of Gres or GresUsed. Detail is the text in its closing parentheses.
type gresItem struct {
	job.GRES
	detail string
}

// parseGRES reads a list such as "gpu:a100:4(S:0-1),gpumem:no_consume:80G".
func parseGRES(text string) ([]gresItem, error) {
	if text == "(null)" || text == "N/A" {
		return nil, nil
	}
	var items []gresItem
	start, depth := 0, 0
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || (text[i] == ',' && depth == 0):
			if i > start {
				item, err := parseGRESItem(text[start:i])
				if err != nil {
					return nil, err
				}
				items = append(items, item)
			}
			start = i + 1
		case text[i] == '(':
			depth++
		case text[i] == ')':
			depth--
		}
	}
	return items, nil
}

func parseGRESItem(text string) (gresItem, error) {
	item := gresItem{GRES: job.GRES{Count: 1}}
	body := strings.Replace(text, ":(null)", "", 1)
	if open := strings.IndexByte(body, '('); open >= 0 {
		body, item.detail = body[:open], strings.TrimSuffix(body[open+1:], ")")
	}
	parts := slices.DeleteFunc(strings.Split(body, ":"), func(part string) bool { return part == "no_consume" })
	if len(parts) > 1 {
		if count, ok := parseCount(parts[len(parts)-1]); ok {
			item.Count, parts = count, parts[:len(parts)-1]
		}
	}
	if len(parts) == 0 || len(parts) > 2 || parts[0] == "" {
		return item, fmt.Errorf("%.60q is not a GRES", text)
	}
	item.Name = parts[0]
	if len(parts) == 2 {
		item.Type = parts[1]
	}
	return item, nil
}

// parseInstalled reads Gres. A type that is listed once for each socket is added up.
func parseInstalled(text string) ([]job.GRES, error) {
	items, err := parseGRES(text)
	var installed []job.GRES
	for _, item := range items {
		if i := indexGRES(installed, item.Name, item.Type); i >= 0 {
			installed[i].Count += item.Count
		} else if item.Count > 0 {
			installed = append(installed, item.GRES)
		}
	}
	return installed, err
}

func indexGRES(list []job.GRES, name, kind string) int {
	return slices.IndexFunc(list, func(g job.GRES) bool { return g.Name == name && g.Type == kind })
}

// parseUsed reads GresUsed into counts that run parallel to installed, or nil if all are zero.
func parseUsed(text string, installed []job.GRES) ([]int64, error) {
	items, err := parseGRES(text)
	var used []int64
	take := func(name, kind string, count int64) {
		for i, have := range installed {
			typeMatches := have.Type == kind || kind == "" || have.Type == ""
			if count > 0 && have.Name == name && typeMatches {
				if used == nil {
					used = make([]int64, len(installed))
				}
				part := min(count, have.Count-used[i])
				used[i], count = used[i]+part, count-part
			}
		}
	}
	for _, item := range items {
		if item.IsGPUPart() {
			parts, gpus := item.shared()
			take(item.Name, item.Type, parts)
			take(job.GPU, item.Type, gpus)
		} else {
			take(item.Name, item.Type, item.Count)
		}
	}
	return used, err
}

// shared reads the detail of shards or MPS in use, such as "2/80,0/80,-/80": the parts
// taken, and the GPUs that serve them. A dash is a GPU that a job holds whole.
func (item gresItem) shared() (parts, gpus int64) {
	if !strings.Contains(item.detail, "/") || strings.HasPrefix(item.detail, "IDX") {
		return item.Count, min(item.Count, 1)
	}
	for device := range strings.SplitSeq(item.detail, ",") {
		taken, size, _ := strings.Cut(device, "/")
		if taken == "-" {
			count, _ := parseCount(size)
			parts += count
		} else if count, _ := parseCount(taken); count > 0 {
			parts, gpus = parts+count, gpus+1
		}
	}
	return parts, gpus
}
