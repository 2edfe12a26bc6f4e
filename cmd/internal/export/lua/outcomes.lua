---- How it may turn out ----

-- An outcome is the job on so many nodes of a slot, with so many tasks and GPUs. One that has an "even" outcome is
-- the uneven part of it that a single node may get.
local function outcome_on(job, fit, slot, nodes, gpu_type)
  local tasks = job.tasks > 0 and job.tasks or nodes * job.tasks_each
  local gpus = job.gpus > 0 and job.gpus or job.gpus_per_task * tasks
  if gpus < job.gpus_per_node * nodes and job.gpus == 0 then gpus = job.gpus_per_node * nodes end
  return { job = job, fit = fit, slot = slot, class = slot.class, nodes = nodes, tasks = tasks, gpus = gpus, gpu_type = gpu_type }
end

local function cpus_of(o)
  local job = o.job
  if o.fit.whole then return o.class and o.class.cpus * o.nodes end
  local of_tasks = (job.overcommit and o.nodes or o.tasks) * (job.cpus_per_task > 0 and job.cpus_per_task or 1)
  return max(of_tasks, o.gpus * o.fit.cpus_per_gpu, job.node_cpus * o.nodes, o.even and 0 or job.total_cpus)
end

local function gpus_held(o) return o.fit.whole and o.class and o.class.gres.gpu * o.nodes or o.gpus end

local function mem_of(o)
  local fit, per = o.fit, o.fit.mem_per
  if fit.whole and not o.class then return nil end
  if fit.mem == 0 then return o.class and (per or fit.partition.exported.counts_mem) and o.class.mem * o.nodes end
  return limit(fit.mem * ((per == "cpu" and cpus_of(o)) or (per == "gpu" and gpus_held(o)) or o.nodes))
end

-- --exclusive does not lift a ratio: the GPUs that come with the nodes count only where every job gets them.
local function for_each_gpu(o, amount)
  local gpus = (o.gpus == 0 or o.fit.partition.whole) and gpus_held(o) or o.gpus
  return amount and gpus > 0 and not o.job.shards and amount / gpus
end

-- What a matcher can ask of an outcome. What is not known is nil or false.
local AMOUNTS = {
  nodes = function(o) return (o.even or o).nodes end,
  tasks = function(o) return (o.even or o).tasks end,
  time = function(o) return o.fit.time end,
  node_gpus = function(o) return o.class and o.class.gres.gpu end,
  gpus = function(o) return not o.job.shards and (o.even or o).gpus end,
  gpus_per_node = function(o) return not o.job.shards and ceil(o.gpus / o.nodes) end,
  cpus = function(o) return cpus_of(o.even or o) end,
  cpus_per_node = function(o) return cpus_of(o) and ceil(cpus_of(o) / o.nodes) end,
  cpus_per_gpu = function(o) return for_each_gpu(o, cpus_of(o)) end,
  mem = function(o) return mem_of(o.even or o) end,
  mem_per_node = function(o) return mem_of(o) and mem_of(o) / o.nodes end,
  mem_per_cpu = function(o) return mem_of(o.even or o) and mem_of(o.even or o) / cpus_of(o.even or o) end,
  mem_per_gpu = function(o) return for_each_gpu(o, mem_of(o)) end,
}

-- Slurm may give one node the most tasks with the fewest GPUs, and another the reverse.
local function add_uneven(all, even, room)
  local job, others = even.job, even.nodes - 1
  local few_tasks, many_tasks, few_gpus, many_gpus = job.tasks_each, job.tasks_each, 0, 0
  if job.tasks > 0 then few_tasks, many_tasks = max(1, job.tasks - others * room.tasks), min(room.tasks, job.tasks - others) end
  if job.gpus > 0 and job.gpus_per_node + job.gpus_per_task == 0 then
    few_gpus, many_gpus = max(1, job.gpus - others * room.gpus), min(room.gpus, job.gpus - others)
  end
  if few_tasks > many_tasks or few_gpus > many_gpus or few_tasks + few_gpus == many_tasks + many_gpus then return end
  for i = 1, 2 do
    local tasks, gpus = i == 1 and many_tasks or few_tasks, i == 1 and few_gpus or many_gpus
    add(all, { even = even, job = job, fit = even.fit, class = even.class, gpu_type = even.gpu_type, nodes = 1,
      tasks = tasks, gpus = max(gpus, job.gpus_per_task * tasks, job.gpus_per_node) })
  end
end

local NOWHERE, NO_TYPE = { { tasks = UNLIMITED, gpus = UNLIMITED } }, { "" }

local function has_slots(fit) return fit[1] end

-- Each way in which the job may run: on each class of node and type of GPU, on the fewest nodes that hold it and,
-- with a range, on the most. Where a size is in doubt, a rule is broken only if the "other" reading breaks it too.
local function outcomes(job, fits, with_uneven)
  local all, has_room = {}, any(fits, has_slots)
  local own_types = (job.gpu_type and { job.gpu_type }) or (not (job.has_gpus or job.shards) and NO_TYPE)
  for f = 1, #fits do
    local fit, slots, most = fits[f], has_room and fits[f] or NOWHERE, job.min_nodes
    if job.max_nodes > most then most = max(most, min(job.max_nodes, fit.partition.max_nodes, fit.nodes)) end
    for s = 1, #slots do
      local slot, fewest = slots[s], job.min_nodes
      local room = slot.class and slot or fit.known or slot -- a new node is taken to be as large as its neighbours
      if most > fewest then fewest = min(most, max(fewest, ceil(job.tasks / room.tasks), ceil(job.gpus / max(1, room.gpus)))) end
      local types = own_types or (slot.class and slot.class.gpu_types) or NONE
      for i = 1, types[2] and #types or 1 do
        for nodes = fewest, job.range and most or fewest, most > fewest and most - fewest or 1 do
          local o = add(all, outcome_on(job, fit, slot, nodes, types[i]))
          if not room.class then
            o.other = outcome_on(job, fit, slot, most, types[i])
          elseif job.by_socket then -- it may get any number of CPUs up to the node's
            o.other = outcome_on(with(job, { node_cpus = room.class.cpus }), fit, slot, nodes, types[i])
          elseif nodes > 1 and with_uneven and not (fit.whole or job.overcommit or job.shards or job.tasks_per_gpu > 0) then
            add_uneven(all, o, room)
          end
        end
      end
    end
  end
  return all
end

local function outcomes_of(job)
  job.outcomes = job.outcomes or outcomes(job, job.fits, site.asks_each_node)
  return job.outcomes
end
