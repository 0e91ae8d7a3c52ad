-- wrk's script. Arguments: a folder of request parts (see wrk.js), the right status, and the least length of a reply.

local heads, before, after, value_format, right_status, least_length
local sent = 0
wrong = 0 -- global, so that done() can read it

local function read(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read("*a")
  file:close()
  return text
end

function init(args)
  heads = {}
  for head in read(args[1] .. "/heads"):gmatch(".-\r\n\r\n") do
    heads[#heads + 1] = head
  end
  before, value_format, after = read(args[1] .. "/before"), read(args[1] .. "/value"), read(args[1] .. "/after")
  right_status, least_length = tonumber(args[2]), tonumber(args[3])
end

-- Users take turns, and no two bodies have the same value.
function request()
  sent = sent + 1
  return heads[sent % #heads + 1] .. before .. value_format:format(sent) .. after
end

function response(status, _, body)
  if status ~= right_status or #body < least_length then
    wrong = wrong + 1
  end
end

local threads = {}

function setup(thread)
  threads[#threads + 1] = thread
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout
  for _, thread in ipairs(threads) do
    failed = failed + thread:get("wrong")
  end
  print(('{"replies": %d, "failed": %d, "seconds": %f}'):format(summary.requests, failed, summary.duration / 1e6))
end
