package tdigest

// A digest of two centroids or more is a curve between values and ranks, made of pieces: a tail from Min, a gap between
// every two means, and a tail from Max. A centroid's weight lies half in the piece on either side, and is spread evenly
// there, unless it is a single observation, which is exact. Each piece can be read in both directions.
//
// Replies show every bit, so the order of the arithmetic matters. Products are wrapped in float64() so that they are never fused.

import "iter"

func (c Centroid) half() float64 { return float64(c.Weight) / 2 }

// exactHalf is the part of c's weight, on either side, that is not spread out.
func (c Centroid) exactHalf() float64 {
	if c.Weight == 1 {
		return 0.5
	}
	return 0
}

// A tail runs from the least or the greatest observation to the nearest mean. Its depths are weights counted from that edge.
type tail struct {
	edge    float64
	inwards float64 // 1 from Min, and -1 from Max
	nearest Centroid
}

func (d *Digest) tails() (low, high tail) {
	return tail{d.Min, 1, d.centroids[0]}, tail{d.Max, -1, d.centroids[d.merged-1]}
}

func (t tail) distance(x float64) float64 { return float64(t.inwards*x) - float64(t.inwards*t.edge) }

// spread is the tail's weight, less the observation at its edge.
func (t tail) spread() float64 { return t.nearest.half() - 1 }

func (t tail) valueAt(depth float64) float64 {
	return t.edge + float64(t.inwards*float64((depth-1)/t.spread()*t.distance(t.nearest.Mean)))
}

func (t tail) depthOf(x float64) float64 {
	if t.distance(x) == 0 {
		return 0.5
	}
	return 1 + float64(t.distance(x)/t.distance(t.nearest.Mean)*t.spread())
}

// A gap runs from one centroid's mean to the next's.
type gap struct {
	lower, upper Centroid
	before       float64 // the weight of the centroids before lower
	from, to     float64 // the ranks of the two means
}

func (d *Digest) gaps() iter.Seq2[int, gap] {
	return func(yield func(int, gap) bool) {
		c := d.Merged()
		g := gap{upper: c[0], to: c[0].half()}
		for i, next := range c[1:] {
			g = gap{lower: g.upper, upper: next, before: g.before + float64(g.lower.Weight), from: g.to}
			if g.to = g.from + g.weight(); !yield(i, g) {
				return
			}
		}
	}
}

func (g gap) weight() float64 { return (float64(g.lower.Weight) + float64(g.upper.Weight)) / 2 }

func (g gap) valueAt(rank float64) float64 {
	passed, left := rank-g.from-g.lower.exactHalf(), g.to-rank-g.upper.exactHalf()
	if passed < 0 {
		return g.lower.Mean
	} else if left <= 0 {
		return g.upper.Mean
	}
	return g.confine((float64(g.lower.Mean*left) + float64(g.upper.Mean*passed)) / (left + passed))
}

// confine undoes any rounding that took x out of the gap. Means near the largest double can come to NaN, and so lose their order.
func (g gap) confine(x float64) float64 {
	least, most := g.upper.Mean, g.lower.Mean
	if most <= least {
		least, most = most, least
	}
	if !(x < most) {
		x = most
	}
	if least > x {
		return least
	}
	return x
}

func (g gap) rankOf(x float64) float64 {
	spread := g.weight() - g.lower.exactHalf() - g.upper.exactHalf()
	return g.before + g.lower.half() + g.lower.exactHalf() + float64(spread*(x-g.lower.Mean))/(g.upper.Mean-g.lower.Mean)
}

// valueAt reads the curve at a rank.
func (d *Digest) valueAt(rank float64) float64 {
	total := float64(d.MergedWeight)
	switch low, high := d.tails(); {
	case low.nearest.Weight > 1 && rank < low.nearest.half():
		return low.valueAt(rank)
	case rank > total-1:
		return d.Max
	case high.nearest.Weight > 1 && total-rank <= high.nearest.half():
		return high.valueAt(total - rank)
	}
	for _, g := range d.gaps() {
		if !(g.to <= rank) {
			return g.valueAt(rank)
		}
	}
	return d.Max // only rounding leaves a rank beyond the last mean here
}

// fractionBelow reads the curve at a value from Min to Max.
func (d *Digest) fractionBelow(x float64) float64 {
	total := float64(d.MergedWeight)
	if low, high := d.tails(); x < low.nearest.Mean {
		return low.depthOf(x) / total
	} else if x > high.nearest.Mean {
		return 1 - high.depthOf(x)/total
	}
	for i, g := range d.gaps() {
		if g.lower.Mean == x {
			return (g.before + tiedWeight(d.Merged()[i:])/2) / total
		} else if g.lower.Mean < x && x < g.upper.Mean {
			return g.rankOf(x) / total
		}
	}
	return 1 - 0.5/total
}

// tiedWeight is that of the first centroid and of those next to it that have its mean.
func tiedWeight(c []Centroid) (weight float64) {
	for i := 0; i < len(c) && c[i].Mean == c[0].Mean; i++ {
		weight += float64(c[i].Weight)
	}
	return weight
}
