local function solutions(board, rank)
  local side = board.side
  if rank > side then return 1 end
  local files, rising, falling = board.files, board.rising, board.falling
  local found = 0
  for file = 1, side do
    if files[file] and rising[rank + file] and falling[rank - file + side] then
      local up, down = rank + file, rank - file + side
      files[file] = false
      rising[up] = false
      falling[down] = false
      found = found + solutions(board, rank + 1)
      files[file] = true
      rising[up] = true
      falling[down] = true
    end
  end
  return found
end

local function free(count)
  local lines = {}
  for i = 1, count do lines[i] = true end
  return lines
end

local side = tonumber((...))
print(solutions({ side = side, files = free(side), rising = free(2 * side), falling = free(2 * side) }, 1))
