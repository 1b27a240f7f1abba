package tdigest

import "math"

// A centroid's weight is taken to lie half below its mean and half above, unless it is a single observation,
// which is exact. Between two means, and out to Min and Max, estimates are linear.

// exactHalf is the part of c's weight, on either side, that is not spread out.
func (c Centroid) exactHalf() float64 {
	if c.Weight == 1 {
		return 0.5
	}
	return 0
}

func (c Centroid) half() float64 { return float64(c.Weight) / 2 }

// between is the weight from one centroid's mean to the next's.
func between(a, b Centroid) float64 { return (float64(a.Weight) + float64(b.Weight)) / 2 }

// Quantile estimates the value below which a fraction q of the observations lie. It is NaN if there are none.
func (d *Digest) Quantile(q float64) float64 {
	c := d.Merged()
	if len(c) == 0 {
		return math.NaN()
	} else if len(c) == 1 {
		return c[0].Mean
	}
	total, first, last := float64(d.MergedWeight), c[0], c[len(c)-1]
	rank := float64(q * total)
	switch {
	case first.Weight > 1 && rank < first.half():
		return d.Min + float64((rank-1)/(first.half()-1)*(first.Mean-d.Min))
	case rank > total-1:
		return d.Max
	case last.Weight > 1 && total-rank <= last.half():
		return d.Max - float64((total-rank-1)/(last.half()-1)*(d.Max-last.Mean))
	}
	below := first.half()
	for i, left := range c[:len(c)-1] {
		right := c[i+1]
		above := below + between(left, right)
		switch {
		case above <= rank:
			below = above
		case rank-below < left.exactHalf():
			return left.Mean
		case above-rank <= right.exactHalf():
			return right.Mean
		default:
			return blend(left.Mean, above-rank-right.exactHalf(), right.Mean, rank-below-left.exactHalf())
		}
	}
	return d.Max // only rounding leaves a rank beyond the last mean here
}

// ByRank is Quantile for the fraction that is rank observations, but is never below Min.
func (d *Digest) ByRank(rank float64) float64 {
	total := float64(d.MergedWeight)
	if d.merged > 1 && rank/total*total < 1 {
		return d.Min
	}
	return d.Quantile(rank / total)
}

// blend is the weighted mean of a and b, kept between them in spite of rounding.
func blend(a, weightA, b, weightB float64) float64 {
	if !(a <= b) { // NaN too, which means near the largest double come to
		a, weightA, b, weightB = b, weightB, a, weightA
	}
	x := (float64(a*weightA) + float64(b*weightB)) / (weightA + weightB)
	if !(x < b) {
		x = b
	}
	if a > x {
		x = a
	}
	return x
}

// CDF estimates the fraction of the observations that are below x, with half of those equal to it.
// It is NaN if there are none.
func (d *Digest) CDF(x float64) float64 {
	c := d.Merged()
	switch {
	case len(c) == 0:
		return math.NaN()
	case x < d.Min:
		return 0
	case x > d.Max:
		return 1
	case len(c) == 1 && d.Max == d.Min:
		return 0.5
	case len(c) == 1:
		return (x - d.Min) / (d.Max - d.Min)
	}
	total, first, last := float64(d.MergedWeight), c[0], c[len(c)-1]
	if x < first.Mean {
		return tail(x-d.Min, first.Mean-d.Min, first) / total
	} else if x > last.Mean {
		return 1 - tail(d.Max-x, d.Max-last.Mean, last)/total
	}
	below := 0.0
	for i, left := range c[:len(c)-1] {
		if left.Mean == x {
			equal := 0.0
			for ; i < len(c) && c[i].Mean == x; i++ {
				equal += float64(c[i].Weight)
			}
			return (below + equal/2) / total
		}
		if right := c[i+1]; left.Mean < x && x < right.Mean {
			spread := between(left, right) - left.exactHalf() - right.exactHalf()
			return (below + left.half() + left.exactHalf() + float64(spread*(x-left.Mean))/(right.Mean-left.Mean)) / total
		}
		below += float64(left.Weight)
	}
	return 1 - 0.5/total
}

// tail is the weight within a distance of Min or Max, where the mean of the nearest centroid is at width.
func tail(distance, width float64, nearest Centroid) float64 {
	if distance == 0 {
		return 0.5
	}
	return 1 + float64(distance/width*(nearest.half()-1))
}

// TrimmedMean estimates the mean of the observations between two quantiles. It is NaN if there are none.
func (d *Digest) TrimmedMean(low, high float64) float64 {
	c := d.Merged()
	if len(c) == 1 {
		return c[0].Mean
	}
	total := float64(d.MergedWeight)
	from, to := math.Floor(total*low), math.Ceil(total*high)
	var below, sum, counted float64
	for i := 0; i < len(c) && (i == 0 || below < to); i++ {
		weight := float64(c[i].Weight)
		inside := min(max(0, to-below), weight-min(max(0, from-below), weight))
		below, sum, counted = below+weight, sum+float64(c[i].Mean*inside), counted+inside
	}
	return sum / counted
}
