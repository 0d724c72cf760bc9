local byte, sub, match, gmatch, gsub = string.byte, string.sub, string.match, string.gmatch, string.gsub
local format, upper, lower, concat, min = string.format, string.upper, string.lower, table.concat, math.min

local function parse_entry(line)
  local hours, minutes, level, user, message = match(line, "^(%d+):(%d+) %[(%S+)%] user=(%S+) | %s*(.*%S)")
  if not hours then return nil end
  return { minute = tonumber(hours) * 60 + tonumber(minutes), level = upper(level), user = user, message = message }
end

local function words_of(text)
  local words = {}
  for word in gmatch(lower(text), "%a+") do words[#words + 1] = word end
  return words
end

local function capitalise(word) return upper(sub(word, 1, 1)) .. sub(word, 2) end

local function edit_distance(a, b)
  local others, above = { byte(b, 1, #b) }, {}
  for j = 0, #b do above[j + 1] = j end
  for i = 1, #a do
    local c, row = byte(a, i), { i }
    for j = 1, #others do
      row[j + 1] = min(above[j] + (c == others[j] and 0 or 1), above[j + 1] + 1, row[j] + 1)
    end
    above = row
  end
  return above[#b + 1]
end

local function wrap(text, width)
  local lines, line = {}, ""
  for word in gmatch(text, "%S+") do
    if line == "" then
      line = word
    elseif #line + 1 + #word > width then
      lines[#lines + 1] = line
      line = word
    else
      line = line .. " " .. word
    end
  end
  lines[#lines + 1] = line
  return lines
end

local function escape(text) return (gsub(gsub(text, "&", "&amp;"), "<", "&lt;")) end

local seed = 19

local function random(below)
  seed = seed * 16807 % 2147483647
  return seed % below
end

local function pick(choices) return choices[1 + random(1 + random(#choices))] end

local function invent_log(count)
  local syllables = { "an", "bel", "cor", "di", "en", "fa", "gul", "hi", "is", "jo", "ket", "lum", "mo", "nar" }
  local vocabulary, users, log = {}, {}, {}
  for i = 1, 3000 do
    local word = ""
    for _ = 1, 1 + random(4) do word = word .. pick(syllables) end
    vocabulary[i] = word
  end
  for i = 1, 40 do users[i] = vocabulary[i] end
  local levels, gaps = { "info", "debug", "warn", "error" }, { " ", " ", " ", ", ", ". ", " & ", " < " }
  for i = 1, count do
    local parts = {
      format("%02d:%02d [%s] user=%s", random(24), random(60), pick(levels), pick(users)),
      random(50) == 0 and " " or " | ",
      capitalise(pick(vocabulary)),
    }
    for j = 1, 3 + random(14) do parts[3 + j] = pick(gaps) .. pick(vocabulary) end
    log[i] = concat(parts) .. ". \n"
  end
  return concat(log)
end

local entries = {}
for line in gmatch(invent_log(tonumber((...))), "[^\n]+") do entries[#entries + 1] = parse_entry(line) end

local counts, pair_counts = {}, {}
for _, entry in ipairs(entries) do
  local words = words_of(entry.message)
  for i = 1, #words do counts[words[i]] = (counts[words[i]] or 0) + 1 end
  for i = 2, #words do
    local pair = words[i - 1] .. " " .. words[i]
    pair_counts[pair] = (pair_counts[pair] or 0) + 1
  end
end

local ranked, report = {}, {}
for word in pairs(counts) do ranked[#ranked + 1] = word end
table.sort(ranked, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
for i = 1, min(#ranked, math.floor(#entries / 100)) do
  local word = ranked[#ranked + 1 - i]
  local nearest, least = word, math.huge
  for j = 1, min(100, #ranked) do
    local distance = edit_distance(word, ranked[j])
    if distance < least then nearest, least = ranked[j], distance end
  end
  report[#report + 1] = word .. " -> " .. nearest
end

local by_user, users = {}, {}
for _, entry in ipairs(entries) do
  if not by_user[entry.user] then by_user[entry.user], users[#users + 1] = {}, entry.user end
  table.insert(by_user[entry.user], entry)
end
table.sort(users)
for _, user in ipairs(users) do
  report[#report + 1] = format("== %s (%d) ==", capitalise(user), #by_user[user])
  for _, entry in ipairs(by_user[user]) do
    for _, line in ipairs(wrap(escape(entry.message), 40)) do
      report[#report + 1] = format("%4d %-5s %s", entry.minute, entry.level, line)
    end
  end
end

local text, checksum, distinct, most = concat(report, "\n"), 0, 0, 0
for i = 1, #text do checksum = (checksum * 31 + byte(text, i)) % 1000000007 end
for _, count in pairs(pair_counts) do distinct, most = distinct + 1, math.max(most, count) end
print(format("%d %d %d %d %s %d %d", #entries, #ranked, distinct, most, ranked[1], #text, checksum))
