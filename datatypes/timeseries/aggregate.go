package timeseries

import (
	"math"
	"math/big"
)

// An Aggregator sums up the samples of a bucket. Files hold these numbers.
type Aggregator uint8

// The aggregators. Only CountNaN and CountAll heed a sample that is NaN.
const (
	Min Aggregator = iota + 1
	Max
	Sum
	Avg
	Count
	First
	Last
	Range
	StdP
	StdS
	VarP
	VarS
	TWA // the time-weighted average
	CountNaN
	CountAll
	EndOfAggregators
)

// String is the aggregator's name in lower case.
func (a Aggregator) String() string {
	return [...]string{"none", "min", "max", "sum", "avg", "count", "first", "last", "range", "std.p", "std.s", "var.p", "var.s", "twa", "countnan", "countall"}[a]
}

// divides reports whether a divides by the number of samples, and so has no value for none.
func (a Aggregator) divides() bool { return a == Avg || StdP <= a && a <= VarS }

// An Accumulator is an aggregator part of the way through a bucket. Files hold the fields that its aggregator uses.
type Accumulator struct {
	Aggregator Aggregator
	Fed        bool // the bucket has had a sample that the aggregator heeds
	Overflowed bool // Avg's Value has become the mean so far, since the sum grew too large
	// Value is the sum, the count, or the first or last value.
	Value    float64
	Count    uint64
	Squares  float64
	Min, Max float64
	Curve    Curve
}

// NewAccumulator returns an accumulator that has had no sample.
func NewAccumulator(a Aggregator) Accumulator {
	acc := Accumulator{Aggregator: a}
	if acc.reset(); a == Last {
		acc.Value = canonical(math.NaN())
	}
	return acc
}

// reset begins a bucket. Last carries its value into one that is empty.
func (a *Accumulator) reset() {
	if a.Aggregator != Last {
		a.Value = 0
	}
	a.Fed, a.Overflowed, a.Count, a.Squares, a.Min, a.Max = false, false, 0, 0, math.MaxFloat64, -math.MaxFloat64
	a.Curve.reset()
}

// add takes some samples, in the order in which they are read.
func (a *Accumulator) add(samples []Sample) {
	before := a.Count
	switch a.Aggregator {
	case Sum, Avg:
		a.addToSum(samples)
	case Min, Max, Range:
		least, most, count := a.Min, a.Max, a.Count+uint64(len(samples))
		for _, s := range samples {
			switch v := s.Value; {
			case least <= v && v <= most: // nearly all
			case math.IsNaN(v):
				count--
			default:
				if v < least {
					least = v
				}
				if v > most {
					most = v
				}
			}
		}
		if a.Count = count; a.Aggregator != Max {
			a.Min = least
		}
		if a.Aggregator != Min {
			a.Max = most
		}
	case StdP, StdS, VarP, VarS:
		sum, squares, count := a.Value, a.Squares, a.Count
		for _, s := range samples {
			if !math.IsNaN(s.Value) {
				sum, squares, count = sum+s.Value, squares+float64(s.Value*s.Value), count+1
			}
		}
		a.Value, a.Squares, a.Count = sum, squares, count
	case Count, CountNaN, CountAll:
		nans := 0
		for _, s := range samples {
			if math.IsNaN(s.Value) {
				nans++
			}
		}
		n := len(samples)
		switch a.Aggregator {
		case Count:
			n -= nans
		case CountNaN:
			n = nans
		}
		a.Value, a.Count = a.Value+float64(n), a.Count+uint64(n)
	default:
		a.addEach(samples)
	}
	a.Fed = a.Fed || a.Count != before
}

func (a *Accumulator) addToSum(samples []Sample) {
	sum := a.Value
	for _, s := range samples {
		sum += s.Value
	}
	if math.Abs(sum) <= math.MaxFloat64/2 && !a.Overflowed {
		a.Value, a.Count = sum, a.Count+uint64(len(samples))
	} else {
		a.addEach(samples) // there was a NaN, or perhaps an overflow
	}
}

