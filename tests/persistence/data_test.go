package persistence

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

const databases = 3

// writes are the commands that scribble draws from, by the oldest RDB version that holds their
// results. A word in lower case is drawn: see scribbler.word. "k:" and a name is one of a few keys.
var writes = map[int][]string{
	11: {
		"SET k:string text", "SET k:string text EX ttl", "APPEND k:string text", "INCRBY k:counter int", "INCRBYFLOAT k:float small",
		"SETRANGE k:string small text", "SETBIT k:bits small 1", "GETEX k:string EX ttl", "PFADD k:hll many", "GETDEL k:string",
		"RPUSH k:list many", "LPUSH k:list text", "LPOP k:list", "BRPOP k:list 0.001", "LMOVE k:list k:list LEFT RIGHT", "EXPIRE k:list ttl",
		"SADD k:set many", "SADD k:ints int int small", "SPOP k:set", "SPOP k:ints 2", "SUNIONSTORE k:set k:ints k:ints",
		"ZADD k:zset score text", "ZADD k:zset pairs", "ZINCRBY k:zset 0.1 small", "ZPOPMIN k:zset", "GEOADD k:geo 13.361389 38.115556 text",
		"HSET k:hash text text", "HSET k:hash pairs", "HINCRBYFLOAT k:hash F 0.25", "HDEL k:hash small", "PEXPIRE k:hash 9000000", "PERSIST k:hash",
		"XADD k:stream * A text B int", "XADD k:stream * A text B int", "XADD k:stream MAXLEN ~ 20 * pairs", "XDEL k:stream id",
		"XGROUP CREATE k:stream group 0 MKSTREAM", "XREADGROUP GROUP group small COUNT 2 STREAMS k:stream >", "XACK k:stream group id",
		"XAUTOCLAIM k:stream group small 0 0 COUNT 1", "XGROUP CREATECONSUMER k:stream group text",
		"DEL k:zset", "COPY k:hash k:copy REPLACE", "MOVE k:set db", "SELECT db", "EVAL script 2 k:set k:list",
	},
	14: {
		"HSETEX k:fields EX ttl FIELDS 1 small text", "HSET k:fields pairs", "HEXPIRE k:fields ttl FIELDS 2 small small", "HPERSIST k:fields FIELDS 1 small",
		"ARSET k:array small many", "ARSET k:array 99999999999 score", "ARINSERT k:array score int", "ARRING k:ring 5 text", "ARDEL k:array small",
		"XNACK k:stream group FAIL IDS 1 id", "XADD k:stream IDMP group small * A 1", "XADD k:stream IDMPAUTO P * A unique",
	},
}

type scribbler struct {
	*rand.Rand
	ids []string // of stream entries
}

func (s *scribbler) word(kind string) []string {
	var words []string
	switch kind {
	case "text":
		b, letters := make([]byte, s.IntN(1<<s.IntN(10))), 1+s.IntN(256)
		for i := range b {
			b[i] = byte('a' + s.IntN(letters))
		}
		kind = []string{string(b), string(b), s.word("int")[0]}[s.IntN(3)]
	case "int":
		kind = strconv.FormatInt(int64(s.Uint64())>>s.IntN(64), 10)
	case "unique":
		kind = strconv.FormatUint(s.Uint64(), 36)
	case "small":
		kind = strconv.Itoa(s.IntN(20))
	case "score":
		kind = []string{"inf", "-inf", "2.5", "3.0", fmt.Sprint(s.NormFloat64()), fmt.Sprint(s.ExpFloat64() * 1e30)}[s.IntN(6)]
	case "ttl":
		kind = strconv.Itoa(9000 + s.IntN(9))
	case "db":
		kind = strconv.Itoa(s.IntN(databases))
	case "group":
		kind += strconv.Itoa(s.IntN(2))
	case "id":
		kind = s.ids[s.IntN(len(s.ids))]
	case "script":
		kind = "return redis.call('RPUSH', KEYS[2], redis.call('SPOP', KEYS[1]) or redis.call('TIME')[2])"
	case "many", "pairs":
		for i := range 1 + s.IntN(1<<s.IntN(10)) {
			if kind == "pairs" {
				words = append(words, strconv.Itoa(i))
			}
			words = append(words, "e"+s.word("int")[0])
		}
		return words
	default:
		if name, isKey := strings.CutPrefix(kind, "k:"); isKey {
			kind = name + strconv.Itoa(s.IntN(3))
		}
	}
	return []string{kind}
}

