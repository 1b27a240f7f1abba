package server

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/redcon"

	"github.com/understudy-db/understudy/server/internal/command"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

func external(cmd engine.Command) bool {
	return cmd.Flags&(engine.External|engine.Own) != 0 || slices.ContainsFunc(cmd.Subcommands, external)
}

// sealed starts a small server with no socket and no disk. The commands that reach
// outside are taken away, so that no drawn script or name can get to them either.
func sealed(t testing.TB) *Server {
	s := Run(t, Config("port", "0"), Config("seed", "1"), Config("memory-budget", "48mb"), Config("proto-max-bulk-len", "1mb"),
		Config("lua-memory-limit", "8mb"), Config("busy-reply-threshold", "50"), Config("notify-keyspace-events", "KEA"),
		Config("list-max-listpack-size", "4"), Config("set-max-listpack-entries", "4"), Config("hash-max-listpack-entries", "4"),
		Config("zset-max-listpack-entries", "4"), Config("stream-node-max-entries", "2"))
	s.engine.Do(func() {
		s.engine.Clock.Set(time.UnixMilli(1_700_000_000_000), true)
		for _, cmd := range command.Table().All {
			if cmd.Parent == nil && external(*cmd) {
				s.engine.Served.Alias(cmd.Name, nil)
			}
		}
	})
	return s
}

// Each key is named for the group of commands that suits it, in a small form and a large.
const fixture = `SET string 10
SET string+ abcdefghijklmnopqrstuvwxyz0123456789abcdefghijklmnopqrstuvwxyz EX 100
SETBIT bitmap 9 1
SETBIT bitmap+ 9000 1
RPUSH list a 1
RPUSH list+ a b c 1 2 3 a b c -1 0
SADD set 1 2
SADD set+ a b c 1 2 3
HSET hash a 1 b x
HSET hash+ a 1 b 2 c 3 1 a 2 b
HEXPIRE hash+ 5 FIELDS 2 a 1
ZADD sorted-set 1 a 2 b
ZADD sorted-set+ 0 a 0 b 1 c 2 1 inf 2 -1.5 3
GEOADD geo 13 38 a 15 37 b
GEOADD geo+ 0 0 a 1 1 b 179 85 c -179 -85 1 2 2 2
PFADD hyperloglog a
PFADD hyperloglog+ a b c d e
ARSET array 0 a b
ARMSET array+ 1 a 5000 1 1000000000 b
XADD stream 1-1 a 1
XADD stream+ 1-1 a 1
XADD stream+ 2-0 a 1 b 2
XADD stream+ 3-0 c 1
XGROUP CREATE stream+ a 0
XREADGROUP GROUP a b COUNT 2 STREAMS stream+ >`

func fill(t testing.TB, s *Server) {
	for line := range strings.Lines(fixture) {
		if _, err := doLine(s, line); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	}
}

func doLine(s *Server, line string) (any, error) {
	var args []any
	for word := range strings.FieldsSeq(line) {
		args = append(args, word)
	}
	return s.Do(args...)
}

var (
	groups  = strings.Fields("string bitmap list set hash sorted-set geo hyperloglog array stream none")
	numbers = strings.Fields("1 2 0 -1 3 1 2 -2 5 100 -100 64 0.5 1e308 inf -inf nan -0 4096 65536 1700000000001 2147483647 " +
		"2147483648 -2147483649 4294967296 4611686018427387904 9223372036854775807 -9223372036854775807 -9223372036854775808 18446744073709551615")
	words = slices.Concat(strings.Fields(`a b c 1 2 a b * - + $ > ~ = 0 0-0 1-1 2-* (1 [a (b -inf +inf u8 i64 #1 m km a* [^a \ *->a # default on >a ~* +@all `+
		`18446744073709551615-18446744073709551615`),
		[]string{"", strings.Repeat("x", 70), strings.Repeat("y", 1100), strings.Repeat("z", 4100), "return redis.call(unpack(ARGV))", "return {KEYS,ARGV,redis.pcall('get',KEYS[1])}",
			"#!lua name=a\nredis.register_function('a', function(k, a) return redis.call(unpack(a)) end)"})
)

type grammar struct {
	*engine.Command
	syntax []spec.Arg
}

var grammars = sync.OnceValue(func() (all []grammar) {
	for _, cmd := range command.Table().All {
		if !external(*cmd) && (cmd.Parent == nil || !external(*cmd.Parent)) {
			syntax, _ := spec.ParseSyntax(cmd.Syntax) // another test parses every row's
			all = append(all, grammar{cmd, syntax})
		}
	}
	return all
})

// choices turns the fuzzer's bytes into requests that mostly follow their command's syntax.
type choices struct {
	rest  []byte
	group string
}

func (c *choices) below(n int) (choice int) {
	if len(c.rest) > 0 {
		choice, c.rest = int(c.rest[0]), c.rest[1:]
	}
	return choice % n
}

func (c *choices) of(pool []string) string { return pool[c.below(len(pool))] }

func (c *choices) request() []string {
	g := grammars()[(c.below(256)<<8|c.below(256))%len(grammars())]
	c.group = g.Group
	args := c.spell(strings.Split(g.FullName, "|"), g.syntax)
	if c.below(16) == 15 {
		args = args[:1+c.below(len(args))]
	}
	return args
}

func (c *choices) spell(args []string, syntax []spec.Arg) []string {
	for _, arg := range syntax {
		times := 1
		if arg.Optional {
			times = c.below(2)
		}
		if arg.Multiple {
			times *= 1 + c.below(2)
		}
		for i := range times {
			if arg.HasToken && (i == 0 || arg.MultipleToken) {
				args = append(args, arg.Token)
			}
			switch arg.Type {
			case spec.TokenArg:
			case spec.BlockArg:
				args = c.spell(args, arg.Args)
			case spec.OneOfArg:
				args = c.spell(args, arg.Args[c.below(len(arg.Args)):][:1])
			default:
				args = append(args, c.value(arg.Type))
			}
		}
	}
	return args
}

