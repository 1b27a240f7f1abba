package levenshtein

import (
	"math/rand/v2"
	"testing"
)

func plainDistance(a, b []rune) int {
	switch {
	case len(a) == 0 || len(b) == 0:
		return len(a) + len(b)
	case a[0] == b[0]:
		return plainDistance(a[1:], b[1:])
	}
	return 1 + min(plainDistance(a[1:], b), plainDistance(a, b[1:]), plainDistance(a[1:], b[1:]))
}

func TestRowsAgreeWithThePlainDistance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func() (s []rune) {
		for range random.IntN(8) {
			s = append(s, []rune("abé")[random.IntN(3)])
		}
		return s
	}
	for range 3000 {
		w, s := Word{draw(), random.IntN(MaxEdits + 1)}, draw()
		row := w.Start()
		for _, c := range s {
			row = w.Next(&row, c)
		}
		alive := false
		for i := range len(w.Letters) + 1 {
			alive = alive || plainDistance(s, w.Letters[:i]) <= w.Limit
		}
		want := plainDistance(s, w.Letters)
		if got, near := w.Distance(&row); near != (want <= w.Limit) || near && got != want || row.Alive != alive {
			t.Fatalf("%q from %q within %d: %d, %v, alive %v; want %d, alive %v", string(s), string(w.Letters), w.Limit, got, near, row.Alive, want, alive)
		}
	}
}
