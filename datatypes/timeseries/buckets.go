package timeseries

import (
	"math"
	"slices"
)

// Rows receives the result of an aggregation. Either method returns false to end it.
type Rows interface {
	// Row takes a bucket's time, and a value for each aggregator.
	Row(time uint64, values []float64) bool
	// Expect comes before a run of empty buckets, which may be far more than any memory holds.
	Expect(rows uint64) bool
}

// aggregation is the part of a Reader that gathers samples into buckets.
type aggregation struct {
	rows         Rows
	accumulators []Accumulator
	values       []float64
	weighted     bool // some aggregator is TWA
	around       [4]Sample
}

// Aggregate gives rows the buckets of q, in its order.
//
// As in Redis, empty buckets lie only between samples that the query picks. With TWA they may also lie at the
// ends of the range, and a run of them is left out unless the series has a value on each side of its first.
func (r *Reader) Aggregate(v View, q *Query, rows Rows) {
	defer r.close()
	r.open(v, q)
	r.rows, r.accumulators, r.weighted = rows, r.accumulators[:0], slices.Contains(q.Aggregators, TWA)
	for _, a := range q.Aggregators {
		acc := NewAccumulator(a)
		acc.Curve.reverse = q.Reverse
		r.accumulators = append(r.accumulators, acc)
	}
	near, far := q.From, q.To
	if q.Reverse {
		near, far = far, near
	}
	padded := r.weighted && q.Empty && q.Start(q.From) <= q.Start(q.To)
	samples := r.next()
	if len(samples) == 0 {
		if padded {
			r.fill(near, far)
		}
		return
	}
	start, end := q.Around(samples[0].Time)
	if padded && q.Start(near) != start && !r.fill(near, r.beside(start, end, !q.Reverse)) {
		return
	}
	previous, ledIn := r.neighbour(samples[0].Time, !q.Reverse)
	for {
		r.begin(start, end, previous, ledIn)
		for len(samples) > 0 {
			n := r.countWithin(samples, start, end)
			if n == 0 {
				break
			}
			for i := range r.accumulators {
				r.accumulators[i].add(samples[:n])
			}
			if samples = samples[n:]; len(samples) == 0 {
				samples = r.next()
			}
		}
		if len(samples) == 0 {
			last, _ := r.lastWeighed() // and not a NaN after it, since a filter may hide values between the two
			next, ledOut := r.neighbour(last.Time, q.Reverse)
			if r.finish(start, end, next, ledOut) && padded {
				r.fillAfter(start+q.Offset, far)
			}
			return
		}
		if !r.finish(start, end, samples[0], !math.IsNaN(samples[0].Value)) {
			return
		}
		previous, ledIn = r.lastWeighed()
		gap := r.beside(start, end, q.Reverse)
		if start, end = r.bucketOf(samples[0].Time, end); q.Empty && q.Start(gap) != start && !r.fill(gap, r.beside(start, end, !q.Reverse)) {
			return
		}
	}
}

// bucketOf is Around, without a division for the bucket that starts at hint.
func (r *Reader) bucketOf(time, hint uint64) (start, end uint64) {
	if end = hint + r.query.Duration; hint <= time && time < end {
		return hint, end
	}
	return r.query.Around(time)
}

// countWithin counts the leading samples that have not passed a bucket. Only a view's Latest can fall short of it,
// and then joins it, as in Redis. A bucket that ends with time has the last instant too.
func (r *Reader) countWithin(samples []Sample, start, end uint64) int {
	least, most := uint64(0), uint64(math.MaxUint64)
	if r.query.Reverse {
		least = start
	} else if end < most {
		most = end - 1
	}
	if samples[len(samples)-1].Time-least > most-least {
		for i, s := range samples {
			if s.Time-least > most-least {
				return i
			}
		}
	}
	return len(samples)
}

// beside returns a time in the bucket just before or just after another.
func (*Reader) beside(start, end uint64, earlier bool) uint64 {
	if earlier {
		return start - 1
	}
	return end
}

