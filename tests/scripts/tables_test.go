package scripts

import (
	"math/rand/v2"
	"strings"
)

// orderPrelude stops Redis's collector, whose timing decides whether a key that is set again gets its old place.
const orderPrelude = `collectgarbage('stop')
local function show(t)
  local keys = {}
  for k in pairs(t) do keys[#keys+1] = tostring(k) end
  log(#t, table.concat(keys, ' '))
end
local function resp3(...) redis.setresp(3) local reply = redis.call(...) redis.setresp(2) return reply end
local function stored(add, read, n, step)
  redis.call('DEL', 'k')
  for i = 1, n do redis.call(add, 'k', i * step, 'm' .. i) end
  local reply = resp3(unpack(read))
  return reply.map or reply.set or reply
end
local hooks = {__newindex = function(t, k, v) if #tostring(k) % 2 == 0 then rawset(t, k, v) end end}
`

var orders = grammar{
	"start": {
		"{}", "{}", "{<fields>}", "{<fields>, <fields>, <fields>}", "{<fields>, many(<count>)}", "{many(<count>)}", "setmetatable({<fields>}, hooks)",
		`cjson.decode('{<members>}')`, `cjson.decode('{<members>,<members>,<members>}')`, `cjson.decode('[' .. ('1,'):rep(<count>) .. 'null,2]')`,
		"cmsgpack.unpack(cmsgpack.pack{<fields>, <fields>})", "cmsgpack.unpack(cmsgpack.pack{many(<count>)})", "(function(...) return arg end)(many(<count>))",
		"stored('HSET', {'HGETALL', 'k'}, <count>, <step>)", "stored('RPUSH', {'LRANGE', 'k', 0, -1}, <count>, 1)",
		"stored('SADD', {'SMEMBERS', 'k'}, math.min(<count>, 64), <step>)", "redis.pcall('INCRBY', 'k', 'x')", "redis.status_reply('x')", "redis.error_reply('x')",
	},
	"fields":  {"<name> = 1", "[<key>] = <value>", "<name> = <value>, <fields>", "<value>, <fields>", "<fields>, <fields>"},
	"members": {`"<name>":1`, `"<name>":null,<members>`, `"<count>":2,<members>`, "<members>,<members>"},
	"name":    {"id", "name", "a", "b", "x", "attempts", "displayName", "maxTries", "k<count>", "k<count>", "_<count>_<count>"},
	"count":   {"1", "2", "3", "4", "5", "7", "8", "9", "15", "16", "17", "33", "70", "<digit>", "1<digit>"},
	"digit":   {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"},
	"step":    {"1", "1", "2", "3", "7", "1000003"},
	"key":     {"'<name>'", "'<name>'", "<count>", "<count>", "-<count>", "<count>.5", "1e<digit><digit>", "true", "false", "''", "('\\200z'):rep(<count>)"},
	"nth":     {"i", "i", "'k' .. i", "'k' .. i", "i * <step>", "i + <count>", "i / 4", "-i", "<count> - i", "('long'):rep(12) .. i"},
	"value":   {"1", "1", "true", "nil"},
	"change": {
		"t[<key>] = 1", "t[<key>] = <value>", "t.<name> = <value>", "t[<key>] = nil", "rawset(t, <key>, <value>)", "t.<name>, t[<key>] = <value>, <value>",
		"for i = 1, 3 do t.<name> = i < 3 and i or nil end", "for i = 1, <count> do t[<nth>] = i end", "for i = 1, <count> do t[<nth>] = i end",
		"for i = <count>, 1, -1 do t[<nth>] = <value> end", "for i = 1, <count>, <step> do t[<nth>] = nil end",
		"for i = 1, <count> * 9 do t['q' .. i] = 1 t['q' .. i - <count>] = nil end", "for i = 1, <count> * 9 do t[i + <count>] = 1 t[i] = nil end",
		"for i = 1, <count> do table.insert(t, i) end", "table.insert(t, <count>, 1)", "for i = 1, <count> do table.remove(t, 1) end", "table.remove(t)",
		"local i = 0 for k in pairs(t) do i = i + 1 if i % <step> == 0 then t[k] = nil end end", "t[next(t) or 1] = nil",
		"local copy = {} for k, v in pairs(t) do copy[k] = v end t = copy",
		"local i = 0 log(pcall(function() for k in pairs(t) do i = i + 1 if i > <count> then break end log(k) t[k] = <value> t[<nth>] = 1 end end))",
		"local i = 0 log(pcall(table.foreach, t, function(k) i = i + 1 log(k) t[<nth>] = 1 return i > <count> or nil end))",
		"show(t)", "log(pcall(cjson.encode, t))", "log(cmsgpack.pack(t))", "log(pcall(next, t, <key>))",
	},
}

// orderProgram makes a table in some way, changes it, and logs the order of its keys.
func orderProgram(r *rand.Rand) string {
	lines := []string{orderPrelude + "local t = " + orders.expand(r, "start", 5)}
	for range r.IntN(14) {
		lines = append(lines, orders.expand(r, "change", 4))
	}
	return strings.Join(lines, "\n") + "\nshow(t) collectgarbage('restart')"
}

// weakPrelude gives each object a number, since their order in a table varies.
const weakPrelude = `collectgarbage('stop')
local made, ids, held, x, y = 0, setmetatable({}, {__mode = 'k'}), {}
local function new(object) made = made + 1 ids[object] = made return object end
local function closure(v) return new(function() return v end) end
local function thread(v)
  local co = new(coroutine.create(function(kept) coroutine.yield() end))
  coroutine.resume(co, v)
  return co
end
local function show(t)
  local entries = {}
  for k, v in pairs(t) do entries[#entries+1] = tostring(ids[k] or k) .. '=' .. tostring(ids[v] or v) end
  table.sort(entries)
  log(table.concat(entries, ' '))
end
local w1, w2 = new{}, new{}
local function collect() collectgarbage() collectgarbage('stop') show(w1) show(w2) log(count(ids)) end
`

var weaknesses = grammar{
	"mode": {"'k'", "'v'", "'kv'", "'k'", "'v'", "'vk'", "'weak'", "''", "'K'", "'\\0kv'", "nil", "true"},
	"weak": {"w1", "w2"},
	"object": {
		"new{}", "new{}", "(x or 1)", "(y or 2)", "new{<any>}", "new{[<any>] = 1}", "closure(<any>)", "thread(<any>)", "<weak>",
		"setmetatable(new{}, new{<any>})", "setmetatable(new{<any>}, {__mode = <mode>})", "new(coroutine.wrap(closure(<any>)))",
	},
	"any":   {"<object>", "<object>", "<object>", "<plain>"},
	"plain": {"1", "2", "3", "'a'", "('b'):rep(2)", "true"},
	"change": {
		"<weak>[<any>] = <any>", "<weak>[<any>] = <any>", "<weak>[<plain>] = <object>", "x = <object> <weak>[x] = <any>", "y = <object> <weak>[<any>] = y",
		"x = nil", "y = nil", "held[<plain>] = <weak>[<plain>]", "held = {}", "held[x or 1] = 1 held[x or 1] = nil", "getmetatable(<weak>).__mode = <mode>",
		"for i = 1, 20 do <weak>[new{}] = i <weak>[i] = new{} end", "collect()", "do local z = <object> <weak>[z] = z collect() end",
		"same = function(z, ...) <weak>[1] = z z = nil collect() end same(<object>, <object>)", "pcall(function(...) <weak>[2] = ... collect() end, <object>)",
		"do local z = <object> <weak>[3] = z coroutine.wrap(function() local own = new{} <weak>[own] = own collect() end)() end",
		"for _, v in pairs(held) do if type(v) == 'thread' then coroutine.resume(v) end end",
	},
}

// weakProgram fills two tables that may be weak, and logs what is left in them after collections.
func weakProgram(r *rand.Rand) string {
	lines := []string{weakPrelude + "local same"}
	for _, table := range weaknesses["weak"] {
		lines = append(lines, "setmetatable("+table+", {__mode = "+weaknesses.expand(r, "mode", 1)+"})")
	}
	for range 1 + r.IntN(12) {
		lines = append(lines, weaknesses.expand(r, "change", 4))
	}
	return strings.Join(lines, "\n") + "\ncollect() collectgarbage('restart')"
}
