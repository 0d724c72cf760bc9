local sqrt, floor, max, min = math.sqrt, math.floor, math.max, math.min
local NEAR = 0.0001

local function vec3(x, y, z) return { x = x, y = y, z = z } end
local function add(a, b) return { x = a.x + b.x, y = a.y + b.y, z = a.z + b.z } end
local function sub(a, b) return { x = a.x - b.x, y = a.y - b.y, z = a.z - b.z } end
local function mul(a, b) return { x = a.x * b.x, y = a.y * b.y, z = a.z * b.z } end
local function scale(a, by) return { x = a.x * by, y = a.y * by, z = a.z * by } end
local function dot(a, b) return a.x * b.x + a.y * b.y + a.z * b.z end
local function length(a) return sqrt(dot(a, a)) end
local function unit(a) return scale(a, 1 / length(a)) end

local Sphere = {}
Sphere.__index = Sphere

function Sphere:distance(ray)
  local offset = sub(self.centre, ray.origin)
  local along = dot(offset, ray.direction)
  local square = self.radius * self.radius - dot(offset, offset) + along * along
  if square < 0 then return nil end
  local distance = along - sqrt(square)
  if distance > NEAR then return distance end
end

function Sphere:normal(point) return unit(sub(point, self.centre)) end
function Sphere:material() return self.surface end

local Floor = {}
Floor.__index = Floor
local UP, SKY = vec3(0, 1, 0), vec3(0.4, 0.6, 0.9)

function Floor:distance(ray)
  if ray.direction.y >= 0 then return nil end
  local distance = (self.height - ray.origin.y) / ray.direction.y
  if distance > NEAR then return distance end
end

function Floor:normal() return UP end

function Floor:material(point)
  return (floor(point.x) + floor(point.z)) % 2 == 0 and self.light or self.dark
end

local function nearest(scene, ray)
  local shapes, found, least = scene.shapes, nil, math.huge
  for i = 1, #shapes do
    local distance = shapes[i]:distance(ray)
    if distance and distance < least then found, least = shapes[i], distance end
  end
  return found, least
end

local function is_blocked(scene, ray, reach)
  local shapes = scene.shapes
  for i = 1, #shapes do
    local distance = shapes[i]:distance(ray)
    if distance and distance < reach then return true end
  end
  return false
end

local function trace(scene, ray, depth)
  local shape, distance = nearest(scene, ray)
  if not shape then return scale(SKY, 1 - ray.direction.y) end
  local point = add(ray.origin, scale(ray.direction, distance))
  local normal = shape:normal(point)
  local material = shape:material(point)
  local bounce = sub(ray.direction, scale(normal, 2 * dot(ray.direction, normal)))
  local colour = scale(material.colour, 0.1)
  for _, light in ipairs(scene.lights) do
    local offset = sub(light.position, point)
    local direction = unit(offset)
    local facing = dot(direction, normal)
    if facing > 0 and not is_blocked(scene, { origin = point, direction = direction }, length(offset)) then
      local glint = max(dot(direction, bounce), 0)
      local diffuse = scale(mul(material.colour, light.colour), facing)
      colour = add(colour, add(diffuse, scale(light.colour, glint * glint * glint * glint)))
    end
  end
  if depth > 0 and material.mirror > 0 then
    colour = add(colour, scale(trace(scene, { origin = point, direction = bounce }, depth - 1), material.mirror))
  end
  return colour
end

local seed = 5

local function random()
  seed = seed * 16807 % 2147483647
  return seed % 1000 / 1000
end

local function invent_scene()
  local light = { colour = vec3(0.9, 0.9, 0.9), mirror = 0.2 }
  local dark = { colour = vec3(0.2, 0.2, 0.3), mirror = 0 }
  local shapes = { setmetatable({ height = -1, light = light, dark = dark }, Floor) }
  for _ = 1, 16 do
    local centre = vec3(random() * 8 - 4, random() * 3 - 0.5, random() * 6 + 4)
    local radius = 0.3 + random() * 0.7
    local surface = { colour = vec3(random(), random(), random()), mirror = random() * 0.6 }
    shapes[#shapes + 1] = setmetatable({ centre = centre, radius = radius, surface = surface }, Sphere)
  end
  local lights = {
    { position = vec3(-5, 6, 0), colour = vec3(0.6, 0.5, 0.4) },
    { position = vec3(4, 8, 3), colour = vec3(0.3, 0.4, 0.5) },
  }
  return { shapes = shapes, lights = lights }
end

local function level(channel) return floor(min(max(channel, 0), 1) * 255) end

local side = tonumber((...))
local scene, eye, pixels = invent_scene(), vec3(0, 0.5, 0), {}
for row = 0, side - 1 do
  for column = 0, side - 1 do
    local direction = unit(vec3(column / side - 0.5, 0.5 - row / side, 1))
    local colour = trace(scene, { origin = eye, direction = direction }, 4)
    pixels[#pixels + 1] = level(colour.x) * 65536 + level(colour.y) * 256 + level(colour.z)
  end
end
local sum = 0
for i = 1, #pixels do sum = (sum * 31 + pixels[i]) % 1000000007 end
print(string.format("%d %d", #pixels, sum))
