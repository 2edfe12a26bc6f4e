---- The request ----

local SHORT = { cpus_per_task = true, ntasks_per_node = true, ntasks_per_socket = true, ntasks_per_core = true,
  ntasks_per_tres = true, pn_min_cpus = true, sockets_per_node = true, cores_per_socket = true,
  threads_per_core = true, shared = true }
local POWERS = { [""] = 0, k = 1, m = 2, g = 3, t = 4, p = 5 }

local function stated(desc, field)
  local value = desc[field]
  if value ~= (SHORT[field] and NO_VAL16 or NO_VAL) then return value end
end

-- Reads a list such as gres/gpu:a100:2,gres/nvme=1k into its items, and what they say of GPUs.
local read_gres = remembering(function(list)
  local gres, counts = { gpus = 0, prefix = list:match("gres[:/]") }, {} -- releases refuse each other's prefix
  for item in list:gmatch("gres[:/]([^,]+)") do
    -- A count has no suffix, or one such as k, kb or kib. So 2080ti is a type.
    local name, count, suffix = item:match("^(.-)[:=]%s?%+?(%d+)(%a*)$")
    local power = suffix and POWERS[suffix:lower():gsub("^(%a)i?b$", "%1")]
    if not power then counts[item] = 1 elseif tonumber(count) > 0 then counts[name] = count * 1024 ^ power end
  end
  for name, count in pairs(counts) do
    local kind, gpu_type = name:match("^([^:]*):?(.*)$")
    add(gres, { name = name, count = count, gpu_type = kind == "gpu" and gpu_type ~= "" and gpu_type })
    gres.gpus, gres.shards = gres.gpus + (kind == "gpu" and count or 0), gres.shards or kind == "shard" or kind == "mps"
  end
  return gres
end)

local function amount_in(list) return list and read_gres(list).gpus or 0 end

-- Counts a list's GPUs, and notes their type in the job.
local function gpus_in(list, job)
  if not list then return 0 end
  local gres = read_gres(list)
  for i = 1, #gres do
    local gpu_type = gres[i].gpu_type or job.gpu_type
    job.two_types, job.gpu_type = job.two_types or (job.gpu_type or gpu_type) ~= gpu_type, gpu_type
  end
  job.shards, job.gres_prefix = job.shards or gres.shards, job.gres_prefix or gres.prefix
  return gres.gpus
end

-- Works out the tasks, GPUs and nodes that the stated ones imply. A total of 0 means that each node gets its own.
local function derive_counts(job, least, most)
  local tasks, gpus, per_gpu, per_node = job.tasks, job.gpus, job.tasks_per_gpu, job.tasks_per_node
  if per_gpu > 0 and gpus > 0 then tasks = gpus * per_gpu
  elseif per_gpu > 0 and job.gpus_per_node == 0 then gpus = ceil(max(1, tasks) / per_gpu)
  elseif job.gpus_per_task > 0 and gpus > 0 and tasks == 0 then tasks = ceil(gpus / job.gpus_per_task) end
  local low, high = least or max(1, job.required and job.required.total or 1), most or huge
  if gpus > 0 then high = min(high, ceil(gpus / max(1, job.gpus_per_node))) end
  if gpus > 0 and job.gpus_per_node > 0 then low = max(low, high) end
  if tasks > 0 then high = min(high, tasks) end
  if tasks > 0 and per_node > 0 and not most then low = max(low, min(high, ceil(tasks / per_node))) end
  if tasks + gpus == 0 and not most then high = low end
  job.tasks, job.gpus, job.min_nodes, job.max_nodes = tasks, gpus, low, max(low, high)
  job.range, job.tasks_each = most and most > (least or 1), max(1, per_node, per_gpu * job.gpus_per_node)
end

local function default_partition(desc, live)
  local reserved = (slurm.reservations[desc.reservation or ""] or NONE).partition
  for name, partition in pairs(reserved and NONE or live) do
    if partition.flag_default == 1 then return name end
  end
  return reserved
end

local partitions_in = remembering(split)

local function word(value) return value ~= "" and value end

local function short(value) return value ~= NO_VAL16 and value or 0 end

local function read_job(desc, live)
  local least, shared, time = limit(desc.min_nodes), desc.shared, stated(desc, "time_limit")
  local per_node, per_cpu, per_gpu = desc.min_mem_per_node, desc.min_mem_per_cpu, desc.mem_per_tres
  local sockets, per_socket, gres = short(desc.sockets_per_node), desc.tres_per_socket, desc.tres_per_node
  local excluded, required = word(desc.exc_nodes), word(desc.req_nodes)
  local job = { desc = desc, options = desc, live = live, named = word(desc.partition),
    constraint = word(desc.features), prefer = word(desc.prefer), time = time == 0 and UNLIMITED or time or false,
    excluded = excluded and hosts_of_job(excluded), required = required and hosts_of_job(required),
    tasks = limit(desc.num_tasks) or 0, tasks_per_node = short(desc.ntasks_per_node),
    tasks_per_gpu = short(desc.ntasks_per_tres), cpus_per_task = short(desc.cpus_per_task),
    cpus_per_gpu = amount_in(desc.cpus_per_tres), node_cpus = short(desc.pn_min_cpus),
    total_cpus = limit(desc.min_cpus) or 0, whole = shared == 0 or shared == 4, gres = gres and read_gres(gres) or NONE,
    mem_per = (per_node and "node") or (per_cpu and "cpu") or (per_gpu and "gpu") or false,
    mem = per_node or per_cpu or amount_in(per_gpu),
    by_socket = per_socket or sockets + short(desc.cores_per_socket) + short(desc.ntasks_per_socket) > 0,
    -- The rest is worked out below, and named here so that the table need not grow.
    gpus = 0, gpus_per_node = 0, gpus_per_task = 0, has_gpus = false, gpu_type = false, gpu = "gpu", shards = false,
    min_nodes = 1, max_nodes = 1, tasks_each = 1, overcommit = false, partitions = NONE, barred = NONE }
  job.gpus_per_node = max(gpus_in(gres, job), gpus_in(per_socket, job) * max(1, sockets))
  job.gpus, job.gpus_per_task = gpus_in(desc.tres_per_job, job), gpus_in(desc.tres_per_task, job)
  -- Slurm shows --overcommit only by the CPUs that it leaves out of min_cpus. Bit 14 says that -n was given.
  local tasks = (desc.bitflags or 0) % 2 ^ 15 >= 2 ^ 14 and job.tasks or job.tasks_per_node * (least or 0)
  job.overcommit = tasks > 1 and job.cpus_per_gpu == 0 and job.total_cpus < tasks * max(1, job.cpus_per_task)
  derive_counts(job, least, limit(desc.max_nodes))
  job.has_gpus = job.gpus + job.gpus_per_node + job.gpus_per_task > 0
  if job.two_types then job.gpu_type = false elseif job.gpu_type then job.gpu = "gpu:" .. job.gpu_type end
  job.partitions = partitions_in(job.named or default_partition(desc, live) or "(none)")
  return job
end

local function write_memory(job, changes)
  if job.mem_per == "gpu" then changes.mem_per_tres = job.gres_prefix .. "gpu:" .. text(job.mem)
  else changes["min_mem_per_" .. job.mem_per] = job.mem end
end
