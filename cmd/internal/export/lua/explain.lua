---- Messages. The export has written gsub's own words into each term, and this adds the job's numbers. ----

-- An amount as sbatch reads it.
local function spell(key, x)
  if key:find("^mem") then return x > 0 and x % 1024 == 0 and text(x / 1024) .. "G" or text(ceil(x)) .. "M" end
  if key ~= "time" then return (("%.2f"):format(x):gsub("%.?0+$", "")) end
  local days = x >= 1440 and text(floor(x / 1440)) .. "-%02.0f" or "%.0f"
  return x == UNLIMITED and "UNLIMITED" or (days .. ":%02.0f:00"):format(floor(x % 1440 / 60), x % 60)
end

-- The option that brings an amount to the nearest that is allowed. Where it can, it scales the user's own.
local function amount_fix(term, job, facts, wanted)
  local has, target = facts[term.key], nil
  local function allowed(x) return (x >= 1 or (x == 0 and term.may_be_zero)) and admits(term, x) == wanted end
  for _, range in ipairs(term) do
    for _, x in ipairs({ range.min or 0, range.max or has, has }) do
      local step = range.step or 1
      local multiple = x - x % step
      for _, probe in ipairs({ ceil(x) - 1, x, floor(x) + 1, multiple - step, multiple, multiple + step }) do
        if allowed(probe) and (not target or abs(probe - has) < abs(target - has)) then target = probe end
      end
    end
  end
  if not target then return term.fix end
  local advice = term.advice[target] or "use " .. spell(term.key, target) .. term.noun .. ": "
  for _, option in ipairs(has > 0 and term.key ~= "time" and term.options or NONE) do
    local typed = text(stated(job.desc, option.field)) or ""
    local gpu_type, value = (typed:match("gres[:/]gpu[:=]([^,]*)") or typed:match("^%d+$") or ""):match("^(.-)(%d+)$")
    local head = option.text .. "=" .. (option.text == "--gres" and "gpu:" or "") .. (gpu_type or ""):gsub("=", ":")
    if value and target == 0 then return advice .. "remove " .. head .. value end
    for _, grain in ipairs(value and { term.key:find("^mem") and 1024 or 1, 1 } or NONE) do
      local scaled = (target > has and ceil or floor)(value * target / has / grain) * grain
      if scaled >= (grain > 1 and 10 * grain or 1) and allowed(has * scaled / value) then
        return advice .. head .. spell(term.key, scaled)
      end
    end
  end
  local direct, parts, rival = term.direct, facts[term.divided_by] or 1, given({ options = term.rivals }, job)
  if term.key == "cpus_per_node" and facts.tasks > facts.nodes then
    direct, parts = "--ntasks-per-node", target % max(1, job.cpus_per_task) == 0 and max(1, job.cpus_per_task) or 1
    rival = job.tasks > 0 and { text = "--ntasks" }
  end
  return advice .. direct .. "=" .. spell(term.key, (term.key == "mem" and floor or ceil)(target / parts)) ..
    (rival and rival.text ~= direct and " in place of " .. rival.text or "")
end

local function even_fix(job, facts)
  local gpus = facts.uneven_gpus and job.gpu:sub(5):gsub(".+", "%0:") .. text(facts.even.gpus_per_node)
  return "give each node the same: --nodes=" .. text(facts.nodes) ..
    (facts.uneven_tasks and " --ntasks-per-node=" .. text(ceil(facts.tasks / facts.nodes)) or "") ..
    (gpus and " --gpus-per-node=" .. gpus .. " in place of --gpus" or "")
end

local function explain(job, breach)
  local rule, term, facts = breach.rule, breach.term, breach.facts
  local wanted, value, fix = not rule.offence, nil, term.fix
  if term[1] then
    value, fix = spell(term.key, facts[term.key]), term.advice and amount_fix(term, job, facts, wanted) or fix
  elseif term.options then
    value = (given(term, job) or NONE).text
  elseif term.key == "partition" then
    value = any(job.partitions, function(name) return accepts(term, name) ~= wanted end)
  elseif term.field or term.key == "gpu_type" then
    value = name_of(term, job, facts)
  end
  fix = fix and fix .. (term.or_else or "")
  if facts.uneven_tasks or facts.uneven_gpus then fix = even_fix(job, facts) end
  local gpus = facts.gpus_per_node or 0
  if job.whole and rule.asks_size and gpus > 0 and gpus < (facts.node_gpus or 0) then
    fix = "remove --exclusive, or ask for all " .. text(facts.node_gpus) .. " GPUs of each node"
  end
  local function with_value(words) return (words:gsub("<value>", function() return value or "" end)) end
  local message = with_value(term.message):gsub("(has 1 %a+)s", "%1")
  if facts.even then message = message:gsub("this job has", "one node of this job may get") end
  fix = rule.fix or (fix and with_value(fix))
  return (rule.message and rule.message .. " (" .. message .. ")" or message) .. " [" .. rule.id .. "]" ..
    (fix and "\nfix: " .. fix or "") .. (rule.link and "\nsee: " .. rule.link or "")
end
