-- wrk's script. Its argument is a folder of request parts; see wrk.js.
-- It has no response(), for which wrk would copy each body twice and so slow the fastest server most.

local heads, before, after, value_format
local sent = 0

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
end

-- Users take turns, and no two bodies have the same value.
function request()
  sent = sent + 1
  return heads[sent % #heads + 1] .. before .. value_format:format(sent) .. after
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout + errors.status
  print(('{"replies": %d, "failed": %d, "bytes": %.0f, "seconds": %f}'):format(
    summary.requests, failed, summary.bytes, summary.duration / 1e6))
end
