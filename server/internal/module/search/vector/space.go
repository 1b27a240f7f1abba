package vector

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes/nearest"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// A space is the nearest.Space of one field. Vectors stay in their own type. Narrow ones are
// widened to float32s as they are compared, and float64s are compared here.
type space struct {
	element  schema.Element
	metric   schema.Metric
	dim      int
	floats   nearest.Space // the same metric for float32s
	wide     [1 + batch][]byte
	compared int // how many distances it has given
}

// batch is how many vectors the kernels compare at once.
const batch = 4

func newSpace(p *schema.VectorParams) *space {
	s := &space{element: p.Element, metric: p.Metric, dim: p.Dim, floats: nearest.FloatCosine(p.Dim)}
	if p.Metric == schema.L2 {
		s.floats = nearest.FloatEuclid(p.Dim)
	}
	return s
}

// hasLength reports whether a float32 follows each vector; see appendStored.
func (s *space) hasLength() bool { return s.metric == schema.Cosine && s.element.Size() == 1 }

// Size implements nearest.Space.
func (s *space) Size() int {
	if s.hasLength() {
		return s.dim + 4
	}
	return s.dim * s.element.Size()
}

// Consecutive implements nearest.Space.
func (s *space) Consecutive(query, run []byte, out []float32) {
	if s.compared += len(out); s.element == schema.Float32 {
		s.floats.Consecutive(query, run, out)
		return
	}
	size := s.Size()
	s.compare(query, out, func(i int) []byte { return run[i*size:] })
}

// Scattered implements nearest.Space.
func (s *space) Scattered(query []byte, vectors [][]byte, out []float32) {
	if s.compared += len(out); s.element == schema.Float32 {
		s.floats.Scattered(query, vectors, out)
		return
	}
	s.compare(query, out, func(i int) []byte { return vectors[i] })
}

func (s *space) compare(query []byte, out []float32, vector func(i int) []byte) {
	if s.element == schema.Float64 {
		for i := range out {
			out[i] = float32(s.doubleDistance(query, vector(i)))
		}
		return
	}
	wideQuery := s.widened(0, query)
	for first := 0; first < len(out); first += batch {
		n := min(batch, len(out)-first)
		for i := range n {
			s.widened(1+i, vector(first+i))
		}
		s.floats.Scattered(wideQuery, s.wide[1:1+n], out[first:first+n])
	}
	for i := 0; s.hasLength() && i < len(out); i++ {
		out[i] = 1 - (1-out[i])/float32(getFloat(query[s.dim:], 0)*getFloat(vector(i)[s.dim:], 0))
	}
}

// widened returns v as float32s, in one of the space's buffers.
func (s *space) widened(buffer int, v []byte) []byte {
	s.wide[buffer] = slices.Grow(s.wide[buffer][:0], 4*s.dim)[:4*s.dim]
	widen(s.wide[buffer], s.element, v)
	return s.wide[buffer]
}

func (s *space) doubleDistance(a, b []byte) (sum float64) {
	if s.metric != schema.L2 {
		return 1 - doubleDot(a, b)
	}
	for i := range s.dim {
		d := getDouble(a, i) - getDouble(b, i)
		sum += float64(d * d)
	}
	return sum
}

func doubleDot(a, b []byte) (sum float64) {
	for i := range len(a) / 8 {
		sum += float64(getDouble(a, i) * getDouble(b, i))
	}
	return sum
}
