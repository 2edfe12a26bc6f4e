---- Where it fits ----

-- The most tasks and GPUs of the job that one node of a class holds, or nil if the node is of no use.
local function room_on(job, fit, class)
  local cpus, gpus, mem = class.cpus, job.has_gpus and class.gres[job.gpu] or 0, fit.mem
  if (job.has_gpus and gpus == 0) or mem > class.mem then return end
  local suits = not job.constraint or has_features(class, job.constraint)
  if not (suits or (job.prefer and has_features(class, job.prefer))) then return end -- Slurm first tries --prefer alone
  for i = 1, #job.gres do
    if job.gres[i].count > (class.gres[job.gres[i].name] or 0) then return end
  end
  if cpus > fit.partition.max_cpus then cpus = fit.whole and 0 or fit.partition.max_cpus end
  local counted = mem > 0 and fit.partition.exported.counts_mem and fit.mem_per
  if counted == "cpu" and cpus * mem > class.mem then cpus = floor(class.mem / mem) end
  if counted == "gpu" and gpus * mem > class.mem then gpus = floor(class.mem / mem) end
  if gpus * fit.cpus_per_gpu > cpus then gpus = floor(cpus / fit.cpus_per_gpu) end
  local tasks = job.cpus_per_task > 1 and floor(cpus / job.cpus_per_task) or cpus
  if job.overcommit and tasks > 0 then tasks = UNLIMITED end
  if job.gpus_per_task > 0 then tasks = min(tasks, floor(gpus / job.gpus_per_task)) end
  if job.tasks_per_gpu > 0 then tasks = min(tasks, gpus * job.tasks_per_gpu) end
  if job.tasks_per_node > 0 then tasks = min(tasks, job.tasks_per_node) end
  local alone = job.max_nodes == 1
  local least_tasks = (job.tasks == 0 and job.tasks_each) or (alone and job.tasks) or 1
  local has_gpus = gpus >= job.gpus_per_node and gpus >= (alone and job.gpus or job.gpus > 0 and 1 or 0)
  if tasks >= least_tasks and has_gpus and cpus >= job.node_cpus then return tasks, gpus end
end

local function roomier(a, b) return a.gpus > b.gpus or (a.gpus == b.gpus and a.tasks > b.tasks) end

-- Whether the slots of a fit together hold the job, without those of some classes.
local function holds_job(job, fit, barred)
  local slots, nodes, tasks, gpus, most = fit, 0, 0, 0, fit.partition.max_nodes
  if job.max_nodes < most then most = job.max_nodes end
  if fit[2] and most > 1 then
    slots = {}
    for i = 1, #fit do slots[i] = fit[i] end
    table.sort(slots, roomier)
  end
  for i = 1, #slots do
    local slot = slots[i]
    local taken = barred[slot.class] and 0 or (nodes + slot.count > most and most - nodes) or slot.count
    nodes, tasks, gpus = nodes + taken, tasks + taken * slot.tasks, gpus + taken * slot.gpus
  end
  local in_time = (fit.time or 0) <= fit.partition.max_time
  return nodes >= job.min_nodes and tasks >= job.tasks and gpus >= job.gpus and in_time
end

-- A fit is the job in one partition, with that partition's defaults. It lists a slot for each group of nodes that
-- has room. A node without a class is taken to hold anything.
local function fit_in(job, partition, time)
  local defaults, groups = job.has_gpus and partition.exported or NONE, partition.groups
  local fit = { partition = partition, time = time or partition.time, mem = job.mem, mem_per = job.mem_per,
    cpus_per_gpu = job.cpus_per_gpu, whole = job.whole or partition.whole, nodes = 0, ok = false, known = false }
  if job.cpus_per_task + job.cpus_per_gpu == 0 then fit.cpus_per_gpu = defaults.cpus_per_gpu or 0 end
  if not job.mem_per then
    fit.mem, fit.mem_per = defaults.mem_per_gpu or partition.mem, defaults.mem_per_gpu and "gpu" or partition.mem_per
  end
  local only = job.required and job.required.total >= job.max_nodes and job.required
  for i = 1, #groups do
    local group, class, tasks, gpus = groups[i], groups[i].class, UNLIMITED, UNLIMITED
    local count = (only and overlap(only, group)) or #group - (job.excluded and overlap(job.excluded, group) or 0)
    if class then tasks, gpus = room_on(job, fit, class) end
    if tasks and count > 0 and not job.barred[class] then
      fit[#fit + 1] = { group = group, class = class, tasks = tasks, gpus = gpus, count = count }
      fit.nodes, fit.known = fit.nodes + count, fit.known or (class and fit[#fit])
    end
  end
  fit.ok = holds_job(job, fit, NONE)
  return fit
end

local function is_ok(fit) return fit.ok end

-- Gives the job its fits, and as best the first that is ok. In a list, the first partition's default time counts.
local function place(job)
  local fits, earlier = {}, job.fits
  for i = 1, #job.partitions do
    local partition = earlier and earlier[i].partition or read_partition(job.partitions[i], job.live)
    fits[i] = fit_in(job, partition, job.time or (i > 1 and fits[1].partition.default_time))
  end
  job.fits, job.best = fits, any(fits, is_ok) or false
  return job
end
