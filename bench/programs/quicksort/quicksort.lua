local floor = math.floor

local function quicksort(xs, low, high)
  local pivot = xs[floor((low + high) / 2)]
  local left, right = low, high
  while left <= right do
    while xs[left] < pivot do left = left + 1 end
    while xs[right] > pivot do right = right - 1 end
    if left <= right then
      xs[left], xs[right] = xs[right], xs[left]
      left = left + 1
      right = right - 1
    end
  end
  if low < right then quicksort(xs, low, right) end
  if left < high then quicksort(xs, left, high) end
end

local count = tonumber((...))
local xs = {}
local seed = 42
for i = 1, count do
  seed = seed * 16807 % 2147483647
  xs[i] = seed
end
quicksort(xs, 1, count)
local checksum = 0
for i = 1, count do checksum = (checksum * 31 + xs[i]) % 1000000007 end
print(string.format("%d %d %d", xs[1], xs[count], checksum))
