---- Shares. CPUs are given for each task: those for each GPU would count as more tasks, and hang some releases. ----

-- Whether the script gives srun a count of CPUs, from which srun would work out a count of tasks.
local function sizes_steps(script)
  for words in script:gsub("\\\n", " "):gmatch("%f[%w_]srun[ \t]([^\n;|&]*)") do
    local takes_value = false
    for word in words:gmatch("%S+") do
      if word:find("^%-c") or word:find("^%-%-cpus%-per%-t") then return true end
      if not (takes_value or word:find("^%-")) then break end -- the command, whose options are its own
      takes_value = word:find("^%-[^-luvQOXE]$") or word:find("^%-%-[^=]*$")
    end
  end
  return script:find("_CPUS_PER_TASK=", 1, true)
end

-- Whether more CPUs leave the number of copies of a program as it is, and whether that takes stating one task.
local function keeps_copies(job, script, threads)
  -- Larger tasks could be spread over several nodes in another way.
  if job.tasks > job.min_nodes and job.min_nodes > 1 then return job.tasks_per_node + job.gpus_per_task > 0 end
  if job.tasks + job.tasks_per_node > 0 then return true end
  -- salloc counts tasks from the CPUs that it gets, on the submit host. Only srun names a job after its command.
  local command = not script and job.desc.argc > 0 and job.desc.argv[0]:match("[^/]*$")
  if not script then return command == job.desc.name and not (command == "srun" or command:find("^mpi")) end
  -- Beside several GPUs, a SLURM_NTASKS of 1 would stop programs from starting their own workers.
  local has_one_gpu = job.max_nodes == 1 and max(job.gpus, job.gpus_per_node, job.gpus_per_task) == 1
  if has_one_gpu and threads == 1 then return true, 1 end
  return not (script:find("srun", 1, true) and sizes_steps(script))
end

-- The fewest GPUs that a task has to itself.
local function gpus_for_each_task(job, slot)
  if job.gpus_per_task > 0 then return job.gpus_per_task end
  if job.tasks > 0 then return max(job.gpus, job.gpus_per_node * job.min_nodes) / job.tasks end
  return max(1, job.gpus_per_node, job.gpus - (job.max_nodes - 1) * slot.gpus) / job.tasks_each
end

-- The smallest share among the nodes that the job may get: memory for each GPU, CPUs for each task, and as many of
-- those as the memory that comes with each CPU leaves room for. Last come the threads of a core.
local function least_share(job)
  local mem, cpus, cpus_within_mem, threads = huge, huge, huge, huge
  for f = 1, #job.fits do
    local fit, partition = job.fits[f], job.fits[f].partition
    local mem_cap = limit(partition.live.max_mem_per_cpu) or site.max_mem_per_cpu -- past it, Slurm adds CPUs
    for s = 1, fit.ok and #fit or 0 do
      local class, names = fit[s].class, partitions_in(partition.name)
      if class then
        local gpu_type = job.gpu_type or (not class.gpu_types[2] and class.gpu_types[1])
        local o, gpus = outcome_on(job, fit, class, job.min_nodes, gpu_type), gpus_for_each_task(job, fit[s])
        local share = any(site.shares, function(share) return matches(share.when, o, names) end) or NONE
        local by_cpu = fit.mem_per == "cpu" and partition.exported.counts_mem
        local has_more = fit.whole or fit.cpus_per_gpu > 0 or (by_cpu and fit.mem > (mem_cap or huge))
        local each = not has_more and share.cpus or 0
        local gains_mem = not (fit.whole or mem_cap) and (share.mem or 0) > (FACTS.mem_per_gpu(o) or huge)
        local affordable = by_cpu and floor((share.mem or class.mem / class.gres.gpu) / fit.mem) or huge
        mem, cpus = min(mem, gains_mem and share.mem or 0), min(cpus, floor(each * gpus))
        cpus_within_mem = min(cpus_within_mem, floor(min(each, affordable) * gpus))
        if class.threads < threads then threads = class.threads end
      end
    end
  end
  if mem < huge then return mem, cpus, cpus_within_mem, threads end
end

local function is_memory(term) return term.key and term.key:find("^mem") end

-- Returns the job with its share, unless it would lose nodes by that, or break a denial.
local function give_share(job, changes)
  local unusual = job.shards or job.two_types or job.by_socket or job.overcommit or job.tasks_per_gpu > 0
  if not (job.has_gpus and job.best) or unusual then return job end
  local desc, script = job.desc, job.desc.script
  local wants_cpus = job.cpus_per_task + job.cpus_per_gpu == 0 and job.node_cpus <= job.tasks_each and
    not (stated(desc, "threads_per_core") or stated(desc, "ntasks_per_core"))
  local declines = script and script:find("#GSUB", 1, true) and script:find("\n#GSUB[^\n]*skip=[^\n]*fill")
  if declines or (job.mem_per and not wants_cpus) then return job end
  local mem, cpus, cpus_within_mem, threads = least_share(job)
  if not mem then return job end
  local gains_mem, same_copies, tasks = mem > 0 and not job.mem_per, keeps_copies(job, script, threads)
  cpus = wants_cpus and same_copies and (gains_mem and cpus or cpus_within_mem) or 0
  if cpus <= 1 and not gains_mem then return job end
  local new = with(job, { cpus_per_task = cpus > 1 and cpus or nil, mem = gains_mem and mem or nil,
    mem_per = gains_mem and "gpu" or nil, breaches = false })
  for i, fit in ipairs(place(new).fits) do
    if job.fits[i].ok and (not fit.ok or fit.nodes < job.fits[i].nodes) then return job end
  end
  new.breaches = breaches_of(new, site.denials)
  local function is_new(breach)
    if cpus <= 1 and not (is_memory(breach.term) or any(breach.rule.when, is_memory)) then return false end
    job.breaches = job.breaches or breaches_of(job, site.denials)
    return not job.breaches[breach.class]
  end
  if any(new.breaches, is_new) then return job end
  if gains_mem then write_memory(new, changes) end
  if cpus > 1 then
    -- A batch job that states no tasks has one for each thread of its core, and keeps them.
    local implied = script and job.tasks + job.tasks_per_node == 0 and cpus % threads == 0 and threads or 1
    changes.cpus_per_task, changes.num_tasks = cpus / implied, tasks
    changes.pn_min_cpus = cpus * (job.tasks > 0 and 1 or job.tasks_each)
    changes.min_cpus = cpus * (job.tasks > 0 and job.tasks or job.tasks_each * job.min_nodes)
  end
  return new
end
