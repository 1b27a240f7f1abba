package suggestion

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type entry struct {
	score   float32
	payload string
}

func contents(t *Trie) map[string]entry {
	all := map[string]entry{}
	t.All(func(s []byte, score float32, payload string) bool {
		all[string(s)] = entry{score, payload}
		return true
	})
	return all
}

// check returns the size and the best score of a node and those beneath it.
func check(t *testing.T, trie *Trie, n node) (size int, best float32) {
	if size, best = n.size(), float32(math.Inf(-1)); n.entry {
		best = n.score
	}
	for _, e := range n.children {
		child := trie.child(&n, e)
		s, b := check(t, trie, child)
		if e.inline > 0 {
			s = 0
		}
		want := child.edge(e.to)
		want.inline = e.inline
		if size, best = size+edgeSize+s, max(best, b); e.best != b || e != want {
			t.Fatalf("edge %+v leads to %+v, with a best score of %v", e, child, b)
		}
	}
	if n.text != "" && !n.entry && len(n.children) < 2 {
		t.Fatalf("node %+v is not needed", n)
	}
	return size, best
}

func TestTrieAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() (s string) {
		for range 1 + random.IntN(6) {
			s += []string{"a", "b", "é", "è"}[random.IntN(4)]
		}
		return s
	}
	trie, model := new(Trie), map[string]entry{}
	frozen, frozenModel := new(Trie), map[string]entry{}
	var search Search
	for step := range 20_000 {
		s := word()
		if old, had := model[s]; random.IntN(5) < 1+step/10_000*3 {
			if delete(model, s); trie.Remove([]byte(s)) != had {
				t.Fatalf("step %d: removing %q did not give %v", step, s, had)
			}
		} else {
			e, increment := entry{float32(1 + random.IntN(1000)), []string{"", word()}[random.IntN(2)]}, random.IntN(3) == 0
			trie.Add([]byte(s), e.score, increment, []byte(e.payload))
			if increment {
				e.score += old.score
			}
			if e.payload == "" {
				e.payload = old.payload
			}
			model[s] = e
		}
		if step%200 != 0 || len(model) == 0 {
			continue
		}
		if size, _ := check(t, trie, *trie.at(0)); size != trie.size || trie.Len() != len(model) || !maps.Equal(contents(trie), model) {
			t.Fatalf("step %d: the trie differs from the map", step)
		} else if !maps.Equal(contents(frozen), frozenModel) {
			t.Fatalf("step %d: a frozen trie has changed", step)
		}
		frozen, frozenModel, trie = trie, maps.Clone(model), trie.Fork().(*Trie)

		var want, got []float32
		for s, e := range model {
			if strings.HasPrefix(s, "ab") && s != "ab" {
				want = append(want, float32(float64(e.score)/math.Sqrt(float64(len([]rune(s))-1))))
			}
		}
		slices.Sort(want)
		slices.Reverse(want)
		for _, m := range search.Run(trie, []byte("AB"), false, 7) {
			if len(m.Text) > 2 && m.Score < math.MaxInt32 {
				got = append(got, m.Score)
			}
		}
		if len(got) < min(len(want), 6) || !slices.Equal(got, want[:len(got)]) {
			t.Fatalf("step %d: the best scores are %v, want the first of %v", step, got, want)
		}
	}
}

func TestSearchMakesNoGarbage(t *testing.T) {
	var trie Trie
	var search Search
	for _, s := range strings.Fields("help hello helm held heron hallo") {
		trie.Add([]byte(s), 1, false, nil)
	}
	run := func() { search.Run(&trie, []byte("hel"), true, 3) }
	for range 5 {
		run()
	}
	if n := testing.AllocsPerRun(10, run); n != 0 {
		t.Errorf("a search allocates %v times", n)
	}
}

func BenchmarkAdd(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var trie Trie
	s := []byte("item")
	for b.Loop() {
		s = strconv.AppendInt(s[:4], random.Int64N(100_000), 10)
		trie.Add(s, float32(1+random.IntN(1000)), false, nil)
	}
}
