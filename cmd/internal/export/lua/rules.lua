---- Matchers ----

-- Whether a term holds, or nil if that is not known. Of several partitions any must match or, if required, all.
local function holds(term, o, partitions, required)
  if term.key ~= "partition" then
    local fact = FACTS[term.key](o, term)
    if fact then return term.test(fact) end
    return nil
  end
  for i = 1, #partitions do
    if term.test(partitions[i]) ~= required then return not required end
  end
  return required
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
  local all, partitions = outcomes(job, job.fits, site.asks_each_node), job.partitions
  local breaches = {}
  for r = 1, #rules do
    local rule, own, first = rules[r], NONE, nil
    for i = 1, #all do
      local o, class = all[i], all[i].class or NONE
      local term = not own[class] and (rule.asks_each_node or not o.even) and broken_term(rule, o, partitions)
      if term and (not o.other or broken_term(rule, o.other, partitions)) then
        local breach = { rule = rule, term = term, outcome = o, class = class }
        own, first = first and own or {}, first or breach
        own[class], breaches[class] = true, breaches[class] or add(breaches, breach)
      end
    end
    if first and not (breaches.gravest or is_avoidable(all, own)) then breaches.gravest = first end
  end
  breaches.avoidable = breaches[1] and is_avoidable(all, breaches)
  return breaches
end
