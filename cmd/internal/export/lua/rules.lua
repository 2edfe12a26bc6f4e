---- Matchers ----

local function finds(patterns, name)
  return any(patterns or NONE, function(pattern) return name:find(pattern) and (name ~= "" or pattern == "^$") end)
end

local function accepts(term, name)
  term.accepts = term.accepts or remembering(function(name)
    return not finds(term.none, name) and (not term.any or finds(term.any, name) ~= nil)
  end)
  return term.accepts(name)
end

local function admits(term, x)
  for i = 1, #term do
    local range = term[i]
    local inside = x >= (range.min or 0) and x <= (range.max or huge) and x ~= range.above and x ~= range.below
    if inside and (not range.step or x % range.step == 0) then return true end
  end
  return false
end

local function clean_path(path)
  local steps = {}
  for step in path:gmatch("[^/]+") do
    if step == ".." then table.remove(steps) elseif step ~= "." then add(steps, step) end
  end
  return "/" .. table.concat(steps, "/")
end

-- The first of a term's options that the job has. Of a queued job's options, only those in its update are known.
local function given(term, job)
  return any(term.options, function(option)
    local value = stated(job.options, option.field)
    if option.field == "tres_per_task" then return (value or ""):find("gpu") end -- it shows -c too
    return value and not (option.field == "shared" and value == 1) -- that is --oversubscribe
  end)
end

-- The name that a term asks about, or nil.
local function name_of(term, o)
  local key, job, desc = term.key, o.job, o.job.desc
  if key == "gpu_type" then return o.gpu_type end
  if key == "interactive" then return tostring(not desc.script) end
  if key == "option" then return text(stated(job.options, term.field)) or (job.options == desc and "" or nil) end
  local name = desc[term.field] or (term.default and desc[term.default])
  if name and key == "dir" then return clean_path(name) end
  return name and term.default and name:lower() or name
end

-- Whether a term holds, or nil if that is not known. Of several partitions any must match or, if required, all.
local function holds(term, o, partitions, required)
  local key = term.key
  if term[1] then
    local amount = AMOUNTS[key](o)
    if amount then return admits(term, amount) end
  elseif key == "partition" then
    for i = 1, #partitions do
      if accepts(term, partitions[i]) ~= required then return not required end
    end
    return required
  elseif key == "node_feature" then
    local features = o.class and o.class.features
    if features and any(features, function(name) return finds(term.none, name) end) then return false end
    return features and any(features[1] and features or NO_TYPE, function(name) return accepts(term, name) end) ~= nil
  elseif term.options then
    local found = given(term, o.job)
    if found or o.job.options == o.job.desc then return (found ~= nil) == (key == "given") end
  else
    local name = name_of(term, o)
    if name then return accepts(term, name) end
  end
end

local function matches(matcher, o, partitions)
  for i = 1, #matcher do
    if not holds(matcher[i], o, partitions, false) then return false end
  end
  return true
end

local function always_matches(matcher, all, partitions)
  for i = 1, #all do
    if not matches(matcher, all[i], partitions) then return false end
  end
  return true
end

-- The term by which an outcome breaks a rule, if it does.
local function broken_term(rule, o, partitions)
  if not matches(rule.when, o, partitions) then return nil end
  for i = 1, rule.require and #rule.require or 0 do
    if holds(rule.require[i], o, partitions, true) == false then return rule.require[i] end
  end
  return rule.offence
end

local function is_avoidable(all, barred)
  return any(all, function(o) return not barred[o.class or NONE] end)
end

-- Lists the first breach on each class of node, and keys it by that class, or by NONE. The "gravest" is that of the
-- first rule which alone leaves the job no node.
local function breaches_of(job, rules)
  local breaches, all, partitions = {}, rules[1] and outcomes_of(job), job.partitions
  for r = 1, #rules do
    local rule, own, first = rules[r], NONE, nil
    for i = 1, #all do
      local o, class = all[i], all[i].class or NONE
      local term = not own[class] and broken_term(rule, o, partitions)
      if term and (not o.other or broken_term(rule, o.other, partitions)) then
        local breach = { rule = rule, term = term, outcome = o, class = class }
        own, first = first and own or {}, first or breach
        own[class], breaches[class] = true, breaches[class] or add(breaches, breach)
      end
    end
    if first and not (breaches.gravest or is_avoidable(all, own)) then breaches.gravest = first end
  end
  return breaches
end
