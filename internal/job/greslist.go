package job

import (
	"slices"
	"strings"

	"gsub/internal/release"
)

// These keep a count safe to multiply by a number of nodes or tasks.
const (
	maxGPUs      = 1 << 20
	maxGRESCount = 1 << 46
	maxGRESItems = 64
)

// settleGRES reads every way to ask for generic resources. sbatch passes these
// on unchecked, so what gsub cannot read is unknown rather than a fault.
func (d *derivation) settleGRES() {
	d.addGPUs(&d.GRESPerJob, "gpus")
	d.addGPUs(&d.GRESPerSocket, "gpus-per-socket")
	d.addGPUs(&d.GRESPerNode, "gpus-per-node")
	if gres, ok := d.Options["gres"]; ok && !isAnyOf(gres.Value, "none") {
		d.report(gres, d.readGRES(gres.Value))
	}
	if perTask, ok := d.Options["tres-per-task"]; ok {
		d.report(perTask, d.readTRESPerTask(perTask.Value))
	}
	d.settleGPUsPerTask()
}

func (d *derivation) addGPUs(list *[]GRES, name string) {
	option, ok := d.Options[name]
	if !ok {
		return
	}
	for _, item := range commaList(option.Value) {
		if !addGRES(list, GPU+":"+item, d.Slurm) {
			d.report(option, unclear("is not [TYPE:]COUNT"))
			return
		}
	}
}

func (d *derivation) readGRES(text string) *flaw {
	for item := range strings.SplitSeq(text, ",") {
		if d.Slurm.MayHave(release.SlashGRES) {
			item = strings.TrimPrefix(item, "gres/")
			if item == "" {
				continue
			}
		}
		if !d.Slurm.Has(release.SlashGRES) {
			item = strings.TrimPrefix(item, "gres:")
		}
		if !addGRES(&d.GRESPerNode, item, d.Slurm) {
			return unclear("is not a list of NAME[:TYPE][:COUNT]")
		}
	}
	return nil
}

// addGRES adds one NAME[:TYPE][:COUNT] to the list, and reports whether it could.
func addGRES(list *[]GRES, text string, v Version) bool {
	item, ok := readGRESItem(text, v)
	if !ok || item.Count == 0 {
		return ok
	}
	for i, earlier := range *list {
		switch {
		case earlier.Name != item.Name:
		case earlier.Type == item.Type:
			(*list)[i] = item
			return true
		case earlier.Type == "" || item.Type == "":
			return false
		}
	}
	*list = append(*list, item)
	return len(*list) <= maxGRESItems
}

func readGRESItem(text string, v Version) (GRES, bool) {
	item := GRES{Count: 1}
	if at := strings.LastIndexAny(text, ":="); at >= 0 {
		count, isCount := readGRESCount(text[at+1:])
		switch {
		case text[at] == '=' && (!isCount || !v.MayHave(release.SlashGRES)):
			return item, false
		case isCount:
			text, item.Count = text[:at], count
		case !v.MayHave(release.SlashGRES) && strings.IndexAny(text[at+1:], "0123456789") == 0:
			return item, false
		}
	}
	var typed bool
	item.Name, item.Type, typed = strings.Cut(text, ":")
	limit := int64(maxGRESCount)
	if item.Name == GPU {
		limit = maxGPUs
	}
	hasGoodName := isGRESWord(item.Name) && item.Name != "gres" && !allDigits(item.Name)
	hasGoodType := !typed || isGRESWord(item.Type)
	return item, hasGoodName && hasGoodType && item.Count <= limit
}

func isGRESWord(word string) bool {
	return word != "" && word[0] != '-' && word[0] != '+' &&
		strings.Trim(lowerASCII(word), "abcdefghijklmnopqrstuvwxyz0123456789_.-+") == ""
}

// readGRESCount reads digits with a multiplier: k or kib is 1024, kb is 1000, and so on up to p.
func readGRESCount(text string) (int64, bool) {
	n, unit := leadingNumber(text)
	if !allDigits(text[:len(text)-len(unit)]) {
		return 0, false
	}
	if unit == "" {
		return n, true
	}
	power := strings.Index("kmgtp", lowerASCII(unit[:1])) + 1
	if power == 0 || !isAnyOf(unit[1:], "", "ib", "b") {
		return 0, false
	}
	base := int64(1024)
	if isAnyOf(unit[1:], "b") {
		base = 1000
	}
	for range power {
		n = min(n, maxGRESCount+1) * base
	}
	return n, true
}

// readTRESPerTask follows _validate_tres_per_task.
func (d *derivation) readTRESPerTask(text string) *flaw {
	if !d.Slurm.MayHave(release.TRESPerTaskSyntax) {
		return unclear("is read differently before Slurm 23.11")
	}
	if d.Slurm.Has(release.TRESPerTaskIgnoresEquals) && strings.Contains(text, "cpu=") {
		return unclear("has cpu=, where Slurm 23.11 reads only cpu:")
	}
	items := commaList(text)
	if slices.ContainsFunc(items, func(item string) bool {
		return startsWithAny(item, "mem", "energy", "node", "billing", "fs", "vmem", "pages", "bb")
	}) {
		return refused("names something that cannot be asked for by task; only cpu, gres/NAME and license/NAME can")
	}
	for _, item := range items {
		kind, rest := item, ""
		if at := strings.IndexAny(item, "/:="); at >= 0 {
			kind, rest = item[:at], item[at+1:]
		}
		switch {
		case kind == "cpu" && d.taskCPUs == 0 && allDigits(rest) && item[len(kind)] != '/':
			var problem *flaw
			d.taskCPUs, problem = readCount(rest, 1, maxShortCount, d.Slurm)
			if problem != nil {
				return unclear("is not a count of CPUs that gsub knows")
			}
		case strings.Contains(lowerASCII(item), "cpu"): // sbatch looks for these letters anywhere
			return unusual()
		case kind == "license", kind == "gres" && addGRES(&d.GRESPerTask, rest, d.Slurm):
		default:
			return unusual()
		}
	}
	return nil
}

// settleGPUsPerTask reads --gpus-per-task, which sbatch rewrites as --tres-per-task in newer releases.
func (d *derivation) settleGPUsPerTask() {
	option, ok := d.Options["gpus-per-task"]
	if !ok {
		return
	}
	gpuType, count := "", option.Value
	if at := strings.IndexAny(count, ":="); at >= 0 {
		gpuType, count = ":"+count[:at], count[at+1:]
	}
	other := lowerASCII(strings.ReplaceAll(d.Options["tres-per-task"].Value, "gres:", "gres/"))
	bothStated := d.stated(option.Name) && d.stated("tres-per-task")
	switch {
	case !allDigits(count) && d.Slurm.MayHave(release.GPUsPerTaskRewritten),
		strings.Contains(option.Value, "=") && d.Slurm.Has(release.TRESPerTaskIgnoresEquals):
		d.report(option, unclear("is not [TYPE:]COUNT"))
	case d.Has("tres-per-task") && d.Slurm.Has(release.PerTaskOptionsVary):
		d.giveUp("the patch releases of 23.11 differ on --gpus-per-task beside --tres-per-task")
	case !strings.Contains(other, "gres/"+GPU):
		d.addGPUs(&d.GRESPerTask, option.Name)
	case bothStated && strings.Contains(other, "gres/"+GPU+lowerASCII(gpuType)):
		d.clash("both give the GPUs of a task; keep one", option.Name, "tres-per-task")
	default:
		d.giveUp("it gives the GPUs of a task twice")
	}
}
