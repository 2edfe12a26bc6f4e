---- The request ----

local SHORT = { cpus_per_task = true, ntasks_per_node = true, ntasks_per_socket = true, ntasks_per_core = true,
  ntasks_per_tres = true, pn_min_cpus = true, sockets_per_node = true, cores_per_socket = true,
  threads_per_core = true, shared = true }
local POWERS = { [""] = 0, k = 1, m = 2, g = 3, t = 4, p = 5 }

local function stated(desc, field)
  local value = desc[field]
  if value ~= (SHORT[field] and NO_VAL16 or NO_VAL) then return value end
end

-- Reads a list such as gres/gpu:a100:2,gres/nvme=1k. It returns the number of GPUs, and the count of each item.
local function read_gres(list, job)
  if not list then return 0, NONE end
  local counts, gpus = {}, 0
  for prefix, item in list:gmatch("(gres[:/])([^,]+)") do
    -- A count has no suffix, or one such as k, kb or kib. So 2080ti is a type.
    local name, count, suffix = item:match("^(.-)[:=]%s?%+?(%d+)(%a*)$")
    local power = suffix and POWERS[suffix == "" and "" or suffix:lower():gsub("^(%a)i?b$", "%1")]
    if not power then counts[item] = 1 elseif tonumber(count) > 0 then counts[name] = count * 1024 ^ power end
    job.gres_prefix = prefix -- releases differ in it, and refuse each other's
  end
  for name, count in pairs(counts) do
    local kind, gpu_type = name:match("^([^:]*):?(.*)$")
    if kind == "gpu" then gpus = gpus + count end
    if kind == "gpu" and gpu_type ~= "" then
      job.two_types, job.gpu_type = job.two_types or (job.gpu_type or gpu_type) ~= gpu_type, gpu_type
    end
    job.shards = job.shards or kind == "shard" or kind == "mps"
  end
  return gpus, counts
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

local function read_job(desc, live)
  local function count(field) return stated(desc, field) or 0 end
  local function word(field) return (desc[field] or ""):match(".+") end
  local least, shared, time = limit(desc.min_nodes), desc.shared, stated(desc, "time_limit")
  local per_node, per_cpu, per_gpu = desc.min_mem_per_node, desc.min_mem_per_cpu, desc.mem_per_tres
  local sockets, per_socket = count("sockets_per_node"), desc.tres_per_socket
  local job = { desc = desc, options = desc, live = live, named = word("partition"), barred = NONE,
    constraint = word("features"), prefer = word("prefer"), time = time == 0 and UNLIMITED or time,
    excluded = hosts_of_job(desc.exc_nodes), required = hosts_of_job(desc.req_nodes),
    tasks = count("num_tasks"), tasks_per_node = count("ntasks_per_node"), tasks_per_gpu = count("ntasks_per_tres"),
    cpus_per_task = count("cpus_per_task"), cpus_per_gpu = read_gres(desc.cpus_per_tres, {}),
    node_cpus = count("pn_min_cpus"), total_cpus = count("min_cpus"), whole = shared == 0 or shared == 4,
    mem_per = (per_node and "node") or (per_cpu and "cpu") or (per_gpu and "gpu"),
    mem = per_node or per_cpu or read_gres(per_gpu, {}),
    by_socket = per_socket or sockets + count("cores_per_socket") + count("ntasks_per_socket") > 0 }
  job.gpus_per_node, job.gres = read_gres(desc.tres_per_node, job)
  job.gpus_per_node = max(job.gpus_per_node, read_gres(per_socket, job) * max(1, sockets))
  job.gpus, job.gpus_per_task = read_gres(desc.tres_per_job, job), read_gres(desc.tres_per_task, job)
  -- Slurm shows --overcommit only by the CPUs that it leaves out of min_cpus. Bit 14 says that -n was given.
  local tasks = count("bitflags") % 2 ^ 15 >= 2 ^ 14 and job.tasks or job.tasks_per_node * (least or 0)
  job.overcommit = tasks > 1 and job.cpus_per_gpu == 0 and job.total_cpus < tasks * max(1, job.cpus_per_task)
  derive_counts(job, least, limit(desc.max_nodes))
  job.has_gpus = job.gpus + job.gpus_per_node + job.gpus_per_task > 0
  if job.two_types then job.gpu_type = nil end
  job.gpu = job.gpu_type and "gpu:" .. job.gpu_type or "gpu"
  job.partitions = split(job.named or default_partition(desc, live) or "(none)")
  return job
end

-- Adds a request for memory to the fields to write, and returns it as a change to the job.
local function set_memory(job, changes, per, size)
  if per == "gpu" then changes.mem_per_tres = job.gres_prefix .. "gpu:" .. text(size)
  else changes["min_mem_per_" .. per] = size end
  return { mem_per = per, mem = size }
end
