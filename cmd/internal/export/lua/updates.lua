---- Updates ----

local LOWERABLE = split("time_limit,min_mem_per_node,min_mem_per_cpu,mem_per_tres,cpus_per_tres,cpus_per_task," ..
  "min_cpus,pn_min_cpus,num_tasks,ntasks_per_node")
local OTHERS = split("partition,req_nodes,exc_nodes,features,prefer,reservation,min_nodes,max_nodes,shared," ..
  "sockets_per_node,ntasks_per_socket,ntasks_per_tres,tres_per_job,tres_per_node,tres_per_socket,tres_per_task," ..
  site.named_fields)

-- A queued job as a request. Its record hides its tasks, so they are worked out from its CPUs. From 23.11 on, which
-- spells gres/, it shows a -c of the user's own.
local function request_of(record, update)
  local old = setmetatable({ user_name = update.user_name }, { __index = record })
  if record.mem_per_tres then old.min_mem_per_node, old.min_mem_per_cpu = false, false end
  if record.cpus_per_tres then return old end
  local per_task = record.tres_per_task or ""
  local shows_c = (per_task .. (record.tres_per_job or "") .. (record.tres_per_node or "")):find("gres/")
  local has_one = shows_c and (stated(update, "cpus_per_task") or not site.shares[1])
  old.cpus_per_task = tonumber(per_task:match("cpu[=:](%d+)") or (has_one and 1) or max(1, record.pn_min_cpus))
  old.num_tasks = ceil(record.min_cpus / old.cpus_per_task)
  return old
end

local function lowers(old, field, value)
  local before = old[field]
  if type(value) == "string" then return before and amount_in(value) <= amount_in(before) end
  if field == "ntasks_per_node" then before = old.num_tasks and old.num_tasks / max(1, old.min_nodes) end
  if field == "min_mem_per_node" and old.min_mem_per_cpu then before = old.min_mem_per_cpu * old.pn_min_cpus end
  if field == "min_mem_per_cpu" and limit(old.min_mem_per_node) then before = old.min_mem_per_node / old.min_cpus end
  return before and value > 0 and (value <= before or before == 0)
end

-- An owner's update of a waiting job is judged as the job that it would make. Less of an amount is never refused.
local function judge_update(update, live, uid, record)
  local waits = record.job_state % 256 == 0
  if uid == 0 or uid ~= record.user_id or not (waits and site.denials[1]) then return NONE end
  local old, changed, only_lowers = request_of(record, update), {}, true
  for _, field in ipairs(OTHERS) do
    changed[field] = stated(update, field)
    only_lowers = only_lowers and (not changed[field] or changed[field] == old[field])
  end
  for _, field in ipairs(LOWERABLE) do
    changed[field] = stated(update, field)
    only_lowers = only_lowers and (not changed[field] or lowers(old, field, changed[field]))
  end
  if not next(changed) then return NONE end
  if changed.min_mem_per_cpu or changed.mem_per_tres then changed.min_mem_per_node = false end
  if changed.mem_per_tres then changed.min_mem_per_cpu = false end
  if changed.ntasks_per_node and not changed.num_tasks then changed.num_tasks = 0 end
  local before, after = read_job(old, live), read_job(with(old, changed), live)
  before.options, after.options, after.overcommit = NONE, update, false
  -- The nodes on which the job broke a denial were excluded when it came, though its record does not show that.
  local kept_off = not (changed.exc_nodes or changed.req_nodes) and breaches_of(place(before), site.denials) or NONE
  local breaches, changes = breaches_of(place(after), site.denials), {}
  local new = any(breaches, function(breach) return not kept_off[breach.class] end)
  local fatal = keep_off(after, breaches, changes)
  if only_lowers then return new and changes or NONE end -- a smaller job may fit nodes that it must not have
  if fatal then return NONE, "denied: " .. explain(fatal) end
  return NONE, new and "denied: " .. explain(new) .. "\nor also set ExcNodeList=" .. changes.exc_nodes
end
