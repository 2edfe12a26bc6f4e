---- How it may turn out ----

-- What a matcher can ask of the job on so many nodes of a group. What is not known is nil or false.
local function facts_on(job, fit, group, nodes, gpu_type)
  local class = group.class
  local tasks = job.tasks > 0 and job.tasks or nodes * job.tasks_each
  local asked = job.gpus > 0 and job.gpus or max(job.gpus_per_task * tasks, job.gpus_per_node * nodes)
  local gpus, cpus = asked, (job.overcommit and nodes or tasks) * max(1, job.cpus_per_task)
  cpus = max(cpus, asked * fit.cpus_per_gpu, job.node_cpus * nodes, job.total_cpus)
  if fit.whole and class then cpus, gpus = class.cpus * nodes, class.gres.gpu * nodes end
  local mem = fit.mem * ((fit.mem_per == "cpu" and cpus) or (fit.mem_per == "gpu" and gpus) or nodes)
  if fit.mem == 0 and class and (fit.mem_per or fit.partition.exported.counts_mem) then mem = class.mem * nodes end
  if asked > 0 and not fit.partition.whole then gpus = asked end -- --exclusive does not lift a ratio
  local sized, counted = class or not fit.whole, not job.shards
  local by_gpu, has_mem = sized and counted and gpus > 0, sized and mem > 0
  return { group = group, nodes = nodes, tasks = tasks, time = fit.time, gpu_type = gpu_type,
    gpus = counted and asked, gpus_per_node = counted and ceil(asked / nodes), node_gpus = class and class.gres.gpu,
    cpus = sized and cpus, cpus_per_node = sized and ceil(cpus / nodes), cpus_per_gpu = by_gpu and cpus / gpus,
    mem = has_mem and mem, mem_per_node = has_mem and mem / nodes, mem_per_cpu = has_mem and mem / cpus,
    mem_per_gpu = has_mem and by_gpu and mem / gpus }
end

-- Slurm may give one node the most tasks with the fewest GPUs, and another the reverse. This adds the facts of both.
local function add_uneven(all, job, fit, slot, even)
  local nodes = even.nodes
  local function extremes(total, room) return max(1, total - (nodes - 1) * room), min(room, total - nodes + 1) end
  local few_tasks, many_tasks, few_gpus, many_gpus = job.tasks_each, job.tasks_each, 0, 0
  if job.tasks > 0 then few_tasks, many_tasks = extremes(job.tasks, slot.tasks) end
  if job.gpus > 0 and job.gpus_per_node + job.gpus_per_task == 0 then
    few_gpus, many_gpus = extremes(job.gpus, slot.gpus)
  end
  if few_tasks > many_tasks or few_gpus > many_gpus or few_tasks + few_gpus == many_tasks + many_gpus then return end
  for _, part in ipairs({ { tasks = many_tasks, gpus = few_gpus }, { tasks = few_tasks, gpus = many_gpus } }) do
    part.total_cpus = 0
    local node = facts_on(with(job, part), fit, even.group, 1, even.gpu_type)
    add(all, with(even, { cpus_per_node = node.cpus, cpus_per_gpu = node.cpus_per_gpu, mem_per_node = node.mem,
      mem_per_gpu = node.mem_per_gpu, gpus_per_node = node.gpus, even = even,
      uneven_tasks = abs(node.tasks - even.tasks / nodes) >= 1,
      uneven_gpus = part.gpus > 0 and abs(part.gpus - job.gpus / nodes) >= 1 }))
  end
end

local NOWHERE = { { group = NONE, tasks = UNLIMITED, gpus = UNLIMITED } }

-- The facts of each way in which the job may run: on each class of node and type of GPU, on the fewest nodes that
-- hold it and, with a range, on the most. Where a size is in doubt, a rule is broken only if the other reading is.
local function outcomes(job, fits)
  local all, own_type = {}, (job.gpu_type or not (job.has_gpus or job.shards)) and { job.gpu_type or "" }
  local has_room = any(fits, function(fit) return fit[1] end)
  local may_be_uneven = not (job.overcommit or job.shards or job.by_socket or job.tasks_per_gpu > 0)
  for _, fit in ipairs(fits) do
    local most = max(job.min_nodes, min(job.max_nodes, fit.partition.max_nodes, fit.nodes))
    for _, slot in ipairs(has_room and fit or NOWHERE) do
      local group, class = slot.group, slot.group.class
      local room = class and slot or fit.known or slot -- a new node is taken to be as large as its neighbours
      local fewest = min(most, max(job.min_nodes, ceil(job.tasks / room.tasks), ceil(job.gpus / max(1, room.gpus))))
      local types = own_type or (class and class.gpu_types) or NONE
      for i = 1, max(1, #types) do
        for nodes = fewest, job.range and most or fewest, max(1, most - fewest) do
          local facts = add(all, facts_on(job, fit, group, nodes, types[i]))
          if not room.group.class then
            facts.other = facts_on(job, fit, group, most, types[i])
          elseif job.by_socket then -- it may get any number of CPUs up to the node's
            facts.other = facts_on(with(job, { node_cpus = room.group.class.cpus }), fit, group, nodes, types[i])
          elseif nodes > 1 and may_be_uneven and not fit.whole and site.asks_each_node then
            add_uneven(all, job, fit, room, facts)
          end
        end
      end
    end
  end
  return all
end

local function outcomes_of(job)
  job.outcomes = job.outcomes or outcomes(job, job.fits)
  return job.outcomes
end
