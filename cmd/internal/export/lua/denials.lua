---- Denials ----

-- Keeps the job off the nodes on which it would break a denial, or else returns the breach that leaves it none.
local function keep_off(job, breaches, changes)
  if not breaches[1] then return nil end
  if breaches[NONE] or not breaches.avoidable then return breaches.gravest or breaches[1] end
  local lists, listed, runs = { word(job.desc.exc_nodes) or nil }, {}, false
  for _, fit in ipairs(job.fits) do
    local still_holds = holds_job(job, fit, breaches)
    if job.best and site.enforce_all and not still_holds then return breaches[1] end
    runs = runs or still_holds
    for _, slot in ipairs(fit) do
      local group, breach = slot.group, breaches[slot.class]
      if breach and overlap(job.required, group) > 0 then return breach end
      if breach then -- Slurm refuses a name that it no longer has, so only those that it shows are written
        group.list = group.list or (#group == slot.class.count and slot.class.nodes) or table.concat(group, ",")
        listed[group.list] = listed[group.list] or add(lists, group.list)
      end
    end
  end
  if job.best and not runs then return breaches[1] end
  job.barred, changes.exc_nodes = breaches, table.concat(lists, ",")
  -- Slurm refuses a job if the nodes that it prefers cannot hold it.
  local preferred = job.prefer and place(with(job, { constraint = job.prefer })).best
  if job.prefer and not (preferred and preferred.known) then changes.prefer = "" end
end
