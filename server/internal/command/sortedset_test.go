package command

import (
	"fmt"
	"testing"
)

// newRankingBench has a large sorted set, a small one, some places and a dense HyperLogLog.
func newRankingBench(t testing.TB) commandBench {
	b := newCommandBench(t)
	for i := range 5000 {
		b.do(fmt.Sprintf("ZADD large %d.5 m%d", i*7919%5003, i))
		b.do(fmt.Sprintf("ZADD small %d m%d", i, i%20))
		b.do(fmt.Sprintf("GEOADD places 13.%03d 38.%03d p%d", i%1000, i*37%1000, i))
		b.do(fmt.Sprintf("PFADD dense m%d", i))
	}
	return b
}

var steadyRankingRequests = []string{
	"ZINCRBY large 77 m1", "ZINCRBY small 1 m1", "ZADD large GT 1 m2", "ZRANK large m3 WITHSCORE", "ZMSCORE large m3 m4",
	"ZRANGE large 100 +inf BYSCORE LIMIT 0 100 WITHSCORES", "ZREVRANGE small 0 9", "ZLEXCOUNT small - [m5", "ZRANDMEMBER large -5",
	"GEOADD places 13 38 p1", "GEODIST places p1 p2", "GEOHASH places p1", "GEOSEARCH places FROMMEMBER p9 BYRADIUS 1 km ASC WITHDIST",
	"PFADD dense x", "PFADD sparse x", "PFCOUNT dense", "PFCOUNT dense sparse",
	"SETBIT bits 9 1", "BITCOUNT bits", "BITPOS bits 1", "BITFIELD bits INCRBY u8 #3 1 GET i5 0",
}

func TestRankingCommandsMakeNoGarbage(t *testing.T) {
	newRankingBench(t).checkNoGarbage(steadyRankingRequests)
}

// What is replayed must neither block nor depend on trigonometry, and what changed nothing is left out.
func TestRankingEffects(t *testing.T) {
	newRankingBench(t).checkEffects([][2]string{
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
	})
}

func BenchmarkRankingCommands(b *testing.B) {
	newRankingBench(b).time(b, append([]string{"ZUNIONSTORE both 2 large places", "ZINTERSTORE both 2 large large"}, steadyRankingRequests...))
}
