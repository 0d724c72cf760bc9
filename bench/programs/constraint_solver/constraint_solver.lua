local abs = math.abs

local Solver = {}
Solver.__index = Solver

function Solver.new(variables, values)
  local all, domains, constraints = {}, {}, {}
  for value = 1, values do all[value] = value end
  for variable = 1, variables do domains[variable], constraints[variable] = all, {} end
  return setmetatable({ domains = domains, constraints = constraints, guesses = 0, removals = 0 }, Solver)
end

function Solver:require(a, b, holds)
  table.insert(self.constraints[a], { other = b, allows = holds })
  table.insert(self.constraints[b], { other = a, allows = function(y, x) return holds(x, y) end })
end

local function supported(candidates, values, allows)
  local kept, count = {}, 0
  for i = 1, #candidates do
    local y = candidates[i]
    for j = 1, #values do
      if allows(values[j], y) then
        count = count + 1
        kept[count] = y
        break
      end
    end
  end
  return kept
end

function Solver:propagate(domains, queue)
  local queued, head = {}, 1
  for i = 1, #queue do queued[queue[i]] = true end
  while queue[head] do
    local variable = queue[head]
    head = head + 1
    queued[variable] = false
    local constraints = self.constraints[variable]
    for i = 1, #constraints do
      local other = constraints[i].other
      local candidates = domains[other]
      local kept = supported(candidates, domains[variable], constraints[i].allows)
      if #kept < #candidates then
        if #kept == 0 then return false end
        self.removals = self.removals + #candidates - #kept
        domains[other] = kept
        if not queued[other] then
          queued[other] = true
          queue[#queue + 1] = other
        end
      end
    end
  end
  return true
end

function Solver:search(domains)
  local variable, fewest = nil, math.huge
  for i = 1, #domains do
    local size = #domains[i]
    if size > 1 and size < fewest then variable, fewest = i, size end
  end
  if not variable then
    local solution = {}
    for i = 1, #domains do solution[i] = domains[i][1] end
    return solution
  end
  for _, value in ipairs(domains[variable]) do
    self.guesses = self.guesses + 1
    local trial = {}
    for i = 1, #domains do trial[i] = domains[i] end
    trial[variable] = { value }
    local solution = self:propagate(trial, { variable }) and self:search(trial)
    if solution then return solution end
  end
end

function Solver:solve()
  local all = {}
  for variable = 1, #self.domains do all[variable] = variable end
  return self:propagate(self.domains, all) and self:search(self.domains)
end

local seed = 13

local function random(below)
  seed = seed * 16807 % 2147483647
  return seed % below
end

local function shuffled(count)
  local order = {}
  for i = 1, count do order[i] = i - 1 end
  for i = 2, count do
    local j = 1 + random(i)
    order[i], order[j] = order[j], order[i]
  end
  return order
end

local function differ(x, y) return x ~= y end
local function less(x, y) return x < y end
local function greater(x, y) return x > y end

local function add_clue(solver, answer, a, b)
  local sum, gap, draw = answer[a] + answer[b], abs(answer[a] - answer[b]), random(10)
  if draw == 0 then
    solver:require(a, b, function(x, y) return x + y == sum end)
  elseif draw == 1 then
    solver:require(a, b, function(x, y) return abs(x - y) == gap end)
  elseif draw <= 4 then
    solver:require(a, b, answer[a] < answer[b] and less or greater)
  end
end

local function invent_puzzle(side)
  local rows, columns, symbols, answer = shuffled(side), shuffled(side), shuffled(side), {}
  for row = 1, side do
    for column = 1, side do answer[#answer + 1] = 1 + symbols[1 + (rows[row] + columns[column]) % side] end
  end
  local solver = Solver.new(side * side, side)
  for row = 0, side - 1 do
    for column = 1, side do
      local cell = row * side + column
      for right = column + 1, side do solver:require(cell, row * side + right, differ) end
      for below = row + 1, side - 1 do solver:require(cell, below * side + column, differ) end
      if column < side then add_clue(solver, answer, cell, cell + 1) end
      if row + 1 < side then add_clue(solver, answer, cell, cell + side) end
      if random(12) == 0 then solver.domains[cell] = { answer[cell] } end
    end
  end
  return solver
end

local args = { ... }
local guesses, removals, checksum = 0, 0, 0
for _ = 1, tonumber(args[2]) do
  local solver = invent_puzzle(tonumber(args[1]))
  local solution = assert(solver:solve(), "a solution")
  for _, value in ipairs(solution) do checksum = (checksum * 31 + value) % 1000000007 end
  guesses, removals = guesses + solver.guesses, removals + solver.removals
end
print(string.format("%d %d %d", guesses, removals, checksum))
