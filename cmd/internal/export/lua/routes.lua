---- Routes ----

local function holds_on_one_node(job, fit)
  return job.min_nodes == 1 and any(fit, function(slot) return slot.tasks >= job.tasks and slot.gpus >= job.gpus end)
end

-- Whether a partition is up, and admits the job if the one that it is in does.
local function is_open(job, to, from)
  local function admitted(list, name, wanted)
    if not to[list] or to[list] == from[list] then return true end
    local own = job.desc[name] or job.desc["default_" .. name]
    return own and (("," .. to[list] .. ","):lower():find("," .. own:lower() .. ",", 1, true) ~= nil) == wanted
  end
  local up, needs_reservation = to.state_up == 3, (to.flags or 0) % 32 >= 16
  return up and not needs_reservation and job.min_nodes >= to.min_nodes and
    admitted("allow_accounts", "account", true) and admitted("deny_accounts", "account", false) and
    admitted("allow_qos", "qos", true) and admitted("deny_qos", "qos", false) and
    admitted("allow_alloc_nodes", "alloc_node", true)
end

-- The job's fit in a route's target, if that is sure to run it with the time and the memory that it has now.
local function fit_in_target(job, name)
  local partition, was = read_partition(name, job.live), job.best
  if not is_open(job, partition.live, job.fits[1].partition.live) then return end
  local fit = fit_in(job, partition, job.time or (was and was.time))
  local loses_mem = was and fit.mem_per and (fit.mem_per ~= was.mem_per or fit.mem < was.mem)
  if loses_mem and not was.mem_per then return end -- it had all of a node's
  if loses_mem then fit = fit_in(with(job, { mem = was.mem, mem_per = was.mem_per }), partition, fit.time) end
  local over_limit = fit.mem > (fit.mem_per and limit(partition.live["max_mem_per_" .. fit.mem_per]) or huge)
  -- A script that uses only its first node would lose CPUs if its tasks were split.
  local splits = was and holds_on_one_node(job, was) and not holds_on_one_node(job, fit)
  if not (fit.ok and fit.known) or over_limit or splits then return end
  local fits = partition.exported.fits
  local admitted = fits == nil or (fits and always_matches(fits, job, outcomes(job, { fit }), { name }))
  return admitted and fit, loses_mem
end

local function follow_route(job, changes)
  local desc, was = job.desc, job.best
  if job.required or desc.reservation or stated(desc, "het_job_offset") then return job end
  local all, named = outcomes_of(job), job.named and job.partitions or { "" }
  local route = any(site.routes, function(route) return always_matches(route.when, job, all, named) end)
  local has_gpu_node = any(all, function(facts) return (facts.node_gpus or 0) > 0 end)
  local gets_gpus_unasked = was and was.whole and has_gpu_node and not job.has_gpus -- it may count on them
  local targets, other_time, less_mem = {}, false, false
  for _, name in ipairs(route and not gets_gpus_unasked and route.to or NONE) do
    local fit, loses_mem = fit_in_target(job, name)
    if fit then
      add(targets, name)
      other_time, less_mem = other_time or fit.partition.time ~= fit.time, less_mem or loses_mem
    end
  end
  local list = table.concat(targets, ",")
  if list == "" or list == table.concat(job.partitions, ",") then return job end
  local moved = less_mem and set_memory(job, changes, was.mem_per, was.mem) or {}
  if other_time and not job.time then moved.time, changes.time_limit = was.time, was.time end
  moved.partitions, changes.partition = targets, list
  return place(with(job, moved))
end
