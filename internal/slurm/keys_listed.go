package slurm

import (
	"context"
	"slices"
	"strings"

	"gsub/internal/cluster"
)

// keysOf lists the keys of a kind of record that have no row in judgedKeys: those that gsub models, and those
// that bear on none of its changes.
// A star stands for any ending.
func keysOf(kind recordKind) (modelled, harmless string) {
	switch kind {
	case confRecord:
		return `AccountingStorageTRES AccountingStorageType ClusterName DefCpuPerGPU DefMemPerCPU DefMemPerGPU
			DefMemPerNode EnforcePartLimits JobDefaults JobFileAppend JobSubmitPlugins MaxArraySize
			MaxMemPerCPU MaxMemPerNode OverTimeLimit SchedulerParameters SlurmUser PreemptExemptTime
			PreemptMode TopologyParam TopologyPlugin`,
			// Daemons, logs, credentials and time-outs.
			`AccountingStorageBackupHost AccountingStorageExternalHost AccountingStorageHost
			AccountingStorageParameters AccountingStoragePort AccountingStorageUser AccountingStoreFlags
			AcctGather* Auth* BatchStartTimeout BOOT_TIME Certgen* Certmgr* CommunicationParameters CredType
			DataParserParameters DebugFlags EioTimeout ExtSensors* FirstJobId GetEnvTimeout GroupUpdate*
			HASH_VAL HashPlugin HealthCheck* HttpParserType JobAcctGather* JobComp* JobCredential*
			KeepAliveTime LogTimeFormat Mail* MaxDBDMsgs MaxJobId MessageTimeout Metrics* MinJobAge
			MULTIPLE_SLURMD NEXT_JOB_ID PluginDir Power* RebootProgram ReconfigFlags Resume* ReturnToService
			RoutePlugin SLURM_CONF SLURM_VERSION Slurmctld* Slurmd* SlurmSchedLog* StateSaveLocation Suspend*
			TCPTimeout TLS* TreeWidth UrlParserType ` +
				// How a job runs once it has its nodes.
				`Bcast* CompleteWait CoreSpecPlugin CpuFreq* Epilog* GpuFreqDef InactiveLimit
			InteractiveStepOptions JobContainerType Kill* Launch* MaxStepCount Mpi* NamespaceType PrEp*
			ProctrackType Prolog* Propagate* Srun* Switch* TaskEpilog TaskPlugin TaskPluginParam TaskProlog
			TmpFS UnkillableStep* UsePam VSizeFactor WaitTime X11Parameters ` +
				// The same for a job in any partition and with any number of CPUs, or only a matter of its
				// rank in the queue.
				`AllowSpecResourcesUsage BurstBufferType CliFilterParameters DependencyParameters
			DisableRootJobs FairShareDampeningFactor FederationParameters GresTypes JobRequeue
			LicenseParameters Licenses MaxBatchRequeue MaxJobCount MaxNodeCount MaxTasksPerNode MCSPlugin
			PlugStackConfig PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall PriorityMaxAge
			PriorityParameters PrioritySiteFactor* PriorityType PriorityUsageResetPeriod PriorityWeight*
			RequeueExit* Resv* SchedulerTimeSlice ScronParameters TrackWCKey`
	case partitionRecord:
		return `AllocNodes AllowAccounts AllowGroups AllowQos Alternate Default DefaultTime DefMemPerCPU
			DefMemPerNode DenyAccounts DenyQos DisableRootJobs ExclusiveTopo ExclusiveUser GraceTime Hidden
			JobDefaults MaxCPUsPerNode MaxCPUsPerSocket MaxMemPerCPU MaxMemPerNode MaxNodes MaxTime MinNodes
			Nodes OverTimeLimit PartitionName PriorityJobFactor PriorityTier QoS ReqResv RootOnly State
			Topology TRESBillingWeights`,
			`CpuBind LLN NodeSets PowerDownOnIdle ResumeTimeout SuspendTime SuspendTimeout TotalCPUs TotalNodes TRES`
	case nodeRecord:
		return `AllocMem AvailableFeatures CoresPerSocket CoreSpecCount CPUAlloc CPUEfctv CPUSpecList CPUTot
			Gres GresUsed MemSpecLimit NodeName Partitions RealMemory RestrictedCoresPerGPU Sockets State
			ThreadsPerCore`,
			`ActiveFeatures AllocTRES Arch AveWatts BcastAddr Boards BootTime CapWatts CfgTRES Comment CpuBind
			CPULoad CurrentWatts ExtSensors* Extra FreeMem GresDrain Instance* LastBusyTime MCS_label NextState
			NodeAddr NodeHostName OS Owner Parameters Port Reason ReservationName ResumeAfterTime
			SlurmdStartTime SuspendTime TLSCert* TmpDisk Topology Version Weight`
	case reservationRecord:
		return `Accounts EndTime Groups Nodes ReservationName StartTime State Users`,
			`AllowedPartitions BurstBuffer Comment CoreCnt CoreIDs Duration Features Licenses MaxStartDelay
				NodeCnt NodeName PartitionName QOS TRES Watts`
	default: // a QOS, an association or a user
		return `Account ClusterName DefAccount GrpJobs GrpSubmitJobs GrpTRES GrpTRESMins GrpTRESRunMins GrpWall
			MaxJobs MaxJobsPA MaxJobsPU MaxSubmitJobs MaxSubmitJobsPA MaxSubmitJobsPU MaxTRESMinsPJ MaxTRESPA
			MaxTRESPJ MaxTRESPN MaxTRESPU MaxTRESRunMins MaxTRESRunMinsPA MaxTRESRunMinsPU MaxWallPJ MinTRESPJ
			ParentAccount Partition QOS UserName`,
			`AdminLevel Comment DefAssoc DefWckey GrpJobsAccrue ID Lft Limits Lineage MaxJobsAccrue*
				MinPrioThresh PreemptMode Priority SharesRaw* UsageRaw*`
	}
}

