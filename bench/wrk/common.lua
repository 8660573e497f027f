-- What every script shares: reading the requests, judging each answer, and printing the tally.
local common = {}
local expected, only_thread
local last_found_at = 1

-- These are global, because `done` runs in another interpreter and can read nothing else.
right, wrong, example = 0, 0, ""

-- Returns the requests, as they go on the wire.
function common.init(args)
  local requests = {}
  for request in assert(io.open(args[1], "rb")):read("*a"):gmatch("(%Z+)%z") do
    requests[#requests + 1] = request
  end
  expected = args[2]
  return requests
end

-- Looks first where the last answer had it, because searching a long one costs more than serving it.
local function has_expected(body)
  local found_at = body:find(expected, last_found_at, true) or body:find(expected, 1, true)
  last_found_at = found_at or 1
  return found_at
end

function common.judge(status, body, is_plausible)
  if status == 200 and is_plausible and has_expected(body) then
    right = right + 1
  else
    wrong, example = wrong + 1, status .. " " .. body:sub(1, 500)
  end
end

function setup(thread)
  only_thread = thread
end

function done(summary)
  local broken = summary.errors.connect + summary.errors.read + summary.errors.write
  local function get(name) return only_thread:get(name) end
  print(("tally %d %d %d %d\n%s"):format(get("right"), summary.duration, get("wrong"), broken, get("example")))
end

return common
