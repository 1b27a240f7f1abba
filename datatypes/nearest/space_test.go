package nearest

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// encode returns the vector of s that is nearest in direction to values, and the components that it stands for.
func encode(s Space, values []float64) (vector []byte, kept []float64) {
	norm, greatest := 0.0, 0.0
	for _, x := range values {
		norm, greatest = math.Hypot(norm, x), max(greatest, math.Abs(x))
	}
	vector = make([]byte, s.Size())
	for i, x := range values {
		switch s := s.(type) {
		case FloatCosine, FloatEuclid:
			binary.LittleEndian.PutUint32(vector[4*i:], math.Float32bits(float32(x/norm)))
			kept = append(kept, x/norm)
		case ByteCosine:
			level := math.Round(x / greatest * 127)
			s.SetScale(vector, float32(greatest/norm/127))
			vector[i], kept = byte(int8(level)), append(kept, level*greatest/norm/127)
		case BitCosine:
			if kept = append(kept, math.Copysign(1/math.Sqrt(float64(s)), x)); !math.Signbit(x) {
				vector[i/8] |= 1 << (i % 8)
			}
		}
	}
	return vector, kept
}

func gaussian(r *rand.Rand, dim int) (values []float64) {
	for range dim {
		values = append(values, r.NormFloat64())
	}
	return values
}

func TestDistancesAreTheSameByEveryRoute(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, dim := range []int{1, 3, 8, 15, 16, 19, 23, 31, 32, 33, 64, 100, 300, 1536} {
		for _, s := range []Space{FloatCosine(dim), ByteCosine(dim), BitCosine(dim), FloatEuclid(dim)} {
			for n := range 11 {
				signs := gaussian(r, dim)
				for i := range signs {
					signs[i] = math.Copysign(1, signs[i]) // the greatest products, which must not saturate
				}
				query, queried := encode(s, [][]float64{gaussian(r, dim), signs}[n%2])
				var vectors [][]byte
				var want []float64
				for i := range n {
					v, kept := encode(s, [][]float64{signs, gaussian(r, dim)}[min(i, 1)])
					distance := 1.0
					for j, x := range kept {
						distance -= x * queried[j]
					}
					if distance = min(max(distance, 0), 2); s == Space(FloatEuclid(dim)) {
						distance *= 2 // between unit vectors
					}
					vectors, want = append(vectors, v), append(want, distance)
				}
				consecutive, scattered := make([]float32, n), make([]float32, n)
				s.Consecutive(query, slices.Concat(vectors...), consecutive)
				s.Scattered(query, vectors, scattered)
				for i, v := range vectors {
					plain := []float32{0}
					switch s := s.(type) {
					case FloatCosine:
						plain[0] = s.finish(v, query, 0, false)
					case FloatEuclid:
						plain[0] = s.finish(v, query, 0, false)
					case ByteCosine:
						plain[0] = s.distance(v, query)
					case BitCosine:
						plain[0] = s.distance(v, query)
					}
					if consecutive[i] != plain[0] || scattered[i] != plain[0] || math.Abs(float64(plain[0])-want[i]) > 1e-5 {
						t.Fatalf("%T(%d), %d of %d: got %v, %v and in Go %v, want %v", s, dim, i, n, consecutive[i], scattered[i], plain[0], want[i])
					}
				}
			}
		}
	}
}

func TestDistancesKeepTheirOrder(t *testing.T) {
	ascending := []float32{float32(math.Inf(-1)), -2, -1e-7, 0, 1e-40, 1, 2, float32(math.Inf(1)), float32(math.NaN())}
	for i, d := range ascending {
		if back := distanceOf(orderOf(d)); back != d && !math.IsNaN(float64(back)) || i > 0 && orderOf(d) <= orderOf(ascending[i-1]) {
			t.Errorf("%v has the order %x, and comes back as %v", d, orderOf(d), back)
		}
	}
}
