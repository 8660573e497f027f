-- Spends each refresh token once, and goes on with its successor. Each request starts one chain.
local common = require("common")
local PATTERN = "pcr_%w+"
local unsent, template, before, after

function init(args)
  unsent = common.init(args)
  template = unsent[1]
  before, after = template:match("^(.*)" .. PATTERN .. "(.*)$")
end

function request()
  return table.remove(unsent) or template
end

function response(status, _, body)
  local successor = body:match(PATTERN, body:find("pcr_", 1, true))
  common.judge(status, body, successor)
  if successor then
    unsent[#unsent + 1] = before .. successor .. after
  end
end
