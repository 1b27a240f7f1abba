package timeseries_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
)

type doer interface{ Do(...any) (any, error) }

// try runs a command of words between spaces.
func try(s doer, format string, args ...any) string {
	var words []any
	for word := range strings.FieldsSeq(fmt.Sprintf(format, args...)) {
		words = append(words, word)
	}
	reply, err := s.Do(words...)
	if err != nil {
		return "error: " + err.Error()
	}
	return fmt.Sprint(reply)
}

// do runs commands between semicolons, and returns the last reply.
func do(t *testing.T, s doer, format string, args ...any) (reply string) {
	t.Helper()
	for command := range strings.SplitSeq(fmt.Sprintf(format, args...), ";") {
		if reply = try(s, "%s", command); strings.HasPrefix(reply, "error: ") {
			t.Fatalf("%s: %s", command, reply)
		}
	}
	return reply
}

func expect(t *testing.T, s doer, command, want string) {
	t.Helper()
	if got := try(s, "%s", command); got != want {
		t.Errorf("%s gives %.200s, want %s", command, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, s doer, command, part string) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !strings.Contains(try(s, "%s", command), part); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("%s never has %q", command, part)
		}
	}
}

func TestAStarIsTheTestClock(t *testing.T) {
	s := server.Run(t)
	s.Freeze()
	s.SetTime(time.UnixMilli(5000))
	do(t, s, "TS.ADD k * 1")
	s.Advance(time.Second)
	do(t, s, "TS.MADD k * 2")
	s.Advance(time.Second)
	do(t, s, "TS.INCRBY k 5")
	expect(t, s, "TS.RANGE k - +", "[[5000 1] [6000 2] [7000 7]]")
}

// A replica, and a restart from the AOF, must have the primary's times and carry on its open buckets.
func TestCopiesHoldTheSame(t *testing.T) {
	for _, preamble := range []string{"yes", "no"} {
		s := server.Run(t, server.Config("dir", t.TempDir()), server.Config("appendonly", "yes"), server.Config("aof-use-rdb-preamble", preamble))
		s.Freeze()
		s.SetTime(time.UnixMilli(5000))
		write := func() {
			do(t, s, "TS.ADD k * 1;TS.INCRBY k 2 LABELS a b;TS.DECRBY k 0.5 TIMESTAMP *;TS.MADD k * 9 k 1 1 missing * 1")
			s.Advance(400 * time.Millisecond)
		}
		do(t, s, "TS.CREATE k DUPLICATE_POLICY SUM;TS.CREATE d;TS.CREATERULE k d AGGREGATION twa 1000")
		write()
		do(t, s, "BGREWRITEAOF")
		await(t, s, "INFO persistence", "aof_rewrite_in_progress:0")
		replica := server.Run(t)
		do(t, replica, "REPLICAOF %s", strings.Replace(s.Addr(), ":", " ", 1))
		await(t, replica, "INFO replication", "master_link_status:up")
		for range 6 {
			write()
		}
		do(t, s, "RENAME d e;TS.DEL k 5300 5500;SET done 1")
		await(t, replica, "GET done", "1")
		state := func(s doer) string { return do(t, s, "TS.RANGE k - +") + do(t, s, "TS.RANGE e - + LATEST") }
		want := state(s)
		must(t, s.Restart(true))
		if !strings.Contains(want, "[7000 ") || state(replica) != want || state(s) != want {
			t.Errorf("the primary had %s\nthe replica has %s\nand a restart %s", want, state(replica), state(s))
		}
	}
}

func TestASpelledOutTimeIsNoOptionOnAReplica(t *testing.T) {
	s, replica := server.Run(t), server.Run(t)
	do(t, replica, "REPLICAOF %s", strings.Replace(s.Addr(), ":", " ", 1))
	await(t, replica, "INFO replication", "master_link_status:up")
	for i, write := range []string{
		"TS.INCRBY labels 5", "TS.ADD labels * 5", "TS.DECRBY k 5 LABELS a b TIMESTAMP *", "TS.CREATE k LABELS c d;TS.INCRBY k 5 LABELS a b TIMESTAMP *",
		"TS.INCRBY ignore 5 7", "TS.INCRBY ignore 5 7 LABELS a b", "TS.INCRBY retention 5", "TS.INCRBY labels 5 x",
	} {
		do(t, s, "FLUSHALL;%s;SET done %d", write, 1000+i)
		await(t, replica, "GET done", fmt.Sprint(1000+i))
		info := "TS.INFO " + strings.Fields(write)[1]
		expect(t, replica, info, try(s, "%s", info))
	}
}

