local function entry(i, j)
  local diagonal = i + j - 1
  return 1.0 / (diagonal * (diagonal - 1) * 0.5 + i)
end

local function multiply(vector, product, order)
  for i = 1, order do
    local sum = 0.0
    for j = 1, order do sum = sum + vector[j] * entry(i, j) end
    product[i] = sum
  end
end

local function multiply_transposed(vector, product, order)
  for i = 1, order do
    local sum = 0.0
    for j = 1, order do sum = sum + vector[j] * entry(j, i) end
    product[i] = sum
  end
end

local order = tonumber((...))
local u, v, between = {}, {}, {}
for i = 1, order do u[i] = 1.0 end
for _ = 1, 10 do
  multiply(u, between, order)
  multiply_transposed(between, v, order)
  multiply(v, between, order)
  multiply_transposed(between, u, order)
end
local uv, vv = 0.0, 0.0
for i = 1, order do
  uv = uv + u[i] * v[i]
  vv = vv + v[i] * v[i]
end
print(string.format("%.9f", math.sqrt(uv / vv)))
