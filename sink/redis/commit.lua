#!lua flags=no-cluster
-- Runs a list of instructions whole or not at all. Redis undoes nothing, so the
-- first pass finds whatever could fail, and only the second writes. Because of
-- the first line, a server that is out of memory or read-only refuses the script
-- before it begins, and never in the middle.
--
-- The nth instruction is about KEYS[n]. In ARGV it has its name, the number of
-- its arguments, and those. The reply is empty, or a cause, a batch and a key.
-- Or it is 'unmet', and then a batch and an expectation for each row that has
-- failed one. Nothing is written unless the reply is empty.

local needs = { HSET = 'hash', HDEL = 'hash', ZADD = 'zset', ZREM = 'zset' }

-- types holds what keys will be once the writes so far have run.
local writes, types, allowed, denied = {}, {}, {}, nil
local index, batch = nil, '0'
-- awaited is what the rows that follow expect: 'update' or 'delete' a row, 'insert' none, or else nothing.
local awaited, unmet = '', { 'unmet' }

local function typeOf(key)
  types[key] = types[key] or redis.call('TYPE', key).ok
  return types[key]
end

-- plan notes a command with some of ARGV, in pieces that fit Lua's stack.
local function plan(command, key, list, first, last)
  if not allowed[command] then
    allowed[command] = true
    if not redis.acl_check_cmd(command, key, unpack(list, first, math.min(last, first + 1))) then
      denied = command
    end
  end
  repeat
    writes[#writes + 1] = { command, key, list, first, math.min(last, first + 999) }
    first = first + 1000
  until first > last
end

-- row plans a store, patch, sparse, delete or take, and returns what stands in its way.
-- The first three have the number of arguments for HSET, those, and the fields for HDEL.
local function row(op, key, first, last)
  local ours = types[key] or redis.call('ZSCORE', index, key)
  local there = typeOf(key) ~= 'none'
  if awaited ~= '' and there == (awaited == 'insert') then
    unmet[#unmet + 1] = batch
    unmet[#unmet + 1] = awaited
  end
  if there and not (ours and types[key] == 'hash') then
    return 'foreign'
  elseif not there and (op == 'patch' or op == 'take') then
    return op == 'patch' and 'missing' or 'fenced'
  elseif op == 'delete' or op == 'take' then
    if ours then
      plan('UNLINK', key, ARGV, 1, 0)
      plan('ZREM', index, { key }, 1, 1)
    end
    types[key] = 'none'
  elseif there or op == 'store' then
    local set = first + tonumber(ARGV[first])
    plan('HSET', key, ARGV, first + 1, set)
    if not there then
      plan('ZADD', index, { '0', key }, 1, 2)
    elseif set < last then
      plan('HDEL', key, ARGV, set + 1, last)
    end
    types[key] = 'hash'
  end
end

local at = 1
for _, key in ipairs(KEYS) do
  local op, first, last = ARGV[at], at + 2, at + 1 + tonumber(ARGV[at + 1])
  local cause
  at = last + 1
  if op == 'expect' then
    cause = (redis.call('HGET', key, ARGV[first]) or '') ~= ARGV[last] and 'fenced'
  elseif op == 'present' then
    cause = typeOf(key) ~= 'hash' and 'fenced'
  elseif op == 'free' then
    cause = typeOf(key) ~= 'none' and 'foreign'
  elseif op == 'batch' then
    index, batch, awaited = key, ARGV[first], ''
  elseif op == 'await' then
    awaited = ARGV[first]
  elseif op == 'witnessed' then
    unmet = {}
  elseif op == 'UNLINK' then
    types[key] = 'none'
    plan(op, key, ARGV, first, last)
  elseif op == 'RENAME' then
    if typeOf(key) ~= 'none' then
      types[ARGV[first]], types[key] = types[key], 'none'
      plan(op, key, ARGV, first, last)
    end
    -- A key that is not among KEYS has not been held against the user's patterns.
    denied = denied or not redis.acl_check_cmd(op, key, ARGV[first]) and op
  elseif needs[op] then
    cause = typeOf(key) ~= 'none' and types[key] ~= needs[op] and 'foreign'
    plan(op, key, ARGV, first, last)
  else
    cause = row(op, key, first, last)
  end
  if cause then
    return { cause, batch, key }
  elseif denied then
    return redis.error_reply('NOPERM the user may not run ' .. denied .. ' on the keys of this table')
  end
end

if #unmet > 1 then
  return unmet
end
for _, w in ipairs(writes) do
  redis.call(w[1], w[2], unpack(w[3], w[4], w[5]))
end
return {}
