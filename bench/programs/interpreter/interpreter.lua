local byte, sub, match, format = string.byte, string.sub, string.match, string.format
local min, max, sqrt = math.min, math.max, math.sqrt

local function tokenize(source)
  local tokens, at = {}, 1
  while at <= #source do
    local first = byte(source, at)
    if first >= 48 and first <= 57 then
      local digits = match(source, "^[%d.]+", at)
      tokens[#tokens + 1] = { kind = "number", value = tonumber(digits) }
      at = at + #digits
    elseif first >= 97 and first <= 122 or first >= 65 and first <= 90 then
      local name = match(source, "^%a+", at)
      tokens[#tokens + 1] = { kind = "name", value = name }
      at = at + #name
    else
      if first ~= 32 then tokens[#tokens + 1] = { kind = "symbol", value = sub(source, at, at) } end
      at = at + 1
    end
  end
  tokens[#tokens + 1] = { kind = "end", value = "" }
  return tokens
end

local PRECEDENCE = { ["<"] = 1, [">"] = 1, ["+"] = 2, ["-"] = 2, ["*"] = 3, ["/"] = 3 }

local Parser = {}
Parser.__index = Parser

function Parser:next()
  self.at = self.at + 1
  return self.tokens[self.at - 1]
end

function Parser:expect(wanted)
  if self:next().value ~= wanted then error("expected " .. wanted) end
end

function Parser:before(closer)
  local expr = self:expression(0)
  self:expect(closer)
  return expr
end

function Parser:operand()
  local token = self:next()
  local value = token.value
  if token.kind == "number" then
    return { kind = "constant", value = value }
  elseif value == "-" then
    return { kind = "negate", inner = self:operand() }
  elseif value == "(" then
    return self:before(")")
  elseif value == "if" then
    return { kind = "if", condition = self:before("then"), yes = self:before("else"), no = self:expression(0) }
  elseif value == "let" then
    local name = self:next()
    if name.kind ~= "name" then error("expected a name") end
    self:expect("=")
    return { kind = "let", name = name.value, value = self:before("in"), body = self:expression(0) }
  elseif token.kind ~= "name" then
    error("unexpected " .. value)
  elseif self.tokens[self.at].value == "(" then
    local arguments = {}
    while self:next().value ~= ")" do arguments[#arguments + 1] = self:expression(0) end
    return { kind = "call", name = value, arguments = arguments }
  end
  return { kind = "variable", name = value }
end

function Parser:expression(floor)
  local left = self:operand()
  while (PRECEDENCE[self.tokens[self.at].value] or 0) > floor do
    local symbol = self:next().value
    left = { kind = "binary", symbol = symbol, left = left, right = self:expression(PRECEDENCE[symbol]) }
  end
  return left
end

local FUNCTIONS = {
  min = function(values) return min(values[1], values[2]) end,
  max = function(values) return max(values[1], values[2]) end,
  hypot = function(values) return sqrt(values[1] * values[1] + values[2] * values[2]) end,
}

local function evaluate(expr, scope)
  local kind = expr.kind
  if kind == "binary" then
    local a, b, symbol = evaluate(expr.left, scope), evaluate(expr.right, scope), expr.symbol
    if symbol == "+" then return a + b
    elseif symbol == "-" then return a - b
    elseif symbol == "*" then return a * b
    elseif symbol == "/" then return b == 0 and error("division by zero", 0) or a / b
    elseif symbol == "<" then return a < b and 1 or 0
    else return a > b and 1 or 0 end
  elseif kind == "variable" then
    return scope[expr.name] or error("unknown variable " .. expr.name, 0)
  elseif kind == "constant" then
    return expr.value
  elseif kind == "negate" then
    return -evaluate(expr.inner, scope)
  elseif kind == "if" then
    return evaluate(evaluate(expr.condition, scope) ~= 0 and expr.yes or expr.no, scope)
  elseif kind == "let" then
    local outer = scope[expr.name]
    scope[expr.name] = evaluate(expr.value, scope)
    local result = evaluate(expr.body, scope)
    scope[expr.name] = outer
    return result
  end
  local apply, values = FUNCTIONS[expr.name] or error("unknown function " .. expr.name, 0), {}
  for i = 1, #expr.arguments do values[i] = evaluate(expr.arguments[i], scope) end
  return apply(values)
end

local seed = 17

local function random(below)
  seed = seed * 16807 % 2147483647
  return seed % below
end

local function pick(choices) return choices[1 + random(#choices)] end

local NAMES = { "x", "y", "rate", "total" }

local function invent(depth)
  if depth == 0 then return random(3) == 0 and format("%d.5", random(20)) or pick(NAMES) end
  local function part() return invent(depth - 1) end
  local draw = random(10)
  if draw == 0 then return format("(if %s %s %s then %s else %s)", part(), pick({ "<", ">" }), part(), part(), part())
  elseif draw == 1 then return format("(let %s = %s in %s)", pick(NAMES), part(), part())
  elseif draw == 2 then return format("%s(%s, %s)", pick({ "min", "max", "hypot" }), part(), part())
  elseif draw == 3 then return format("-(%s)", part())
  else return format("(%s %s %s)", part(), pick({ "+", "-", "*", "/", "+", "-" }), part()) end
end

local args = { ... }
local total, failures = 0, 0
for _ = 1, tonumber(args[1]) do
  local formula = setmetatable({ tokens = tokenize(invent(6)), at = 1 }, Parser):before("")
  for input = 0, tonumber(args[2]) - 1 do
    local ok, value = pcall(evaluate, formula, { x = input + 0.25, y = input % 7 - 3.5, rate = 0.75, total = 12.0 })
    if ok then total = total + min(max(value, -100), 100) else failures = failures + 1 end
  end
end
print(format("%.3f %d", total, failures))
