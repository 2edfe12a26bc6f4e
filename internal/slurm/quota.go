package slurm

import (
	"strings"

	"gsub/internal/cluster"
)

type quotaKind struct {
	key, name string // in scontrol's answer, and for sacctmgr
	measure   cluster.Measure
}

func groupQuotas() []quotaKind {
	return []quotaKind{
		{"GrpTRES", "GrpTRES", cluster.AtOnce},
		{"GrpTRESRunMins", "GrpTRESRunMins", cluster.RunMinutes},
		{"GrpTRESMins", "GrpTRESMins", cluster.Budget},
		{"GrpJobs", "GrpJobs", cluster.AtOnce},
		{"GrpSubmitJobs", "GrpSubmitJobs", cluster.Submitted},
		{"GrpWall", "GrpWall", cluster.Budget},
	}
}

func ownQuotas() []quotaKind {
	return append(groupQuotas(), quotaKind{"MaxTRESMinsPJ", "MaxTRESMinsPerJob", cluster.MinutesPerJob},
		quotaKind{"MaxJobs", "MaxJobs", cluster.AtOnce}, quotaKind{"MaxSubmitJobs", "MaxSubmitJobs", cluster.Submitted})
}

// memberQuotas are those of a QOS that bind each user or each account.
func memberQuotas() []quotaKind {
	return []quotaKind{
		{"MaxTRESPU", "MaxTRESPerUser", cluster.AtOnce},
		{"MaxTRESRunMinsPU", "MaxTRESRunMinsPerUser", cluster.RunMinutes},
		{"MaxJobsPU", "MaxJobsPerUser", cluster.AtOnce},
		{"MaxSubmitJobsPU", "MaxSubmitJobsPerUser", cluster.Submitted},
		{"MaxTRESPA", "MaxTRESPerAccount", cluster.AtOnce},
		{"MaxTRESRunMinsPA", "MaxTRESRunMinsPerAccount", cluster.RunMinutes},
		{"MaxJobsPA", "MaxJobsPerAccount", cluster.AtOnce},
		{"MaxSubmitJobsPA", "MaxSubmitJobsPerAccount", cluster.Submitted},
	}
}

// quotas reads values such as "8(2)" and "cpu=8(2),mem=N(0)": each limit with its use, where N is no limit.
func (r *record) quotas(kinds []quotaKind) (all []cluster.Quota) {
	for _, kind := range kinds {
		for _, item := range commaList(r.raw(kind.key)) {
			q, limited := parseQuota(item)
			if !limited {
				continue
			}
			// Running jobs have a claim on a budget for the rest of their time.
			for _, running := range commaList(r.raw("GrpTRESRunMins")) {
				if claim, _ := parseQuota(running); kind.measure == cluster.Budget && claim.TRES == q.TRES {
					q.Used += claim.Used
				}
			}
			q.Name, q.Measure = kind.name, kind.measure
			all = append(all, q)
		}
	}
	return all
}

func parseQuota(item string) (q cluster.Quota, limited bool) {
	if name, value, named := strings.Cut(item, "="); named {
		q.TRES, item = name, value
	}
	limit, used, _ := strings.Cut(strings.TrimSuffix(item, ")"), "(")
	used, _, _ = strings.Cut(used, ".")
	q.Used, _ = parseCount(used)
	q.Limit, limited = parseCount(limit)
	if limited && q.TRES == "mem" && limit[len(limit)-1] > '9' {
		q.Limit >>= 20 // sacctmgr writes a size with its unit
	}
	return q, limited
}

// parseTRES reads the limits of such a list.
func parseTRES(text string) (limits cluster.TRES) {
	for _, item := range commaList(text) {
		if q, limited := parseQuota(item); limited {
			if limits == nil {
				limits = cluster.TRES{}
			}
			limits[q.TRES] = q.Limit
		}
	}
	return limits
}

// readMembers takes the quotas for each account or user from a list of those that have jobs: " name={...} name={...}".
// Any entry tells the limits, and the user's own tell their use.
func readMembers(list string, isOwn func(name string) (account string, own bool)) (all []cluster.Quota, listed bool) {
	for entry := range strings.SplitSeq(list, "}") {
		name, fields, found := strings.Cut(entry, "={")
		account, own := isOwn(name[strings.LastIndexAny(name, " =")+1:])
		if !found || (listed && !own) {
			continue
		}
		for _, q := range newRecord(fields).quotas(memberQuotas()) {
			if !listed {
				all = append(all, cluster.Quota{Name: q.Name, Measure: q.Measure, TRES: q.TRES, Limit: q.Limit})
			}
			q.Account = account
			if own && q.Used > 0 {
				all = append(all, q)
			}
		}
		listed = true
	}
	return all, listed
}