// A link would come back to life with its key, unless something had found it dead meanwhile.
func TestCopiesDropTheSameLinks(t *testing.T) {
	for _, c := range []struct{ onPrimary, onReplica, want string }{
		{"TS.INFO k", "PING", "[]"},
		{"TS.DELETERULE k other", "PING", "[]"},
		{"TS.CREATERULE k other AGGREGATION sum 10", "PING", "[]"},
		{"PING", "TS.INFO k", "[[0 1]]"},
	} {
		s, replica := server.Run(t, server.Config("repl-diskless-sync-delay", "0")), server.Run(t)
		do(t, replica, "REPLICAOF %s", strings.Replace(s.Addr(), ":", " ", 1))
		await(t, replica, "INFO replication", "master_link_status:up")
		do(t, s, "TS.CREATE k;TS.CREATE d;TS.CREATERULE k d AGGREGATION sum 10;MOVE d 1;SET moved 1")
		await(t, replica, "GET moved", "1")
		try(s, "%s", c.onPrimary)
		if reply := do(t, replica, "%s", c.onReplica); strings.Contains(reply, "SUM") {
			t.Errorf("the replica shows a dead rule: %s", reply)
		}
		_, err := s.Do("EVAL", "redis.call('select', 1) return redis.call('move', 'd', 0)", 0)
		must(t, err)
		do(t, s, "TS.MADD k 1 1 k 20 1;SET done 1")
		await(t, replica, "GET done", "1")
		expect(t, s, "TS.RANGE d - +", c.want)
		expect(t, replica, "TS.RANGE d - +", c.want)
	}
}

func TestSnapshotsKeepRulesApart(t *testing.T) {
	s := server.Run(t)
	do(t, s, "TS.CREATE k;TS.CREATE d;TS.CREATERULE k d AGGREGATION sum 10;TS.ADD k 1 1")
	must(t, s.Snapshot("linked"))
	fork, err := s.Fork("linked")
	must(t, err)
	defer fork.Close()
	do(t, s, "RENAME k other;RENAME d e;TS.MADD other 2 20 other 10 0")
	do(t, fork, "TS.MADD k 2 300 k 10 0")
	expect(t, s, "TS.RANGE e - +", "[[0 21]]")
	expect(t, fork, "TS.RANGE d - +", "[[0 301]]")
	must(t, s.Restore("linked"))
	expect(t, s, "TS.RANGE d - + LATEST", "[[0 1]]")
}

// Whatever happens to the keys, the index must say what a walk of them does.
func TestIndexFollowsTheKeys(t *testing.T) {
	s := server.Run(t, server.Config("enable-debug-command", "yes"), server.Config("dir", t.TempDir()), server.Config("maxmemory-policy", "volatile-random"))
	s.Freeze()
	must(t, s.Snapshot("kept"))
	r := rand.New(rand.NewPCG(1, 2))
	key := func() string { return fmt.Sprint("k", r.IntN(8)) }
	inDatabase := func(db int, command string) string {
		args := []any{"EVAL", "redis.call('select', ARGV[1]) return redis.pcall(unpack(ARGV, 2))", 0, db}
		for word := range strings.FieldsSeq(command) {
			args = append(args, word)
		}
		reply, err := s.Do(args...)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(reply)
	}
	found := 0
	for step := range 2500 {
		db, label := r.IntN(2), fmt.Sprint("LABELS kind ", r.IntN(2))
		commands := []string{
			"TS.CREATE " + key() + " " + label, "TS.ADD " + key() + " 1 1 " + label, "TS.INCRBY " + key() + " 1 " + label, "TS.ALTER " + key() + " " + label,
			"TS.ALTER " + key() + " LABELS", "DEL " + key(), "SET " + key() + " v", "PEXPIRE " + key() + " 50", "RENAME " + key() + " " + key(),
			fmt.Sprint("MOVE ", key(), " ", 1-db), fmt.Sprint("COPY ", key(), " ", key(), " REPLACE DB ", r.IntN(2)),
		}
		switch n := r.IntN(60); n {
		case 0:
			s.Advance(time.Second)
		case 1:
			do(t, s, "%s", []string{"SWAPDB 0 1", "SWAPDB 0 2", "FLUSHDB", "FLUSHALL", "DEBUG RELOAD"}[r.IntN(5)])
		case 2:
			must(t, []func() error{s.Reset, func() error { return s.Snapshot("kept") }, func() error { return s.Restore("kept") }}[r.IntN(3)]())
			s.Freeze()
		case 3:
			do(t, s, "CONFIG SET maxmemory 1;PING;CONFIG SET maxmemory 0")
		case 4:
			do(t, s, "CONFIG SET ts-compaction-policy max:1s:0s")
			inDatabase(db, commands[1])
			_, err := s.Do("CONFIG", "SET", "ts-compaction-policy", "")
			must(t, err)
		case 5, 6:
			if payload, _ := s.Do("DUMP", key()); payload != nil {
				_, err := s.Do("RESTORE", key(), 0, payload, "REPLACE")
				must(t, err)
			}
		default:
			inDatabase(db, commands[n%len(commands)])
		}
		for db := range 2 {
			var want []string
			for _, key := range slices.Sorted(strings.FieldsSeq(strings.Trim(inDatabase(db, "KEYS *"), "[]"))) {
				if strings.Contains(inDatabase(db, "TS.INFO "+key), "[kind 1]") {
					want = append(want, key)
				}
			}
			if got := inDatabase(db, "TS.QUERYINDEX kind=1"); got != fmt.Sprint(want) {
				t.Fatalf("step %d, database %d: got %s, want %s", step, db, got, want)
			}
			found += len(want)
		}
	}
	if found < 2500 {
		t.Errorf("only %d keys were found", found)
	}
}