func (c *choices) value(kind spec.ArgType) string {
	switch how := c.below(16); {
	case how == 15:
		n := c.below(24)
		raw := c.rest[:min(n, len(c.rest))]
		c.rest = c.rest[len(raw):]
		return string(raw)
	case kind == spec.KeyArg && how < 12 && slices.Contains(groups, c.group):
		return c.group + "+"[:how%2]
	case kind == spec.KeyArg:
		return c.of(groups) + "+"[:how%2]
	case (kind == spec.StringArg || kind == spec.PatternArg) == (how < 13):
		return c.of(words)
	case how < 6:
		return c.of(numbers[:5])
	}
	return c.of(numbers)
}

// checkDumps demands that every key can be dumped and restored.
func checkDumps(t *testing.T, s *Server) {
	keys, err := s.Do("KEYS", "*")
	if err != nil {
		if !strings.HasPrefix(err.Error(), "BUSY") {
			t.Fatal(err)
		}
		return
	}
	for _, key := range keys.([]any) {
		payload, err := s.Do("DUMP", key)
		if err == nil && payload != nil {
			_, err = s.Do("RESTORE", "copy", 0, payload, "REPLACE")
		}
		if err != nil && !strings.HasPrefix(err.Error(), "OOM") && err != net.ErrClosed { // both are limits of size
			t.Fatalf("%q does not survive DUMP and RESTORE: %v", key, err)
		}
	}
	s.Advance(time.Hour) // for the timeouts and deadlines
}

// play sends the drawn requests over two connections that never read, so that none can hang it.
func play(t *testing.T, s *Server, c *choices) {
	var conns [2]net.Conn
	for i := range conns {
		conns[i], _ = s.Dial(t.Context(), "", "") // fails only once the server has closed
	}
	for n := 0; n < 24 && len(c.rest) > 0; n++ {
		args := c.request()
		t.Logf("%.80q", args)
		request := redcon.AppendArray(nil, len(args))
		for _, arg := range args {
			request = redcon.AppendBulkString(request, arg)
		}
		if _, err := conns[c.below(2)].Write(request); err != nil {
			t.Fatal(err)
		}
	}
	checkDumps(t, s)
}

func noise(seed uint64, n int) []byte {
	random, b := rand.New(rand.NewPCG(seed, 0)), make([]byte, n)
	for i := range b {
		b[i] = byte(random.Uint32())
	}
	return b
}

// FuzzDispatch looks for panics, which Run reports, and for data that cannot be saved.
func FuzzDispatch(f *testing.F) {
	for i := range grammars() {
		f.Add(append(binary.BigEndian.AppendUint16(nil, uint16(i)), noise(uint64(i), 120)...))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		s := sealed(t)
		fill(t, s)
		play(t, s, &choices{rest: input})
	})
}

// FuzzRestore goes on to use whatever RESTORE accepts, since a bad payload may only show later.
func FuzzRestore(f *testing.F) {
	const trailer = 10
	s := sealed(f)
	fill(f, s)
	for _, key := range slices.Concat(groups, strings.Fields(strings.Join(groups, "+ "))) {
		if payload, _ := s.Do("DUMP", key); payload != nil {
			f.Add([]byte(payload.(string))[:len(payload.(string))-trailer])
		}
	}
	uses := map[any]string{
		"string": "APPEND k a,PFCOUNT k,PFADD k a,BITCOUNT k,INCR k",
		"list":   "LRANGE k 0 -1,LINSERT k AFTER a b,LREM k 0 a,SORT k ALPHA,LSET k -1 a,RPOP k 2",
		"set":    "SMEMBERS k,SADD k 7,SADD k z,SSCAN k 0,SRANDMEMBER k -5,SINTERSTORE j k k,SPOP k 2",
		"hash":   "HGETALL k,HTTL k FIELDS 1 a,HINCRBY k a 1,HRANDFIELD k -5,HEXPIRE k 1 FIELDS 1 b,HDEL k a",
		"zset":   "ZRANGE k 0 -1 WITHSCORES,ZINCRBY k 1 a,ZRANK k b,ZUNIONSTORE j 2 k k,GEOPOS k a,ZREMRANGEBYSCORE k 0 1,ZPOPMAX k 2",
		"array":  "ARINFO k FULL,ARSCAN k 0 100000,ARINSERT k a,ARLASTITEMS k 3,ARDEL k 1,ARRING k 3 a",
		"stream": "XINFO STREAM k FULL,XREVRANGE k + -,XINFO GROUPS k,XPENDING k a,XAUTOCLAIM k a c 0 0,XREADGROUP GROUP a b STREAMS k 0," +
			"XREADGROUP GROUP a b STREAMS k >,XADD k * a 1,XACK k a 1-1,XDEL k 2-0,XGROUP DELCONSUMER k a b,XTRIM k MAXLEN 1",
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		s := sealed(t)
		// Version 14, and the checksum that means "unchecked".
		if _, err := s.Do("RESTORE", "k", 0, fmt.Sprintf("%s\x0e\x00%s", body, make([]byte, 8))); err != nil {
			return
		}
		kind, _ := s.Do("TYPE", "k")
		for line := range strings.SplitSeq("COPY k kept,MEMORY USAGE k,"+uses[kind], ",") {
			_, _ = doLine(s, line) // only a panic is a fault
		}
		checkDumps(t, s)
	})
}
