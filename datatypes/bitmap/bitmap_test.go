package bitmap

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomBitmap has long stretches of equal bits, as well as noise.
func randomBitmap(r *rand.Rand, n int) Bitmap {
	b, fill, noise := make(Bitmap, n), -byte(r.IntN(2)), 1+r.IntN(2)*200
	for i := range b {
		if b[i] = fill; r.IntN(noise) == 0 {
			b[i] = byte(r.Uint32())
		}
	}
	return b
}

func TestBitmapCountAndIndex(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		b := randomBitmap(r, 1+r.IntN(1<<r.IntN(12)))
		last := r.Int64N(int64(8 * len(b)))
		first := r.Int64N(last + 1)
		count, index := int64(0), [2]int64{-1, -1}
		for i := last; i >= first; i-- {
			count += int64(b.Bit(i))
			index[b.Bit(i)] = i
		}
		if b.Count(first, last) != count || b.Index(0, first, last) != index[0] || b.Index(1, first, last) != index[1] {
			t.Fatalf("bits %d to %d of %x: want %d ones, and first bits at %d", first, last, b, count, index)
		}
	}
}

func TestBitmapCombine(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var room Combiner
	for round := range 320 {
		op, sources := Op(round%8), make([]Bitmap, 2+r.IntN(4))
		if op == Not || (op <= Xor || op == One) && r.IntN(8) == 0 {
			sources = sources[:1]
		}
		longest := 0
		for i := range sources {
			unaligned := r.IntN(8)
			sources[i] = randomBitmap(r, unaligned+r.IntN(1<<r.IntN(17)))[unaligned:]
			longest = max(longest, len(sources[i]))
		}
		got := randomBitmap(r, longest)
		room.Combine(op, got, sources)
		for i := range int64(8 * longest) {
			first, ones := sources[0].Bit(i) == 1, 0
			for _, s := range sources {
				ones += int(s.Bit(i))
			}
			want := [...]bool{
				And: ones == len(sources), Or: ones > 0, Xor: ones%2 == 1, Not: !first,
				Diff: first && ones == 1, Diff1: !first && ones > 0, AndOr: first && ones > 1, One: ones == 1,
			}[op]
			if want != (got.Bit(i) == 1) {
				t.Fatalf("round %d: bit %d is not %v", round, i, want)
			}
		}
	}
}

func TestBitFields(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 20_000 {
		f := Field{r.Int64N(30), uint8(1 + r.IntN(64)), r.IntN(2) == 0}
		f.Signed = f.Signed || f.Width == 64
		b, value := randomBitmap(r, (int(f.Offset)+int(f.Width)+7)/8+r.IntN(2)), int64(r.Uint64())>>r.IntN(64)
		old, want := b.Field(f), slices.Clone(b)
		for i := range int64(f.Width) {
			if at := f.Offset + int64(f.Width) - 1 - i; want.Bit(at) != byte(value>>i&1) {
				want.Flip(at)
			}
		}
		if b.SetField(f, value); !slices.Equal(b, want) || b.Field(f) != f.Wrap(value) {
			t.Fatalf("%+v set to %d: got %x, read as %d, want %x", f, value, b, b.Field(f), want)
		}
		sum := new(big.Int).Add(big.NewInt(old), big.NewInt(value))
		fits := sum.IsInt64() && f.Wrap(sum.Int64()) == sum.Int64()
		got, exact := f.Saturate(old, value)
		if atLimit := f.Wrap(got+int64(sum.Sign())) < got == (sum.Sign() > 0); exact != fits || fits && got != sum.Int64() || !fits && !atLimit {
			t.Fatalf("%+v: %d + %d saturates to %d, %v", f, old, value, got, exact)
		}
	}
}

func BenchmarkBitmapCombine(b *testing.B) {
	r := rand.New(rand.NewPCG(4, 4))
	dst, sources := make(Bitmap, 1<<20), []Bitmap{randomBitmap(r, 1<<20), randomBitmap(r, 1<<20)}
	b.SetBytes(1 << 20)
	var room Combiner
	for b.Loop() {
		room.Combine(And, dst, sources)
	}
}

func BenchmarkBitmapCount(b *testing.B) {
	bitmap := randomBitmap(rand.New(rand.NewPCG(5, 5)), 400_000)
	b.SetBytes(int64(len(bitmap)))
	for b.Loop() {
		bitmap.Count(0, int64(8*len(bitmap)-1))
	}
}
