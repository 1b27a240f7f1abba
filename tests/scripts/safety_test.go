package scripts

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var runaways = map[string]string{
	"loop":          `while true do end`,
	"numeric for":   `for i = 1, 1/0 do end`,
	"generic for":   `for _ in math.abs, 1 do end`,
	"tail calls":    `local function f() return f() end f()`,
	"pcall":         `while true do pcall(function() while true do end end) end`,
	"xpcall":        `local function f() while true do end end while true do xpcall(f, f) end`,
	"coroutine":     `while true do coroutine.resume(coroutine.create(function() while true do end end)) end`,
	"pattern":       `string.find(('a'):rep(100), ('a*'):rep(30) .. 'b')`,
	"insert":        `while true do table.insert({}, -2^31, 1) end`,
	"long keys":     `local t, s = {1, a=1, b=1, c=1, d=1, e=1, f=1, g=1, h=1, i=1}, ('x'):rep(2^25) while true do local _ = t[s] end`,
	"load":          `load(function() while true do end end)`,
	"commands":      `while true do redis.call('GET', 'k') end`,
	"error handler": `error(setmetatable({}, {__index = function() while true do end end}))`,
}

// overrun starts a script, and returns its connection and another once that one is told BUSY.
func overrun(t *testing.T, s *server.Server, script string) (runner, other *wire.Conn) {
	runner, other = dial(t, s), dial(t, s)
	if err := runner.Send("EVAL", script, "0"); err != nil {
		t.Fatal(err)
	}
	if reply, err := other.Do("PING"); err != nil || !strings.HasPrefix(reply.Text, "BUSY ") {
		t.Fatalf("PING gave %v, %v", reply, err)
	}
	return runner, other
}

func TestRunawayScriptsCanBeKilled(t *testing.T) {
	s := server.Run(t, server.Config("busy-reply-threshold", "3"))
	for name, script := range runaways {
		t.Run(name, func(t *testing.T) {
			runner, other := overrun(t, s, script)
			other.Must(t, "SCRIPT", "KILL")
			if reply, err := runner.Receive(); err != nil || !strings.HasPrefix(reply.Text, "ERR Script killed by user") {
				t.Fatalf("the script gave %v, %v", reply, err)
			}
			if reply := runner.Must(t, "EVAL", "return coroutine.running() == nil and 7", "0"); reply.Int() != 7 {
				t.Errorf("the next script gave %v", reply)
			}
		})
	}
}

// The bubble fails the test if any goroutine outlives Close.
func TestCloseEndsAScriptThatHasWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := server.Run(t, server.Config("port", "0"), server.Config("busy-reply-threshold", "100"))
		_, other := overrun(t, s, `redis.call('SET', 'k', 1) coroutine.wrap(function() while true do end end)()`)
		if reply, _ := other.Do("SCRIPT", "KILL"); !strings.HasPrefix(reply.Text, "UNKILLABLE ") {
			t.Errorf("SCRIPT KILL gave %v", reply)
		}
		s.Close()
	})
}

func TestExcessIsAScriptError(t *testing.T) {
	const memory = "not enough memory"
	c := dial(t, server.Run(t, server.Config("lua-memory-limit", "16mb")))
	c.Patience = time.Minute
	for script, want := range map[string]string{
		`return ('x'):rep(2^31-1)`:                                                                memory,
		`local s = 'x' while true do s = s .. s end`:                                              memory,
		`local t = {} for i = 1, 1/0 do t[i] = i end`:                                             memory,
		`local t = {} for i = 1, 1/0 do t['k' .. i] = i end`:                                      memory,
		`local t = {} for i = 1, 2^18 do t[-i] = i end local s = ('x'):rep(5e6) return {map = t}`: memory,
		`local t while true do t = {t} end`:                                                       memory,
		`local f while true do local g = f f = function() return g end end`:                       memory,
		`local t = {} for i = 1, 1/0 do t[i] = ('x'):rep(1e6) end`:                                memory,
		`local t = {} for i = 1, 1/0 do t[i] = coroutine.create(function() end) end`:              memory,
		`local t = {} for i = 1, 1/0 do t[i] = loadstring(('x=1 '):rep(1000)) end`:                memory,
		`return (('x'):rep(1e5):gsub('x', ('y'):rep(1e5)))`:                                       memory,
		`local t = {1} for i = 1, 40 do t = {t, t} end return cjson.encode(t)`:                    memory,
		`local t = {} for i = 1, 9 do t[i] = t end return cmsgpack.pack(t)`:                       memory,
		`return cjson.decode('[' .. ('[1],'):rep(1e6) .. '1]')`:                                   memory,
		`return cmsgpack.unpack('\221\255\255\255\255' .. ('\145\1'):rep(1e6))`:                   memory,
		`local function f() return 1 + f() end f()`:                                               "stack overflow",
		`local function f() return coroutine.wrap(f)() end f()`:                                   "C stack overflow",
		`local t = setmetatable({}, {__index = function(t) return t.x end}) return t.x`:           "C stack overflow",
		`assert(loadstring(('('):rep(1e4)))`:                                                      "too many syntax levels",
		`assert(loadstring('return a' .. ('.b'):rep(3e4)))`:                                       "too complex",
		`return ('a'):rep(1e5):find(('a?'):rep(1e5))`:                                             "pattern too complex",
		`local j = cjson.new() j.decode_max_depth(1e9) return j.decode(('['):rep(1e6))`:           "too many nested",
		`local j, t = cjson.new(), {} t[1] = t j.encode_max_depth(1e9) return j.encode(t)`:        "excessive nesting",
		`return cmsgpack.unpack(('\129'):rep(1e6))`:                                               "stack overflow",
	} {
		if reply, err := c.Do("EVAL", script, "0"); err != nil || !strings.HasPrefix(reply.Text, "ERR ") || !strings.Contains(reply.Text, want) {
			t.Errorf("%s\ngave %.200v, %v; want an error with %q", script, reply, err, want)
		}
	}
}

