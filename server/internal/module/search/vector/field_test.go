package vector

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/internal/half"
	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

func encode(e schema.Element, values []float64) (blob []byte) {
	for _, x := range values {
		switch e {
		case schema.Float32:
			blob = binary.LittleEndian.AppendUint32(blob, math.Float32bits(float32(x)))
		case schema.Float64:
			blob = binary.LittleEndian.AppendUint64(blob, math.Float64bits(x))
		case schema.Float16:
			blob = binary.LittleEndian.AppendUint16(blob, half.To(float32(x)))
		case schema.BFloat16:
			blob = binary.LittleEndian.AppendUint16(blob, half.ToBrain(float32(x)))
		default:
			blob = append(blob, byte(int(x)))
		}
	}
	return blob
}

func plainDistance(m schema.Metric, a, b []float64) float64 {
	var squares, dot, aa, bb float64
	for i := range a {
		squares, dot, aa, bb = squares+(a[i]-b[i])*(a[i]-b[i]), dot+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
	}
	return [...]float64{squares, 1 - dot, 1 - dot/math.Sqrt(aa*bb)}[m]
}

// A rig is an index of one vector field, and the values of each key's vectors.
type rig struct {
	*index.Index
	schema *schema.Schema
	model  map[string][][]float64
}

func newRig(p schema.VectorParams) *rig {
	return &rig{index.New(1), &schema.Schema{Fields: []*schema.Field{{Type: schema.Vector, Vector: &p}}}, map[string][][]float64{}}
}

func (r *rig) set(key string, vectors ...[]float64) {
	f := r.schema.Fields[0]
	doc := r.Add(r.schema, &document.Document{Key: []byte(key), Payload: make([]byte, 200)}, &index.Rules{}) // heavy, so that it compacts
	var blobs [][]byte
	for _, v := range vectors {
		blobs = append(blobs, encode(f.Vector.Element, v))
	}
	Add(r.Index, f, doc, blobs, nil)
	r.model[key] = vectors
}

// expected returns the documents that keep accepts, by distance.
func (r *rig) expected(q []float64, keep func(index.DocID) bool) (all []Match, docs []index.DocID) {
	for doc, key := range r.All() {
		if !keep(doc) {
			continue
		}
		docs = append(docs, doc)
		m := Match{doc, math.Inf(1)}
		for _, v := range r.model[string(key)] {
			m.Distance = min(m.Distance, plainDistance(r.schema.Fields[0].Vector.Metric, q, v))
		}
		if len(r.model[string(key)]) > 0 {
			all = append(all, m)
		}
	}
	slices.SortFunc(all, ByDistance)
	return all, docs
}

func TestSmallFieldsAreExact(t *testing.T) {
	for element := range schema.Uint8 + 1 {
		for metric := range schema.Cosine + 1 {
			random, dim := rand.New(rand.NewPCG(uint64(element), uint64(metric))), 3+9*int(metric)
			draw := func() (v []float64) { // whole numbers, which every type holds
				for range dim {
					if v = append(v, float64(1+random.IntN(9))); element != schema.Uint8 && random.IntN(2) == 0 {
						v[len(v)-1] *= -1
					}
				}
				return v
			}
			same := func(a, b Match) bool { return a == b }
			if metric == schema.Cosine { // rounding may swap near ties
				same = func(a, b Match) bool {
					return math.Abs(a.Distance-b.Distance) < []float64{1e-6, 1e-12, 1e-2, 1e-3, 1e-6, 1e-6}[element]
				}
			}
			r := newRig(schema.VectorParams{Algorithm: schema.HNSW, Element: element, Metric: metric, Dim: dim})
			r.set("first", draw())
			for step := range 1200 {
				key := fmt.Sprint(random.IntN(150))
				if r.set(key, [][]float64{draw(), draw(), draw()}[:random.IntN(4)]...); random.IntN(5) == 0 {
					r.Remove([]byte(key))
				}
				if step%40 != 0 {
					continue
				}
				values, k, v := draw(), random.IntN(130), Of(r.Index, r.schema.Fields[0])
				q := &Query{Blob: encode(element, values)}
				all, _ := r.expected(values, func(index.DocID) bool { return true })
				even, docs := r.expected(values, func(doc index.DocID) bool { return doc%2 == 0 })
				check := func(what string, got, want []Match) {
					if !slices.EqualFunc(got, want, same) {
						t.Fatalf("%v %v, step %d, %s: got %v, want %v", element, metric, step, what, got, want)
					}
				}
				check("nearest", v.Nearest(q, k), all[:min(k, len(all))])
				check("among", v.NearestAmong(q, k, docs), even[:min(k, len(even))])
				if radius := all[k%len(all)].Distance; metric != schema.Cosine {
					check("within", v.Within(q, radius), slices.DeleteFunc(all, func(m Match) bool { return m.Distance > radius }))
				}
			}
			if r.Limit() > 1000 {
				t.Error("the documents were never renumbered")
			}
		}
	}
}

