package scripts

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// prelude gives a program its variables, a log, and guards that keep it short whatever it does.
const prelude = `local out, calls = {}, 0
local function log(...)
  for i = 1, select('#', ...) do
    local v = select(i, ...)
    out[#out+1] = (type(v) == 'table' or type(v) == 'function' or type(v) == 'thread') and type(v) or tostring(v)
  end
  return ...
end
local function tick() calls = calls + 1 if calls > 300 then error('tired') end end
local function cut(v) return type(v) == 'string' and v:sub(1, 40) or v end
local function many(n, ...) if n == 0 then return ... end return many(n - 1, n, ...) end
local function count(t) local n = 0 for _ in pairs(t) do n = n + 1 end return n end
local meta = {}
for _, event in ipairs{'add', 'sub', 'mul', 'div', 'mod', 'pow', 'unm', 'concat', 'eq', 'lt', 'call', 'index', 'newindex'} do
  meta['__' .. event] = function(...) log(event, ...) return #out % 3 end
end
local a, b, c, s, t, u = 1, 2, 3.5, 'text', {1, 2, 3, x = 4}, {y = {}}
local m, n, f = setmetatable({}, meta), setmetatable({}, meta), function(...) return ... end
`

// A grammar maps a symbol to its productions, in which <name> is a symbol. The first
// production of each symbol leads to an end, and is taken once the text is deep enough.
type grammar map[string][]string

var language = grammar{
	"try":   {"log(pcall(function(...) <block> end, <atom>, <small>))"},
	"block": {"<stmt>", "<stmt> <stmt>", "<stmt> <stmt> <stmt>", "<stmt> ; <stmt> return <list>", "<stmt> <try>"},
	"stmt": {
		"log ( <list> )", "log ( <n> , <v> )", "<v> = <e>", "<nv> = <n>", "<nv> , <nv> = <n> , <n>", "<place> = <e>",
		"<place> , <place> = <list>", "<nv> , t [ <nv> ] = <small> , <n>", "t [ <nv> ] , <nv> = <n> , <small>",
		"local <nv> = <n>", "local <v> , <v> = <list>", "local <v>", "do <block> end", "<try>",
		"if <e> then <block> end", "if <test> then <block> else <block> end",
		"if <test> then <block> elseif <e> then <block> else <block> end",
		"for <nv> = <small> , <small> do <loop> end", "for <nv> = 3 , <small> , -1.5 do <loop> end",
		"for <nv> , <v> in ipairs { <list> } do <loop> end", "for <nv> , <v> in pairs { <n> , <n> } do <loop> end",
		"for <nv> , <nv> , <v> in function ( _ , i ) if i < 2 then return i + 1 , <n> end end , nil , 0 do <loop> end",
		"while <test> do tick ( ) <loop> end", "repeat tick ( ) local <nv> = <n> <stmt> until <test>",
		"local function f ( <nv> , ... ) tick ( ) <block> end", "function u . g ( <v> , ... ) tick ( ) <block> end",
		"function t : h ( ... ) tick ( ) log ( self , ... ) <block> end", "f ( <list> )", "t [ # t + 1 ] = <n>",
		"local fs = { } for i = 1 , 3 do local j = i fs [ i ] = function ( ) j = j + i <nv> = j return j end end log ( fs [ 1 ] ( ) , fs [ 3 ] ( ) , fs [ 1 ] ( ) )",
		"local co = coroutine . create ( function ( ... ) <stmt> log ( coroutine . yield ( <list> ) ) <block> end ) " +
			"for i = 1 , 3 do log ( coroutine . resume ( co , <list> ) ) log ( coroutine . status ( co ) ) end",
		"log ( xpcall ( function ( ... ) <block> end , f ) )", "if <test> then error ( <atom> , <small> ) end",
	},
	"loop":  {"<stmt>", "<block>", "<stmt> if <test> then break end <stmt>"},
	"place": {"<v>", "<nv>", "t . x", "t [ <small> ]", "u . y . z", "u [ <e> ]", "m . k", "<v> . x", "nothing"},
	"list":  {"<atom>", "<e>", "<e> , <e>", "<n> , <e> , <multi>", "<multi>", "<multi> , <n>", "( <multi> )"},
	"multi": {"...", "many ( 3 )", "many ( 0 )", "f ( <list> )", "u . g ( <list> )", "t : h ( <list> )", "m ( <list> )", "select ( <small> , <list> )"},
	"v":     {"a", "b", "c", "s", "a", "b", "c", "s", "m", "f"},
	"nv":    {"a", "b", "c"},
	"small": {"1", "2", "3", "0", "'2'"},
	"atom":  {"<nv>", "<v>", "nil", "true", "false", "'x'", "'10'", "\"\"", "0.5", "-7", "t", "n", "m", "[[0x1F]]"},
	"n": {
		"<nv>", "<nv>", "<small>", "1e15", "0.1", "-0", "<n> <op> <n>", "( <n> <op> <n> )", "<nv> <op> <nv>", "- <n>", "# s", "t . x",
		"( <test> and <n> or <n> )", "count { <fields> }", "# { <list> }", "select ( '#' , <list> )",
		"( function ( ) <nv> = <small> return <nv> end ) ( )",
	},
	"op":      {"+", "-", "*", "/", "%", "^"},
	"compare": {"==", "~=", "<", "<=", ">", ">="},
	"test": {
		"<nv> <compare> <small>", "<n> <compare> <n>", "<n> <compare> 2", "2 <compare> <n>", "m <compare> n", "s <compare> 'm'",
		"<e> == <e>", "not <e>", "<test> and <test>", "<test> or <test>", "not ( <test> or <test> ) and <test>", "<atom>",
	},
	"e": {
		"<atom>", "<atom>", "<n>", "<n>", "<test>", "( <e> <op> <e> )", "cut ( <e> .. <e> )", "cut ( <n> .. s .. <atom> )", "<e> and <e>",
		"<e> or <e>", "( <e> and <e> or <e> )", "<place>", "{ <fields> }", "( { <fields> } ) [ <small> ]", "<multi>", "- <v>", "s : upper ( )",
		"function ( <nv> , ... ) tick ( ) <block> end", "( function ( ... ) return arg and arg . n end ) ( <list> )", "type ( <e> )",
	},
	"fields": {"", "<list>", "x = <e>", "<e> , y = <e> ; <list>", "[ <small> ] = <n> , <list>", "<e> , nil , <e> ,"},
}

