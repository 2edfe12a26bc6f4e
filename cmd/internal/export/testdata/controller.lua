-- Stands in for slurmctld, whose builds here all have one release of Lua.
local lines = {}
local function log(format, ...) lines[#lines + 1] = format:format(...) end
slurm = { SUCCESS = 0, ERROR = -1, reservations = {}, log_info = log, log_error = log, log_user = function() end }

local function description(fields)
  local desc = { user_name = "user", bitflags = 0, argc = 0 }
  for field in ("cpus_per_task ntasks_per_node ntasks_per_socket ntasks_per_core ntasks_per_tres shared pn_min_cpus " ..
    "sockets_per_node cores_per_socket threads_per_core"):gmatch("%S+") do desc[field] = 65534 end
  for field in ("num_tasks min_nodes max_nodes min_cpus time_limit nice het_job_offset"):gmatch("%S+") do
    desc[field] = 4294967294
  end
  for field, value in pairs(fields) do desc[field] = value or nil end
  return desc
end

local function with(defaults, fields)
  for field, value in pairs(fields) do defaults[field] = value end
  return defaults
end

-- Each prints, on one line, the answer and all that was logged, less the name of the job.
local function report(code)
  local logged = table.concat(lines, "; "):gsub("gsub: job of uid 1000 %b(): ", "")
  print((code == slurm.SUCCESS and "" or "refused, ") .. logged)
  lines = {}
end

function submit(fields)
  local job = { name = "job", work_dir = "/home", script = "#!/bin/sh\npython3 work.py\n", min_cpus = 1 }
  report(slurm_job_submit(description(with(job, fields)), live, 1000))
end

function update(record, fields)
  local job = { job_id = 7, user_id = 1000, job_state = 0, partition = "gpu", time_limit = 60, min_nodes = 1,
    max_nodes = 0, min_cpus = 1, pn_min_cpus = 1, min_mem_per_cpu = 1024, name = "job", script = "#!/bin/sh" }
  report(slurm_job_modify(description(fields), with(job, record), live, 1000))
end