func TestGarbageDoesNotCountTowardsTheBudget(t *testing.T) {
	c := dial(t, server.Run(t, server.Config("lua-memory-limit", "4mb")))
	const script = `local kept = {} for i = 1, 200 do kept[i] = (('x'):rep(5e5)):sub(1, 3) end return #kept`
	if reply := c.Must(t, "EVAL", script, "0"); reply.Int() != 200 {
		t.Errorf("got %v", reply)
	}
}

func TestDeadTablesAndClosuresDoNotKeepTheirStringsAlive(t *testing.T) {
	c := dial(t, server.Run(t, server.Config("lua-memory-limit", "4mb")))
	for _, holder := range []string{"{s}", "{k = s}", "function() return s end"} {
		for range 3 { // later runs have the blocks that the first one asked for
			c.Must(t, "EVAL", `for i = 1, 100 do local s = ('x'):rep(1e5) local holder = `+holder+` end`, "0")
		}
	}
}

func TestWhatOnlyAWeakTableHoldsDoesNotCountTowardsTheBudget(t *testing.T) {
	c := dial(t, server.Run(t, server.Config("lua-memory-limit", "4mb")))
	for _, entry := range []string{"cache[i] = big", "cache[big] = i"} {
		c.Must(t, "FUNCTION", "LOAD", "REPLACE", `#!lua name=l
			local cache
			redis.register_function('fill', function()
				cache = cache or setmetatable({}, {__mode = 'kv'})
				for i = 1, 200 do local big = {('x'):rep(1e5)} `+entry+` end
			end)`)
		c.Must(t, "FCALL", "fill", "0")
	}
}

func TestWhatALibraryKeepsCountsTowardsTheBudget(t *testing.T) {
	c := dial(t, server.Run(t, server.Config("lua-memory-limit", "4mb")))
	c.Must(t, "FUNCTION", "LOAD", "#!lua name=l\nlocal kept = {} redis.register_function('hoard', function() kept[#kept+1] = ('x'):rep(1e6) end)")
	for range 6 {
		if reply, _ := c.Do("FCALL", "hoard", "0"); strings.Contains(reply.Text, "not enough memory") {
			return
		}
	}
	t.Error("a library kept 6 MB with a budget of 4")
}

func TestShuffleChangesTheOrderOfPairsAndLosesNothing(t *testing.T) {
	const script = `local t, seen = {}, {} for c in ('abcdefghijk'):gmatch('.') do t[c] = 1 end
		for k in pairs(t) do seen[#seen+1] = k end
		local k, i = next(t), 1 while k do assert(k == seen[i]) k, i = next(t, k), i + 1 end
		local order = table.concat(seen) table.sort(seen) return {order, table.concat(seen)}`
	const sorted = "abcdefghijk"
	plain := dial(t, server.Run(t)).Must(t, "EVAL", script, "0").Strings()
	shuffled := dial(t, server.Run(t, server.Config("shuffle", "yes"), server.Config("seed", "1"))).Must(t, "EVAL", script, "0").Strings()
	if plain[0] != "acbedgfihkj" || shuffled[0] == plain[0] || shuffled[1] != sorted {
		t.Errorf("plain %v, shuffled %v", plain, shuffled)
	}
}
