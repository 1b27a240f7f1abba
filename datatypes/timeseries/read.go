package timeseries

import (
	"math"
	"slices"
)

// A Query says which samples of a series to read, and how to aggregate them.
type Query struct {
	From, To uint64
	Reverse  bool
	// Times, unless it is empty, lists the only times to read, in order.
	Times []uint64
	// ByValue limits the samples to those from Least to Most.
	ByValue     bool
	Least, Most float64

	Aggregators []Aggregator // at most MaxAggregators
	Buckets
	Offset uint64 // from the start of a bucket to the time that it is reported at
	Empty  bool   // empty buckets are reported too
}

// MaxAggregators is the most that one query may have.
const MaxAggregators = 16

// A View is a series to be read, and perhaps after its samples the bucket that its source still has open.
type View struct {
	*Series
	Latest    Sample
	HasLatest bool
}

// A Reader is the memory in which queries run, one at a time. Its zero value is ready.
type Reader struct {
	main, side cursor
	query      *Query
	view       View
	times      []uint64 // of the query's, those still to be read
	latest     bool     // the view's is still to be read
	aggregation
}

func (r *Reader) close() {
	r.main.close()
	r.side.close()
	r.query, r.view, r.times, r.rows = nil, View{}, nil, nil
}

// Samples yields the samples that q picks, some at a time, each valid until the next.
func (r *Reader) Samples(v View, q *Query, yield func([]Sample) bool) {
	defer r.close()
	r.open(v, q)
	for samples := r.next(); len(samples) > 0 && yield(samples); samples = r.next() {
	}
}

func (r *Reader) open(v View, q *Query) {
	from := max(q.From, v.Horizon())
	r.query, r.view, r.times = q, v, q.Times
	r.latest = v.HasLatest && from <= v.Latest.Time && v.Latest.Time <= q.To && q.To > v.Last().Time
	if r.main.open(v.Series, from, q.To, q.Reverse); len(q.Times) > 0 {
		r.main.chunk = nil // each time is sought in turn
	}
}

// next returns the next samples that pass the filters, or none at the end.
func (r *Reader) next() []Sample {
	for q := r.query; ; {
		samples := r.unfiltered()
		if len(samples) == 0 || !q.ByValue {
			return samples
		}
		kept := samples[:0]
		for _, s := range samples {
			if q.Least <= s.Value && s.Value <= q.Most {
				kept = append(kept, s)
			}
		}
		if len(kept) > 0 {
			return kept
		}
	}
}

func (r *Reader) unfiltered() (samples []Sample) {
	q := r.query
	if !r.latest || !q.Reverse {
		if samples = r.main.next(); len(q.Times) > 0 {
			samples = r.listed()
		}
	}
	if len(samples) > 0 || !r.latest {
		return samples
	}
	r.latest = false
	if _, listed := slices.BinarySearch(q.Times, r.view.Latest.Time); !listed && len(q.Times) > 0 {
		return r.unfiltered()
	}
	return append(r.main.room[:0], r.view.Latest)
}

// listed returns the next samples that are at the query's Times. It decodes only the blocks that may have one.
func (r *Reader) listed() []Sample {
	q := r.query
	defer func() { r.main.chunk = nil }()
	for len(r.times) > 0 {
		r.main.open(r.view.Series, max(q.From, r.view.Horizon(), r.times[0]), min(q.To, r.times[len(r.times)-1]), q.Reverse)
		samples := r.main.next()
		if len(samples) == 0 {
			break
		}
		reached, kept := samples[len(samples)-1].Time, samples[:0]
		for _, s := range samples {
			if _, listed := slices.BinarySearch(r.times, s.Time); listed {
				kept = append(kept, s)
			}
		}
		if i, listed := slices.BinarySearch(r.times, reached); q.Reverse {
			r.times = r.times[:i]
		} else if r.times = r.times[i:]; listed {
			r.times = r.times[1:]
		}
		if len(kept) > 0 {
			return kept
		}
	}
	r.times = nil
	return nil
}

// Retained returns how many samples retention keeps, and the time of the first. It costs by the chunks that are yet to be trimmed.
func (r *Reader) Retained(s *Series) (count int, first uint64) {
	if s.count == 0 {
		return 0, 0
	}
	defer r.close()
	horizon, count := s.Horizon(), s.count
	c := s.chunkAt(0)
	for ; c.last < horizon; c = s.chunkAfter(c) {
		count -= c.count
	}
	if c.first >= horizon {
		return count, c.first
	}
	first = math.MaxUint64
	c.runs(&r.main.room, func(samples []Sample) {
		expired := search(samples, horizon)
		if count -= expired; expired < len(samples) {
			first = min(first, samples[expired].Time)
		}
	})
	return count, first
}
