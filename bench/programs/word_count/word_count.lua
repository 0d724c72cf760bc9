local gmatch, concat = string.gmatch, table.concat
local seed = 7

local function random(below)
  seed = seed * 16807 % 2147483647
  return seed % below
end

local function invent_lines(count)
  local syllables = { "ka", "lo", "mi", "ren", "tu", "sha", "vor", "e", "din", "pa", "qui", "zo" }
  local vocabulary = {}
  for i = 1, 20000 do
    local word = ""
    for _ = 1, 2 + random(4) do word = word .. syllables[1 + random(#syllables)] end
    vocabulary[i] = word
  end
  local lines, words = {}, {}
  for i = 1, count do
    for j = 1, 12 do words[j] = vocabulary[1 + random(1 + random(#vocabulary))] end
    lines[i] = concat(words, " ")
  end
  return lines
end

local args = { ... }
local lines = invent_lines(tonumber(args[1]))
local counts = {}
for _ = 1, tonumber(args[2]) do
  for i = 1, #lines do
    for word in gmatch(lines[i], "[^ ]+") do counts[word] = (counts[word] or 0) + 1 end
  end
end
local distinct, commonest, most = 0, "", 0
for word, count in pairs(counts) do
  distinct = distinct + 1
  if count > most or count == most and word < commonest then commonest, most = word, count end
end
print(distinct .. " " .. commonest .. " " .. most)
