package tdigest

import "math"

// Quantile estimates the value below which a fraction q of the observations lie. It is NaN if there are none.
func (d *Digest) Quantile(q float64) float64 {
	switch d.merged {
	case 0:
		return math.NaN()
	case 1:
		return d.centroids[0].Mean
	}
	return d.valueAt(float64(q * float64(d.MergedWeight)))
}

// ByRank is Quantile for the fraction that is rank observations, but is never below Min.
func (d *Digest) ByRank(rank float64) float64 {
	total := float64(d.MergedWeight)
	if d.merged > 1 && rank/total*total < 1 {
		return d.Min
	}
	return d.Quantile(rank / total)
}

// CDF estimates the fraction of the observations that are below x, with half of those equal to it.
// It is NaN if there are none.
func (d *Digest) CDF(x float64) float64 {
	switch {
	case d.merged == 0:
		return math.NaN()
	case x < d.Min:
		return 0
	case x > d.Max:
		return 1
	case d.merged > 1:
		return d.fractionBelow(x)
	case d.Min == d.Max:
		return 0.5
	}
	return (x - d.Min) / (d.Max - d.Min)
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
