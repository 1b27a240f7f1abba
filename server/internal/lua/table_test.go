package lua

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestTableAgreesWithAMap(t *testing.T) {
	for seed := range uint64(60) {
		r, l := rand.New(rand.NewPCG(seed, 0)), New(DefaultMemoryLimit)
		if seed%2 == 0 {
			l.Shuffle(seed)
		}
		keys := []Value{Bool(true), Number(0.5), Int(0), Int(-1), Int(1 << 40), l.NewTable(0, 0).Value()}
		for i := range 1 + r.IntN(80) {
			keys = append(keys, Int(i+1), String("k"+strconv.Itoa(i)))
		}
		table, model := l.NewTable(r.IntN(4), r.IntN(4)), map[Value]Value{}
		for step := range 600 {
			key, value := keys[r.IntN(len(keys))], Int(step)
			if model[key] = value; r.IntN(600) < step {
				value = Nil()
				delete(model, key)
			}
			table.Set(l, key, value)
			for _, key := range keys {
				if table.Get(key) != model[key] {
					t.Fatalf("seed %d, step %d: a key has %v, not %v", seed, step, table.Get(key), model[key])
				}
			}
			if n := table.Len(); n > 0 && table.At(n).IsNil() || !table.At(n+1).IsNil() {
				t.Fatalf("seed %d, step %d: %d is no border", seed, step, n)
			}
			seen := map[Value]bool{}
			for key, value, _ := l.Next(table, 0); !key.IsNil(); key, value, _ = l.Next(table, l.cursorAfter(table, key)) {
				if seen[key] || model[key] != value {
					t.Fatalf("seed %d, step %d: a traversal gave a wrong or repeated entry", seed, step)
				}
				seen[key] = true
			}
			if len(seen) != len(model) {
				t.Fatalf("seed %d, step %d: a traversal gave %d of %d keys", seed, step, len(seen), len(model))
			}
		}
	}
}