func TestHugeEmptyRangesAreRefused(t *testing.T) {
	s := server.Run(t)
	do(t, s, "TS.ADD k 0 1 LABELS a b;TS.ADD k 9223372036854775807 2")
	const tooLarge = "error: ERR reply is larger than the output limit"
	for _, aggregator := range []string{"sum", "twa"} {
		expect(t, s, "TS.RANGE k - + AGGREGATION "+aggregator+" 1 EMPTY", tooLarge)
		expect(t, s, "TS.REVRANGE k - + AGGREGATION "+aggregator+" 1 EMPTY", tooLarge)
		expect(t, s, "TS.MRANGE - + AGGREGATION "+aggregator+" 1 EMPTY FILTER a=b GROUPBY a REDUCE max", tooLarge)
	}
	expect(t, s, "TS.RANGE k - + COUNT 3 AGGREGATION sum 1 EMPTY", "[[0 1] [1 0] [2 0]]")
	expect(t, s, "TS.REVRANGE k - + COUNT 2 AGGREGATION sum 1 EMPTY", "[[9223372036854775807 2] [9223372036854775806 0]]")
}

func TestDefaultRulesAskForTheirLabels(t *testing.T) {
	s := server.Run(t, server.Config("memory-budget", "4mb"), server.Config("ts-compaction-policy", "max:1s:0s;max:2s:0s;max:3s:0s;max:4s:0s"))
	if got := try(s, "TS.ADD k 1 1 LABELS a %s", strings.Repeat("x", 1<<20)); !strings.HasPrefix(got, "error: OOM ") {
		t.Errorf("TS.ADD gives %s", got)
	}
	expect(t, s, "DBSIZE", "0")
	do(t, s, "TS.ADD k 1 1 LABELS a b")
	expect(t, s, "DBSIZE", "5")
}

func TestQueriesCoverEveryShard(t *testing.T) {
	c := server.RunCluster(t, 3, 1)
	for i, key := range []string{"a", "b", "c", "d"} {
		do(t, c, "TS.ADD %s 10 %d LABELS kind x", key, i+1)
	}
	do(t, c, "TS.CREATE {a}sum LABELS kind y;TS.CREATERULE a {a}sum AGGREGATION sum 100;TS.ADD a 11 5")
	var readers sync.WaitGroup
	for _, node := range c.Nodes() {
		readers.Go(func() {
			for i := range 30 {
				try(c, "TS.ADD b %d 1", 100+i)
				expect(t, node, "TS.QUERYINDEX kind=x", "[a b c d]")
				expect(t, node, "TS.MGET LATEST FILTER kind=y", "[[{a}sum [] [0 5]]]")
				expect(t, node, "TS.MRANGE 0 99 FILTER kind=x GROUPBY kind REDUCE sum", "[[kind=x [] [[10 10] [11 5]]]]")
			}
		})
	}
	readers.Wait()
	must(t, c.MoveSlot(server.Slot("a"), c.Owner("b")))
	do(t, c, "TS.ADD a 100 0")
	expect(t, c, "TS.MRANGE - + FILTER kind=y", "[[{a}sum [] [[0 5]]]]")
	if _, err := c.Owner("b").Do("EVAL", "return redis.call('ts.queryindex', 'kind=x')", 0); err == nil || !strings.Contains(err.Error(), "multi sharded") {
		t.Errorf("a script gets %v", err)
	}
	must(t, c.StopNode(c.Owner("c")))
	if got := try(c.Owner("b"), "TS.QUERYINDEX kind=x"); !strings.Contains(got, "at least one shard did not reply") {
		t.Errorf("with a shard down, got %s", got)
	}
}
