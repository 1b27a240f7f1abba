package timeseries

import "math"

// A Rule compacts a series into another: each bucket becomes a sample there, once a later one has begun.
type Rule struct {
	Destination string
	Buckets
	// Open is the start of the bucket that the accumulator is in, or NoBucket.
	Open uint64
	Accumulator
}

// NoBucket is Open until a rule has had a sample.
const NoBucket = math.MaxUint64

// NewRule returns a rule that has had no sample.
func NewRule(destination string, a Aggregator, b Buckets) Rule {
	return Rule{Destination: destination, Buckets: b, Open: NoBucket, Accumulator: NewAccumulator(a)}
}

// RuleTo returns the index of the rule with a destination, or -1.
func (s *Series) RuleTo(destination string) int {
	for i := range s.Rules {
		if s.Rules[i].Destination == destination {
			return i
		}
	}
	return -1
}

// Latest returns the bucket that is open, as far as it has come.
func (r *Rule) Latest() (Sample, bool) { return Sample{r.Open, r.result()}, r.Open != NoBucket }

// Advance takes a sample that follows all the others. If that closes a bucket which has a value, it returns that.
func (r *Rule) Advance(s Sample) (closed Sample, ok bool) {
	start, end := r.Around(s.Time)
	if r.Open == NoBucket {
		r.Open = start
		r.Curve.bound(start, end)
	} else if start > r.Open {
		ok = r.Fed && (r.Count > 0 || !r.Aggregator.divides())
		previous := r.Curve.Previous
		if r.Aggregator == TWA && !math.IsNaN(s.Value) {
			r.Curve.leadOut(s)
		}
		closed = Sample{r.Open, r.result()}
		r.reset()
		r.Open = start
		if r.Curve.bound(start, end); ok && !math.IsNaN(previous.Value) {
			r.Curve.leadIn(previous)
		}
	}
	r.add([]Sample{s})
	return closed, ok
}

// Revise follows a change to the samples of source at a time that is not after its last.
// If that is in a closed bucket, it returns the bucket's new value.
func (r *Rule) Revise(reader *Reader, source *Series, time uint64) (revised Sample, ok bool) {
	start, end := r.Around(time)
	if end > source.end() {
		r.refill(reader, source, time)
		return Sample{}, false
	}
	acc, empty := reader.summarize(source, r.Aggregator, start, end)
	return Sample{start, acc.result()}, !empty
}

// refill works out afresh the bucket that a time is in, as the open one. As in Redis, Fed is left as it was.
func (r *Rule) refill(reader *Reader, source *Series, time uint64) (empty bool) {
	fed := r.Fed
	start, end := r.Around(time)
	r.Accumulator, empty = reader.summarize(source, r.Aggregator, start, end)
	r.Fed = fed
	return empty
}

// Retract follows the deletion of the samples of source from one time to another, and reports whether it has changed destination.
// last is the time of the last sample that source had before.
func (r *Rule) Retract(reader *Reader, source, destination *Series, from, to, last uint64) (changed bool) {
	open, first, final := r.Start(last), r.Start(from), r.Start(to)
	survives := func(bucket uint64) bool {
		start, end := r.Around(bucket)
		acc, empty := reader.summarize(source, r.Aggregator, start, end)
		if !empty && start < open {
			destination.Backfill(Sample{start, acc.result()})
			changed = true
		}
		return !empty
	}
	firstSurvives, finalSurvives := survives(first), survives(final)
	if firstSurvives {
		first++
	}
	if !finalSurvives {
		changed = destination.Delete(first, final) > 0 || changed
	} else if final > 0 {
		changed = destination.Delete(first, final-1) > 0 || changed
	}
	switch {
	case max(from, to) < open:
		return changed
	case source.count > 0 && source.end() >= open:
		r.refill(reader, source, open)
		return changed
	}
	// The open bucket is gone, so the last closed one opens again.
	r.Open = destination.end()
	changed = destination.Delete(r.Open, r.Open) > 0 || changed
	if empty := r.refill(reader, source, r.Open); empty {
		r.Open = NoBucket
	}
	return changed
}

// summarize accumulates one bucket afresh, and reports whether it has no sample at all. Here Redis does not ask
// the aggregator which samples it heeds: all count, NaN or not.
func (r *Reader) summarize(s *Series, a Aggregator, start, end uint64) (acc Accumulator, empty bool) {
	defer r.close()
	var room [1]Sample
	acc, empty = NewAccumulator(a), true
	if a == TWA {
		acc.Curve.bound(start, end)
		for _, previous := range r.side.before(s, start).nearest(room[:], true) {
			acc.Curve.leadIn(previous)
		}
	}
	r.main.open(s, max(start, s.Horizon()), end-1, false)
	for samples := r.main.next(); len(samples) > 0; samples = r.main.next() {
		for _, sample := range samples {
			acc.take(sample)
		}
		empty = false
	}
	if a == TWA {
		for _, next := range r.side.onwards(s, end).nearest(room[:], true) {
			acc.Curve.leadOut(next)
		}
	}
	return acc, empty
}
