package server_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
)

// say runs a line of words, and spells the reply or the error.
func say(s *server.Server, line string) string {
	var args []any
	for word := range strings.FieldsSeq(line) {
		args = append(args, word)
	}
	reply, err := s.Do(args...)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(reply)
}

func expectSaid(t *testing.T, s *server.Server, line, want string) {
	t.Helper()
	if got := say(s, line); got != want {
		t.Fatalf("%s: got %s, want %s", line, got, want)
	}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var followedIndexes = map[string]string{
	"hashes": "PREFIX 2 d: d:1 FILTER @n!='3' SCHEMA t TEXT n NUMERIC INDEXMISSING SORTABLE g TAG",
	"docs":   "ON JSON PREFIX 1 d: SCHEMA $.t AS t TEXT $.n AS n NUMERIC INDEXMISSING SORTABLE $.g AS g TAG",
}

// contents is what an index answers. Unless ordered is set, that does not depend on the order of its documents.
func contents(s *server.Server, index string, ordered bool) (all []string) {
	for _, query := range []string{"*", "w1", "w2|w3", "@n:[1,2]", "@g:{w0}", "ismissing(@n)"} {
		found := strings.Split(strings.Trim(say(s, "FT.SEARCH "+index+" "+query+" NOCONTENT LIMIT 0 100 DIALECT 2"), "[]"), " ")
		if !ordered {
			slices.Sort(found)
		}
		all = append(all, query+": "+strings.Join(found, " "))
	}
	return append(all, say(s, "FT.TAGVALS "+index+" g"))
}

func drawKeyChange(r *rand.Rand) string {
	key := func() string { return fmt.Sprint([]string{"d:", "d:", "x:"}[r.IntN(3)], r.IntN(12)) }
	changes := []string{
		"HSET K t wN n N g wN", "HSET K t wN n N g wN", "HSET K t wN", "HSET K n bad", "HDEL K n t", "HINCRBY K n 1", "HGETDEL K FIELDS 1 g",
		`JSON.SET K $ {"t":"wN","n":N,"g":["wN"]}`, `JSON.SET K $ {"t":"wN"}`, "JSON.NUMINCRBY K $.n 1", "JSON.DEL K $.t", "JSON.CLEAR K",
		"DEL K", "SET K x", "RENAME K K", "RENAME K K", "RENAMENX K K", "COPY K K REPLACE", "COPY K K DB 1", "MOVE K 1", "SUNIONSTORE K none",
		"EXPIRE K N", "PEXPIRE K N500", "PERSIST K", "HEXPIRE K N FIELDS 1 n", "HPEXPIRE K 2N00 FIELDS 2 t g", "HPERSIST K FIELDS 1 t", "HSETEX K EX 2 FIELDS 1 n N",
		"EVAL redis.call('hset',KEYS[1],'t','wN')redis.call('rename',KEYS[1],KEYS[2]) 2 K K", "EVAL redis.call('select',1)redis.call('move',KEYS[1],0) 1 K",
		"EVAL redis.call('restore',KEYS[2],0,redis.call('dump',KEYS[1]),'replace') 2 K K",
	}
	var line strings.Builder
	for i, word := range strings.Fields(changes[r.IntN(len(changes))]) {
		if word == "K" {
			word = key()
		} else if i > 0 && !strings.Contains(word, "KEYS") || strings.Contains(word, "wN") {
			word = strings.ReplaceAll(word, "N", fmt.Sprint(1+r.IntN(4)))
		}
		line.WriteString(word + " ")
	}
	return line.String()
}

// Whatever happens to the keys, an index answers as one that is built afresh from them.
func TestAnIndexFollowsItsKeys(t *testing.T) {
	for seed := range uint64(6) {
		r, s := rand.New(rand.NewPCG(seed, 0)), server.Run(t, server.Config("enable-debug-command", "yes"), server.Config("dir", t.TempDir()))
		s.Freeze()
		for name, definition := range followedIndexes {
			expectSaid(t, s, "FT.CREATE "+name+" "+definition, "OK")
		}
		succeed(t, s.Snapshot("s"))
		var history []string
		for range 700 {
			line := drawKeyChange(r)
			if r.IntN(8) == 0 {
				rare := []string{"TEST SNAPSHOT s", "TEST RESTORE s", "SWAPDB 0 1", "DEBUG RELOAD", "DEBUG SET-ACTIVE-EXPIRE 0", "DEBUG SET-ACTIVE-EXPIRE 1", "on", "on", "on", "back", "evict"}
				line = rare[r.IntN(len(rare))]
			}
			switch history = append(history, line); line {
			case "on":
				s.Advance(700 * time.Millisecond)
			case "back":
				now, _ := s.Do("EVAL", "return redis.call('time')[1]+0", 0)
				s.SetTime(time.Unix(now.(int64)-2, 0))
			case "evict":
				say(s, "CONFIG SET maxmemory-policy volatile-ttl maxmemory 1")
				say(s, "SET x x")
				say(s, "CONFIG SET maxmemory 0")
			default:
				if reply := say(s, line); strings.Contains(reply, "internal error") || strings.Contains(reply, "unknown") {
					t.Fatalf("%s: %s", line, reply)
				}
			}
			if r.IntN(3) > 0 {
				continue
			}
			for _, name := range []string{"hashes", "docs"} {
				expectSaid(t, s, "FT.CREATE fresh "+followedIndexes[name], "OK")
				if got, want := contents(s, name, false), contents(s, "fresh", false); !slices.Equal(got, want) {
					t.Fatalf("seed %d, after %q:\n%s has %q\nand a new one %q", seed, history[max(len(history)-12, 0):], name, got, want)
				}
				expectSaid(t, s, "FT.DROPINDEX fresh", "OK")
			}
		}
	}
}

func TestRestoresAndForksKeepTheOrderOfDocuments(t *testing.T) {
	r, s := rand.New(rand.NewPCG(1, 0)), server.Run(t)
	s.Freeze()
	expectSaid(t, s, "FT.CREATE hashes "+followedIndexes["hashes"], "OK")
	for round := range 12 {
		for range 60 * round {
			say(s, drawKeyChange(r))
		}
		want := contents(s, "hashes", true)
		succeed(t, s.Snapshot("s"))
		fork, err := s.Fork("s")
		succeed(t, err)
		for range 30 * (round % 3) {
			say(s, drawKeyChange(r))
		}
		succeed(t, s.Restore("s"))
		for _, copied := range []*server.Server{s, fork} {
			if got := contents(copied, "hashes", true); !slices.Equal(got, want) {
				t.Fatalf("round %d: got %q, want %q", round, got, want)
			}
		}
		fork.Close()
	}
	succeed(t, s.Reset())
	expectSaid(t, s, "FT._LIST", "[]")
}

func TestARestoreKeepsAnIndexThatHasNotChanged(t *testing.T) {
	s := server.Run(t)
	say(s, "FT.CREATE i SCHEMA t TEXT")
	for i := range 2000 {
		say(s, fmt.Sprintf("HSET d:%d t w%[1]d", i))
	}
	succeed(t, s.Snapshot("s"))
	allocations := testing.AllocsPerRun(3, func() {
		succeed(t, s.Restore("s"))
		expectSaid(t, s, "FT.SEARCH i w7 NOCONTENT", "[1 d:7]")
	})
	if allocations > 1000 {
		t.Errorf("%v allocations, so it was built again", allocations)
	}
}

func TestWhatHasExpiredNeverMatches(t *testing.T) {
	s := server.Run(t, server.Config("enable-debug-command", "yes"))
	s.Freeze()
	for _, line := range []string{"DEBUG SET-ACTIVE-EXPIRE 0", "FT.CREATE i SCHEMA t TEXT n NUMERIC", "HSET a t x", "HSET b t x n 1", "EXPIRE a 5", "HEXPIRE b 9 FIELDS 1 t"} {
		say(s, line)
	}
	for _, want := range []string{"[2 a b]", "[1 b]", "[0]"} {
		expectSaid(t, s, "FT.SEARCH i x NOCONTENT", want)
		s.Advance(5 * time.Second)
	}
	expectSaid(t, s, "FT.SEARCH i @n:[1,1] NOCONTENT DIALECT 2", "[1 b]")
	expectSaid(t, s, "DBSIZE", "2")
}

func TestATemporaryIndexFollowsTheTestClock(t *testing.T) {
	s := server.Run(t)
	s.Freeze()
	for _, line := range []string{"FT.CREATE i TEMPORARY 10 PREFIX 1 d: SCHEMA t TEXT", "HSET d:1 t x", "HSET other t x"} {
		say(s, line)
	}
	s.Advance(9 * time.Second)
	expectSaid(t, s, "FT.SEARCH i x NOCONTENT", "[1 d:1]")
	s.Advance(9 * time.Second)
	expectSaid(t, s, "FT._LIST", "[i]")
	s.Advance(time.Second)
	expectSaid(t, s, "KEYS *", "[other]")
	expectSaid(t, s, "FT._LIST", "[]")
}

func TestSearchRefusesSettingsThatItLacks(t *testing.T) {
	if s, err := server.Start(server.Config("search-ext-load", "scorer.so")); err == nil {
		s.Close()
		t.Error("an extension was accepted")
	}
	s := server.Run(t, server.Config("loadmodule", "/opt/redisearch.so", "NOGC", "MAXSEARCHRESULTS", "-1", "DEFAULT_DIALECT", "3"))
	expectSaid(t, s, "FT.CONFIG GET MAXSEARCHRESULTS", "[[MAXSEARCHRESULTS unlimited]]")
	expectSaid(t, s, "FT.CONFIG GET DEFAULT_DIALECT", "[[DEFAULT_DIALECT 3]]")
}

func TestARenamedKeyThatWasSkippedStaysSoAfterARestore(t *testing.T) {
	s := server.Run(t)
	for _, line := range []string{"HSET old t x", "FT.CREATE i SKIPINITIALSCAN SCHEMA t TEXT", "HSET new t x", "RENAME old new", "TEST SNAPSHOT s", "HSET z t y"} {
		say(s, line)
	}
	expectSaid(t, s, "FT.SEARCH i x NOCONTENT", "[0]")
	succeed(t, s.Restore("s"))
	expectSaid(t, s, "FT.SEARCH i x NOCONTENT", "[0]")
}
