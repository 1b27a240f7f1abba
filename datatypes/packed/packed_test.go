package packed

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes/internal/testenv"
)

func TestPackedAgainstSlice(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var p Seq
	var model [][]byte
	for step := range 5000 {
		i := r.IntN(len(model) + 1)
		n := r.IntN(min(len(model)-i, 3) + 1)
		entries := [][]byte{testenv.Entry(r), testenv.Entry(r)}[:r.IntN(3)]
		p.Splice(p.Seek(i), n, entries...)
		model = slices.Replace(model, i, i+n, entries...)

		if p.Len() != len(model) || !slices.EqualFunc(slices.Collect(p.All()), model, bytes.Equal) {
			t.Fatalf("step %d: walking forwards differs from the model", step)
		}
		at := p.End()
		for _, want := range slices.Backward(model) {
			var got []byte
			if got, at = p.Prev(at); !bytes.Equal(got, want) {
				t.Fatalf("step %d: walking backwards gave %q, want %q", step, got, want)
			}
		}
		key := testenv.Entry(r)
		there := slices.ContainsFunc(model, func(e []byte) bool { return bytes.Equal(e, key) })
		if at, got := p.Find(key, 1); got >= 0 != there || there && (!bytes.Equal(model[got], key) || at != p.Seek(got)) {
			t.Fatalf("step %d: found at %d, and it is %v that the key is there", step, got, there)
		}
	}
}

func TestPackedPairs(t *testing.T) {
	var p Seq
	p.Append([]byte("a"), []byte("b"), []byte("b"), []byte("c"))
	if _, i := p.Find([]byte("b"), 2); i != 1 {
		t.Errorf("found b in pair %d, want 1", i)
	}
	if at, i := p.Find([]byte("c"), 2); i != -1 || at != p.End() {
		t.Errorf("found c in pair %d, though it is no key", i)
	}
	var got string
	for k, v := range p.Pairs() {
		got += string(k) + "=" + string(v) + " "
	}
	if got != "a=b b=c " {
		t.Errorf("pairs are %q", got)
	}
}

func TestEveryWayToStepAgrees(t *testing.T) {
	var p Seq
	for n := range 2 * longTag {
		p.Append(make([]byte, n), make([]byte, 2*longTag-n))
	}
	for r, at := Run(p), p.Start(); at != p.End(); at = r.after(at) {
		_, next := r.Next(at)
		if _, back := r.Prev(next); r.after(at) != next || r.before(next) != at || back != at {
			t.Fatalf("from %v: %v or %v, and back to %v or %v", at, next, r.after(at), back, r.before(next))
		}
	}
}
