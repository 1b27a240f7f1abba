package tdigest

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEstimatesAreNearThoseOfASortedSlice(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	d, half := New(100), New(100)
	all := make([]float64, 20_000)
	for i := range all {
		all[i] = r.ExpFloat64()
		if err := []*Digest{d, half}[i%2].Add(all[i], 1); err != nil {
			t.Fatal(err)
		}
	}
	frozen, was := d, slices.Clone(d.centroids)
	d = d.Fork().(*Digest)
	if err := d.Merge(half.AsSaved()); err != nil || !slices.Equal(frozen.centroids, was) || half.Compressed() {
		t.Fatalf("merging gives %v, or has changed a source", err)
	}
	d.Compress()
	slices.Sort(all)
	if d.Observations() != 20_000 || d.Min != all[0] || d.Max != all[len(all)-1] || d.Len() > 100 || cap(d.centroids) > d.Capacity() {
		t.Fatalf("%d centroids have %+v", d.Len(), d.Figures)
	}
	for _, q := range []float64{0.001, 0.01, 0.2, 0.5, 0.9, 0.999} {
		n := int(q * 20_000)
		tolerance, sum := 0.2*min(q, 1-q), 0.0
		if rank, _ := slices.BinarySearch(all, d.Quantile(q)); math.Abs(float64(rank)/20_000-q) > tolerance || math.Abs(d.CDF(all[n])-q) > tolerance {
			t.Errorf("quantile %v is at rank %d, and the CDF there is %v", q, rank, d.CDF(all[n]))
		}
		for _, x := range all[:n] {
			sum += x
		}
		if got, want := d.TrimmedMean(0, q), sum/float64(n); math.Abs(got-want) > 0.2*want {
			t.Errorf("the mean below %v is %v, want %v", q, got, want)
		}
	}
}

// plainSort is the quicksort whose order of equal means sortCentroids must keep.
func plainSort(c []Centroid) {
	if len(c) == 2 && c[0].Mean > c[1].Mean {
		c[0], c[1] = c[1], c[0]
	} else if last := len(c) - 1; last > 1 {
		c[last/2], c[last] = c[last], c[last/2]
		p := 0
		for i := range last {
			if c[i].Mean < c[last].Mean {
				c[p], c[i] = c[i], c[p]
				p++
			}
		}
		c[p], c[last] = c[last], c[p]
		plainSort(c[:p])
		plainSort(c[p+1:])
	}
}

func TestSortKeepsTheOrderOfTies(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for round := range 500 {
		got := make([]Centroid, r.IntN(200))
		for i := range got {
			got[i] = Centroid{float64(r.IntN(1 + round%40)), 1 + r.Int64N(20)/19*int64(i)}
		}
		want, shallow := slices.Clone(got), slices.Clone(got)
		sortCentroids(got)
		plainSort(want)
		quicksort(shallow, 3)
		if !slices.Equal(got, want) || !slices.IsSortedFunc(shallow, func(a, b Centroid) int { return cmp.Compare(a.Mean, b.Mean) }) {
			t.Fatalf("round %d", round)
		}
	}
}

func TestTheWeightCannotOverflow(t *testing.T) {
	d := New(10)
	if first, second := d.Add(1, math.MaxInt64), d.Add(2, 1); first != nil || !errors.Is(second, ErrOverflow) || d.Max != 1 {
		t.Errorf("got %v and %v, and the maximum %v", first, second, d.Max)
	}
}
