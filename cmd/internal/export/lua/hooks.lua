---- What the controller calls ----

-- Returns the fields to write, the reason for a refusal, and what the milder rules say.
local function judge_submission(desc, live)
  local changes, remarks = {}, {}
  local job = place(read_job(desc, live))
  if site.routes[1] then follow_route(job, changes) end
  if site.shares[1] then job = give_share(job, changes) end
  local fatal = keep_off(job, job.breaches or breaches_of(job, site.denials), changes)
  if fatal then return NONE, "denied: " .. explain(fatal) end
  if changes.exc_nodes and site.remarks[1] then place(job) end
  for _, rule in ipairs(site.remarks) do
    local breaches = breaches_of(job, { rule })
    local where = breaches.avoidable and " on some nodes: " or ": "
    add(remarks, breaches[1] and rule.level .. where .. explain(breaches[1]))
  end
  return changes, nil, remarks
end

local LOGGED = split("name,partition,min_nodes,num_tasks,ntasks_per_node,cpus_per_task,cpus_per_tres,tres_per_job," ..
  "tres_per_node,tres_per_task,min_mem_per_node,min_mem_per_cpu,mem_per_tres,time_limit,features,req_nodes")

-- A job has no id until it is accepted, so a line names it by its owner and its request.
local function log(desc, uid, record, line)
  local words = { record and "update of " .. text(record.job_id) or tostring(desc.user_name) }
  for i = 1, #LOGGED do
    local value = stated(desc, LOGGED[i])
    if value then add(words, LOGGED[i] .. "=" .. text(value):sub(1, 80)) end
  end
  line = ("job of uid %.0f (%s): %s"):format(uid, table.concat(words, " "), line:sub(1, 600))
  slurm.log_info("%s", (site.enforce and "gsub: " or "gsub: log only: ") .. line:gsub("%c", " "))
end

-- Decides first, and writes last: an error of this script's own leaves the job as it came.
local function apply(judge, desc, live, uid, record)
  local ok, changes, refusal, remarks = pcall(judge, desc, live, uid, record)
  if not ok then
    slurm.log_error("%s", "gsub: the job of uid " .. text(uid) .. " is accepted unchanged: " .. tostring(changes))
    return slurm.SUCCESS
  end
  local words = { refusal }
  for field, value in pairs(changes) do add(words, field .. "=" .. text(value)) end
  table.sort(words)
  if words[1] then log(desc, uid, record, table.concat(words, " ")) end
  for _, remark in ipairs(remarks or NONE) do log(desc, uid, record, remark) end
  if not site.enforce then return slurm.SUCCESS end
  for field, value in pairs(changes) do desc[field] = value end
  if refusal or (record and words[1]) then slurm.log_user("%s", refusal or "the site's rules set " .. words[1]) end
  return refusal and slurm.ERROR or slurm.SUCCESS
end

function slurm_job_submit(desc, live, uid) return apply(judge_submission, desc, live, uid) end

function slurm_job_modify(desc, record, live, uid) return apply(judge_update, desc, live, uid, record) end
