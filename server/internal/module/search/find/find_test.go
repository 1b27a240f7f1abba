package find_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	_ "github.com/understudy-db/understudy/server/search"
)

func do(t testing.TB, s *server.Server, args ...any) any {
	t.Helper()
	reply, err := s.Do(args...)
	if err != nil {
		t.Fatalf("%.200v: %v", args, err)
	}
	return reply
}

// shop returns a server with an index of n products.
func shop(t testing.TB, n int) *server.Server {
	s, r := server.Run(t), rand.New(rand.NewPCG(1, 2))
	do(t, s, "FT.CREATE", "i", "SCHEMA", "title", "TEXT", "WEIGHT", 2, "body", "TEXT", "kind", "TAG", "price", "NUMERIC", "SORTABLE", "stock", "NUMERIC")
	words := func(count, of int) string {
		var b strings.Builder
		for range count {
			fmt.Fprint(&b, "w", r.IntN(of), " ")
		}
		return b.String()
	}
	for i := range n {
		do(t, s, "HSET", fmt.Sprint("p", i), "title", words(3, 500), "body", words(4, 500)+words(8, 20000)+"common",
			"kind", fmt.Sprint("k", r.IntN(20)), "price", r.IntN(1000), "stock", r.IntN(1000))
	}
	return s
}

func BenchmarkSearch(b *testing.B) {
	s := shop(b, 20000)
	for _, c := range []struct {
		name, query, options string
	}{
		{"filter", "@kind:{k3} @price:[50 250]", "SORTBY price"},
		{"and", "w1 w2", ""},
		{"or", "@title:(w1|w2)", "WITHSCORES RETURN 2 title price"},
		{"all", "*", ""},
		{"common", "common", "NOCONTENT"},
		{"prefix", "w12*", "NOCONTENT"},
		{"fuzzy", "%w1234%", "NOCONTENT"},
		{"suffix", "*234", "NOCONTENT"},
		{"unsortable", "@kind:{k3}", "SORTBY stock NOCONTENT"},
	} {
		args := []any{"FT.SEARCH", "i", c.query, "DIALECT", 2}
		for word := range strings.FieldsSeq(c.options) {
			args = append(args, word)
		}
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				do(b, s, args...)
			}
		})
	}
}

func TestWithoutCountFindsTheSamePage(t *testing.T) {
	s := shop(t, 3000)
	for i := range 3000 { // so that no two tie
		do(t, s, "HSET", fmt.Sprint("p", i), "price", i*7919%3001, "stock", -i)
	}
	for _, q := range []string{"*", "w1|w2", "@kind:{k1}", "@stock:[-100 0]", "@stock:[-2000 -1000] -w3", "@price:[1000 +inf]"} {
		for _, order := range [][]any{{"price", "ASC"}, {"price", "DESC"}, {"stock", "ASC"}, {"stock", "DESC"}} {
			page := func(count string) string {
				return fmt.Sprint(do(t, s, "FT.SEARCH", "i", q, count, "SORTBY", order[0], order[1], "LIMIT", 2, 5, "NOCONTENT").([]any)[1:])
			}
			if got, want := page("WITHOUTCOUNT"), page("WITHCOUNT"); got != want || got == "[]" {
				t.Errorf("%s by %v: got %s, want %s", q, order, got, want)
			}
		}
	}
}

func TestATimeoutIsMeasuredInWork(t *testing.T) {
	s := shop(t, 3000)
	slow := strings.Repeat("(common|w1*) ", 100)
	count := func(timeout int) int64 {
		return do(t, s, "FT.SEARCH", "i", slow, "LIMIT", 0, 0, "TIMEOUT", timeout).([]any)[0].(int64)
	}
	if some, again, all := count(1), count(1), count(0); some != again || some == 0 || some >= all || all != 3000 {
		t.Errorf("found %d and then %d in a millisecond, and %d in all", some, again, all)
	}
	do(t, s, "CONFIG", "SET", "search-on-timeout", "fail")
	if _, err := s.Do("FT.SEARCH", "i", slow, "TIMEOUT", 1); err == nil || err.Error() != "SEARCH_TIMEOUT Timeout limit was reached" {
		t.Errorf("got %v", err)
	}
}

func TestAQueryThatExpandsTooFarIsRefused(t *testing.T) {
	_, err := shop(t, 300).Do("FT.SEARCH", "i", strings.Repeat("w1* ", 10000), "TIMEOUT", 0)
	if err == nil || !strings.HasPrefix(err.Error(), "SEARCH_LIMIT_OVER") {
		t.Errorf("got %v", err)
	}
}

func TestAFieldThatNeedsTooManyTagsIsRefused(t *testing.T) {
	s := shop(t, 0)
	do(t, s, "HSET", "p", "body", strings.Repeat("word ", 1000))
	reply, err := s.Do("FT.SEARCH", "i", "word", "HIGHLIGHT", "TAGS", strings.Repeat("<", 70_000), ">")
	if err == nil || !strings.HasPrefix(err.Error(), "SEARCH_LIMIT_OVER") {
		t.Errorf("got %.50v, %v", reply, err)
	}
}

func TestExplainingCountsNoDialect(t *testing.T) {
	s := shop(t, 0)
	do(t, s, "FT.EXPLAIN", "i", "*", "DIALECT", 2)
	do(t, s, "FT.SEARCH", "i", "*", "DIALECT", 3)
	if info := fmt.Sprint(do(t, s, "FT.INFO", "i")); !strings.Contains(info, "dialect_2 0 dialect_3 1") {
		t.Errorf("got %s", info)
	}
}

// FuzzSearch takes a query and its options, one to a line.
func FuzzSearch(f *testing.F) {
	for _, seed := range []string{
		"*\nSORTBY\nstock\nDESC\nWITHSORTKEYS\nDIALECT\n4", "w1* ~%w22% -@kind:{k1|k*}\nWITHSCORES\nEXPLAINSCORE\nSCORER\nTFIDF\nSLOP\n1",
		"common\nHIGHLIGHT\nSUMMARIZE\nFIELDS\n1\nbody\nRETURN\n3\nbody\nAS\nb", "$a\nPARAMS\n2\na\nw1\nDIALECT\n2\nFILTER\nprice\n(1\n+inf",
		"w'*1?'\nDIALECT\n3\nLOAD\n1\n@__key\nSORTBY\n__key\nINKEYS\n1\np1\nLIMIT\n0\n1",
	} {
		f.Add(seed)
	}
	s := shop(f, 50)
	f.Fuzz(func(t *testing.T, lines string) {
		var args []any
		for line := range strings.SplitSeq(lines, "\n") {
			args = append(args, line)
		}
		_, plain := s.Do(append([]any{"FT.SEARCH", "i"}, args...)...)
		_, profiled := s.Do(append([]any{"FT.PROFILE", "i", "SEARCH", "QUERY"}, args...)...)
		if fmt.Sprint(plain) != fmt.Sprint(profiled) || strings.HasPrefix(fmt.Sprint(plain), "ERR internal") {
			t.Errorf("the error is %v, and %v when profiled", plain, profiled)
		}
	})
}
