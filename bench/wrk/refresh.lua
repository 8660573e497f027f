-- Spends each refresh token once, and goes on with its successor. Each request starts one chain.
local common = require("common")
local PATTERN = "pcr_%w+"
local unsent, template

function init(args)
  unsent = common.init(args)
  template = unsent[1]
end

function request()
  return table.remove(unsent) or template
end

function response(status, _, body)
  local successor = body:match(PATTERN)
  common.judge(status, body, successor)
  if successor then
    unsent[#unsent + 1] = template:gsub(PATTERN, successor)
  end
end
