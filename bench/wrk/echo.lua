-- Numbers each request's id and payload, and wants each number back once, in both.
-- The third argument is the number to count on from, which the request has in those two places.
local common = require("common")
local template, placeholder, number
local waiting = {}

function init(args)
  template, placeholder, number = common.init(args)[1], args[3], tonumber(args[3])
end

function request()
  number = number + 1
  local digits = ("%.0f"):format(number)
  waiting[digits] = true
  return (template:gsub(placeholder, digits))
end

function response(status, _, body)
  local digits = body:match("Echo: payload (%d+)") or ""
  common.judge(status, body, waiting[digits] and body:find('"id":' .. digits, 1, true))
  waiting[digits] = nil
end
