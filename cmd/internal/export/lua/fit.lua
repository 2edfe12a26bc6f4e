---- Where it fits ----

-- The most tasks and GPUs of the job that one node of a class holds, or nil if the node is of no use.
local function room_on(job, fit, class)
  local suits = not job.constraint or has_features(class, job.constraint)
  local preferred = job.prefer and has_features(class, job.prefer) -- Slurm first tries --prefer alone
  if job.barred[class] or not (suits or preferred) then return end
  for name, need in pairs(job.gres) do
    if need > (class.gres[name] or 0) then return end
  end
  local cpus, gpus = min(class.cpus, fit.partition.max_cpus), job.has_gpus and class.gres[job.gpu] or 0
  if fit.mem > class.mem or (fit.whole and cpus < class.cpus) then return end
  local units = fit.mem > 0 and fit.partition.exported.counts_mem and floor(class.mem / fit.mem) or huge
  if fit.mem_per == "cpu" then cpus = min(cpus, units) elseif fit.mem_per == "gpu" then gpus = min(gpus, units) end
  if fit.cpus_per_gpu > 0 then gpus = min(gpus, floor(cpus / fit.cpus_per_gpu)) end
  local tasks = floor(cpus / max(1, job.cpus_per_task))
  if job.overcommit and tasks > 0 then tasks = UNLIMITED end
  if job.gpus_per_task > 0 then tasks = min(tasks, floor(gpus / job.gpus_per_task)) end
  if job.tasks_per_gpu > 0 then tasks = min(tasks, gpus * job.tasks_per_gpu) end
  if job.tasks_per_node > 0 then tasks = min(tasks, job.tasks_per_node) end
  local alone = job.max_nodes == 1
  local least_tasks = (job.tasks == 0 and job.tasks_each) or (alone and job.tasks) or 1
  local least_gpus = max(job.gpus_per_node, alone and job.gpus or 0, job.has_gpus and 1 or 0)
  if tasks >= least_tasks and gpus >= least_gpus and cpus >= job.node_cpus then return tasks, gpus end
end

local function roomier(a, b) return a.gpus > b.gpus or (a.gpus == b.gpus and a.tasks > b.tasks) end

-- A fit is the job in one partition, with that partition's defaults. It lists a slot for each group of nodes that
-- has room, and is ok if together they hold the job. A node without a class is taken to hold anything.
local function fit_in(job, partition, time)
  local defaults = job.has_gpus and partition.exported or NONE
  local fit = { partition = partition, time = time or partition.time, mem = job.mem, mem_per = job.mem_per,
    cpus_per_gpu = job.cpus_per_gpu, whole = job.whole or partition.whole, nodes = 0 }
  if job.cpus_per_task + job.cpus_per_gpu == 0 then fit.cpus_per_gpu = defaults.cpus_per_gpu or 0 end
  if not job.mem_per then
    fit.mem, fit.mem_per = defaults.mem_per_gpu or partition.mem, defaults.mem_per_gpu and "gpu" or partition.mem_per
  end
  local by_room, only = {}, job.required and job.required.total >= job.max_nodes and job.required
  for _, group in ipairs(partition.groups) do
    local count = min(#group - overlap(job.excluded, group), only and overlap(only, group) or huge)
    local tasks, gpus = UNLIMITED, UNLIMITED
    if group.class then tasks, gpus = room_on(job, fit, group.class) end
    if tasks and count > 0 then
      add(by_room, add(fit, { group = group, count = count, tasks = tasks, gpus = gpus }))
    end
  end
  local left, tasks, gpus = min(job.max_nodes, partition.max_nodes), 0, 0
  if job.tasks + job.gpus > 1 then table.sort(by_room, roomier) end
  for _, slot in ipairs(by_room) do
    local taken = min(slot.count, left)
    left, tasks, gpus = left - taken, tasks + taken * slot.tasks, gpus + taken * slot.gpus
    fit.nodes, fit.known = fit.nodes + slot.count, fit.known or (slot.group.class and slot)
  end
  local enough = min(fit.nodes, partition.max_nodes) >= job.min_nodes and tasks >= job.tasks and gpus >= job.gpus
  fit.ok = enough and (fit.time or 0) <= partition.max_time
  return fit
end

-- Gives the job its fits, and as best the first that is ok. In a list, the first partition's default time counts.
local function place(job)
  job.fits, job.best, job.outcomes = {}, false, false
  for i, name in ipairs(job.partitions) do
    local time = job.time or (i > 1 and job.fits[1].partition.default_time)
    local fit = fit_in(job, read_partition(name, job.live), time)
    job.fits[i], job.best = fit, job.best or (fit.ok and fit)
  end
  return job
end
