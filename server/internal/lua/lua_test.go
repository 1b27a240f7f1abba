package lua_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/cjson"
	"github.com/understudy-db/understudy/server/internal/lua/cmsgpack"
	"github.com/understudy-db/understudy/server/internal/lua/stdlib"
)

// newState returns a small state with every library, that aborts whatever runs long.
func newState() *lua.State {
	l, random, interrupts := lua.New(8<<20), stdlib.NewRandom(), 0
	stdlib.Open(l, &random)
	cjson.Open(l)
	cmsgpack.Open(l)
	l.Interrupt = func() {
		if interrupts++; interrupts%100 == 0 {
			l.Abort(lua.String("too long"))
		}
	}
	return l
}

func load(t testing.TB, l *lua.State, source string) lua.Value {
	f, err := l.Load(source, "=test")
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// check runs source, which asserts something about its string arguments.
func check(t *testing.T, source string, args ...string) {
	l := newState()
	f := load(t, l, source)
	err := l.Run(func() {
		l.Push(f)
		for _, arg := range args {
			l.Push(lua.String(arg))
		}
		l.Call(len(args), 0)
	})
	if err != nil && !err.Aborted {
		t.Fatalf("%v, with %q", err, args)
	}
}

func TestRecycledRunsMakeNoGarbage(t *testing.T) {
	l := newState()
	l.Recycle()
	f := load(t, l, `local rows, total = {}, 0
		local function add(n) total = total + n end
		for i = 1, 20 do rows['k' .. i] = cmsgpack.unpack(cmsgpack.pack{i, name = string.format('%05d', i)}) end
		for _, row in pairs(rows) do add(tonumber(row.name:match('%d+'))) end
		return cjson.decode(cjson.encode{total = total}).total`)
	var total float64
	run := func() {
		if err := l.Run(func() { total = l.Call1(f).Float() }); err != nil {
			t.Fatal(err)
		}
		l.Recycle()
	}
	run()
	if garbage := testing.AllocsPerRun(20, run); garbage != 0 || total != 210 {
		t.Errorf("a run gave %v and made %v allocations", total, garbage)
	}
}

// FuzzSource covers the lexer, parser, compiler and interpreter: any text is refused, fails or runs,
// and leaves the state usable.
func FuzzSource(f *testing.F) {
	f.Add(`local t = {1, 2; x = "a\65\n", [3] = [==[b]==], ...} --[[ c ]] for k, v in pairs(t) do t[k] = v .. 1e3 end`)
	f.Add(`local function f(a, ...) if a < 1 or not a then return ... end return f(a - 1, a, ...) end return #{f(0x10)}`)
	f.Add(`local c = coroutine.wrap(function(x) repeat x = coroutine.yield(x % 2 ^ 3) until nil end) c(1) c(2) c{}`)
	f.Add(`local m = setmetatable({}, {__call = pcall, __index = rawget}) m.x, m[1] = m(m), ('%5s'):format(m:y())`)
	f.Fuzz(func(t *testing.T, source string) {
		l := newState()
		chunk, err := l.Load(source, "=fuzz")
		if err != nil {
			if !strings.HasPrefix(err.Error(), "fuzz:") {
				t.Fatalf("the error names no place: %v", err)
			}
			return
		}
		_ = l.Run(func() { l.Call1(chunk) }) // a Lua error is a proper outcome
		l.Interrupt = nil
		if err := l.Run(func() { l.Call1(load(t, l, "local a, b = 1, 2 return a + b")) }); err != nil {
			t.Fatalf("the state is broken: %v", err)
		}
	})
}

func FuzzPattern(f *testing.F) {
	f.Add("key = (a(b)) 12", "^(%w+)%s*=%s-%b()()")
	f.Add("THE aa]-", "%f[%a](.)%1[]a-c%-]?$")
	f.Fuzz(func(t *testing.T, subject, pattern string) {
		check(t, `local s, p = ...
			local ok, first, last = pcall(string.find, s, p)
			assert(not (ok and first) or first >= 1 and last >= first - 1 and last <= #s, 'a match outside the subject')
			local ok, same = pcall(string.gsub, s, p, '%0')
			assert(not ok or same == s, 'gsub changed the subject')`, subject, pattern)
	})
}

// sameValue is Lua that compares two values by content.
const sameValue = `local function same(a, b)
		if type(a) ~= 'table' or type(b) ~= 'table' then return a == b or a ~= a and b ~= b end
		for k, v in pairs(a) do if not same(v, b[k]) then return false end end
		for k in pairs(b) do if a[k] == nil then return false end end
		return true
	end
`

func FuzzJSON(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, true, null], "b\u00e9\ud83d\ude00\n": {}}`)
	f.Fuzz(func(t *testing.T, text string) {
		valid := ""
		// Go accepts lone surrogates and deeper nesting.
		if json.Valid([]byte(text)) && !strings.Contains(strings.ToLower(text), `\ud`) && len(text) < 2000 {
			valid = "yes"
		}
		check(t, sameValue+`local text, valid = ...
			local ok, value = pcall(cjson.decode, text)
			assert(ok or valid == '', 'valid JSON was refused')
			local encodes, again = pcall(cjson.encode, value)
			if ok and encodes then
				local rounded = cjson.decode(again)
				assert(same(rounded, cjson.decode(cjson.encode(rounded))), 'a round trip changed the value')
			end`, text, valid)
	})
}

func FuzzMessagePack(f *testing.F) {
	f.Add("\x93\x01\x81\xa1k\xcb\x3f\xb9\x99\x99\x99\x99\x99\x9a\xd1\xfe\x00")
	f.Add("\xcb\xff\xff\xff\xff\xff\xff\xff\xfc") // a NaN whose bits would otherwise read as a table
	f.Fuzz(func(t *testing.T, data string) {
		check(t, `local ok, value = pcall(cmsgpack.unpack, (...))
			if not ok then return end
			local stable, packed = pcall(function() return cmsgpack.pack((cmsgpack.unpack(cmsgpack.pack(value)))) end)
			assert(not stable or #cmsgpack.pack((cmsgpack.unpack(packed))) == #packed, 'a round trip changed the size')`, data)
	})
}

func FuzzStruct(f *testing.F) {
	f.Add(">!4bI3dsBc0x", "\x01\x00\x00\x00abc\xff\xff\xff\xff\xff\xff\xff\xff\xfcs\x00\x01zz")
	f.Add("fc0", "\xd9\xd1\xdc\x7f")
	f.Fuzz(func(t *testing.T, format, data string) {
		check(t, `local format, data = ...
			local values = {pcall(struct.unpack, format, data)}
			local fixed, size = pcall(struct.size, format)
			assert(not (values[1] and fixed) or values[#values] == size + 1, 'unpack and size disagree')
			local packs, packed = pcall(struct.pack, format, unpack(values, 2, math.min(#values, 100)))
			assert(not (packs and fixed) or #packed == size, 'pack and size disagree')`, format, data)
	})
}
