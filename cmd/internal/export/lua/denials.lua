---- Denials ----

-- The breach to tell of: that of a rule which alone leaves the job no node, if there is one.
local function gravest(job, breaches)
  for _, rule in ipairs(site.denials[2] and site.denials or NONE) do
    local own = breaches_of(job, { rule })
    if own[1] and not is_avoidable(job, own) then return own[1] end
  end
  return breaches[1]
end

-- The job, kept off the nodes on which it would break a denial; or else nil, and the breach that leaves it none.
local function keep_off(job, breaches, changes)
  if not breaches[1] then return job end
  if breaches[NONE] or not is_avoidable(job, breaches) then return nil, gravest(job, breaches) end
  local lists, listed = { (job.desc.exc_nodes or ""):match(".+") }, {}
  for _, facts in ipairs(outcomes_of(job)) do
    local group, breach = facts.group, breaches[facts.group.class]
    if breach and overlap(job.required, group) > 0 then return nil, breach end
    if breach then -- Slurm refuses a name that it no longer has, so only those that it shows are written
      group.list = group.list or (#group == group.class.count and group.class.nodes) or table.concat(group, ",")
      listed[group.list] = listed[group.list] or add(lists, group.list)
    end
  end
  local kept = place(with(job, { barred = breaches }))
  local one_fails = site.enforce_all and any(kept.fits, function(fit) return not fit.ok end)
  if job.best and (not kept.best or one_fails) then return nil, breaches[1] end
  changes.exc_nodes = table.concat(lists, ",")
  -- Slurm refuses a job if the nodes that it prefers cannot hold it.
  local preferred = job.prefer and place(with(kept, { constraint = job.prefer })).best
  if job.prefer and not (preferred and preferred.known) then changes.prefer = "" end
  return kept
end
