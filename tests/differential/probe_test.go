package differential

import "strconv"

// Cursors and random draws cannot be compared as they come. These scripts turn them into replies that can.

// walkScript follows a cursor to its end, and returns each thing that it met, once and in order.
const walkScript = `local cursor, met, all, width = '0', {}, {}, tonumber(ARGV[3])
repeat
  local page = KEYS[1] and redis.call(ARGV[1], KEYS[1], cursor, 'COUNT', ARGV[2]) or redis.call(ARGV[1], cursor, 'COUNT', ARGV[2])
  cursor = page[1]
  for i = 1, #page[2], width do
    local digest = redis.sha1hex(table.concat(page[2], ' ', i, i + width - 1))
    if not met[digest] then met[digest], all[#all + 1] = true, digest end
  end
until cursor == '0'
table.sort(all)
return {#all, redis.sha1hex(table.concat(all))}`

// drawScript draws members, and counts those that are there. Unless the count was negative, a repeat does not count.
const drawScript = `local met, found = {}, 0
for _, member in ipairs(redis.call(ARGV[1], KEYS[1], ARGV[3])) do
  local there = redis.call(ARGV[2], KEYS[1], member)
  if there and (there ~= 0 or ARGV[2] == 'ZRANK') and not met[member] then found = found + 1 end
  met[member] = tonumber(ARGV[3]) > 0
end
return found`

// popScript pops members from a set that is a hash table, and puts them back.
const popScript = `if redis.call('OBJECT', 'ENCODING', KEYS[1]) ~= 'hashtable' then return end
local popped = redis.call('SPOP', KEYS[1], math.min(tonumber(ARGV[1]), 5000, redis.call('SCARD', KEYS[1]) - 1))
return {#popped, redis.call('SCARD', KEYS[1]), #popped > 0 and redis.call('SADD', KEYS[1], unpack(popped))}`

// probes name a family's commands that scan, draw and find a member, and how many elements each member has in a scan.
var probes = map[string]struct{ scan, draw, find, width string }{
	"set":        {"SSCAN", "SRANDMEMBER", "SISMEMBER", "1"},
	"hash":       {"HSCAN", "HRANDFIELD", "HEXISTS", "2"},
	"sorted-set": {"ZSCAN", "ZRANDMEMBER", "ZRANK", "2"},
}

// probe draws a call of one of the scripts, on a key of the family or else on the keys themselves.
func (g *generator) probe(family string) call {
	p, ok := probes[family]
	count := strconv.Itoa(1 + g.upTo(min(2*len(g.large.elements), 10000)))
	switch key := g.ownKey(family); {
	case !ok:
		return fixed("EVAL", walkScript, "0", "SCAN", count, "1")
	case g.oneIn(3):
		return fixed("EVAL", walkScript, "1", key, p.scan, count, p.width)
	case family == "set" && g.oneIn(2):
		return fixed("EVAL", popScript, "1", key, count)
	default:
		return fixed("EVAL", drawScript, "1", key, p.draw, p.find, g.pick("", "", "-")+count)
	}
}
