package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
)

// An aggregated server has an index i of documents d0, d1 and so on, whose field n is their number.
type aggregated struct{ *server.Server }

func newAggregated(t testing.TB, documents int) aggregated {
	s := aggregated{server.Run(t)}
	s.Freeze()
	s.say("FT.CREATE i SCHEMA n NUMERIC SORTABLE t TEXT v VECTOR FLAT 6 TYPE INT8 DIM 2 DISTANCE_METRIC L2")
	for i := range documents {
		s.say(fmt.Sprintf("HSET d%d n %d t word v a%c", i, i, 'a'+i%26))
	}
	return s
}

func (s aggregated) do(line string) (any, error) {
	var args []any
	for word := range strings.FieldsSeq(line) {
		args = append(args, word)
	}
	return s.Do(args...)
}

// say returns a command's reply or its error, as text.
func (s aggregated) say(line string) string {
	reply, err := s.do(line)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(reply)
}

func (s aggregated) expect(t *testing.T, line, part string) {
	t.Helper()
	if got := s.say(line); !strings.Contains(got, part) {
		t.Errorf("%.80s: got %.200s, want %s in it", line, got, part)
	}
}

// cursor returns the command that reads the cursor at a place in a command's reply.
func (s aggregated) cursor(t *testing.T, line string, place int) string {
	t.Helper()
	reply, err := s.do(line)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint("FT.CURSOR READ i ", reply.([]any)[place])
}

func TestCursorsFollowTheClock(t *testing.T) {
	s := newAggregated(t, 9)
	s.say("CONFIG SET search-index-cursor-limit 1")
	const open = "FT.AGGREGATE i * LOAD 1 n WITHCURSOR COUNT 1 MAXIDLE 1000"
	read := s.cursor(t, open, 1)
	s.expect(t, open, "INDEX_CURSOR_LIMIT of 1")
	for _, row := range []string{"[n 1]", "[n 2]"} {
		s.Advance(999 * time.Millisecond)
		s.expect(t, read, row)
	}
	s.Advance(time.Second)
	s.expect(t, "FT.INFO i", "index_total 0")
	s.expect(t, read, "Cursor not found")
	s.expect(t, open, "[n 0]")
}

func TestCursorOutlastsChanges(t *testing.T) {
	s := newAggregated(t, 4)
	read := s.cursor(t, "FT.AGGREGATE i * LOAD 2 n t WITHCURSOR COUNT 1", 1)
	s.say("DEL d1")
	for i := range 5000 { // enough to renumber the documents
		s.say(fmt.Sprint("HSET d2 t w", i))
	}
	s.expect(t, read+" COUNT 9", "[n 2 t w4999] [n 3 t word]] 0]")
}

func TestHybridCursors(t *testing.T) {
	s := newAggregated(t, 3)
	const open = "FT.HYBRID i SEARCH @n:[1,2] VSIM @v $b PARAMS 2 b az WITHCURSOR COUNT 2"
	s.expect(t, s.cursor(t, open, 1), "[2 [__key d1] [__key d2]]")
	s.expect(t, s.cursor(t, open, 3), "[3 [__key d2] [__key d1]]")
}

func TestAggregationLimits(t *testing.T) {
	s := newAggregated(t, 300)
	const all = "FT.AGGREGATE i * "
	wide := `APPLY split("` + strings.Repeat("a,", 1024) + `") AS a APPLY @a AS b APPLY @a AS c `
	s.expect(t, all+wide+"GROUPBY 3 @a @b @c", "more than 1048576 groups")
	s.expect(t, all+strings.Repeat("FILTER 1 ", 1025), "more than 1024 steps")
	s.expect(t, all+`APPLY "x" AS x `+strings.Repeat(`APPLY format("%s%s",@x,@x) AS x `, 40), "exceeds maximum")
	s.say("CONFIG SET search-on-timeout fail")
	slow := "APPLY 0" + strings.Repeat("*@n", 1000) + " AS x GROUPBY 1 @x TIMEOUT "
	s.expect(t, all+slow+"1", "Timeout limit was reached")
	s.expect(t, all+slow+"0", "[1 [x 0]]")
}

func TestRandomSampleFollowsTheSeed(t *testing.T) {
	sample := func(seed uint64) string {
		s := aggregated{server.Run(t, server.Config("seed", fmt.Sprint(seed)))}
		s.say("FT.CREATE i SCHEMA n NUMERIC")
		for i := range 100 {
			s.say(fmt.Sprint("HSET d", i, " n ", i))
		}
		return s.say("FT.AGGREGATE i * GROUPBY 0 REDUCE RANDOM_SAMPLE 2 @n 5")
	}
	if first, again, other := sample(1), sample(1), sample(2); first != again || first == other {
		t.Errorf("seed 1 gave %s and %s, and seed 2 %s", first, again, other)
	}
}

func FuzzAggregation(f *testing.F) {
	f.Add("* LOAD 1 t APPLY @n%2 AS x GROUPBY 1 @x REDUCE TOLIST 1 @n REDUCE COLLECT 5 FIELDS * LIMIT 0 2 SORTBY 2 @x DESC LIMIT 1 1")
	f.Add("SEARCH word VSIM @v $b KNN 2 K 3 FILTER * COMBINE RRF 2 WINDOW 2 PARAMS 2 b aa LOAD * SORTBY 1 @n WITHCURSOR MAXIDLE 1")
	s := newAggregated(f, 5)
	s.say("CONFIG SET search-enable-unstable-features yes")
	f.Fuzz(func(t *testing.T, args string) {
		for _, command := range []string{"FT.AGGREGATE i ", "FT.HYBRID i "} {
			if got := s.say(command + args); strings.HasPrefix(got, "ERR internal error") {
				t.Error(got)
			}
		}
		s.Advance(time.Hour)
	})
}
