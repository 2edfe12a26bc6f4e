---- Messages. The export has written gsub's own words into each term, and this adds the job's numbers. ----

-- An amount as sbatch reads it.
local function spell(key, x)
  if key:find("^mem") then return x > 0 and x % 1024 == 0 and text(x / 1024) .. "G" or text(ceil(x)) .. "M" end
  if key ~= "time" then return (("%.2f"):format(x):gsub("%.?0+$", "")) end
  local days = x >= 1440 and text(floor(x / 1440)) .. "-%02.0f" or "%.0f"
  return x == UNLIMITED and "UNLIMITED" or (days .. ":%02.0f:00"):format(floor(x % 1440 / 60), x % 60)
end

-- The option that brings an amount to the nearest that is allowed. Where it can, it scales the user's own.
local function amount_fix(term, o, wanted)
  local job, has, target = o.job, FACTS[term.key](o), nil
  local function allowed(x) return (x >= 1 or (x == 0 and term.advice[0])) and term.test(x) == wanted end
  local function try(x)
    local nearer = not target or abs(x - has) < abs(target - has) or (x < target and x + target == 2 * has)
    if nearer and allowed(x) then target = x end
  end
  for limit in pairs(term.advice) do try(limit) end
  if term.step then
    try(floor(has / term.step) * term.step)
    try(ceil(has / term.step) * term.step)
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
  local whole = o.even or o
  local direct, parts, rival = term.direct, whole[term.divided_by] or 1, given(job, term.rivals)
  if term.key == "cpus_per_node" and whole.tasks > whole.nodes then
    direct, parts = "--ntasks-per-node", target % max(1, job.cpus_per_task) == 0 and max(1, job.cpus_per_task) or 1
    rival = job.tasks > 0 and { text = "--ntasks" }
  end
  return advice .. direct .. "=" .. spell(term.key, (term.key == "mem" and floor or ceil)(target / parts)) ..
    (rival and rival.text ~= direct and " in place of " .. rival.text or "")
end

-- The options that give each node the same, if this one has more or less than its fair part.
local function even_fix(o, even)
  local fair_tasks, fair_gpus = even.tasks / even.nodes, even.gpus / even.nodes
  local tasks = abs(o.tasks - fair_tasks) >= 1 and " --ntasks-per-node=" .. text(ceil(fair_tasks))
  local gpus = o.job.gpus_per_task == 0 and abs(o.gpus - fair_gpus) >= 1 and
    " --gpus-per-node=" .. o.job.gpu:sub(5):gsub(".+", "%0:") .. text(ceil(fair_gpus)) .. " in place of --gpus"
  return (tasks or gpus) and "give each node the same: --nodes=" .. text(even.nodes) .. (tasks or "") .. (gpus or "")
end

local function explain(breach)
  local rule, term, o, job = breach.rule, breach.term, breach.outcome, breach.outcome.job
  local wanted, value, fix = not rule.offence, FACTS[term.key] and FACTS[term.key](o, term), term.fix
  if term.key == "partition" then value = any(job.partitions, function(name) return term.test(name) ~= wanted end) end
  if term.advice then value, fix = spell(term.key, value), amount_fix(term, o, wanted) end
  fix = (o.even and even_fix(o, o.even)) or (fix and fix .. (term.or_else or ""))
  if job.whole and rule.asks_size and o.gpus > 0 and o.gpus < gpus_held(o) then
    fix = "remove --exclusive, or ask for all " .. text(o.class.gres.gpu) .. " GPUs of each node"
  end
  local function with_value(words)
    local at = words:find("<value>", 1, true)
    return at and words:sub(1, at - 1) .. (value or "") .. words:sub(at + 7) or words
  end
  local message = with_value(term.message)
  if value == "1" then message = message:gsub("(has 1 %a+)s", "%1") end
  if o.even then message = message:gsub("^this job has", "one node of this job may get") end
  fix = rule.fix or (fix and with_value(fix))
  return (rule.message and rule.message .. " (" .. message .. ")" or message) .. " [" .. rule.id .. "]" ..
    (fix and "\nfix: " .. fix or "") .. (rule.link and "\nsee: " .. rule.link or "")
end
