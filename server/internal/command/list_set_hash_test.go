package command

import (
	"bytes"
	"fmt"
	"testing"
)

// newCollectionBench has a list, a set and a hash in each of their forms.
func newCollectionBench(t testing.TB) commandBench {
	b := newCommandBench(t)
	for i := range 5000 {
		b.do(fmt.Sprintf("RPUSH queue %d", i))
		b.do(fmt.Sprintf("SADD group m%d", i))
		b.do(fmt.Sprintf("HSET index f%d %d", i, i))
	}
	b.do("RPUSH short a b c")
	b.do("SADD ints 1 2 3")
	b.do("SADD tags a b c")
	b.do("HSET user name ann visits 1")
	return b
}

var steadyCollectionRequests = []string{
	"RPUSH queue 1", "BLPOP queue 0", "LPOP queue 2", "LMPOP 1 queue RIGHT", "LMOVE queue queue LEFT RIGHT", "RPOPLPUSH short short",
	"LRANGE queue 2000 2499", "LINDEX queue 1000", "LSET queue 1000 x", "LPOS queue x", "LREM queue 1 none", "LTRIM short 0 9",
	"SADD group m1", "SREM group none", "SISMEMBER group m1", "SMISMEMBER ints 1 9", "SMEMBERS tags", "SPOP group", "SRANDMEMBER ints -3",
	"HSET user name bob", "HSET index f1 x", "HGET user name", "HMGET index f1 f2", "HINCRBY user visits 1", "HGETALL user", "HDEL user none",
	"HSETEX session EX 100 FIELDS 1 token x", "HEXPIRE session 100 FIELDS 1 token", "HTTL session FIELDS 1 token",
}

func TestCollectionCommandsMakeNoGarbage(t *testing.T) {
	newCollectionBench(t).checkNoGarbage(steadyCollectionRequests)
}

// What is replayed must not block, draw or read the clock, and what changed nothing is left out.
func TestCollectionEffects(t *testing.T) {
	newCollectionBench(t).checkEffects([][2]string{
		{"BRPOP none queue 0", "RPOP queue"},
		{"BLMOVE queue short LEFT RIGHT 0", "LMOVE queue short LEFT RIGHT"},
		{"BRPOPLPUSH queue short 0", "RPOPLPUSH queue short"},
		{"LTRIM short 0 -1", ""},
		{"BLMPOP 0 2 none short LEFT COUNT 99", "LPOP short 5"},
		{"SPOP tags 3", "DEL tags"},
		{"SADD tags a", "SADD tags a"},
		{"SADD tags a a", ""},
		{"SPOP tags", "SREM tags a"},
		{"HINCRBYFLOAT user visits 0.5", "HSETEX user KEEPTTL FIELDS 1 visits 1.5"},
		{"HEXPIREAT user 9000000000 NX FIELDS 2 name none", "HPEXPIREAT user 9000000000000 NX FIELDS 1 name"},
		{"HGETEX user EXAT 9000000001 FIELDS 1 name", "HPEXPIREAT user 9000000001000 FIELDS 1 name"},
		{"HGETEX user PERSIST FIELDS 1 name", "HPERSIST user FIELDS 1 name"},
		{"HGETEX user PERSIST FIELDS 1 name", ""},
		{"HSETEX user FXX EXAT 9000000000 FIELDS 1 name x", "HSETEX user FXX PXAT 9000000000000 FIELDS 1 name x"},
		{"HSETEX user EX 0 FIELDS 1 name x", "HDEL user name"},
		{"HEXPIRE index 0 FIELDS 2 f1 f2", "MULTI HDEL index f1 HDEL index f2 EXEC"},
		{"HGETDEL index FIELDS 1 f3", "HDEL index f3"},
	})
}

func TestHugeDrawsAreRefused(t *testing.T) {
	b := newCollectionBench(t)
	for _, request := range []string{"SRANDMEMBER ints -9223372036854775807", "SRANDMEMBER group -999999999", "HRANDFIELD user -999999999 WITHVALUES"} {
		if reply, _, err := b.session.Do(bytes.Fields([]byte(request))); err != nil || reply[0].Kind != '-' {
			t.Errorf("%s was not refused: %v", request, err)
		}
	}
}

func BenchmarkCollectionCommands(b *testing.B) {
	newCollectionBench(b).time(b, []string{
		"LMOVE queue queue LEFT RIGHT", "LRANGE queue 2000 2499", "LINDEX queue 1000", "SORT queue DESC LIMIT 0 10",
		"SISMEMBER group m1", "SINTER group group", "SUNIONSTORE both group tags", "HSET user name bob", "HGETALL user", "HGETALL index",
	})
}
