---- How it may turn out ----

-- An outcome is the job on so many nodes of a class, with so many tasks and GPUs.
local function outcome_on(job, fit, class, nodes, gpu_type)
  local tasks = job.tasks > 0 and job.tasks or nodes * job.tasks_each
  local gpus = job.gpus > 0 and job.gpus or max(job.gpus_per_task * tasks, job.gpus_per_node * nodes)
  return { job = job, fit = fit, class = class, nodes = nodes, tasks = tasks, gpus = gpus, gpu_type = gpu_type }
end

-- Slurm may give one node the most tasks with the fewest GPUs, and another the reverse. Each is an outcome too.
local function add_uneven(all, even, room)
  local job, others = even.job, even.nodes - 1
  if even.fit.whole or job.overcommit or job.shards or job.tasks_per_gpu > 0 then return end
  local function extremes(total, most) return max(1, total - others * most), min(most, total - others) end
  local few_tasks, many_tasks, few_gpus, many_gpus = job.tasks_each, job.tasks_each, 0, 0
  if job.tasks > 0 then few_tasks, many_tasks = extremes(job.tasks, room.tasks) end
  if job.gpus_per_node + job.gpus_per_task == 0 and job.gpus > 0 then
    few_gpus, many_gpus = extremes(job.gpus, room.gpus)
  end
  if few_tasks > many_tasks or few_gpus > many_gpus or few_tasks + few_gpus == many_tasks + many_gpus then return end
  local function add_node(tasks, gpus)
    add(all, { even = even, job = job, fit = even.fit, class = even.class, gpu_type = even.gpu_type, nodes = 1,
      tasks = tasks, gpus = max(gpus, job.gpus_per_task * tasks, job.gpus_per_node) })
  end
  add_node(many_tasks, few_gpus)
  add_node(few_tasks, many_gpus)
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
      local class, fewest = slots[s].class, job.min_nodes
      local room = not class and fit.known or slots[s] -- a new node is taken to be as large as its neighbours
      local needed = most > fewest and ceil(max(job.tasks / room.tasks, job.gpus / max(1, room.gpus))) or 0
      if needed > fewest then fewest = min(most, needed) end
      local types = own_types or (class and class.gpu_types) or NONE
      for i = 1, types[2] and #types or 1 do
        for nodes = fewest, job.range and most or fewest, most > fewest and most - fewest or 1 do
          local o = add(all, outcome_on(job, fit, class, nodes, types[i]))
          if not room.class then
            o.other = outcome_on(job, fit, class, most, types[i])
          elseif job.by_socket then -- it may get any number of CPUs up to the node's
            o.other = outcome_on(with(job, { node_cpus = room.class.cpus }), fit, class, nodes, types[i])
          elseif nodes > 1 and with_uneven then
            add_uneven(all, o, room)
          end
        end
      end
    end
  end
  return all
end
