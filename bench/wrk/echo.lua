-- Numbers each request's id and payload, and wants each number back once, in both.
-- The third argument is the number to count on from, which the request has in those two places.
local common = require("common")
local before, between, after, number
local waiting = {}

function init(args)
  before, between, after = common.init(args)[1]:match(("^(.*)%s(.*)%s(.*)$"):format(args[3], args[3]))
  number = tonumber(args[3])
end

function request()
  number = number + 1
  local digits = ("%.0f"):format(number)
  waiting[digits] = true
  return before .. digits .. between .. digits .. after
end

function response(status, _, body)
  local _, last = body:find("Echo: payload ", 1, true)
  local digits = last and body:match("^%d+", last + 1) or ""
  common.judge(status, body, waiting[digits] and body:find('"id":' .. digits, 1, true))
  waiting[digits] = nil
end
