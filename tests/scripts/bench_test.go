package scripts

import (
	"io"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// benchmark runs a script that gives one short reply, in pipelines of 16 on an in-memory connection.
func benchmark(b *testing.B, script string, args ...string) {
	const depth = 16
	c := dial(b, server.Run(b))
	request := append([]string{"EVALSHA", c.Must(b, "SCRIPT", "LOAD", script).Text}, args...)
	c.Must(b, request...)
	var batch []byte
	for range depth {
		batch = wire.AppendCommand(batch, request...)
	}
	room := make([]byte, 1<<16)
	b.ReportAllocs()
	b.ResetTimer()
	for range (b.N + depth - 1) / depth {
		if _, err := c.Write(batch); err != nil {
			b.Fatal(err)
		}
		if _, err := io.ReadAtLeast(c.Conn, room, 4*depth); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkLimiter(b *testing.B) {
	benchmark(b, `local used = redis.call('INCR', KEYS[1])
		if used == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
		return {used <= tonumber(ARGV[1]) and 1 or 0, redis.call('PTTL', KEYS[1])}`, "1", "limit", "100", "60000")
}

func BenchmarkJob(b *testing.B) {
	benchmark(b, `local options = cmsgpack.unpack(cmsgpack.pack({attempts = 3, priority = tonumber(ARGV[1]), tags = {'a', 'b'}}))
		local id = redis.call('INCR', KEYS[1] .. ':id')
		local job = KEYS[1] .. ':' .. id
		redis.call('HSET', job, 'data', ARGV[2], 'options', cjson.encode(options))
		redis.call('ZADD', KEYS[1] .. ':ready', options.priority * 2^32 + id, id)
		local first = KEYS[1] .. ':' .. redis.call('ZPOPMIN', KEYS[1] .. ':ready')[1]
		local fields, record = redis.call('HGETALL', first), {}
		for i = 1, #fields, 2 do record[fields[i]] = fields[i + 1] end
		redis.call('DEL', first)
		return cjson.decode(record.options).attempts`, "1", "jobs", "5", strings.Repeat("x", 100))
}

func BenchmarkText(b *testing.B) {
	benchmark(b, `local parts, sum = {}, 0
		for i = 1, 2000 do sum = (sum * 31 + i) % 1000003; parts[#parts + 1] = string.format('%d:%s', i, sum) end
		table.sort(parts)
		local count = 0
		for _ in string.gmatch(table.concat(parts, ','), '%d+:(%d+)') do count = count + 1 end
		return count`, "0")
}

func BenchmarkCalls(b *testing.B) {
	benchmark(b, `local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end return fib(18)`, "0")
}

func BenchmarkTables(b *testing.B) {
	benchmark(b, `local rows, total = {}, 0
		for i = 1, 500 do table.insert(rows, {id = i, score = i * 7919 % 1009, name = 'n' .. i}) end
		table.sort(rows, function(a, b) return a.score < b.score end)
		local byName = {}
		for _, row in ipairs(rows) do byName[row.name] = row end
		for name, row in pairs(byName) do if name:sub(1, 2) == 'n1' then total = total + math.floor(row.score / 3) end end
		return total`, "0")
}
