---- What a matcher can ask of an outcome. What is not known is nil or false. ----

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

-- The first of some options that the job has. Of a queued job's options, only those in its update are known.
local function given(job, options)
  return any(options, function(option)
    local value = stated(job.options, option.field)
    if option.field == "tres_per_task" then return (value or ""):find("gpu") end -- it shows -c too
    return value and not (option.field == "shared" and value == 1) -- that is --oversubscribe
  end)
end

local function none_stated(job) return job.options == job.desc and "" end

local function clean_path(path)
  local steps = {}
  for step in path:gmatch("[^/]+") do
    if step == ".." then table.remove(steps) elseif step ~= "." then add(steps, step) end
  end
  return "/" .. table.concat(steps, "/")
end

local function own_or_default(desc, field) return word((desc[field] or desc["default_" .. field] or ""):lower()) end

local FACTS = {
  nodes = function(o) return (o.even or o).nodes end,
  tasks = function(o) return (o.even or o).tasks end,
  time = function(o) return o.fit.time end,
  gpus = function(o) return not o.job.shards and (o.even or o).gpus end,
  gpus_per_node = function(o) return not o.job.shards and ceil(o.gpus / o.nodes) end,
  cpus = function(o) return cpus_of(o.even or o) end,
  cpus_per_node = function(o) return cpus_of(o) and ceil(cpus_of(o) / o.nodes) end,
  cpus_per_gpu = function(o) return for_each_gpu(o, cpus_of(o)) end,
  mem = function(o) return mem_of(o.even or o) end,
  mem_per_node = function(o) return mem_of(o) and mem_of(o) / o.nodes end,
  mem_per_cpu = function(o) return mem_of(o.even or o) and mem_of(o.even or o) / cpus_of(o.even or o) end,
  mem_per_gpu = function(o) return for_each_gpu(o, mem_of(o)) end,
  gpu_type = function(o) return o.gpu_type end,
  node_gpus = function(o) return o.class and o.class.gres.gpu end,
  node_feature = function(o) return o.class and (o.class.features[1] and o.class.features or NO_TYPE) end,
  interactive = function(o) return tostring(not o.job.desc.script) end,
  account = function(o) return own_or_default(o.job.desc, "account") end,
  qos = function(o) return own_or_default(o.job.desc, "qos") end,
  user = function(o) return o.job.desc.user_name end,
  job_name = function(o) return o.job.desc.name end,
  dir = function(o) return o.job.desc.work_dir and clean_path(o.job.desc.work_dir) end,
  option = function(o, term) return text(stated(o.job.options, term.options[1].field)) or none_stated(o.job) end,
  given = function(o, term) return (given(o.job, term.options) or NONE).text or none_stated(o.job) end,
}
FACTS.absent = FACTS.given
