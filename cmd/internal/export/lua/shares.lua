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
local function keeps_copies(job, script)
  if job.tasks + job.tasks_per_node > 0 then return true end
  -- salloc counts tasks from the CPUs that it gets, on the submit host. Only srun names a job after its command.
  local command = not script and job.desc.argc > 0 and job.desc.argv[0]:match("[^/]*$")
  if not script then return command == job.desc.name and not (command == "srun" or command:find("^mpi")) end
  -- Beside several GPUs, a SLURM_NTASKS of 1 would stop programs from starting their own workers.
  if job.max_nodes == 1 and max(job.gpus, job.gpus_per_node, job.gpus_per_task) == 1 then return true, 1 end
  return not (script:find("srun", 1, true) and sizes_steps(script))
end

-- The fewest GPUs that a task has to itself.
local function gpus_for_each_task(job, slot)
  if job.gpus_per_task > 0 then return job.gpus_per_task end
  if job.tasks > 0 then return max(job.gpus, job.gpus_per_node * job.min_nodes) / job.tasks end
  return max(1, job.gpus_per_node, job.gpus - (job.max_nodes - 1) * slot.gpus) / job.tasks_each
end

-- The smallest share among the nodes that the job may get: memory for each GPU, CPUs for each task, and as many of
-- those as the memory that comes with each CPU leaves room for.
local function least_share(job)
  local mem, cpus, cpus_within_mem = huge, huge, huge
  for _, fit in ipairs(job.fits) do
    local partition = fit.partition
    local mem_cap = limit(partition.live.max_mem_per_cpu) or site.max_mem_per_cpu -- past it, Slurm adds CPUs
    for _, slot in ipairs(fit.ok and fit or NONE) do
      local class, gpus = slot.group.class, gpus_for_each_task(job, slot)
      if class then
        local gpu_type = job.gpu_type or (not class.gpu_types[2] and class.gpu_types[1])
        local facts, names = facts_on(job, fit, slot.group, job.min_nodes, gpu_type), { partition.name }
        local share = any(site.shares, function(share) return matches(share.when, job, facts, names) end) or NONE
        local by_cpu = fit.mem_per == "cpu" and partition.exported.counts_mem
        local has_more = fit.whole or fit.cpus_per_gpu > 0 or (by_cpu and fit.mem > (mem_cap or huge))
        local each = not has_more and share.cpus or 0
        local gains_mem = not (fit.whole or mem_cap) and (share.mem or 0) > (facts.mem_per_gpu or huge)
        local affordable = by_cpu and floor((share.mem or class.mem / class.gres.gpu) / fit.mem) or huge
        mem, cpus = min(mem, gains_mem and share.mem or 0), min(cpus, floor(each * gpus))
        cpus_within_mem = min(cpus_within_mem, floor(min(each, affordable) * gpus))
      end
    end
  end
  if mem < huge then return mem, cpus, cpus_within_mem end
end

-- It leaves the share out if the job would lose nodes by it, or break a denial.
local function give_share(job, changes)
  local unusual = job.shards or job.two_types or job.by_socket or job.overcommit or job.tasks_per_gpu > 0
  if not (job.has_gpus and job.best) or unusual then return job end
  local desc, fields, new = job.desc, {}, {}
  local wants_cpus = job.cpus_per_task + job.cpus_per_gpu == 0 and job.node_cpus <= job.tasks_each and
    not (stated(desc, "threads_per_core") or stated(desc, "ntasks_per_core"))
  local script, mem, cpus, cpus_within_mem = desc.script, least_share(job)
  if not mem or (script or ""):find("\n#GSUB[^\n]*skip=[^\n]*fill") then return job end
  if mem > 0 and not job.mem_per then new = set_memory(job, fields, "gpu", mem) else cpus = cpus_within_mem end
  local same_copies, tasks = keeps_copies(job, script)
  if wants_cpus and cpus > 1 and same_copies then
    new.cpus_per_task, fields.cpus_per_task, fields.num_tasks = cpus, cpus, tasks
    fields.pn_min_cpus = cpus * (job.tasks > 0 and 1 or job.tasks_each)
    fields.min_cpus = cpus * (job.tasks > 0 and job.tasks or job.tasks_each * job.min_nodes)
  end
  if not next(fields) then return job end
  new = place(with(job, new))
  for i, fit in ipairs(job.fits) do
    if fit.ok and (not new.fits[i].ok or new.fits[i].nodes < fit.nodes) then return job end
  end
  new.breaches = breaches_of(new, site.denials)
  local before = new.breaches[1] and breaches_of(job, site.denials)
  if any(new.breaches, function(breach) return not before[breach.class] end) then return job end
  for field, value in pairs(fields) do changes[field] = value end
  return new
end
