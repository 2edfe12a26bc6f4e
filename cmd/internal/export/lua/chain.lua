---- The site's own script ----

local submit, modify = slurm_job_submit, slurm_job_modify

-- Loads a script as Slurm would, and returns why it is of no use, if it is not.
local function failure_of(chunk, failure)
  slurm_job_submit, slurm_job_modify = nil, nil
  if not chunk then return failure end
  local ok, result = pcall(chunk)
  if not ok or (tonumber(result) or 0) ~= 0 then return site.chain .. ": " .. tostring(result) end
  if not (slurm_job_submit and slurm_job_modify) then return site.chain .. " lacks one of Slurm's two functions" end
end

-- If it is broken, its copy stands in. Without one this file fails to load, and Slurm keeps the script that it has.
local failure = failure_of(loadfile(site.chain))
if failure then
  if not site.chain_copy or failure_of((loadstring or load)(site.chain_copy, site.chain)) then error(failure) end
  slurm.log_error("%s", "gsub: running the exported copy of the site's script: " .. failure)
end

-- The site's function comes first, and its refusal stands. If it fails, the denials still hold.
local function chained(first, second)
  return function(...)
    local ok, code = pcall(first, ...)
    if ok and (tonumber(code) or slurm.SUCCESS) ~= slurm.SUCCESS then return code end
    local answer = second(...)
    if not ok and answer == slurm.SUCCESS then error(code, 0) end
    return answer
  end
end

slurm_job_submit, slurm_job_modify = chained(slurm_job_submit, submit), chained(slurm_job_modify, modify)