// scribble runs random writes, some in transactions, whose results fit an RDB version.
func scribble(t *testing.T, c *wire.Conn, seed uint64, version int) {
	t.Helper()
	s, choices := scribbler{rand.New(rand.NewPCG(seed, 0)), []string{"1-1"}}, writes[11]
	if version > 11 {
		choices = slices.Concat(choices, writes[version])
	}
	c.Must(t, "FUNCTION", "LOAD", fmt.Sprintf("#!lua name=lib%d\nredis.register_function('f%[1]d', function() return 1 end)", seed))
	for i := range 2000 {
		if i%50 == 0 {
			c.Must(t, "MULTI")
		}
		var command []string
		for kind := range strings.FieldsSeq(choices[s.IntN(len(choices))]) {
			command = append(command, s.word(kind)...)
		}
		reply, err := c.Do(command...)
		if err != nil || strings.Contains(reply.Text, "unknown command") || strings.Contains(reply.Text, "syntax error") {
			t.Fatalf("%.200q: %v %v", command, reply, err)
		}
		if command[0] == "XADD" && reply.Kind == wire.Bulk {
			s.ids = append(s.ids, reply.Text)
		}
		if i%50 == 4 {
			c.Must(t, "EXEC")
		}
	}
}

// contents describes everything in a server but the fields of XINFO that are left out.
func contents(t testing.TB, c *wire.Conn, leftOut ...string) map[string]string {
	t.Helper()
	all := map[string]string{"functions": c.Must(t, "FUNCTION", "LIST", "WITHCODE").Sorted(1).String()}
	for db := range databases {
		c.Must(t, "SELECT", strconv.Itoa(db))
		for _, key := range c.Must(t, "KEYS", "*").Strings() {
			all[fmt.Sprint(db, "/", key)] = fmt.Sprint(c.Must(t, "PEXPIRETIME", key), value(t, c, key, leftOut))
		}
	}
	c.Must(t, "SELECT", "0")
	return all
}

func value(t testing.TB, c *wire.Conn, key string, leftOut []string) []wire.Value {
	t.Helper()
	switch kind := c.Must(t, "TYPE", key).Text; kind {
	case "string":
		if strings.HasPrefix(key, "hll") {
			return []wire.Value{c.Must(t, "PFCOUNT", key)} // its bytes hold a cache
		}
		return []wire.Value{c.Must(t, "GET", key)}
	case "list":
		return []wire.Value{c.Must(t, "LRANGE", key, "0", "-1")}
	case "set":
		return []wire.Value{c.Must(t, "SMEMBERS", key).Sorted(1)}
	case "zset":
		return []wire.Value{c.Must(t, "ZRANGE", key, "0", "-1", "WITHSCORES")}
	case "hash":
		if !strings.HasPrefix(key, "fields") {
			return []wire.Value{c.Must(t, "HGETALL", key).Sorted(2)}
		}
		fields := c.Must(t, "HKEYS", key).Sorted(1).Strings()
		ask := append([]string{"HPEXPIRETIME", key, "FIELDS", strconv.Itoa(len(fields))}, fields...)
		return []wire.Value{c.Must(t, "HGETALL", key).Sorted(2), c.Must(t, ask...)}
	case "stream":
		if slices.Contains(leftOut, "stream") { // for a server whose XINFO has other fields
			return []wire.Value{c.Must(t, "XRANGE", key, "-", "+")}
		}
		return []wire.Value{c.Must(t, "XINFO", "STREAM", key, "FULL", "COUNT", "0").Omit(leftOut...)}
	case "array":
		return []wire.Value{c.Must(t, "ARSCAN", key, "0", "18446744073709551614"), c.Must(t, "ARNEXT", key)}
	default:
		t.Fatalf("%s is a %s", key, kind)
		return nil
	}
}

func mustEqual(t testing.TB, step string, got, want map[string]string) {
	t.Helper()
	for key, text := range want {
		if other := got[key]; other != text {
			same := 0
			for same < min(len(text), len(other)) && text[same] == other[same] {
				same++
			}
			from := max(same-150, 0)
			t.Fatalf("%s: %s differs at byte %d:\n got %.300s\nwant %.300s", step, key, same, other[from:], text[from:])
		}
	}
	if len(got) != len(want) || len(want) < 2 {
		t.Fatalf("%s: got %d keys, want %d", step, len(got), len(want))
	}
}

// embedded starts our server in this process.
func embedded(t *testing.T, options ...server.Option) (*server.Server, *wire.Conn) {
	t.Helper()
	s := server.Run(t, options...)
	return s, wire.Dial(t, s.Addr())
}

// settle waits until no save or rewrite is running or scheduled.
func settle(t testing.TB, c *wire.Conn) {
	t.Helper()
	require.Eventually(t, "the background work ends", func() bool {
		info := c.Must(t, "INFO", "persistence").Text
		return !strings.Contains(info, "in_progress:1") && !strings.Contains(info, "scheduled:1")
	})
}
