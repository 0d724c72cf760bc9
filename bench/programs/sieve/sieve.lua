local function count_primes(limit)
  local prime = {}
  for n = 1, limit do prime[n] = true end
  local count = 0
  for n = 2, limit do
    if prime[n] then
      count = count + 1
      for multiple = n + n, limit, n do prime[multiple] = false end
    end
  end
  return count
end

local args = { ... }
local limit, rounds = tonumber(args[1]), tonumber(args[2])
local total = 0
for round = 0, rounds - 1 do total = total + count_primes(limit + round) end
print(total)
