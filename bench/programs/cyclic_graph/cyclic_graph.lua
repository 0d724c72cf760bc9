-- Builds, walks and abandons graphs whose nodes point at each other. Arguments: nodes, graphs.
local function ring(size)
  local first = { value = 0, next = false, across = false }
  local last, trailing = first, first
  for value = 1, size - 1 do
    local node = { value = value, next = false, across = trailing }
    last.next = node
    last = node
    if value % 2 == 0 then trailing = trailing.next end
  end
  last.next = first
  first.across = last
  return first
end

local function walk(node, steps)
  local sum = 0
  for _ = 1, steps do
    sum = sum + node.across.value
    node = node.next
  end
  return sum
end

local size, graphs = ...
size, graphs = tonumber(size), tonumber(graphs)
local sum = 0
for _ = 1, graphs do sum = sum + walk(ring(size), size) end
print(string.format("%d", sum))
