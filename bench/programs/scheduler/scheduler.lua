local WORKER, ROUTER, HANDLER_A, HANDLER_B, DEVICE_A, DEVICE_B = 1, 2, 3, 4, 5, 6

local function class()
  local methods = {}
  methods.__index = methods
  return methods
end

local Worker = class()
function Worker:handle(packet)
  local data, letter = packet.data, self.letter
  for i = 1, 4 do
    letter = letter == 26 and 1 or letter + 1
    data[i] = letter
  end
  self.letter = letter
  packet.sent = 0
  return ROUTER
end
function Worker:state() return self.letter end

local Router = class()
function Router:handle()
  local seed = self.seed * 75 % 65537
  self.seed = seed
  return seed < 32768 and HANDLER_A or HANDLER_B
end
function Router:state() return self.seed end

local Handler = class()
function Handler:handle(packet)
  local sent = packet.sent
  if sent == 4 then
    self.finished = self.finished + 1
    return WORKER
  end
  sent = sent + 1
  packet.datum = packet.data[sent]
  packet.sent = sent
  return self.device
end
function Handler:state() return self.finished end

local Device = class()
function Device:handle(packet)
  self.total = self.total + packet.datum
  return self.handler
end
function Device:state() return self.total end

local Process = class()
function Process:enqueue(packet)
  packet.next = false
  local last = self.queue
  if not last then
    self.queue = packet
    return
  end
  local following = last.next
  while following do
    last = following
    following = last.next
  end
  last.next = packet
end

local rounds = tonumber((...))
local behaviours = {
  setmetatable({ letter = 0 }, Worker),
  setmetatable({ seed = 1 }, Router),
  setmetatable({ device = DEVICE_A, finished = 0 }, Handler),
  setmetatable({ device = DEVICE_B, finished = 0 }, Handler),
  setmetatable({ handler = HANDLER_A, total = 0 }, Device),
  setmetatable({ handler = HANDLER_B, total = 0 }, Device),
}
local processes = {}
for i, behaviour in ipairs(behaviours) do
  processes[i] = setmetatable({ behaviour = behaviour, queue = false }, Process)
end
for _ = 1, 8 do processes[WORKER]:enqueue({ next = false, data = { 0, 0, 0, 0 }, sent = 0, datum = 0 }) end
local idle, count = 0, #processes
for _ = 1, rounds do
  for i = 1, count do
    local process = processes[i]
    local packet = process.queue
    if packet then
      process.queue = packet.next
      processes[process.behaviour:handle(packet)]:enqueue(packet)
    else
      idle = idle + 1
    end
  end
end
print(idle)
for _, process in ipairs(processes) do print(process.behaviour:state()) end
