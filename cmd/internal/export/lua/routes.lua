---- Routes ----

local function holds_on_one_node(job, fit)
  return job.min_nodes == 1 and any(fit, function(slot) return slot.tasks >= job.tasks and slot.gpus >= job.gpus end)
end

local ACCESS_LISTS = { allow_accounts = "account", deny_accounts = "account", allow_qos = "qos", deny_qos = "qos",
  allow_alloc_nodes = "alloc_node" }

-- Whether a partition is up, needs no reservation, and admits the job if the one that it is in does.
local function is_open(job, to, from)
  if to.state_up ~= 3 or (to.flags or 0) % 32 >= 16 or job.min_nodes < to.min_nodes then return false end
  for list, field in pairs(ACCESS_LISTS) do
    local names = to[list]
    if names and names ~= from[list] then
      local own = own_or_default(job.desc, field)
      local listed = own and ("," .. names .. ","):lower():find("," .. own .. ",", 1, true) ~= nil
      if not own or listed ~= (list:find("^allow") ~= nil) then return false end
    end
  end
  return true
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
  local splits = was and job.tasks > 1 and holds_on_one_node(job, was) and not holds_on_one_node(job, fit)
  if not (fit.ok and fit.known) or over_limit or splits then return end
  local fits = partition.exported.fits
  local admitted = fits == nil or (fits and always_matches(fits, outcomes(job, { fit }), { name }))
  return admitted and fit, loses_mem
end

local function follow_route(job, changes)
  local desc, was = job.desc, job.best
  if job.required or desc.reservation or stated(desc, "het_job_offset") then return end
  local gets_gpus_unasked = was and was.whole and not job.has_gpus and
    any(was, function(slot) return slot.class and slot.class.gres.gpu > 0 end) -- it may count on them
  local all, named = outcomes(job, job.fits), job.named and job.partitions or NO_TYPE
  local route = any(site.routes, function(route) return always_matches(route.when, all, named) end)
  local fits, targets, other_time, less_mem = {}, {}, false, false
  for _, name in ipairs(route and not gets_gpus_unasked and route.to or NONE) do
    local fit, loses_mem = fit_in_target(job, name)
    if fit then
      fits[#fits + 1], targets[#targets + 1] = fit, name
      other_time, less_mem = other_time or fit.partition.time ~= fit.time, less_mem or loses_mem
    end
  end
  local list = table.concat(targets, ",")
  if list == "" or list == table.concat(job.partitions, ",") then return end
  job.partitions, job.fits, job.best, changes.partition = targets, fits, fits[1], list
  if other_time and not job.time then job.time, changes.time_limit = was.time, was.time end
  if less_mem then
    job.mem_per, job.mem = was.mem_per, was.mem
    write_memory(place(job), changes)
  end
end
