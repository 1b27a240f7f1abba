#!lua name=workouts

local seed, said
local function draw(n) seed = seed * 16807 % 2147483647 return seed % n end
local function pick(...) return (select(1 + draw(select('#', ...)), ...)) end
local function small(n) return draw(1 + draw(1 + draw(n))) end
local function flat(v)
  if type(v) ~= 'table' then return tostring(v) end
  local parts = {v.ok}
  if v.err then return 'error' end
  for i = 1, #v do parts[#parts + 1] = flat(v[i]) end
  return '[' .. table.concat(parts, ' ') .. ']'
end
local function note(v, name) said[#said + 1] = name .. ' ' .. flat(v) return v end
local function ask(...) return note(redis.pcall(...), (...)) end
local function sorted(v) table.sort(v) return v end
local function many(n, f) local t = {} for i = 1, n do t[i] = f(i) end return unpack(t) end
local function integer() return string.format('%d', pick(1, -1) * 2 ^ pick(0, 6, 7, 8, 12, 13, 15, 16, 23, 24, 31, 32, 40) + draw(3) - 1) end
local function text(most) return string.rep(pick('a', 'b', '9', ':'), math.min(most, pick(0, 1, 2, 5, 16, 20, 63, 64, 127, 254, 255, 1024, 4095) + draw(2))) end
local function element(most) if draw(3) == 0 then return integer() end return text(most) end

-- FCALL name 0 variant i takes step i, and lists each command's name and reply. The variant is the seed, and a size that the steps use.
local function workout(name, step)
  redis.register_function(name, function(_, args)
    seed, said = seed or 7919 * args[1], {}
    step(tonumber(args[2]), tonumber(args[1]))
    return said
  end)
end

workout('geo', function(i, variant)
  local lon, lat, spread = unpack(({{13, 38, 0.01}, {179.5, 0, 1}, {-100, 67, 3}, {0, -81, 4}, {0, 0, 85}, {-179, 50, 30}})[variant])
  -- The grid is uneven, so that only places at one spot tie. Mirror images would be ordered by the last bit of a sine.
  local function line() return 2 * (draw(17) / 16) ^ 1.3 - 1 end
  local function place() return string.format('%.6f', (lon + 180 + spread * 2 * line()) % 360 - 180), string.format('%.6f', lat + spread * line()) end
  for j = 1, 2 do local x, y = place() ask('GEOADD', 'g', x, y, i .. '.' .. j) end
  local a, b, reach = (1 + draw(i)) .. '.1', (1 + draw(i)) .. '.2', 1 + small(math.floor(spread * 400000))
  ask('GEODIST', 'g', a, b) ask('GEOHASH', 'g', a) ask('GEOPOS', 'g', b) ask('ZSCORE', 'g', a)
  local tail = pick({}, {'ASC'}, {'DESC'}, {'ASC', 'COUNT', 1 + small(200)}, {'DESC', 'COUNT', 1 + small(200)}, {'COUNT', 1 + draw(9), 'ANY'}, {'COUNT', 3, 'WITHDIST'})
  ask('GEOSEARCH', 'g', 'FROMMEMBER', a, 'BYRADIUS', pick(0, reach, reach, reach * 3), 'm', unpack(tail))
  local x, y = place()
  ask('GEOSEARCH', 'g', 'FROMLONLAT', x, y, 'BYBOX', reach, 1 + small(reach * 9), 'm', unpack(tail))
end)

workout('hyperloglog', function(i, variant)
  local key = 'h' .. draw(4)
  ask('PFADD', key, many(small(variant), function() return string.rep('x', draw(17)) .. draw(1000000) end))
  if draw(9) == 0 then ask('PFMERGE', 'h' .. draw(4), key, 'h' .. draw(5)) ask('PFCOUNT', 'h0', key, 'h3') end
  if draw(20) == 0 then ask('DEL', key) elseif draw(3) == 0 then ask('PFCOUNT', key) end
  if draw(8) == 0 then ask('GET', key) end
end)

workout('bits', function(i, variant)
  local key, size = 'b' .. draw(4), small(variant)
  ask('SET', key, string.rep(pick('\0', '\255', 'U'), size) .. string.char(many(draw(9), function() return draw(256) end)))
  ask('BITOP', pick('AND', 'OR', 'XOR', 'DIFF', 'DIFF1', 'ANDOR', 'ONE'), 'out', many(1 + draw(5), function() return 'b' .. draw(5) end))
  ask('GET', 'out') ask('BITOP', 'NOT', 'out', key) ask('GET', 'out')
  local unit, from, to = pick('BIT', 'BYTE'), small(size * 8 + 9), -1 - small(size * 8 + 9)
  ask('BITCOUNT', key, from, to, unit) ask('BITPOS', key, draw(2), from, to, unit) ask('BITPOS', key, draw(2)) ask('GETBIT', key, size * 8 + draw(80))
  local kind = pick('i', 'u') .. 1 + draw(45)
  ask('BITFIELD', key, 'OVERFLOW', pick('WRAP', 'SAT', 'FAIL'), 'SET', kind, from, integer(), 'INCRBY', kind, from, integer(), 'GET', kind, from + 1)
  for j = 1, 2 do redis.call('SET', 'l' .. j, string.char(many(small(300), function() return 97 + draw(3) end))) end
  ask('LCS', 'l1', 'l2', 'IDX')
end)

workout('stream', function(i, variant)
  local function id() return math.max(0, i - small(60)) * variant .. '-' .. draw(2) end
  local group, consumer, op, refs = 'g' .. draw(2), 'c' .. draw(3), draw(40), pick('KEEPREF', 'KEEPREF', 'DELREF', 'ACKED')
  for seq = 0, draw(2) do
    ask('XADD', 's', i * variant .. '-' .. seq, many(draw(50) == 0 and 130 or pick(2, 2, 2, 4), function(j) return j % 2 == 1 and pick('f', 'f', 'f', 'g', '12') or element(draw(9) == 0 and 300 or 5) end))
  end
  if op < 8 then ask('XDEL', 's', id(), id())
  elseif op < 10 then ask('XDELEX', 's', refs, 'IDS', 2, id(), id())
  elseif op < 12 then ask('XTRIM', 's', 'MAXLEN', '~', draw(200), 'LIMIT', small(90))
  elseif op < 13 then ask('XTRIM', 's', 'MAXLEN', draw(200), refs)
  elseif op < 15 then ask('XTRIM', 's', 'MINID', pick('~', '='), id(), refs)
  elseif op < 17 then ask('XGROUP', pick('CREATE', 'SETID'), 's', group, pick('0', '$', id()))
  elseif op < 25 then ask('XREADGROUP', 'GROUP', group, consumer, 'COUNT', 1 + small(30), 'STREAMS', 's', pick('>', '>', id()))
  elseif op < 29 then ask('XACKDEL', 's', group, refs, 'IDS', 2, id(), id()) ask('XACK', 's', group, id())
  elseif op < 32 then ask('XAUTOCLAIM', 's', group, consumer, 0, id(), 'COUNT', 1 + draw(5), 'JUSTID')
  elseif op < 33 then ask('XGROUP', 'DELCONSUMER', 's', group, consumer)
  elseif op < 34 then
    local last = redis.call('XREVRANGE', 's', '+', '-', 'COUNT', 1)[1]
    ask('XSETID', 's', last and last[1] or id(), 'ENTRIESADDED', redis.call('XLEN', 's') + draw(2) * i, 'MAXDELETEDID', pick('0-0', id()))
  elseif op < 37 then ask('XRANGE', 's', '(' .. id(), '+', 'COUNT', 5) ask('XREVRANGE', 's', '(' .. id(), id(), 'COUNT', 5)
  else ask('XPENDING', 's', group) end
  note({unpack(redis.call('XINFO', 'STREAM', 's'), 1, 14)}, 'XINFO') ask('XINFO', 'GROUPS', 's')
end)

workout('set', function(i, variant)
  local key, op = 's' .. draw(4), draw(12)
  local function member() if draw(variant) == 0 then return text(9) end return draw(2) == 0 and integer() or draw(30) end
  local function show(k)
    local members, encoding = redis.call('SMEMBERS', k), ask('OBJECT', 'ENCODING', k)
    note(encoding == 'hashtable' and sorted(members) or members, 'SMEMBERS')
  end
  if op < 5 then ask('SADD', key, many(1 + small(30), member))
  elseif op < 7 then ask('SREM', key, many(1 + small(60), member))
  elseif op < 8 then ask('DEL', key)
  elseif op < 9 then ask('SMOVE', key, 's' .. draw(4), member()) ask('SINTERCARD', 2, key, 's' .. draw(4), 'LIMIT', draw(4))
  else
    local sources, ordered = {many(1 + draw(4), function() return 's' .. draw(5) end)}, true
    for _, source in ipairs(sources) do ordered = ordered and redis.call('OBJECT', 'ENCODING', source) ~= 'hashtable' end
    ask(pick('SINTERSTORE', 'SUNIONSTORE', 'SDIFFSTORE'), 'out', unpack(sources))
    if ordered then show('out') else note(sorted(redis.call('SMEMBERS', 'out')), 'SMEMBERS') end
  end
  redis.call('SADD', 'popped', many(17 + draw(20), function(j) return 'm' .. j end))
  redis.call('SPOP', 'popped', 10 + draw(20)) ask('OBJECT', 'ENCODING', 'popped') ask('DEL', 'popped')
  show(key) ask('SMISMEMBER', key, member(), member())
end)

workout('sortedset', function(i, variant)
  local key, op = 'z' .. draw(4), draw(14)
  local function score() return pick(integer(), draw(5), draw(100) / 8, 0.1, 'inf', '-inf') end
  local function member() return draw(200) == 0 and text(70) or 'm' .. draw(variant) end
  local function keys(n) return many(n, function() return 'z' .. draw(5) end) end
  if op < 5 then ask('ZADD', key, pick('CH', 'GT', 'LT', 'NX'), many(2 + 2 * small(variant), function(j) return j % 2 == 1 and score() or member() end))
  elseif op < 6 then ask('ZREM', key, many(1 + small(30), member)) ask('ZINCRBY', key, score(), member())
  elseif op < 7 then ask('ZREMRANGEBYRANK', key, small(variant), draw(variant)) ask(pick('ZPOPMIN', 'ZPOPMAX'), key, draw(4))
  elseif op < 8 then ask('ZRANGESTORE', 'z4', key, small(variant), small(variant)) ask('OBJECT', 'ENCODING', 'z4')
  elseif op < 9 then ask('ZDIFF', 4, keys(4)) ask('ZDIFFSTORE', 'z4', 2, keys(2)) ask('OBJECT', 'ENCODING', 'z4')
  elseif op < 11 then ask(pick('ZUNION', 'ZINTER'), 2, key, 'z' .. draw(5), 'WEIGHTS', draw(3), draw(5) - 2, 'AGGREGATE', pick('SUM', 'MIN', 'MAX', 'COUNT'), 'WITHSCORES')
  elseif op < 12 then ask('ZINTERSTORE', 'z4', 2, keys(2)) ask('OBJECT', 'ENCODING', 'z4') ask('SORT', key, 'ALPHA', pick('ASC', 'DESC'))
  else ask('ZRANGE', key, pick('', '(') .. score(), pick('', '(') .. score(), 'BYSCORE', pick('REV', 'WITHSCORES')) end
  ask('OBJECT', 'ENCODING', key) ask('ZRANK', key, member(), 'WITHSCORE') ask('ZCARD', key)
end)

workout('list', function(i, variant)
  local op, n = draw(16), redis.call('LLEN', 'l')
  local function item() return variant > 4096 and draw(9) == 0 and string.rep('x', pick(4096, 8192) + draw(30) - 25) or element(variant) end
  local most = variant % 2 == 1 and 3 or 40 -- short lists change their encoding often
  if op < 5 then ask(pick('LPUSH', 'RPUSH'), 'l', many(1 + small(most), item))
  elseif op < 7 then ask(pick('LPOP', 'RPOP'), 'l', 1 + small(3 * most))
  elseif op < 9 then ask('LSET', 'l', draw(n + 1), item())
  elseif op < 11 then ask('LINSERT', 'l', pick('BEFORE', 'AFTER'), redis.call('LINDEX', 'l', draw(n + 1)) or '', item())
  elseif op < 13 then ask('LREM', 'l', draw(9) - 4, item())
  elseif op < 14 then ask('LTRIM', 'l', small(n + 1), -1 - small(n + 1))
  elseif op < 15 then ask('LMOVE', 'l', 'l', pick('LEFT', 'RIGHT'), pick('LEFT', 'RIGHT'))
  else ask('LRANGE', 'l', draw(n + 1), -1) ask('LPOS', 'l', item(), 'RANK', pick(1, -2), 'COUNT', 0) end
  ask('OBJECT', 'ENCODING', 'l') ask('LINDEX', 'l', draw(n + 1))
end)

workout('hash', function(i, variant)
  local op, far = draw(12), 4102444800000
  local function field() return 'f' .. draw(variant) end
  if op < 4 then ask('HSET', 'h', many(2 + 2 * small(variant), function(j) return j % 2 == 1 and field() or element(draw(90) == 0 and 65 or 64) end))
  elseif op < 6 then ask('HDEL', 'h', many(1 + small(variant), field))
  elseif op < 8 then ask('HPEXPIREAT', 'h', string.format('%d', far + draw(4)), pick('NX', 'XX', 'GT', 'LT'), 'FIELDS', 2, field(), field())
  elseif op < 9 then ask('HPERSIST', 'h', 'FIELDS', 2, field(), field())
  elseif op < 11 then ask('HINCRBY', 'h', field(), 1) ask('HSETNX', 'h', field(), element(64))
  elseif draw(4) == 0 then ask('DEL', 'h') end
  local fields = redis.call('HKEYS', 'h')
  note(ask('OBJECT', 'ENCODING', 'h') == 'hashtable' and sorted(fields) or fields, 'HKEYS')
  ask('HPEXPIRETIME', 'h', 'FIELDS', 2, field(), field()) ask('HMGET', 'h', field(), field())
end)

workout('array', function(i, variant)
  local op = draw(12)
  local function index() return small(variant) end
  local function item() return element(300) end
  if op < 4 then ask('ARSET', 'a', index(), many(1 + small(200), draw(2) == 0 and item or integer))
  elseif op < 6 then local from = index() ask('ARDELRANGE', 'a', from, from + small(300))
  elseif op < 7 then ask('ARDEL', 'a', index(), index()) ask('ARINSERT', 'a', item())
  elseif op < 9 then ask('ARRING', 'r', pick(3, 64, 64, 70), many(1 + small(90), item)) ask('ARLASTITEMS', 'r', 70) ask('ARNEXT', 'r')
  elseif op < 10 then ask('ARSCAN', 'a', index(), index(), 'LIMIT', 1 + draw(70))
  else ask('AROP', 'a', index(), index(), pick('AND', 'OR', 'XOR', 'USED')) end
  ask('ARLEN', 'a') ask('ARCOUNT', 'a') ask('ARGET', 'a', index())
end)
