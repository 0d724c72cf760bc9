local function escape_time(cx, cy)
  local x, y = 0.0, 0.0
  for turn = 0, 99 do
    local xx, yy = x * x, y * y
    if xx + yy > 4.0 then return turn end
    y = 2.0 * x * y + cy
    x = xx - yy + cx
  end
  return 100
end

local side = tonumber((...))
local pitch = 2.0 / side
local total = 0
for row = 0, side - 1 do
  local cy = row * pitch - 1.0
  for column = 0, side - 1 do total = total + escape_time(column * pitch - 1.5, cy) end
end
print(total)