var libraries = grammar{
	"try":   {"log(pcall(function() return <call> end))"},
	"call":  {"<strings>", "<strings>", "<search>", "<search>", "<tables>", "<maths>", "<codecs>", "<codecs>"},
	"int":   {"0", "1", "2", "3", "5", "-1", "-2", "-9", "11", "2.7", "'4'", "nil"},
	"whole": {"0", "1", "2", "3", "4", "7"},
	"number": {
		"<int>", "0.5", "-1.25", "1/3", "1e15", "1e100", "2^31", "-2^31-1", "2^53", "2^63", "255", "256", "-33", "-129", "65536", "1e-5",
		"123456.789", "1/0", "-1/0", "1000", "99999.95", "<whole><whole><whole>.<whole><whole>",
	},
	"any":  {"<number>", "<text>", "nil", "true", "{}"},
	"text": {"'<bit><bit><bit>'", "'<bit><bit><bit><bit><bit><bit>'", "''", "'<bit>'", "12.5"},
	"bit":  {"a", "a", "b", "ab", "B", "1", "23", " ", "(", ")", "-", ".", "]", "%", "\\0", "\\n", "\\200", "\"", "/"},
	"strings": {
		"string.sub(<text>, <int>, <int>)", "string.byte(<text>, <int>, <int>)", "string.rep(<text>, <int>)", "string.char(<number>, 65)",
		"string.upper(<any>), string.lower(<text>), string.reverse(<text>), string.len(<text>)", "tostring(<number>), <number> .. ''",
		"string.format('<spec>', <any>)", "string.format('<spec>|<spec>', <number>, <number>)", "string.format('<spec>', <number>)",
		"tonumber('<numeral><numeral><numeral>')", "tonumber('<numeral><numeral>', <base>)", "<text> < <text>", "select(<int>, 1, 2, 3)",
	},
	"base":    {"16", "2", "36", "10", "8", "1"},
	"numeral": {"1", "0", "12", ".", "e", "-", "+", "0x", "f", " ", "p", "inf", "_", ""},
	"spec":    {"%<flag><flag><width><precision><verb>"},
	"flag":    {"", "", "-", "+", " ", "#", "0"}, "width": {"", "", "3", "12"}, "precision": {"", "", ".", ".2", ".10", ".17"},
	"verb": {"d", "i", "u", "o", "x", "X", "e", "E", "f", "g", "G", "c", "s", "q"},
	"search": {
		"string.find(<text>, '<pattern>', <int>)", "string.match(<text>, '<pattern>')", "string.find(<text>, <text>, <int>, true)",
		"string.gsub(<text>, '<pattern>', <with>, <int>)", "string.gsub(<text>, '<pattern>', <with>)",
		"(function() for x, y in string.gmatch(<text>, '<pattern>') do log(x, y) end end)()",
	},
	"with":    {"'x'", "'%0%1'", "'%2'", "'%%%'", "log", "{a = 1, b = false, [1] = 'one'}", "7"},
	"pattern": {"<item>", "<item><pattern>", "<item><pattern>", "(<pattern>)<item>", "^<pattern>", "<pattern>$"},
	"item":    {"<class>", "<class>*", "<class>+", "<class>-", "<class>?", "()", "%b()", "%f[%w]", "%1", "<bit>"},
	"class":   {"a", "b", ".", "%a", "%d", "%S", "%p", "%W", "%z", "%x", "%c", "%u", "%.", "[ab]", "[^%d]", "[]a-c]", "[a-]", "[%]-]"},
	"array":   {"{}", "{1, 2, 3}", "{<text>, <text>, <number>}", "{many(<whole>)}", "{5, 3, 8, 3, 1, 9, 2, 7, 7, 0}", "{1, nil, 3}"},
	"tables": {
		"table.concat(<array>, <text>, <int>, <int>)", "unpack(<array>, <int>, <int>)", "table.maxn(<array>), table.getn(<array>)",
		"(function(t) table.insert(t, <int>, 'v') table.insert(t, 'w') return unpack(t, -1, 12) end)(<array>)",
		"(function(t) return table.remove(t, <int>), table.remove(t), #t, unpack(t, 1, 6) end)(<array>)",
		"(function(t) table.sort(t) return unpack(t) end)(<array>)",
		"(function(t) table.sort(t, function(x, y) log(x, y) return x % 3 <order> y % 3 end) return unpack(t) end)(<array>)",
		"(function(t) for i = 1, 90 do t[i] = (i * <number>) % 17 .. <text> end table.sort(t) return table.concat(t) end){}",
		"(function(t) for i = 1, 90 do t[i] = (i * 1<whole>) % 17.5 - 9 end table.sort(t) return table.concat(t) end){}",
		"(function(t) t[<whole>] = 1 t[<whole>] = 1 t[<whole>] = 1 log(#t) t[<whole>] = nil return #t end)(<array>)",
	},
	"order": {"<", ">", "<="},
	"maths": {
		"math.<unary>(<number>)", "math.<binary>(<number>, <number>)", "bit.<bitwise>(<number>, <number>)", "<number> ^ <number>",
		"math.randomseed(<number>), math.random(), math.random(<int>), math.random(<int>, <number>)",
		"string.format('%.17g', math.<exact>(<number>))", "string.format('%.17g', (<number>) ^ (<number>))",
	},
	"exact":   {"exp", "log", "sqrt"},
	"unary":   {"floor", "ceil", "abs", "sqrt", "exp", "log", "log10", "modf", "frexp", "deg", "rad"},
	"binary":  {"min", "max", "fmod", "pow", "ldexp"},
	"bitwise": {"band", "bor", "bxor", "bnot", "lshift", "rshift", "arshift", "rol", "ror", "tobit", "tohex", "bswap"},
	"data":    {"<any>", "<any>", "{<data>, <data>}", "{k = <data>}", "{[<whole>] = <data>}", "{[2<whole>] = 1}", "cjson.null", "<array>"},
	"json":    {"<token>", "[<json>,<json>]", "{\"k\":<json>}", " <json> ", "<token><token>", "\"<escape><escape>\""},
	"token":   {"1", "-2.5e3", "true", "null", "false", "\"s\"", "[]", "{}", "[", "}", ",", ":", "nan", "-", "0x1f", "01", "x", "\""},
	"escape":  {"a", "\\n", "\\/", "\\u00e9", "\\ud83d\\ude00", "\\ud83d", "\\udc00", "\\u12", "\\q", "\\u0000", "\\"},
	"byte":    {"\\1", "\\0", "\\145", "\\146", "\\129", "\\161", "\\192", "\\195", "\\202", "\\204", "\\205", "\\208", "\\209", "\\217", "\\220", "\\255"},
	"layout":  {"<field>", "<field><field>", "<control><field><field>", "<control><control><field><field><field>"},
	"control": {">", "<", "!", "!2", " "},
	"field":   {"b", "B", "h", "H", "i", "I3", "i3", "l", "L", "T", "f", "d", "x", "c2", "c0", "s", "i9", "y"},
	"codecs": {
		"cjson.encode(<data>)", "cjson.encode(cjson.decode([==[<json>]==]))", "cmsgpack.pack(<data>, <data>)",
		"cmsgpack.pack(cmsgpack.unpack(cmsgpack.pack(<data>)))", "cmsgpack.unpack('<byte><byte><byte><byte><byte>')",
		"cmsgpack.unpack_limit('<byte><byte><byte><byte>', <int>, <int>)", "struct.size('<layout>')",
		"struct.pack('<layout>', <number>, <any>, <number>)", "struct.unpack('<layout>', '<byte><byte>abc<byte>defghij<byte>\\0klmnop', <int>)",
	},
}

