local sqrt = math.sqrt
local SOLAR_MASS = 4 * math.pi * math.pi
local DAYS = 365.24

local function planet(x, y, z, vx, vy, vz, mass)
  return { x = x, y = y, z = z, vx = vx * DAYS, vy = vy * DAYS, vz = vz * DAYS, mass = mass * SOLAR_MASS }
end

local function step(bodies, dt)
  local count = #bodies
  for i = 1, count do
    local near = bodies[i]
    local x, y, z, mass = near.x, near.y, near.z, near.mass
    local vx, vy, vz = near.vx, near.vy, near.vz
    for j = i + 1, count do
      local far = bodies[j]
      local dx, dy, dz = x - far.x, y - far.y, z - far.z
      local square = dx * dx + dy * dy + dz * dz
      local scale = dt / (square * sqrt(square))
      local inward = far.mass * scale
      vx = vx - dx * inward
      vy = vy - dy * inward
      vz = vz - dz * inward
      local outward = mass * scale
      far.vx = far.vx + dx * outward
      far.vy = far.vy + dy * outward
      far.vz = far.vz + dz * outward
    end
    near.vx = vx
    near.vy = vy
    near.vz = vz
    near.x = x + dt * vx
    near.y = y + dt * vy
    near.z = z + dt * vz
  end
end

local function energy(bodies)
  local sum = 0
  for i, near in ipairs(bodies) do
    sum = sum + 0.5 * near.mass * (near.vx * near.vx + near.vy * near.vy + near.vz * near.vz)
    for j = i + 1, #bodies do
      local far = bodies[j]
      local dx, dy, dz = near.x - far.x, near.y - far.y, near.z - far.z
      sum = sum - near.mass * far.mass / sqrt(dx * dx + dy * dy + dz * dz)
    end
  end
  return sum
end

local steps = tonumber((...))
local bodies = {
  planet(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0),
  planet(4.841431442464721, -1.1603200440274284, -0.10362204447112311,
    0.001660076642744037, 0.007699011184197404, -0.0000690460016972063, 0.0009547919384243266),
  planet(8.34336671824458, 4.124798564124305, -0.4035234171143214,
    -0.002767425107268624, 0.004998528012349172, 0.00002304172975737639, 0.0002858859806661308),
  planet(12.894369562139131, -15.111151401698631, -0.22330757889265573,
    0.002964601375647616, 0.0023784717395948095, -0.00002965895685402376, 0.00004366244043351563),
  planet(15.379697114850917, -25.919314609987964, 0.17925877295037118,
    0.0026806777249038932, 0.001628241700382423, -0.00009515922545197159, 0.00005151389020466115),
}
local sun = bodies[1]
for i = 2, #bodies do
  local other = bodies[i]
  sun.vx = sun.vx - other.vx * other.mass / SOLAR_MASS
  sun.vy = sun.vy - other.vy * other.mass / SOLAR_MASS
  sun.vz = sun.vz - other.vz * other.mass / SOLAR_MASS
end
print(string.format("%.9f", energy(bodies)))
for _ = 1, steps do step(bodies, 0.01) end
print(string.format("%.9f", energy(bodies)))
