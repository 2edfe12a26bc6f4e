---- Matchers ----

local function finds(patterns, name)
  for i = 1, #patterns do
    if name:find(patterns[i]) and (name ~= "" or patterns[i] == "^$") then return true end
  end
  return false
end

local function accepts(term, name)
  return not finds(term.none or NONE, name) and (not term.any or finds(term.any, name))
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
local function name_of(term, job, facts)
  local key, desc = term.key, job.desc
  if key == "gpu_type" then return facts.gpu_type end
  if key == "interactive" then return tostring(not desc.script) end
  if key == "option" then return text(stated(job.options, term.field)) or (job.options == desc and "" or nil) end
  local name = desc[term.field] or (term.default and desc[term.default])
  if name and key == "dir" then return clean_path(name) end
  return name and term.default and name:lower() or name
end

-- Whether a term holds, or nil if that is not known. Of several partitions any must match or, if required, all.
local function holds(term, job, facts, partitions, required)
  local key = term.key
  if term[1] then
    if facts[key] then return admits(term, facts[key]) end
  elseif key == "partition" then
    return (any(partitions, function(name) return accepts(term, name) ~= required end) == nil) == required
  elseif key == "node_feature" then
    local features = facts.group.class and facts.group.class.features
    if features and any(features, function(name) return finds(term.none or NONE, name) end) then return false end
    return features and any(features[1] and features or { "" }, function(name) return accepts(term, name) end) ~= nil
  elseif term.options then
    local found = given(term, job)
    if found or job.options == job.desc then return (found ~= nil) == (key == "given") end
  else
    local name = name_of(term, job, facts)
    return name and accepts(term, name)
  end
end

local function matches(matcher, job, facts, partitions)
  for i = 1, #matcher do
    if not holds(matcher[i], job, facts, partitions, false) then return false end
  end
  return true
end

local function always_matches(matcher, job, all, partitions)
  return not any(all, function(facts) return not matches(matcher, job, facts, partitions) end)
end

-- The term by which the job breaks a rule, if it does.
local function broken_term(rule, job, facts)
  if not matches(rule.when, job, facts, job.partitions) then return nil end
  for _, term in ipairs(rule.require or NONE) do
    if holds(term, job, facts, job.partitions, true) == false then return term end
  end
  return rule.offence
end

-- Lists the first breach of any of the rules on each class of node. Each is also found under its class, or NONE.
local function breaches_of(job, rules)
  local breaches = {}
  for _, rule in ipairs(rules) do
    for _, facts in ipairs(outcomes_of(job)) do
      local class = facts.group.class or NONE
      local term = not breaches[class] and broken_term(rule, job, facts)
      if term and (not facts.other or broken_term(rule, job, facts.other)) then
        breaches[class] = add(breaches, { rule = rule, term = term, facts = facts, class = class })
      end
    end
  end
  return breaches
end

local function is_avoidable(job, breaches)
  return any(outcomes_of(job), function(facts) return not breaches[facts.group.class or NONE] end)
end
