-- Sends the requests in turn, again and again.
local common = require("common")
local requests
local turn = 0

function init(args)
  requests = common.init(args)
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function response(status, _, body)
  common.judge(status, body, true)
end
