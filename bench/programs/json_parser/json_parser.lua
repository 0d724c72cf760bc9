local byte, sub, find, format, concat = string.byte, string.sub, string.find, string.format, table.concat
local NULL, LIST = {}, {}
local QUOTE, BACKSLASH, COMMA, COLON = byte('"\\,:', 1, 4)
local OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT, T, F, N = byte("[]{}tfn", 1, 7)
local SPACES = { [32] = true, [10] = true, [9] = true, [13] = true }
local ESCAPES = { n = "\n", t = "\t", r = "\r" }

local Parser = {}
Parser.__index = Parser

function Parser:skip_spaces()
  local text, at = self.text, self.at
  local c = byte(text, at)
  while SPACES[c] do
    at = at + 1
    c = byte(text, at)
  end
  self.at = at
  return c
end

function Parser:eat(wanted)
  if self:skip_spaces() ~= wanted then return false end
  self.at = self.at + 1
  return true
end

function Parser:expect(wanted)
  if not self:eat(wanted) then error(format("expected %c at %d", wanted, self.at)) end
end

function Parser:keyword(word, value)
  local after = self.at + #word
  if sub(self.text, self.at, after - 1) ~= word then error("expected " .. word) end
  self.at = after
  return value
end

function Parser:number()
  local first, last = find(self.text, "^[-+.%deE]*", self.at)
  self.at = last + 1
  return tonumber(sub(self.text, first, last)) or error("expected a number")
end

function Parser:string()
  self:expect(QUOTE)
  local text, at, result = self.text, self.at, ""
  local start = at
  while true do
    local c = byte(text, at) or error("unexpected end")
    if c == QUOTE then
      self.at = at + 1
      return result .. sub(text, start, at - 1)
    elseif c == BACKSLASH then
      local escaped = sub(text, at + 1, at + 1)
      result = result .. sub(text, start, at - 1) .. (ESCAPES[escaped] or escaped)
      at = at + 2
      start = at
    else
      at = at + 1
    end
  end
end

function Parser:list()
  self:expect(OPEN_LIST)
  local items = setmetatable({}, LIST)
  while not self:eat(CLOSE_LIST) do
    if #items > 0 then self:expect(COMMA) end
    items[#items + 1] = self:value()
  end
  return items
end

function Parser:object()
  self:expect(OPEN_OBJECT)
  local members, first = {}, true
  while not self:eat(CLOSE_OBJECT) do
    if not first then self:expect(COMMA) end
    first = false
    local key = self:string()
    self:expect(COLON)
    members[key] = self:value()
  end
  return members
end

function Parser:value()
  local c = self:skip_spaces()
  if c == OPEN_OBJECT then return self:object()
  elseif c == OPEN_LIST then return self:list()
  elseif c == QUOTE then return self:string()
  elseif c == T then return self:keyword("true", true)
  elseif c == F then return self:keyword("false", false)
  elseif c == N then return self:keyword("null", NULL)
  else return self:number() end
end

local function add(tally, value)
  tally.values = tally.values + 1
  local kind = type(value)
  if kind == "number" then
    tally.total = tally.total + value
  elseif kind == "string" then
    tally.letters = tally.letters + #value
  elseif kind == "boolean" then
    if value then tally.truths = tally.truths + 1 end
  elseif getmetatable(value) == LIST then
    for i = 1, #value do add(tally, value[i]) end
  elseif value ~= NULL then
    for key, member in pairs(value) do
      tally.letters = tally.letters + #key
      add(tally, member)
    end
  end
end

local seed = 11

local function random(below)
  seed = seed * 16807 % 2147483647
  return seed % below
end

local WORDS = { "amber", "birch", "cobalt", "dune", "ember", "fjord", "granite", "harbour", 'say \\"hi\\"', "two\\nlines" }

local function word() return WORDS[1 + random(#WORDS)] end

local function invent_record(id, depth)
  local name = word() .. " " .. word()
  local price = format("%d.%d", random(2000) - 500, 25 * random(4))
  local tags = {}
  for i = 1, random(5) do tags[i] = '"' .. word() .. '"' end
  local active = random(2) == 0
  local parent = depth > 0 and random(3) == 0 and invent_record(id + 1, depth - 1) or "null"
  local head = format('"id": %d, "name": "%s", "price": %s', id, name, price)
  return format('{%s,\n  "tags": [%s], "active": %s, "parent": %s}', head, concat(tags, ", "), tostring(active), parent)
end

local args = { ... }
local records = {}
for id = 1, tonumber(args[1]) do records[id] = invent_record(id - 1, 3) end
local document = "[" .. concat(records, ",\n") .. "]"
local tally = { values = 0, truths = 0, letters = 0, total = 0 }
for _ = 1, tonumber(args[2]) do
  add(tally, setmetatable({ text = document, at = 1 }, Parser):value())
end
print(format("%d %d %d %d %.2f", #document, tally.values, tally.truths, tally.letters, tally.total))
