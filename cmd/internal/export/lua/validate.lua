-- Loads the script on stdin as the controller would, and prints why it is of no use, if it is not.
-- The script can reach no file or program. If it tries, its syntax is all that can be checked.
local reached_out = false
local function nothing() end
local env = { slurm = setmetatable({}, { __index = function(_, name) return name:find("^%l") and nothing or 0 end }) }
for name in ("assert error ipairs math next pairs pcall select setmetatable string table tonumber tostring type")
  :gmatch("%S+") do env[name] = _G[name] end
setmetatable(env, { __index = function(_, name) reached_out = reached_out or _G[name] ~= nil end })

local text = io.read("*a"):gsub("^\239\187\191", ""):gsub("^#[^\n]*", "")
local chunk, failure = nil, "it is compiled, and not text"
if text:byte() ~= 27 then chunk, failure = (loadstring or load)(text, "=line", "t", env) end
if chunk then
  local ok, result = pcall(setfenv and setfenv(chunk, env) or chunk)
  local has_both = type(env.slurm_job_submit) == "function" and type(env.slurm_job_modify) == "function"
  failure = not reached_out and ((not ok and tostring(result)) or
    ((tonumber(result) or 0) ~= 0 and "it returns " .. result) or
    (not has_both and "it must define both slurm_job_submit and slurm_job_modify"))
end
io.write(failure and (failure:gsub("^line:(%d+):", "line %1:")) or "")
