package replication

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestBacklogIsTheEndOfTheStream(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	b, model := backlog{size: 50}, []byte{}
	for step := range 20_000 {
		if random.IntN(20) == 0 {
			b.resize(1 + random.Int64N(100))
		} else {
			p := make([]byte, random.IntN(1+random.IntN(120)))
			for i := range p {
				p[i] = byte(random.Uint32())
			}
			b.write(p)
			model = append(model, p...)
		}
		model = model[max(len(model)-int(b.size), 0):]
		n := random.IntN(len(model) + 1)
		if got := b.appendLast(nil, n); len(b.ring) != len(model) || !bytes.Equal(got, model[len(model)-n:]) {
			t.Fatalf("step %d: the last %d of %d bytes are %x, want the end of %x", step, n, len(b.ring), got, model)
		}
	}
}
