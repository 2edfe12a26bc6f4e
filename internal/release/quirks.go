package release

// Quirk is a behaviour that only some releases have. Where the release that brought or ended it is not known, or that
// was a patch release, the range takes in every release in doubt on the side on which gsub changes and claims less.
type Quirk struct {
	First, Last Version // 0 where every release that gsub knows has it on that side
	Evidence    string  // what was seen in a run, or where the source or the manual says so
}

// Has reports whether v is known to be a release with the quirk.
func (v Version) Has(q Quirk) bool { return v != 0 && v.MayHave(q) }

// MayHave reports whether v has the quirk, or is not known.
func (v Version) MayHave(q Quirk) bool { return v.Within(q.First, q.Last) }

// Quirks of options and directives.
var (
	Autocomplete = Quirk{2302, 0,
		"sbatch --autocomplete lists each option with its arity; before, only --help does"}
	EscapedSpace            = Quirk{2405, 0, "get_argument keeps a space after a backslash in its word"}
	PowerVariableFatal      = Quirk{2405, 2605, "sbatch reads SBATCH_POWER after --power has gone, and fails"}
	HugeCountRefused        = Quirk{2302, 0, "run: parse_int refuses a count past INT_MAX"}
	NodeSizeLists           = Quirk{2302, 0, "verify_node_count takes 1,2,4 and 1-8:2"}
	NodeListSetsNodes       = Quirk{0, 2205, "sbatch raises --nodes to the length of --nodelist"}
	PlanesCountTasksPerNode = Quirk{0, 2205,
		"run: --ntasks-per-node is multiplied out before a plane distribution is checked"}
	WholeSegments     = Quirk{2605, 0, "run: sbatch refuses --nodes that --segment does not divide"}
	SlashGRES         = Quirk{2311, 0, "gres/gpu and gpu=2 take the place of gres:gpu"}
	TRESPerTaskSyntax = Quirk{2311, 0,
		"--tres-per-task takes gres/NAME:N, where the manual of 23.02 has gres:NAME:N"}
	TRESPerTaskIgnoresEquals = Quirk{2311, 2311,
		"_validate_cpus_per_task and _validate_gpus_per_task look only for a colon before the count"}
	GPUsPerTaskRewritten = Quirk{2311, 0,
		"since 23.11.7, --gpus-per-task becomes --tres-per-task, and a type with no count is 0 GPUs"}
	PerTaskOptionsVary = Quirk{2311, 2311,
		"--gpus-per-task beside any --tres-per-task is refused up to 23.11.6, and merged later"}
	TRESPerTaskBesideTasksPerGPU = Quirk{2505, 0,
		"sbatch lets a --tres-per-task with no GPU, from a variable, stand beside --ntasks-per-gpu"}
	GRESFlagLists       = Quirk{2311, 0, "--gres-flags takes a list, and the flags on sharing"}
	HintYieldsToSockets = Quirk{2511, 0,
		"validate_hint_option drops --hint for --cores-per-socket and --sockets-per-node"}
	TasksPerCoreChecked          = Quirk{2302, 0, "sbatch refuses an --ntasks-per-core above --threads-per-core"}
	ExclusiveRivalsOversubscribe = Quirk{2302, 0, "sbatch refuses the two together"}
	ExclusiveTopo                = Quirk{2405, 0, "--exclusive=topo exists"}
	ExclusiveAllocation          = Quirk{2605, 0, "--exclusive=allocation exists"}
	GRESRivalsGPUsPerNode        = Quirk{2605, 0, "run: sbatch refuses --gres=gpu beside --gpus-per-node"}
	CPUOptionsRanked             = Quirk{2311, 0,
		"the stronger source of -c and --cpus-per-gpu wins; before, the two are refused together"}
	CPUsPerGPUNeedsGPU = Quirk{2302, 0,
		"run: the option is refused with no GPU; before, the job's srun fails"}
)