// neighbour finds for TWA the nearest value before or after a time, whatever the query's range and filters.
func (r *Reader) neighbour(time uint64, earlier bool) (Sample, bool) {
	if !r.weighted || !earlier && time == math.MaxUint64 {
		return Sample{}, false
	}
	if earlier {
		r.side.before(r.view.Series, time)
	} else {
		r.side.onwards(r.view.Series, time+1)
	}
	found := r.side.nearest(r.around[:1], false)
	return r.around[0], len(found) > 0
}

func (r *Reader) surroundingsOf(from, to uint64) (s surroundings) {
	s.before = r.side.before(r.view.Series, from).nearest(r.around[:2], false)
	s.after = r.side.onwards(r.view.Series, to).nearest(r.around[2:], false)
	return s
}

// clip limits a bucket to the query's range.
func (r *Reader) clip(start, end uint64) (from, to uint64) {
	return max(start, r.query.From), min(end, r.query.To)
}

func (r *Reader) begin(start, end uint64, previous Sample, ledIn bool) {
	for i := range r.accumulators {
		acc := &r.accumulators[i]
		if acc.reset(); acc.Aggregator == TWA {
			if acc.Curve.bound(r.clip(start, end)); ledIn {
				acc.Curve.leadIn(previous)
			}
		}
	}
}

// lastWeighed returns the last sample that TWA took in this bucket.
func (r *Reader) lastWeighed() (Sample, bool) {
	if !r.weighted {
		return Sample{}, false
	}
	acc := &r.accumulators[slices.Index(r.query.Aggregators, TWA)]
	return acc.Curve.Previous, acc.Fed
}

// finish reports a bucket that has samples, unless no aggregator heeded them.
func (r *Reader) finish(start, end uint64, next Sample, ledOut bool) bool {
	reported := r.query.Empty
	for i := range r.accumulators {
		reported = reported || r.accumulators[i].Fed
	}
	if !reported {
		return true
	}
	r.values = r.values[:0]
	for i := range r.accumulators {
		var value float64
		switch acc := &r.accumulators[i]; {
		case acc.Fed:
			if acc.Aggregator == TWA && ledOut {
				acc.Curve.leadOut(next)
			}
			value = acc.result()
		case acc.Aggregator == TWA:
			from, to := r.clip(start, end)
			value = r.surroundingsOf(from, to).estimate(from, to)
		default:
			value = acc.resultOfNothing()
		}
		r.values = append(r.values, value)
	}
	return r.rows.Row(start+r.query.Offset, r.values)
}

// fillAfter fills from the last row to the far end of the range. Redis goes by the time that the row was reported at,
// which may be the next bucket's.
func (r *Reader) fillAfter(reported, far uint64) {
	q := r.query
	if start, end := q.Around(reported); q.Reverse && far < start || !q.Reverse && far >= end {
		r.fill(r.beside(start, end, q.Reverse), far)
	}
}

// fill reports as empty the buckets from that of one time to that of another.
func (r *Reader) fill(first, final uint64) bool {
	q := r.query
	var around surroundings
	if r.weighted {
		from := max(q.Start(first), q.From)
		around = r.surroundingsOf(from, from)
		if len(around.before) == 0 || len(around.after) == 0 {
			return true
		}
	}
	first, final = q.Start(first), q.Start(final)
	if !r.rows.Expect((max(first, final) - min(first, final)) / q.Duration) {
		return false
	}
	for time := first; ; {
		start, end := q.Around(time)
		r.values = r.values[:0]
		for i := range r.accumulators {
			value := r.accumulators[i].resultOfNothing()
			if r.accumulators[i].Aggregator == TWA {
				value = around.estimate(r.clip(start, end))
			}
			r.values = append(r.values, value)
		}
		if !r.rows.Row(start+q.Offset, r.values) {
			return false
		}
		if start == final {
			return true
		}
		time = r.beside(start, end, q.Reverse)
	}
}
