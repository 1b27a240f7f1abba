package command

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A rankingBench is an engine with a large sorted set, a small one, some places and a dense HyperLogLog.
type rankingBench struct {
	testing.TB
	engine  *engine.Engine
	session *engine.Session
}

func newRankingBench(t testing.TB) rankingBench {
	e := engine.New(Table(), config.Default(), nil)
	t.Cleanup(e.Close)
	b := rankingBench{t, e, e.NewSession(0)}
	for i := range 5000 {
		b.do(fmt.Sprintf("ZADD large %d.5 m%d", i*7919%5003, i))
		b.do(fmt.Sprintf("ZADD small %d m%d", i, i%20))
		b.do(fmt.Sprintf("GEOADD places 13.%03d 38.%03d p%d", i%1000, i*37%1000, i))
		b.do(fmt.Sprintf("PFADD dense m%d", i))
	}
	return b
}

func (b rankingBench) do(request string) { b.send(bytes.Fields([]byte(request))) }

func (b rankingBench) send(args [][]byte) []resp.Token {
	reply, _, err := b.session.Do(args)
	if err != nil || reply[0].Kind == '-' {
		b.Fatalf("%s failed: %v", args, err)
	}
	return reply
}

var steadyRankingRequests = []string{
	"ZINCRBY large 77 m1", "ZINCRBY small 1 m1", "ZADD large GT 1 m2", "ZRANK large m3 WITHSCORE", "ZMSCORE large m3 m4",
	"ZRANGE large 100 +inf BYSCORE LIMIT 0 100 WITHSCORES", "ZREVRANGE small 0 9", "ZLEXCOUNT small - [m5", "ZRANDMEMBER large -5",
	"GEOADD places 13 38 p1", "GEODIST places p1 p2", "GEOHASH places p1", "GEOSEARCH places FROMMEMBER p9 BYRADIUS 1 km ASC WITHDIST",
	"PFADD dense x", "PFADD sparse x", "PFCOUNT dense", "PFCOUNT dense sparse",
	"SETBIT bits 9 1", "BITCOUNT bits", "BITPOS bits 1", "BITFIELD bits INCRBY u8 #3 1 GET i5 0",
}

func TestRankingCommandsMakeNoGarbage(t *testing.T) {
	b := newRankingBench(t)
	allocations := func(request string) float64 {
		args := bytes.Fields([]byte(request))
		return testing.AllocsPerRun(20, func() { b.send(args) })
	}
	floor := allocations("PING")
	for _, request := range steadyRankingRequests {
		if n := allocations(request); n > floor {
			t.Errorf("%s: %v allocations", request, n-floor)
		}
	}
}

// What is replayed must neither block nor depend on trigonometry, and what changed nothing is left out.
func TestRankingEffects(t *testing.T) {
	b := newRankingBench(t)
	var words []string
	b.engine.Do(func() {
		selected := 0
		b.engine.Hooks.Effects.Set("test", func(u *engine.Effects) {
			for word := range strings.FieldsSeq(string(u.Append(nil, &selected))) {
				if word[0] != '*' && word[0] != '$' {
					words = append(words, word)
				}
			}
		})
	})
	for _, step := range [][2]string{
		{"BZPOPMAX none small 0", "ZPOPMAX small"},
		{"ZMPOP 2 none small MIN COUNT 3", "ZPOPMIN small 3"},
		{"BZMPOP 0 1 small MAX COUNT 99", "ZPOPMAX small 16"},
		{"GEOADD g CH 13.361389 38.115556 Palermo", "ZADD g CH 3479099956230698 Palermo"},
		{"GEOADD g NX 1 1 Palermo", ""},
		{"ZADD large XX 1 nobody", ""},
		{"PFCOUNT dense", "PFCOUNT dense"},
		{"PFCOUNT dense", ""},
		{"BITFIELD bits OVERFLOW FAIL SET u1 99 5", "BITFIELD bits OVERFLOW FAIL SET u1 99 5"},
		{"SETBIT bits 1 0", ""},
	} {
		words = nil
		if b.do(step[0]); strings.Join(words, " ") != step[1] {
			t.Errorf("%s has the effect %q, want %q", step[0], words, step[1])
		}
	}
}

func BenchmarkRankingCommands(b *testing.B) {
	bench := newRankingBench(b)
	for _, request := range append([]string{"ZUNIONSTORE both 2 large places", "ZINTERSTORE both 2 large large"}, steadyRankingRequests...) {
		args := bytes.Fields([]byte(request))
		b.Run(request, func(b *testing.B) {
			for b.Loop() {
				bench.send(args)
			}
		})
	}
}
