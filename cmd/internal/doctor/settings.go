package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gsub/advise/hold"
	"gsub/internal/cluster"
)

// checkSettings says which changes the cluster's settings hold back.
// Holds that differ only in their partition or QOS share a line.
func (d *doctor) checkSettings() []diagnosis {
	if d.snapshot == nil {
		return nil
	}
	var found []diagnosis
	var kinds []string
	settings := map[string][]string{}
	for _, setting := range hold.OfSite(d.snapshot) {
		kind := heldBack(setting) + ", as " + setting.Reason
		if settings[kind] == nil {
			kinds = append(kinds, kind)
		}
		settings[kind] = append(settings[kind], setting.Setting)
	}
	const most = 8
	for _, kind := range kinds[:min(most, len(kinds))] {
		found = append(found, diagnosis{notable, firstFew(settings[kind]) + ": " + kind, ""})
	}
	if len(kinds) > most {
		more := fmt.Sprintf("and %d more, which 'gsub site snapshot' lists under holds", len(kinds)-most)
		found = append(found, diagnosis{notable, more, ""})
	} else if len(kinds) == 0 {
		found = append(found, fine("none holds gsub back"))
	}
	ctx, cancel := context.WithTimeout(context.Background(), probePatience)
	defer cancel()
	if keys := d.Slurm().UnlistedKeys(ctx, &d.snapshot.Settings); len(keys) > 0 {
		found = append(found, diagnosis{notable, "new to gsub, and taken not to matter: " + strings.Join(keys, ", "),
			"if one of them limits jobs, look for a newer gsub"})
	}
	return found
}

func heldBack(hold cluster.Hold) string {
	var changes []string
	for _, change := range hold.Stops {
		changes = append(changes, map[cluster.Change]string{
			cluster.MoveTo: "routing", cluster.MoveFrom: "routing", cluster.Exclude: "excluding of GPU nodes",
			cluster.Fill: "filling", cluster.Lend: "lending of spare cores", cluster.Borrow: "borrowing",
		}[change])
	}
	text := "no " + strings.Join(slices.Compact(changes), ", no ")
	if hold.MultiNode {
		text += " for jobs of several nodes"
	}
	switch {
	case hold.QOS != "":
		return text + " under that QOS"
	case hold.Partition != "" && !strings.HasPrefix(hold.Setting, "PartitionName="):
		return text + " in " + hold.Partition
	case hold.Partition != "":
		return text + " for that partition"
	default:
		return text
	}
}

func firstFew(items []string) string {
	const few = 3
	if len(items) > few {
		return fmt.Sprintf("%s; and %d more", strings.Join(items[:few], "; "), len(items)-few)
	}
	return strings.Join(items, "; ")
}
