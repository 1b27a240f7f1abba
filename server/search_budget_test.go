package server_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
)

// Each of these requests is small, and takes a megabyte or more.
func TestSearchKeepsToTheBudget(t *testing.T) {
	for name, request := range map[string]string{
		"indexes": "FT.CREATE i%d SCHEMA t TEXT SORTABLE",
		"cursors": "FT.AGGREGATE i * LOAD 1 @t SORTBY 1 @t MAX 1000 WITHCURSOR COUNT 1 MAXIDLE 1%d000000",
		"rows":    "FT.AGGREGATE i * LOAD 1 @t APPLY format('%%s%%s',@t,@t) AS t" + strings.Repeat(" APPLY format('%%s%%s',@t,@t) AS t", 4) + " SORTBY 1 @t MAX 1000 LIMIT %d 1 TIMEOUT 0",
	} {
		t.Run(name, func(t *testing.T) {
			s := server.Run(t, server.Config("memory-budget", "16mb"))
			expectSaid(t, s, "FT.CREATE i SCHEMA n NUMERIC", "OK")
			for i := range 1000 {
				expectSaid(t, s, fmt.Sprint("HSET ", i, " t ", strings.Repeat("x", 1000)), "1")
			}
			for i := 0; !strings.Contains(say(s, fmt.Sprintf(request, 999-i)), "memory-budget"); i++ {
				if i == 20 {
					t.Fatal("nothing was refused")
				}
			}
			expectSaid(t, s, "FT.SEARCH i * LIMIT 0 0", "[1000]")
			expectSaid(t, s, "FT.DROPINDEX i", "OK")
		})
	}
}

func TestACursorMayIdleForEver(t *testing.T) {
	s := newAggregated(t, 3)
	s.expect(t, "CONFIG SET search-cursor-max-idle 9223372036854775807", "OK")
	s.expect(t, s.cursor(t, "FT.AGGREGATE i * LOAD 1 @n WITHCURSOR COUNT 1", 1), "[n 1]")
}

// Each of these makes many copies of one value for one row.
func TestARowKeepsToTheBudget(t *testing.T) {
	s := server.Run(t, server.Config("memory-budget", "16mb"))
	text := strings.Repeat("x", 200_000)
	expectSaid(t, s, "FT.CREATE j ON JSON SCHEMA $.n NUMERIC", "OK")
	expectSaid(t, s, "FT.CREATE h SCHEMA n NUMERIC", "OK")
	expectSaid(t, s, "JSON.SET j $ "+strings.Repeat(`{"a":`, 20)+`"`+text+`"`+strings.Repeat("}", 20), "OK")
	expectSaid(t, s, "HSET h t "+text, "1")
	var loads, applies string
	for i := range 100 {
		loads, applies = loads+fmt.Sprint(" @t AS t", i), applies+fmt.Sprint(" APPLY upper(@t) AS t", i)
	}
	for _, request := range []string{
		"FT.SEARCH j * DIALECT 3 RETURN 1 $..*..*",
		"FT.AGGREGATE j * DIALECT 3 LOAD 1 $..*..* GROUPBY 0 REDUCE COUNT 0",
		"FT.AGGREGATE h * LOAD 300" + loads + " GROUPBY 0 REDUCE COUNT 0 WITHCURSOR",
		"FT.AGGREGATE h * LOAD 1 @t" + applies + " GROUPBY 0 REDUCE COUNT 0",
	} {
		if got := say(s, request); !strings.Contains(got, "memory-budget") {
			t.Errorf("%.60s: got %.60s", request, got)
		}
	}
	expectSaid(t, s, "FT.SEARCH j * RETURN 1 $.a.n", "[1 j []]")
}

func TestAPhraseOfTooManyPositionsTimesOut(t *testing.T) {
	s := server.Run(t, server.Config("search-on-timeout", "fail"))
	expectSaid(t, s, "FT.CREATE i SCHEMA t TEXT", "OK")
	expectSaid(t, s, "HSET a t "+strings.Repeat("foo,", 50_000), "1")
	if got := say(s, "FT.SEARCH i "+strings.Repeat("foo,", 400)+" NOCONTENT VERBATIM SLOP 0 INORDER TIMEOUT 0"); !strings.Contains(got, "Timeout") {
		t.Errorf("got %s", got)
	}
}

