local function count_flips(order, stack, count)
  for i = 1, count do stack[i] = order[i] end
  local flips = 0
  local top = stack[1]
  while top ~= 1 do
    local low = 1
    repeat
      stack[low], stack[top] = stack[top], stack[low]
      low = low + 1
      top = top - 1
    until low >= top
    flips = flips + 1
    top = stack[1]
  end
  return flips
end

local function permute(order, turns, count)
  for i = 2, count do
    local first = order[1]
    for j = 1, i - 1 do order[j] = order[j + 1] end
    order[i] = first
    local turn = turns[i]
    if turn < i then
      turns[i] = turn + 1
      return true
    end
    turns[i] = 1
  end
  return false
end

local args = { ... }
local count, limit = tonumber(args[1]), tonumber(args[2])
local order, stack, turns = {}, {}, {}
for i = 1, count do order[i], stack[i], turns[i] = i, 0, 1 end
local checksum, most, sign = 0, 0, 1
for _ = 1, limit do
  local flips = count_flips(order, stack, count)
  if flips > most then most = flips end
  checksum = checksum + sign * flips
  sign = -sign
  if not permute(order, turns, count) then break end
end
print(checksum .. " " .. most)
