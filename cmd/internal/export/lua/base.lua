-- All but the table "site" is the same everywhere, and runs on Lua 5.1 to 5.4.
-- Sizes are MiB, and times are minutes. The busy loops count by index, which is faster than ipairs.

local abs, ceil, floor, max, min, huge = math.abs, math.ceil, math.floor, math.max, math.min, math.huge
local NO_VAL16, NO_VAL, UNLIMITED, NONE = 65534, 4294967294, 4294967295, {}

local function any(list, test)
  for i = 1, #list do
    if test(list[i]) then return list[i] end
  end
end

local function add(list, item)
  list[#list + 1] = item
  return item
end

-- A table that differs from another only in some fields.
local function with(base, changes)
  base.__index = base
  return setmetatable(changes, base)
end

-- Remembers a function's last few hundred answers: the same lists and names come again and again.
local function remembering(read)
  local known, count = {}, 0
  return function(key)
    if known[key] == nil then
      if count > 300 then known, count = {}, 0 end
      known[key], count = read(key), count + 1
    end
    return known[key]
  end
end

local function text(value) return type(value) == "number" and ("%.0f"):format(value) or value end

local function limit(value) return value and value > 0 and value < NO_VAL and value or nil end

local function split(list)
  local items = {}
  for item in list:gmatch("[^,]+") do add(items, item) end
  return items
end