func TestAnExpressionsStringsAreBounded(t *testing.T) {
	s := newAggregated(t, 1)
	s.say("HSET d0 t " + strings.Repeat("x", 1<<20))
	s.expect(t, "FT.AGGREGATE i * LOAD 1 @t FILTER "+strings.Repeat("substr(@t,0,-1)&&", 300)+"1", "makes more than")
}

// Each of these takes memory for each term in each match, or for each word that a term expands to.
func TestAQuerysTermsKeepToTheBudget(t *testing.T) {
	s := server.Run(t, server.Config("memory-budget", "8mb"))
	expectSaid(t, s, "FT.CREATE i SCHEMA t TEXT", "OK")
	for i := range 1000 {
		expectSaid(t, s, fmt.Sprintf("HSET %d t foo,ww%[1]d", i), "1")
	}
	for _, request := range []string{
		"FT.SEARCH i " + strings.Repeat("foo,", 100) + " WITHSCORES EXPLAINSCORE LIMIT 999 1",
		"FT.SEARCH i " + strings.Repeat("foo,", 400) + " HIGHLIGHT LIMIT 999 1",
		"FT.SEARCH i " + strings.Repeat("ww*,", 400),
		"FT.AGGREGATE i " + strings.Repeat("foo,", 100) + " WITHSCORES EXPLAINSCORE WITHCURSOR COUNT 1",
		"FT.AGGREGATE i " + strings.Repeat("foo,", 100) + " WITHSCORES EXPLAINSCORE SORTBY 1 @t LIMIT 999 1",
	} {
		if got := say(s, request); !strings.Contains(got, "memory-budget") {
			t.Errorf("%.20s...%s: got %.60s", request, request[len(request)-30:], got)
		}
	}
}

// Each write is far smaller than what its indexes would take. It is made, and a query then lacks memory until it is undone.
func TestIndexingAWriteKeepsToTheBudget(t *testing.T) {
	fields := func(path, kind string, n int) (all string) {
		for i := range n {
			all += fmt.Sprint(" ", path, " AS f", i, " ", kind)
		}
		return all
	}
	words := strings.Repeat("w,", 100_000)
	for name, c := range map[string]struct {
		indexes       int
		schema, write string
	}{
		"sort values": {1, "SCHEMA" + fields("t", "TAG SORTABLE UNF", 1000), "HSET big t " + strings.Repeat("x", 200_000)},
		"tags":        {1, "SCHEMA" + fields("t", "TAG", 100), "HSET big t " + words},
		"positions":   {1, "SCHEMA" + fields("t", "TEXT", 128), "HSET big t " + words},
		"numbers":     {1, "ON JSON SCHEMA" + fields("$.t", "NUMERIC", 100), `JSON.SET big $ {"t":[` + strings.Repeat("1,", 100_000) + "1]}"},
		"vectors":     {1, "SCHEMA" + fields("t", "VECTOR FLAT 6 TYPE INT8 DIM 200000 DISTANCE_METRIC L2", 1000), "HSET big t " + words},
		"indexes":     {1000, "SCHEMA t TAG SORTABLE UNF", "HSET big t " + strings.Repeat("x", 200_000)},
	} {
		t.Run(name, func(t *testing.T) {
			s := server.Run(t, server.Config("memory-budget", "16mb"))
			for i := range c.indexes {
				expectSaid(t, s, fmt.Sprint("FT.CREATE i", i, " ", c.schema), "OK")
			}
			for _, key := range []string{"b", "c", "a"} {
				say(s, "HSET "+key+" other 1")
				say(s, "JSON.SET j"+key+" $ {}")
			}
			query := fmt.Sprint("FT.SEARCH i", c.indexes-1, " * NOCONTENT")
			before := say(s, query)
			var start, end runtime.MemStats
			runtime.ReadMemStats(&start)
			say(s, c.write)
			if runtime.ReadMemStats(&end); end.TotalAlloc-start.TotalAlloc > 100<<20 {
				t.Errorf("the write allocated %d MB", (end.TotalAlloc-start.TotalAlloc)>>20)
			}
			if got := say(s, query); !strings.Contains(got, "memory-budget") {
				t.Errorf("got %.100s", got)
			}
			expectSaid(t, s, "DEL big", "1")
			expectSaid(t, s, query, before)
		})
	}
}

