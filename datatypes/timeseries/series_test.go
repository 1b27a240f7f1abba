package timeseries

import (
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

func newSeries(o Options) *Series {
	s := new(Series)
	s.Init("s", o, "")
	return s
}

// valueStyles reach each form of block.
var valueStyles = []func(*rand.Rand) float64{
	func(r *rand.Rand) float64 { return float64(r.IntN(400)) / 10 },
	func(r *rand.Rand) float64 { return float64(r.Int64N(1<<54)-1<<53) / math.Pow10(r.IntN(2)*r.IntN(18)) },
	func(r *rand.Rand) float64 { return r.NormFloat64() },
	func(r *rand.Rand) float64 { return float64(r.Float32()) },
	func(r *rand.Rand) float64 { return canonical(math.Float64frombits(r.Uint64())) },
	func(r *rand.Rand) float64 { return math.Pi * float64(r.IntN(60)/59) },
	func(r *rand.Rand) float64 {
		return []float64{0, math.Copysign(0, -1), 8, math.Inf(1), canonical(math.NaN())}[r.IntN(5)]
	},
}

func same(a, b []Sample) bool {
	return slices.EqualFunc(a, b, func(a, b Sample) bool {
		return a.Time == b.Time && math.Float64bits(a.Value) == math.Float64bits(b.Value)
	})
}

func read(s *Series, q Query) (all []Sample) {
	new(Reader).Samples(View{Series: s}, &q, func(samples []Sample) bool {
		all = append(all, samples...)
		return true
	})
	return all
}

func readAll(s *Series) []Sample { return read(s, Query{To: math.MaxUint64}) }

// A model is a series' values by time.
type model map[uint64]float64

func (m model) read(q Query) (all []Sample) {
	for _, time := range slices.Sorted(maps.Keys(m)) {
		if v := m[time]; q.From <= time && time <= q.To && (q.Times == nil || slices.Contains(q.Times, time)) && (!q.ByValue || q.Least <= v && v <= q.Most) {
			all = append(all, Sample{time, v})
		}
	}
	if q.Reverse {
		slices.Reverse(all)
	}
	return all
}

// reloaded passes a series through its images.
func reloaded(t *testing.T, s *Series) *Series {
	loaded := newSeries(s.Options)
	for im := range s.Images {
		if err := loaded.Load(im); err != nil {
			t.Fatal(err)
		}
	}
	return loaded
}

func checkAgainst(t *testing.T, s *Series, m model) {
	t.Helper()
	want := m.read(Query{To: math.MaxUint64})
	if !same(readAll(s), want) || s.Len() != len(want) || len(want) > 0 && !same([]Sample{s.Last()}, want[len(want)-1:]) {
		t.Fatalf("it has %d samples up to %v, and the model %d, or they differ", s.Len(), s.Last(), len(want))
	}
	bytes, bits := 0, 0
	for c := range s.chunks {
		bytes += c.footprint() + 8
	}
	for im := range s.Images {
		bits = im.End.Bits
	}
	if bytes != s.closed.bytes+s.open.footprint()+8 || !s.Uncompressed && bits != s.gauge.Bits {
		t.Fatalf("it counts %d bytes of %d, and %d bits of %d", s.closed.bytes, bytes, s.gauge.Bits, bits)
	}
	if loaded := reloaded(t, s); !same(readAll(loaded), want) || loaded.ChunkCount() != s.ChunkCount() {
		t.Fatal("its images differ")
	}
}

func TestSeriesMatchesAMap(t *testing.T) {
	for seed := range uint64(42) {
		r := rand.New(rand.NewPCG(seed, 0))
		s, m := newSeries(Options{ChunkSize: []int{48, 256, 4096}[seed%3], Uncompressed: seed%2 == 0}), model{}
		frozen := map[*Series]model{}
		value, gaps, now := valueStyles[seed%7], []uint64{1, 3, 1 << 40}[r.IntN(3)], uint64(0)
		past := func() uint64 { return now - r.Uint64N(1+r.Uint64N(now+1)) }
		for step := range 2500 {
			switch n := r.IntN(100); {
			case n < 95:
				sample := Sample{past(), value(r)}
				if n < 75 {
					now += r.Uint64N(1+gaps)*uint64(r.IntN(9)/8) + uint64(min(n, 3))
					sample.Time = now
				}
				if old, had := m[sample.Time]; !had || !math.IsNaN(sample.Value) || math.IsNaN(old) {
					m[sample.Time] = sample.Value
				}
				s.Put(sample, KeepLast)
			case n < 96:
				q := Query{From: past()}
				q.To = q.From + r.Uint64N(1+now/20)
				gone := m.read(q)
				if got := s.Delete(q.From, q.To); got != len(gone) {
					t.Fatalf("seed %d, step %d: %d were deleted, want %d", seed, step, got, len(gone))
				}
				for _, sample := range gone {
					delete(m, sample.Time)
				}
			case n < 97 && step%4 == 0:
				frozen[s] = maps.Clone(m)
				s.Fork().(*Series).Put(Sample{now + 1, 1}, KeepLast) // a sibling
				s = s.Fork().(*Series)
			case n < 98:
				q := Query{From: past(), To: past(), Reverse: r.IntN(2) == 0, ByValue: r.IntN(4) == 0, Least: 0, Most: 20}
				if r.IntN(3) == 0 {
					q.Times = slices.Compact(slices.Sorted(slices.Values([]uint64{past(), past(), past(), now, q.From, q.To})))
				}
				if !same(read(s, q), m.read(q)) {
					t.Fatalf("seed %d, step %d: %+v differs", seed, step, q)
				}
			}
		}
		frozen[s] = m
		for s, m := range frozen {
			checkAgainst(t, s, m)
		}
	}
}

func TestRetentionTrimsByTheChunk(t *testing.T) {
	s := newSeries(Options{ChunkSize: 160, Uncompressed: true, Retention: 95})
	for time := range uint64(5000) {
		s.Put(Sample{time, 1}, Block)
	}
	count, first := new(Reader).Retained(s)
	if count != 96 || first != 4904 || len(readAll(s)) != 96 || s.Len() != 110 || s.ChunkCount() != 11 {
		t.Errorf("%d of %d samples are kept, from %d, in %d chunks", count, s.Len(), first, s.ChunkCount())
	}
}

func filled(o Options, n int) *Series {
	s, r := newSeries(o), rand.New(rand.NewPCG(1, 1))
	for i := range uint64(n) {
		s.Put(Sample{1000 * i, valueStyles[0](r)}, Block)
	}
	return s
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAChangeToAForkCostsByTheChunk(t *testing.T) {
	s := filled(Options{ChunkSize: 4096}, 500_000)
	got := allocated(func() {
		f := s.Fork().(*Series)
		f.Put(Sample{200_000_500, 1}, Block)
		f.Delete(300_000_000, 300_100_000)
		f.Put(Sample{1 << 40, 1}, Block)
	})
	if got > 30_000 || s.Size() < 500_000 {
		t.Errorf("it allocated %d bytes, of a series of %d", got, s.Size())
	}
}

func BenchmarkLateSample(b *testing.B) {
	for name, uncompressed := range map[string]bool{"compressed": false, "uncompressed": true} {
		b.Run(name, func(b *testing.B) {
			s, r := filled(Options{ChunkSize: 4096, Uncompressed: uncompressed}, 4000), rand.New(rand.NewPCG(1, 1))
			for b.Loop() {
				s.Put(Sample{100 * r.Uint64N(40_000), valueStyles[0](r)}, KeepLast)
			}
		})
	}
}

type discard struct{}

func (discard) Row(uint64, []float64) bool { return true }
func (discard) Expect(uint64) bool         { return true }

func BenchmarkAggregate(b *testing.B) {
	for _, a := range []Aggregator{Avg, Max, TWA} {
		b.Run(a.String(), func(b *testing.B) {
			s, reader := filled(Options{ChunkSize: 4096}, 4000), new(Reader)
			for q := (Query{To: 1 << 40, Aggregators: []Aggregator{a}, Buckets: Buckets{Duration: 100_000}}); b.Loop(); {
				reader.Aggregate(View{Series: s}, &q, discard{})
			}
		})
	}
}