func isListed(kind recordKind, key string) bool {
	modelled, harmless := keysOf(kind)
	return listed(modelled, key) || listed(harmless, key) ||
		slices.ContainsFunc(judgedKeys(), func(b judgedKey) bool { return b.kind == kind && strings.EqualFold(b.key, key) })
}

// UnlistedKeys names the keys that the controller prints and gsub has never heard of, such as "partition Foo".
// They hold nothing back. Records that the user may not see are passed over.
func (c Commands) UnlistedKeys(ctx context.Context, settings *cluster.Settings) []string {
	type source struct {
		kind recordKind
		args string
	}
	sources := []source{
		{confRecord, "show config"},
		{partitionRecord, "-ao show partition"},
		{nodeRecord, "-aod show node"},
		{reservationRecord, "-o show reservation"},
	}
	// Without accounting, a request for assoc_mgr crashes a controller older than 24.11.
	if settings.Accounting {
		sources = append(sources,
			source{associationRecord, "-o show assoc_mgr flags=users,assoc"},
			source{qosRecord, "-o show assoc_mgr flags=qos"})
	}
	var unlisted []string
	for _, source := range sources {
		seen, ended := map[string]bool{}, false
		_ = c.query(ctx, func(line string) error {
			// The settings of plugins, from other files, follow slurm.conf's under headings of their own.
			ended = ended || strings.HasSuffix(line, "Configuration:")
			if ended {
				return nil
			}
			for _, key := range keysIn(source.kind, line) {
				if !seen[key] && !isListed(source.kind, key) {
					unlisted = append(unlisted, string(source.kind)+" "+key)
				}
				seen[key] = true
			}
			return nil
		}, "scontrol", strings.Fields(source.args)...)
	}
	return unlisted
}

// keysIn lists the keys of a line, as far as the free text that may end it.
func keysIn(kind recordKind, line string) (keys []string) {
	if kind == confRecord {
		line = strings.ReplaceAll(line, " ", "")
	}
	for word := range strings.FieldsSeq(line) {
		// An account's or a user's part of a QOS is written name={Key=...}.
		if _, inner, nested := strings.Cut(word, "={"); nested {
			word = inner
		}
		key, _, ok := strings.Cut(word, "=")
		if key == "Reason" || key == "Comment" || key == "Extra" {
			break
		}
		if ok && key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}
