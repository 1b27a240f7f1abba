package decimal

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestAppendAgreesWithStrconv(t *testing.T) {
	check := func(n uint64) {
		var room [1 + MaxIntDigits]byte
		if got, want := AppendUint(room[:1], n), strconv.FormatUint(n, 10); string(got[1:]) != want || &got[0] != &room[0] {
			t.Fatalf("%s is spelled %q, or has outgrown its room", want, got[1:])
		}
		for _, n := range []int64{int64(n), -int64(n)} {
			if got, want := AppendInt(room[:1], n), strconv.FormatInt(n, 10); string(got[1:]) != want || &got[0] != &room[0] {
				t.Fatalf("%s is spelled %q, or has outgrown its room", want, got[1:])
			}
		}
	}
	r := rand.New(rand.NewPCG(1, 1))
	for half := range uint64(10_000) {
		check(half)
		check(half*10_000 + 9999)
		check(r.Uint64() >> r.IntN(64))
	}
	for power, i := uint64(1), 0; i < 20; power, i = power*10, i+1 {
		check(power - 1)
		check(power)
	}
	check(math.MaxUint64)
	check(1 << 63)
}

func BenchmarkAppendInt(b *testing.B) {
	r, numbers := rand.New(rand.NewPCG(2, 2)), new([1 << 14]int64)
	for i := range numbers {
		numbers[i] = r.Int64N(10_000 << r.IntN(12))
	}
	for name, spell := range map[string]func([]byte, int64) []byte{
		"ours": AppendInt, "strconv": func(dst []byte, n int64) []byte { return strconv.AppendInt(dst, n, 10) },
	} {
		b.Run(name, func(b *testing.B) {
			room := make([]byte, 0, MaxIntDigits)
			for i := 0; b.Loop(); i++ {
				spell(room, numbers[i%len(numbers)])
			}
		})
	}
}