func TestDoublesThatTieAsFloatsKeepTheirOrder(t *testing.T) {
	r := newRig(schema.VectorParams{Element: schema.Float64, Dim: 1})
	for i := range 50 {
		r.set(fmt.Sprint(i), []float64{1 + float64(50-i)*1e-13})
	}
	if got := Of(r.Index, r.schema.Fields[0]).Nearest(&Query{Blob: make([]byte, 8)}, 1); string(r.Key(got[0].Doc)) != "49" {
		t.Errorf("the nearest is %s", r.Key(got[0].Doc))
	}
}

func TestALargeFieldWalksAGraphAndFindsNearlyAll(t *testing.T) {
	const dim, n, queries = 1024, 2600, 20
	random := rand.New(rand.NewPCG(1, 1))
	draw := func() []float64 {
		v := make([]float64, dim)
		for i := range 6 {
			v[i] = float64(float32(random.NormFloat64()))
		}
		return v
	}
	r := newRig(schema.VectorParams{Algorithm: schema.HNSW, Dim: dim, M: 6, EFConstruction: 30, EFRuntime: 10})
	for i := range n + 200 {
		r.set(fmt.Sprint(i%n), draw())
	}
	v, found := Of(r.Index, r.schema.Fields[0]), 0
	for range queries {
		values := draw()
		q := &Query{Blob: encode(schema.Float32, values)}
		all, _ := r.expected(values, func(index.DocID) bool { return true })
		even, docs := r.expected(values, func(doc index.DocID) bool { return doc%2 == 0 })
		count := func(got, want []Match) {
			for _, m := range got {
				if slices.ContainsFunc(want[:10], func(w Match) bool { return w.Doc == m.Doc }) {
					found++
				}
			}
		}
		count(v.Nearest(q, 10), all)
		count(v.NearestAmong(q, 10, docs), even)
	}
	if !v.graph || found < 19*queries {
		t.Errorf("it found %d of %d, and has a graph: %v", found, 20*queries, v.graph)
	}
}

// No one write pays for the whole graph, and vectors may come and go while it grows.
func TestAGraphGrowsALittleWithEachWrite(t *testing.T) {
	const dim, keys = 1024, 1700
	random := rand.New(rand.NewPCG(1, 1))
	r := newRig(schema.VectorParams{Algorithm: schema.HNSW, Dim: dim, M: 4, EFConstruction: 10})
	f, most, before := r.schema.Fields[0], 0, 0
	for Of(r.Index, f) == nil || !Of(r.Index, f).graph {
		values := make([]float64, dim)
		values[0], values[1] = float64(random.Float32()), float64(random.Float32())
		r.set(fmt.Sprint(random.IntN(keys)), values)
		work := Of(r.Index, f).space.compared
		most, before = max(most, work-before), work
	}
	if most > before/10 {
		t.Errorf("one write made %d of %d comparisons", most, before)
	}
	v := Of(r.Index, f)
	for doc, key := range r.All() {
		q := &Query{Blob: encode(schema.Float32, r.model[string(key)][0])}
		if got := v.NearestAmong(q, 1, []index.DocID{doc}); len(got) != 1 || got[0] != (Match{doc, 0}) {
			t.Fatalf("document %d has another's vector: %v", doc, got)
		}
	}
}
