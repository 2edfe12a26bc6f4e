---- Nodes. The controller shows only their names, and the export adds the class of each. ----

-- It fails once it has spent its budget of names.
local function each_host(list, budget, visit)
  local function expand(name)
    budget = assert(budget > 0) and budget - 1
    local head, spans, tail = name:match("^([^%[]*)%[([^%]]*)%](.*)$")
    if not head then return visit(name) end
    for first, last in spans:gmatch("(%d+)%-?(%d*)") do
      for n = tonumber(first), tonumber(last) or tonumber(first) do
        expand(head .. ("0"):rep(#first - #text(n)) .. text(n) .. tail)
      end
    end
  end
  local items = list:gsub("%[[^%[%]]*%]", function(spans) return (spans:gsub(",", ";")) end)
  for item in items:gmatch("[^,%s]+") do expand(item) end
end

local class_of, known_features, node_count = {}, {}, 0
for _, class in ipairs(site.classes) do
  each_host(class.nodes, huge, function(name) class_of[name], node_count = class, node_count + 1 end)
  for _, name in ipairs(class.features) do class.features[name], known_features[name] = true, true end
end

-- Sorts a host list into a group of names for each class. Nodes that are newer than the export have no class.
local function read_hosts(list, budget)
  local hosts, groups = { has = {}, total = 0, overlaps = {} }, {}
  each_host(list, budget, function(name)
    local key = class_of[name] or NONE
    groups[key] = groups[key] or add(hosts, { class = class_of[name] })
    if not hosts.has[name] then hosts.has[add(groups[key], name)], hosts.total = true, hosts.total + 1 end
  end)
  return hosts
end

-- A list that is far longer than the cluster counts as empty.
local hosts_of_job = remembering(function(list)
  local ok, hosts = pcall(read_hosts, list, 2 * node_count + 1000)
  return ok and hosts or read_hosts("", 0)
end)

-- How many nodes of a group a job's list names.
local function overlap(hosts, group)
  if hosts and not hosts.overlaps[group] then
    local count = 0
    for i = 1, #group do count = count + (hosts.has[group[i]] and 1 or 0) end
    hosts.overlaps[group] = count
  end
  return hosts and hosts.overlaps[group] or 0
end

-- All that the controller shows of a partition is read for each job, so that it is never out of date.
local partitions_hosts = {}
local function read_partition(name, live)
  local now, exported = live[name] or NONE, site.partitions[name] or site.other_partitions
  local nodes, per_cpu, per_node = now.nodes or "", limit(now.def_mem_per_cpu), limit(now.def_mem_per_node)
  local default_time, max_time = limit(now.default_time), now.max_time
  partitions_hosts[nodes] = partitions_hosts[nodes] or read_hosts(nodes, huge)
  return { name = name, live = now, exported = exported, groups = partitions_hosts[nodes],
    mem = per_cpu or per_node or site.mem, mem_per = (per_cpu and "cpu") or (per_node and "node") or site.mem_per,
    default_time = default_time, time = default_time or max_time, max_time = max_time or huge,
    max_cpus = limit(now.max_cpus_per_node) or huge, max_nodes = limit(now.max_nodes) or huge,
    whole = site.whole_nodes or now.max_share == 0 }
end

-- Slurm reads & and | from left to right. A count, or a feature that is newer than the export, rules no class out.
local function has_features(class, constraint)
  local function value(terms)
    local result = true
    for operator, name in ("&" .. terms):gmatch("([&,|])([^&,|]+)") do
      local has = name ~= "<false>" and (class.features[name] or not known_features[name])
      if operator == "|" then result = result or has else result = result and has end
    end
    return result and "<true>" or "<false>"
  end
  return constraint:find("[%[%]*!]") or value((constraint:gsub("%(([^()]*)%)", value))) == "<true>"
end