func (a *Accumulator) addEach(samples []Sample) {
	for _, s := range samples {
		if !math.IsNaN(s.Value) {
			a.take(s)
		}
	}
}

// take adds one sample, whether or not the aggregator should heed it.
func (a *Accumulator) take(s Sample) {
	switch a.Count++; a.Aggregator {
	case TWA:
		a.Curve.add(s)
	case Avg:
		a.addToMean(s.Value)
	case Sum:
		a.Value += s.Value
	case StdP, StdS, VarP, VarS:
		a.Value, a.Squares = a.Value+s.Value, a.Squares+float64(s.Value*s.Value)
	case Count, CountNaN, CountAll:
		a.Value++
	case Min, Max, Range:
		if a.Aggregator != Max && s.Value < a.Min {
			a.Min = s.Value
		}
		if a.Aggregator != Min && s.Value > a.Max {
			a.Max = s.Value
		}
	case First, Last:
		if a.Count == 1 || a.Aggregator == Last {
			a.Value = s.Value
		}
	}
}

// addToMean takes a value that Count already includes.
func (a *Accumulator) addToMean(v float64) {
	sum := a.Value + v
	if !a.Overflowed && ((a.Value < 0) != (v < 0) || math.Abs(a.Value) <= math.MaxFloat64-math.Abs(v)) {
		a.Value = sum
		return
	}
	if !(math.Abs(a.Value) <= math.MaxFloat64 && math.Abs(v) <= math.MaxFloat64) {
		a.Value = sum
		return
	}
	// Redis goes on in x86's long doubles.
	long := func(f float64) *big.Float { return new(big.Float).SetPrec(64).SetFloat64(f) }
	n := float64(max(a.Count, 1))
	mean, share := long(a.Value), long(v)
	if mean.Quo(mean, long(n)); a.Overflowed {
		mean.Mul(mean, long(n-1))
	}
	a.Value, _ = mean.Add(mean, share.Quo(share, long(n))).Float64()
	a.Overflowed = true
}

// result is the aggregate of the samples so far.
func (a *Accumulator) result() float64 {
	switch a.Aggregator {
	case Min:
		return a.Min
	case Max:
		return a.Max
	case Range:
		return a.Max - a.Min
	case Avg:
		if a.Overflowed || a.Count == 0 {
			return a.Value
		}
		return a.Value / float64(a.Count)
	case VarP, VarS:
		return a.variance()
	case StdP, StdS:
		return math.Sqrt(a.variance())
	case TWA:
		return a.Curve.mean()
	}
	return a.Value
}

// variance rounds at the same steps as Redis.
func (a *Accumulator) variance() float64 {
	ofSample := a.Aggregator == VarS || a.Aggregator == StdS
	if a.Count == 0 || a.Count == 1 && ofSample {
		return 0
	}
	n := float64(a.Count)
	mean := a.Value / n
	v := (a.Squares - float64(2*a.Value*a.Value)/n + float64(float64(mean*mean)*n)) / n
	if ofSample {
		return float64(v*n) / (n - 1)
	}
	return v
}

// resultOfNothing is what stands for a bucket that has not Fed the accumulator. TWA's depends on the samples around it.
func (a *Accumulator) resultOfNothing() float64 {
	switch a.Aggregator {
	case Sum, Count, CountNaN, CountAll:
		return 0
	case Last:
		return a.Value
	}
	return math.NaN()
}

// Buckets divide time into spans of Duration, one of which starts at Alignment.
type Buckets struct{ Duration, Alignment uint64 }

// Around returns the bucket that a time is in, which ends before end. One that would start before time 0 is cut short.
func (b Buckets) Around(time uint64) (start, end uint64) {
	into := (time%b.Duration + b.Duration - b.Alignment%b.Duration) % b.Duration
	if end = time + (b.Duration - into); end < time {
		end = math.MaxUint64
	}
	return time - min(into, time), end
}

// Start returns the start of the bucket that a time is in.
func (b Buckets) Start(time uint64) uint64 {
	start, _ := b.Around(time)
	return start
}
