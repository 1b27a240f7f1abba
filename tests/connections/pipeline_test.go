package connections

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// In these, K is one of many keys, M one of many members, and C one of a few large collections of the right kind.
var pipelined = []string{
	"GET K", "SET K M", "SET K M EX 1000", "INCR K", "APPEND K M", "DEL K K", "MGET K K K K K K K K K", "MSET K M K M", "EXISTS K K",
	"RENAME K K", "MOVE K 1", "COPY K K REPLACE", "PERSIST K", "HSET K M M", "HGET K M", "GET", "NONSENSE K",
	"SADD setC M", "SISMEMBER setC M", "SREM setC M M", "SMOVE setC setC M", "SCARD setC",
	"HSET hashC M M", "HGET hashC M", "HDEL hashC M", "HINCRBY hashC M 1",
	"ZADD zsetC 7 M", "ZINCRBY zsetC 0.5 M", "ZRANK zsetC M", "ZREM zsetC M", "ZSCORE zsetC M",
	"MULTI", "EXEC", "EXEC", "EXEC",
}

var rarelyPipelined = []string{
	"SELECT 1", "SELECT 0", "SELECT 0", "SWAPDB 0 1", "COPY setC setC REPLACE", "COPY zsetC zsetC REPLACE", "RENAME hashC hashC", "DEBUG RELOAD",
	"TEST SNAPSHOT taken", "TEST RESTORE taken", "WATCH K setC", "EVAL return(redis.call('SADD',KEYS[1],ARGV[1])) 1 setC M",
}

// A pipeline's keys and members are looked up before it runs, and it may then change any of them.
func TestPipelinesAnswerAsSingleRequestsDo(t *testing.T) {
	const keys, members = 300, 3000
	var conns [2]*wire.Conn
	for i := range conns {
		conns[i] = wire.InMemory(t, server.Run(t, server.Config("seed", "1")).Dial)
		write(t, conns[i], `EVAL "for db = 0, 1 do redis.call('SELECT', db) for i = 0, 3000 do redis.call('SET', 'k' .. i % 200, i) for c = 0, 2 do `+
			`redis.call('SADD', 'set' .. c, i) redis.call('HSET', 'hash' .. c, i, i) redis.call('ZADD', 'zset' .. c, i, i) end end end" 0`+"\r\nTEST SNAPSHOT taken\r\n")
		expect(t, conns[i], "(nil)", "OK")
	}
	random := rand.New(rand.NewPCG(1, 2))
	spell := func(word string) string {
		switch kind, collection := strings.CutSuffix(word, "C"); {
		case word == "K":
			return "k" + strconv.Itoa(random.IntN(keys))
		case word == "M":
			return strconv.Itoa(random.IntN(members >> (random.IntN(2) * 8)))
		case collection && kind == strings.ToLower(kind):
			return kind + strconv.Itoa(random.IntN(3))
		}
		return word
	}
	for round := range 400 {
		var requests []string
		for range 1 + random.IntN(200) {
			from := pipelined
			if random.IntN(100) == 0 {
				from = rarelyPipelined
			}
			words := strings.Fields(from[random.IntN(len(from))])
			for i, word := range words {
				words[i] = spell(word)
			}
			requests = append(requests, string(wire.AppendCommand(nil, words...)))
		}
		write(t, conns[0], strings.Join(requests, ""))
		for _, request := range requests {
			write(t, conns[1], request)
			want, err := conns[1].Receive()
			if got, _ := conns[0].Receive(); err != nil || got.String() != want.String() {
				t.Fatalf("round %d: %q got %v in a pipeline, and %v (%v) alone", round, request, got, want, err)
			}
		}
	}
}

func TestEachOfManyWatchersHearsOfAChange(t *testing.T) {
	s := server.Run(t)
	conns := make([]*wire.Conn, 9)
	for i := range conns {
		conns[i] = wire.InMemory(t, s.Dial)
		write(t, conns[i], "WATCH a k k\r\n")
		expect(t, conns[i], "OK")
	}
	for i := 0; i < len(conns); i += 2 {
		write(t, conns[i], "UNWATCH\r\n")
		expect(t, conns[i], "OK")
	}
	if _, err := s.Do("SET", "k", "v"); err != nil {
		t.Fatal(err)
	}
	for i, conn := range conns {
		write(t, conn, "MULTI\r\nEXEC\r\n")
		expect(t, conn, "OK", []string{"[]", "(nil array)"}[i%2])
	}
}
