-- Lua has no tuple keys, so a point is the number x * side + y, which sorts as (x, y) does.
local abs, floor, huge = math.abs, math.floor, math.huge
local COSTS = { road = 1, grass = 2, marsh = 5 }
local STEPS = { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } }

local function before(a, b) return a[1] < b[1] or a[1] == b[1] and a[2] < b[2] end

local function push(heap, entry)
  local at = #heap + 1
  while at > 1 do
    local parent = (at - at % 2) / 2
    if not before(entry, heap[parent]) then break end
    heap[at] = heap[parent]
    at = parent
  end
  heap[at] = entry
end

local function pop(heap)
  local size = #heap
  local top, last = heap[1], heap[size]
  heap[size] = nil
  size = size - 1
  if size > 0 then
    local at, child = 1, 2
    while child <= size do
      if child < size and before(heap[child + 1], heap[child]) then child = child + 1 end
      if not before(heap[child], last) then break end
      heap[at] = heap[child]
      at, child = child, child * 2
    end
    heap[at] = last
  end
  return top[1], top[2]
end

local function neighbours(grid, point)
  local side, found = grid.side, {}
  local px, py = floor(point / side), point % side
  for i = 1, #STEPS do
    local x, y = px + STEPS[i][1], py + STEPS[i][2]
    if x >= 0 and y >= 0 and x < side and y < side then
      local cost = COSTS[grid.rows[y + 1][x + 1]]
      if cost then found[#found + 1] = { x * side + y, cost } end
    end
  end
  return found
end

local function route(grid, start, goal)
  local side = grid.side
  local goal_x, goal_y = floor(goal / side), goal % side
  local function estimate(point) return abs(floor(point / side) - goal_x) + abs(point % side - goal_y) end
  local best, came_from, open = { [start] = 0 }, {}, { { estimate(start), start } }
  while #open > 0 do
    local priority, point = pop(open)
    local spent = best[point]
    if priority <= spent + estimate(point) then
      if point == goal then
        local steps, at = 0, goal
        while came_from[at] do at, steps = came_from[at], steps + 1 end
        return spent, steps
      end
      local found = neighbours(grid, point)
      for i = 1, #found do
        local next, cost = found[i][1], found[i][2]
        local known = best[next]
        if not known or spent + cost < known then
          best[next] = spent + cost
          came_from[next] = point
          push(open, { spent + cost + estimate(next), next })
        end
      end
    end
  end
end

local function reach(grid, start, limit)
  local seen, queue, head, tail = { [start] = true }, { { start, 0 } }, 1, 1
  while head <= tail do
    local point, steps = queue[head][1], queue[head][2]
    head = head + 1
    if steps < limit then
      local found = neighbours(grid, point)
      for i = 1, #found do
        local next = found[i][1]
        if not seen[next] then
          seen[next] = true
          tail = tail + 1
          queue[tail] = { next, steps + 1 }
        end
      end
    end
  end
  return tail
end

local function distances(roads, start)
  local best, open = {}, { { 0, start } }
  for town = 1, #roads do best[town] = huge end
  best[start] = 0
  while #open > 0 do
    local distance, town = pop(open)
    if distance <= best[town] then
      local edges = roads[town]
      for i = 1, #edges do
        local edge = edges[i]
        local further = distance + edge.length
        if further < best[edge.to] then
          best[edge.to] = further
          push(open, { further, edge.to })
        end
      end
    end
  end
  return best
end

local seed = 3

local function random(below)
  seed = seed * 16807 % 2147483647
  return seed % below
end

local function invent_terrain()
  local draw = random(10)
  return draw <= 2 and "road" or draw <= 5 and "grass" or draw <= 7 and "marsh" or "wall"
end

local args = { ... }
local side = tonumber(args[1])
local grid = { side = side, rows = {} }
for y = 1, side do
  local row = {}
  for x = 1, side do row[x] = invent_terrain() end
  grid.rows[y] = row
end
local towns, roads = floor(side * side / 4), {}
for town = 1, towns do roads[town] = {} end
for _ = 1, towns * 4 do
  local edges = roads[1 + random(towns)]
  edges[#edges + 1] = { to = 1 + random(towns), length = 1 + random(100) }
end
local costs, steps, failures, reached, farthest = 0, 0, 0, 0, 0
for _ = 1, tonumber(args[2]) do
  local start = random(side) * side + random(side)
  local cost, length = route(grid, start, random(side) * side + random(side))
  if cost then costs, steps = costs + cost, steps + length else failures = failures + 1 end
  reached = reached + reach(grid, start, floor(side / 3))
  local most = 0
  for _, distance in ipairs(distances(roads, 1 + random(towns))) do
    if distance < huge and distance > most then most = distance end
  end
  farthest = farthest + most
end
print(string.format("%d %d %d %d %d", costs, steps, failures, reached, farthest))
