local function grow(depth)
  if depth == 0 then return {} end
  return { grow(depth - 1), grow(depth - 1) }
end

local function count(node)
  local left = node[1]
  if left then return 1 + count(left) + count(node[2]) end
  return 1
end

local deepest = tonumber((...))
print(string.format("stretch tree: %d nodes", count(grow(deepest + 1))))
local lasting = grow(deepest)
for depth = 4, deepest, 4 do
  local trees = 2 ^ (deepest - depth + 4)
  local nodes = 0
  for _ = 1, trees do nodes = nodes + count(grow(depth)) end
  print(string.format("%d trees of depth %d: %d nodes", trees, depth, nodes))
end
print(string.format("lasting tree: %d nodes", count(lasting)))
