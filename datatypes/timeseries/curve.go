package timeseries

import "math"

// A Curve is the time-weighted average part of the way through a bucket: the area under the straight lines that join the samples.
// It reaches an edge of the bucket only if it is told of a sample beyond that edge.
//
// Times are subtracted without a sign, and each step is rounded, as in Redis.
type Curve struct {
	Area       float64
	Previous   Sample // the last that was added, or else the one that was led in with
	Start, End uint64 // the edges of the bucket, in the order of reading
	From, To   uint64 // what Area spans
	Count      uint64
	LedIn      bool
	reverse    bool
}

func (c *Curve) reset() { *c = Curve{reverse: c.reverse} }

// bound sets the edges of the bucket.
func (c *Curve) bound(start, end uint64) {
	if c.Start, c.End = start, end; c.reverse {
		c.Start, c.End = end, start
	}
}

// leadIn takes the sample that is read before the bucket.
func (c *Curve) leadIn(s Sample) { c.Previous, c.LedIn = s, true }

func (c *Curve) add(s Sample) {
	switch {
	case c.Count > 0:
		c.Area += trapezoid(c.Previous, s, c.reverse)
	case c.LedIn:
		c.Area += trapezoid(c.crossing(s, c.Start), s, c.reverse)
		c.From = c.Start
	default:
		c.From = s.Time
	}
	c.Previous, c.To = s, s.Time
	c.Count++
}

// leadOut takes the sample that is read after the bucket.
func (c *Curve) leadOut(s Sample) {
	c.Area += trapezoid(c.Previous, c.crossing(s, c.End), c.reverse)
	c.To = c.End
}

// crossing is the point at which the line from Previous to s meets an edge.
func (c *Curve) crossing(s Sample, edge uint64) Sample {
	if c.reverse {
		return Sample{edge, interpolate(s, c.Previous, edge)}
	}
	return Sample{edge, interpolate(c.Previous, s, edge)}
}

func (c *Curve) mean() float64 {
	if c.From == c.To {
		return c.Previous.Value
	}
	return c.Area / float64(max(c.From, c.To)-min(c.From, c.To))
}

// interpolate returns the value at a time on the line from an earlier sample to a later one.
func interpolate(a, b Sample, time uint64) float64 {
	return a.Value + float64(float64(time-a.Time)*(b.Value-a.Value))/float64(b.Time-a.Time)
}

func trapezoid(a, b Sample, reverse bool) float64 {
	if reverse {
		a, b = b, a
	}
	return float64(float64((a.Value+b.Value)*float64(b.Time-a.Time)) / 2)
}

// surroundings are up to two samples on each side of a time, nearest first.
type surroundings struct{ before, after []Sample }

// estimate is the time-weighted average from start to end, where there is no sample.
// Past the end of the series, the last value holds for half of the last interval; so too before the start.
func (s surroundings) estimate(start, end uint64) float64 {
	switch {
	case len(s.before) > 0 && len(s.after) > 0:
		return (interpolate(s.before[0], s.after[0], start) + interpolate(s.before[0], s.after[0], end)) / 2
	case len(s.before) > 1 && start < s.before[0].Time+(s.before[0].Time-s.before[1].Time)/2:
		return s.before[0].Value
	case len(s.after) > 1 && end+(s.after[1].Time-s.after[0].Time)/2 > s.after[0].Time:
		return s.after[0].Value
	}
	return math.NaN()
}
