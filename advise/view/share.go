package view

import (
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/layout"
)

// ShareOf is what belongs to one GPU of a class, for this job in a fit's partition.
func (j *Job) ShareOf(f fit.Fit, class *cluster.Class) layout.Share {
	return j.Layout.Share(class, f.Partition, j.Facts(f, class, f.Demand.MinNodes))
}

// Placement is the job on one class of GPU node that it may get.
type Placement struct {
	Fit   fit.Fit
	Slot  fit.Slot
	Share layout.Share
}

// Placements lists the job on each class of GPU node in the fits.
func (j *Job) Placements(fits []fit.Fit) []Placement {
	var all []Placement
	for _, f := range fits {
		for _, slot := range f.Slots {
			if slot.Class.HasGPUs() {
				all = append(all, Placement{f, slot, j.ShareOf(f, slot.Class)})
			}
		}
	}
	return all
}