// expand returns a random text for a symbol.
func (g grammar) expand(r *rand.Rand, symbol string, depth int) string {
	rest := g[symbol][0]
	if depth > 0 {
		rest = g[symbol][r.IntN(len(g[symbol]))]
	}
	var text strings.Builder
	for rest != "" {
		if name, after, ok := strings.Cut(rest[1:], ">"); rest[0] == '<' && ok && g[name] != nil {
			text.WriteString(g.expand(r, name, depth-1))
			rest = after
		} else {
			text.WriteByte(rest[0])
			rest = rest[1:]
		}
	}
	return text.String()
}

// scatter breaks lines at random, since errors name their line. A line may not start with a call's parenthesis.
func scatter(r *rand.Rand, source string) string {
	words := strings.Fields(source)
	for i, word := range words {
		if word[0] != '(' && r.IntN(6) == 0 {
			words[i] = "\n" + word
		}
	}
	return strings.Join(words, " ")
}

func languageProgram(r *rand.Rand) (body string) {
	for range 3 {
		body += scatter(r, language.expand(r, "try", 4+r.IntN(4))) + "\n"
	}
	return body + "log(a, b, c, s, t.x, u.y)"
}

func libraryProgram(r *rand.Rand) string { return libraries.expand(r, "try", 9) }

// brokenProgram compiles a text in which a token or two have been changed, and logs the error.
func brokenProgram(r *rand.Rand) string {
	intruders := []string{"", "", "end", "(", ")", "=", "..", "1x", "'", "[[", "[=", "--[[", "break", "return", ",", "}", "~", "...", "'\\400'", "local"}
	words := strings.Fields(language.expand(r, "block", 4))
	for range 1 + r.IntN(2) {
		at := r.IntN(len(words))
		words = slices.Replace(words, at, at+r.IntN(2), intruders[r.IntN(len(intruders))])
	}
	return "log(loadstring(" + strconv.Quote(scatter(r, strings.Join(words, " "))) + "))"
}