// An index that has not been built since a restore still lists its keys.
func TestLongKeysInManyIndexesKeepToTheBudget(t *testing.T) {
	s, key := server.Run(t, server.Config("memory-budget", "16mb")), strings.Repeat("k", 200_000)
	for i := range 200 {
		expectSaid(t, s, fmt.Sprint("FT.CREATE i", i, " SCHEMA t TEXT"), "OK")
	}
	succeed(t, s.Snapshot("s"))
	say(s, "HSET a t x")
	succeed(t, s.Restore("s"))
	var start, end runtime.MemStats
	runtime.ReadMemStats(&start)
	expectSaid(t, s, "HSET "+key+" t x", "1")
	if runtime.ReadMemStats(&end); end.TotalAlloc-start.TotalAlloc > 25<<20 {
		t.Errorf("the write allocated %d MB", (end.TotalAlloc-start.TotalAlloc)>>20)
	}
	expectSaid(t, s, "RENAME "+key+" short", "OK")
	expectSaid(t, s, "CONFIG SET memory-budget 1gb", "OK")
	expectSaid(t, s, "FT.SEARCH i199 x NOCONTENT", "[1 short]")
}

func TestAnIndexThatDoesNotFitKeepsItsDefinition(t *testing.T) {
	dir, logged := server.Config("dir", t.TempDir()), server.Config("appendonly", "yes")
	s := server.Run(t, dir, logged)
	expectSaid(t, s, "HSET k t "+strings.Repeat("w,", 1_000_000), "1")
	for _, line := range []string{"FT.CREATE i SCHEMA t TEXT", "FT.ALTER i SCHEMA ADD n NUMERIC", "FT.SYNUPDATE i g w v"} {
		expectSaid(t, s, line, "OK")
	}
	s.Close()
	s = server.Run(t, dir, logged, server.Config("memory-budget", "8mb"))
	if got := say(s, "FT.SEARCH i w NOCONTENT"); !strings.Contains(got, "memory-budget") {
		t.Errorf("got %.100s", got)
	}
	expectSaid(t, s, "CONFIG SET memory-budget 1gb", "OK")
	expectSaid(t, s, "FT.SEARCH i v|@n:[0,1] NOCONTENT", "[1 k]")
}

func TestSynonymsHaveLimits(t *testing.T) {
	s := server.Run(t, server.Config("memory-budget", "16mb"))
	expectSaid(t, s, "FT.CREATE i SCHEMA t TEXT", "OK")
	if got := say(s, "FT.SYNUPDATE i "+strings.Repeat("g", 100_000)+strings.Repeat(" w", 1000)); !strings.Contains(got, "memory-budget") {
		t.Errorf("got %.100s", got)
	}
	for i := range 4096 {
		expectSaid(t, s, fmt.Sprint("FT.SYNUPDATE i g", i, " w"), "OK")
	}
	expectSaid(t, s, "FT.SYNUPDATE i g1 w", "OK")
	expectSaid(t, s, "FT.SYNUPDATE i new before W after", "Maximum group IDs per term limit reached")
	if got := say(s, "FT.SYNDUMP i"); !strings.Contains(got, "before") || strings.Contains(got, "after") {
		t.Errorf("got %.100s", got)
	}
	expectSaid(t, s, "FT.SYNUPDATE i g"+strings.Repeat(" w", 999_999), "Maximum synonym terms limit reached")
}

func TestCommandsThatReadNoDocumentsNeedNoRoomForThem(t *testing.T) {
	s := server.Run(t, server.Config("memory-budget", "8mb"))
	expectSaid(t, s, "FT.CREATE i SCHEMA t TEXT", "OK")
	expectSaid(t, s, "HSET big t "+strings.Repeat("w,", 1_000_000), "1")
	if got := say(s, "FT.SEARCH i w NOCONTENT"); !strings.Contains(got, "memory-budget") {
		t.Errorf("got %.100s", got)
	}
	expectSaid(t, s, "FT.SYNUPDATE i g w", "OK")
	expectSaid(t, s, "FT.SYNDUMP i", "[w [g]]")
	expectSaid(t, s, "FT.ADD i small 1 FIELDS t w", "OK")
	expectSaid(t, s, "FT.DEL i big", "1")
	expectSaid(t, s, "FT.SEARCH i w NOCONTENT", "[1 small]")
}