// Quirks of the controller and srun.
var (
	TasksSpillPastGPUs = Quirk{0, 2405,
		"run on 22.05, gone in 24.11: tasks go to nodes without the job's --gpus, even with --nodes"}
	GPUsPerTaskFillTakesAll = Quirk{0, 2405,
		"run on 22.05, gone in 24.11: --gpus-per-task with --cpus-per-gpu takes all the node's GPUs"}
	ThreadLimitFillHangs = Quirk{0, 2405,
		"run on 22.05, gone in 24.11: --hint or --threads-per-core with --cpus-per-gpu hangs or fails"}
	MemoryVoidsFill = Quirk{2302, 2405,
		"run on 23.11, absent in 22.05: past MaxMemPerCPU, --cpus-per-gpu is ignored and steps fail"}
	MemoryEnlargesTasks = Quirk{2302, 0,
		"run on 24.11 and 26.05: past MaxMemPerCPU each task gets more CPUs; on 22.05 the node does"}
	MisplacesGPUs = Quirk{2505, 0,
		"run on 26.05, absent in 24.11: --gpus on few nodes may get a node that has too few"}
	CapCountsRestrictedCores = Quirk{2405, 2505,
		"run on 24.11: a partition whose MaxCPUsPerNode is no more than the restricted cores refuses a CPU job"}
	CapCountsSystemCores = Quirk{2302, 2511,
		"run on 24.11, absent in 22.05 and 26.05: the cores of CoreSpecCount count against MaxCPUsPerNode"}
	IdleCapCountsAllJobs = Quirk{2411, 2505,
		"run on 24.11; source: until a job has run in a partition, every job of a node counts against its MaxCPUsPerNode"}
	PartitionsShareSockets = Quirk{2302, 0,
		"run on 24.11 and 26.05: under CR_Socket a job gets what another partition's job leaves of a socket"}
	OvercommitHangs      = Quirk{2411, 0, "run: -O -c2 -n2 never starts"}
	StepsInheritTaskCPUs = Quirk{2311, 0,
		"run on 24.11 and 26.05, absent in 22.05; NEWS of 23.11: srun takes the job's -c"}
	TasksPerGPUBreaksSteps = Quirk{2311, 2505,
		"run: srun fails in a job with --ntasks-per-gpu and -c; NEWS has it mended in 25.05.1"}
	AccountListsNeedAccounting = Quirk{2302, 0,
		"run: AllowAccounts and DenyAccounts are ignored unless associations are enforced"}
	SacctFoldsExitCodes = Quirk{0, 2505, "run on 22.05 and 24.11: sacct shows exit code 137 as 9"}
	MissesGPUUse        = Quirk{0, 2405,
		"source: 23.02.0 to .5 gather wrongly under cgroups; 23.11 and 24.05.0 record only a step's last GPU"}
	HidesScriptArguments = Quirk{2302, 0,
		"run on 24.11 and 26.05, absent in 22.05: a job's Command is its script alone"}
	PreferenceStopsQueue = Quirk{0, 2511,
		"run on 24.11: a job whose --prefer nodes are busy waits for backfill, as do those behind it"}
	MakesLogFolders = Quirk{2302, 0, "run: slurmstepd creates the folder of --output"}
)

// Quirks of slurm.conf.
var (
	LinearByDefault = Quirk{0, 2302, "the manual gives select/linear as SelectType's default"}
	RestrictedCores = Quirk{2405, 0, "RestrictedCoresPerGPU exists"}
	RequeueDelay    = Quirk{2511, 0,
		"SchedulerParameters=requeue_delay shortens the two minutes for which a requeued job is held"}
	RateLimit             = Quirk{2302, 0, "SlurmctldParameters=rl_enable exists"}
	CgroupsDisabled       = Quirk{2405, 0, "run: slurmd takes CgroupPlugin=disabled, and wants to be told"}
	MisreportsPrivateData = Quirk{2605, 0,
		"run: sacctmgr show config gives slurm.conf's PrivateData in place of slurmdbd.conf's"}
	QOSListsNeedAccounting = Quirk{2505, 0,
		"run on 26.05: slurmctld does not start on an AllowQos that no database holds"}
)
