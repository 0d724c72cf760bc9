local function report(first, rows)
  local colours = { "red", "green", "blue", "ochre", "ultramarine" }
  local parts, count = {}, 0
  for id = first, first + rows - 1 do
    count = count + 1
    parts[count] = "<item id=" .. id .. " colour=" .. colours[id % 5 + 1] .. " weight=" .. id * 37 % 1000
    if id % 3 == 0 then
      count = count + 1
      parts[count] = " fragile"
    end
    count = count + 1
    parts[count] = "/>\n"
  end
  return table.concat(parts)
end

local args = { ... }
local rows, reports = tonumber(args[1]), tonumber(args[2])
local bytes, text = 0, ""
for number = 0, reports - 1 do
  text = report(number * rows, rows)
  bytes = bytes + #text
end
print(bytes .. " " .. text:sub(-100, -2))
