package find_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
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
