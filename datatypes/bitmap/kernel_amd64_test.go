//go:build !purego

package bitmap

import (
	"math/rand/v2"
	"testing"

	"golang.org/x/sys/cpu"
)

// The other tests reach only the widest instructions that the processor has.
func TestCountingWithAVX2(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("the processor lacks AVX2")
	}
	r := rand.New(rand.NewPCG(6, 6))
	for range 200 {
		b := randomBitmap(r, stride*(1+r.IntN(20)))
		if got, want := countAVX2(&b[0], len(b)), countByWords(b); got != want {
			t.Fatalf("%d ones in %x, want %d", got, b, want)
		}
	}
}
