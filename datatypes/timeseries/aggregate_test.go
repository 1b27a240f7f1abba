package timeseries

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// collected is Rows that keeps the first value of each.
type collected []Sample

func (c *collected) Expect(uint64) bool { return true }

func (c *collected) Row(time uint64, values []float64) bool {
	*c = append(*c, Sample{time, values[0]})
	return true
}

// plainAggregate goes by the textbook.
func plainAggregate(a Aggregator, values []float64) float64 {
	n, sum, spread := float64(len(values)), 0.0, 0.0
	for _, v := range values {
		sum += v
	}
	for _, v := range values {
		spread += (v - sum/n) * (v - sum/n)
	}
	return map[Aggregator]float64{
		Min: slices.Min(values), Max: slices.Max(values), Range: slices.Max(values) - slices.Min(values), Sum: sum, Avg: sum / n,
		Count: n, CountAll: n, First: values[0], Last: values[len(values)-1],
		VarP: spread / n, StdP: math.Sqrt(spread / n), VarS: spread / max(n-1, 1), StdS: math.Sqrt(spread / max(n-1, 1)),
	}[a]
}

func near(a, b []Sample) bool {
	return slices.EqualFunc(a, b, func(a, b Sample) bool { return a.Time == b.Time && math.Abs(a.Value-b.Value) < 1e-6 })
}

// A rule that follows a series as it grows, and a query afterwards, must both give the textbook's buckets.
func TestBucketsMatchTheTextbook(t *testing.T) {
	for seed := range uint64(90) {
		r := rand.New(rand.NewPCG(seed, 0))
		a, buckets := Min+Aggregator(seed%15), Buckets{1 + r.Uint64N(500), r.Uint64N(900)}
		if a == CountNaN {
			continue
		}
		s, rule := newSeries(Options{ChunkSize: 2048}), NewRule("", a, buckets)
		var compacted, want []Sample
		var values []float64
		for time := uint64(1000); time < 6000; time += 1 + r.Uint64N(9) {
			sample, start := Sample{time, float64(r.IntN(50))}, time-(time+900*buckets.Duration-buckets.Alignment)%buckets.Duration
			s.Put(sample, Block)
			if closed, ok := rule.Advance(sample); ok {
				compacted = append(compacted, closed)
			}
			if len(want) == 0 || want[len(want)-1].Time != start {
				want, values = append(want, Sample{Time: start}), nil
			}
			values = append(values, sample.Value)
			want[len(want)-1].Value = plainAggregate(a, values)
		}
		latest, _ := rule.Latest()
		var got collected
		new(Reader).Aggregate(View{Series: s}, &Query{To: math.MaxInt64, Aggregators: []Aggregator{a}, Buckets: buckets}, &got)
		if !near(got, append(compacted, latest)) || a != TWA && !near(got, want) {
			t.Errorf("seed %d: the buckets of %v differ", seed, a)
		}
	}
}

// The time-weighted average of a straight line is its height in the middle, with samples or without.
func TestTimeWeightedAverageOfALine(t *testing.T) {
	s := newSeries(Options{ChunkSize: 48})
	for _, time := range []uint64{3, 11, 12, 19, 64, 65, 99, 140} {
		s.Put(Sample{time, 2 * float64(time)}, Block)
	}
	for _, reverse := range []bool{false, true} {
		var got, want collected
		new(Reader).Aggregate(View{Series: s}, &Query{From: 10, To: 129, Reverse: reverse, Aggregators: []Aggregator{TWA}, Buckets: Buckets{Duration: 10}, Empty: true}, &got)
		for start := uint64(10); start < 130; start += 10 {
			want = append(want, Sample{start, float64(start + min(start+10, 129))})
		}
		if reverse {
			slices.Reverse(want)
		}
		if !near(got, want) {
			t.Errorf("got %v", got)
		}
	}
}

func TestIndexMatchesAScan(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var x Index
	labelled := make([]Labels, 90)
	word := func() string { return string(rune('a' + r.IntN(4))) }
	for step := range 4000 {
		var labels []byte
		for range r.IntN(4) {
			labels = AppendLabel(labels, []byte(word()), []byte(word()))
		}
		i := r.IntN(len(labelled))
		labelled[i] = Labels(labels)
		x.Set(fmt.Appendf(nil, "%02d", i), labelled[i])

		matchers := []Matcher{
			{Label: word(), Values: []string{word()}, AnyValue: r.IntN(3) == 0, Negated: r.IntN(2) == 0},
			{Label: word(), Values: slices.Compact(slices.Sorted(slices.Values([]string{word(), word()})))},
		}
		var want []string
		for i, labels := range labelled {
			picks := func(m Matcher) (has bool) {
				for name, value := range labels.All {
					has = has || name == m.Label && (m.AnyValue || slices.Contains(m.Values, value))
				}
				return has != m.Negated
			}
			if picks(matchers[0]) && picks(matchers[1]) {
				want = append(want, fmt.Sprintf("%02d", i))
			}
		}
		if got := x.Find(nil, matchers); !slices.Equal(got, want) {
			t.Fatalf("step %d, %v: got %v, want %v", step, matchers, got, want)
		}
	}
	for _, p := range x.postings {
		if len(p.members) > 2*p.live+1 {
			t.Errorf("a posting of %d keys holds %d", p.live, len(p.members))
		}
	}
}
