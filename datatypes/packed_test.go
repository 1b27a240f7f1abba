package datatypes

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomEntry favours the lengths around which the packed form changes.
func randomEntry(r *rand.Rand) []byte {
	lengths := []int{0, 1, 2, 3, 7, 32, longTag - 1, longTag, longTag + 1, 700}
	return bytes.Repeat([]byte{byte(r.IntN(4) * 85)}, lengths[r.IntN(len(lengths))])
}

func TestPackedAgainstSlice(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var p packed
	var model [][]byte
	for step := range 5000 {
		i := r.IntN(len(model) + 1)
		n := r.IntN(min(len(model)-i, 3) + 1)
		entries := [][]byte{randomEntry(r), randomEntry(r)}[:r.IntN(3)]
		p.splice(p.seek(i), n, entries...)
		model = slices.Replace(model, i, i+n, entries...)

		if p.len() != len(model) || !slices.EqualFunc(slices.Collect(p.all()), model, bytes.Equal) {
			t.Fatalf("step %d: walking forwards differs from the model", step)
		}
		at := p.end()
		for _, want := range slices.Backward(model) {
			var got []byte
			if got, at = p.prev(at); !bytes.Equal(got, want) {
				t.Fatalf("step %d: walking backwards gave %q, want %q", step, got, want)
			}
		}
		key := randomEntry(r)
		there := slices.ContainsFunc(model, func(e []byte) bool { return bytes.Equal(e, key) })
		if at, got := p.find(key, 1); got >= 0 != there || there && (!bytes.Equal(model[got], key) || at != p.seek(got)) {
			t.Fatalf("step %d: found at %d, and it is %v that the key is there", step, got, there)
		}
	}
}

func TestPackedPairs(t *testing.T) {
	var p packed
	p.append([]byte("a"), []byte("b"), []byte("b"), []byte("c"))
	if _, i := p.find([]byte("b"), 2); i != 1 {
		t.Errorf("found b in pair %d, want 1", i)
	}
	if at, i := p.find([]byte("c"), 2); i != -1 || at != p.end() {
		t.Errorf("found c in pair %d, though it is no key", i)
	}
	var got string
	for k, v := range p.pairs() {
		got += string(k) + "=" + string(v) + " "
	}
	if got != "a=b b=c " {
		t.Errorf("pairs are %q", got)
	}
}
