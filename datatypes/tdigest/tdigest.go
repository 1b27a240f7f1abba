// Package tdigest is the merging t-digest of TDIGEST.ADD (Dunning and Ertl, 2019), sized and rounded as Redis's is.
//
// Observations wait at the end of a list of centroids. Compress sorts the list and joins neighbours, allowing least
// weight near the two ends. The estimates in estimate.go see only what has been compressed, so call that first.
package tdigest

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
)

// Type is the type of t-digests.
var Type = &datatypes.Type{Name: "TDIS-TYPE", KeepEmpty: true, NoCopy: true, New: func() datatypes.Value { return new(Digest) }}

// MaxCompression keeps a digest's capacity within 31 bits.
const MaxCompression = (math.MaxInt32 - 10) / 6

// Errors.
var (
	ErrOverflow = errors.New("the digest can hold no more")
	ErrDamaged  = errors.New("the digest is damaged")
)

// A Centroid stands for some observations.
type Centroid struct {
	Mean   float64
	Weight int64
}

// CentroidSize is the memory that a centroid takes.
const CentroidSize = 16

// Figures are what a digest has apart from its centroids.
type Figures struct {
	Compression                  int64
	Min, Max                     float64
	Compressions                 int64
	MergedWeight, UnmergedWeight int64
}

// A Digest is a t-digest.
type Digest struct {
	Figures
	centroids []Centroid
	merged    int // how many of them, from the first, are compressed
	// Unlogged is for the server, to note a Compress that replicas and the append-only file have not been told of.
	Unlogged bool
}

// New returns an empty digest. compression is from 1 to MaxCompression.
func New(compression int64) *Digest {
	return &Digest{Figures: Figures{Compression: compression, Min: math.MaxFloat64, Max: -math.MaxFloat64}}
}

// Assemble returns the digest that has these compressed centroids, which it keeps, unless its figures are impossible.
// A lone observation is never compressed, so it is not among them, and is made again from Min.
func Assemble(f Figures, centroids []Centroid) (*Digest, error) {
	d := &Digest{Figures: f, centroids: centroids, merged: len(centroids)}
	if f.Compression < 1 || f.Compression > MaxCompression || len(centroids) > d.Capacity() {
		return nil, ErrDamaged
	}
	// Files hold weights as doubles, so large ones no longer add up to their total.
	d.MergedWeight = 0
	for _, c := range centroids {
		if c.Weight < 1 || c.Weight > math.MaxInt64-d.MergedWeight {
			return nil, ErrDamaged
		}
		d.MergedWeight += c.Weight
	}
	if f.UnmergedWeight == 1 && len(centroids) == 0 {
		d.centroids = []Centroid{{f.Min, 1}}
	} else if f.UnmergedWeight != 0 {
		return nil, ErrDamaged
	}
	return d, nil
}

// Capacity is the most centroids that the digest holds.
func (d *Digest) Capacity() int { return 6*int(d.Compression) + 10 }

// Merged returns the compressed centroids, in order, to be read.
func (d *Digest) Merged() []Centroid { return d.centroids[:d.merged] }

// Unmerged counts the centroids that await compression.
func (d *Digest) Unmerged() int { return len(d.centroids) - d.merged }

// Observations is the weight of all the centroids.
func (d *Digest) Observations() int64 { return d.MergedWeight + d.UnmergedWeight }

// Reset empties the digest.
func (d *Digest) Reset() { *d = *New(d.Compression) }

// MakeRoom allocates for n more centroids, or as many as the capacity allows.
func (d *Digest) MakeRoom(n int) {
	d.centroids = append(make([]Centroid, 0, min(len(d.centroids)+n, d.Capacity())), d.centroids...)
}

// Add adds weight observations of x.
func (d *Digest) Add(x float64, weight int64) error {
	if len(d.centroids) >= d.Capacity()-1 {
		d.Compress()
	}
	n := len(d.centroids)
	if n >= d.Capacity() || weight > math.MaxInt64-d.Observations() {
		return ErrOverflow
	}
	if x < d.Min {
		d.Min = x
	}
	if x > d.Max {
		d.Max = x
	}
	if n == cap(d.centroids) {
		d.MakeRoom(n + 4)
	}
	d.centroids = append(d.centroids, Centroid{x, weight})
	d.UnmergedWeight += weight
	return nil
}

// Merge compresses d, and adds the centroids of another digest.
func (d *Digest) Merge(other *Digest) error {
	d.Compress()
	for _, c := range other.centroids {
		if err := d.Add(c.Mean, c.Weight); err != nil {
			return err
		}
	}
	return nil
}

// Compressed reports whether Compress would do nothing. As in Redis, it leaves a lone observation as it is.
func (d *Digest) Compressed() bool { return d.Unmerged() == 0 || d.Observations() <= 1 }

// Compress merges the observations that are waiting, in O(n log n).
func (d *Digest) Compress() {
	if d.Compressed() {
		return
	}
	sortCentroids(d.centroids)
	total := float64(d.MergedWeight) + float64(d.UnmergedWeight)
	scale := float64(d.Compression) / (2 * math.Pi * total * math.Log(total))
	kept, before := d.centroids[:1], 0.0 // before is the weight below the last one kept
	for _, next := range d.centroids[1:] {
		last := &kept[len(kept)-1]
		joint := float64(last.Weight) + float64(next.Weight)
		low, high := before/total, (before+joint)/total
		if size := joint * scale; size <= low*(1-low) && size <= high*(1-high) {
			last.Weight += next.Weight
			last.Mean += (next.Mean - last.Mean) * float64(next.Weight) / float64(last.Weight)
		} else {
			before += float64(last.Weight)
			kept = append(kept, next)
		}
	}
	d.centroids, d.merged = kept, len(kept)
	d.MergedWeight, d.UnmergedWeight = d.Observations(), 0
	d.Compressions++
}

// AsSaved returns the digest as files hold it: d itself if that is compressed, and otherwise a compressed copy.
func (d *Digest) AsSaved() *Digest {
	if !d.Compressed() {
		d = d.clone()
		d.Compress()
	}
	return d
}

func (d *Digest) clone() *Digest {
	clone := *d
	clone.centroids = slices.Clone(d.centroids)
	return &clone
}

// Type is Type.
func (*Digest) Type() *datatypes.Type { return Type }

// Encoding is that of any module's value.
func (*Digest) Encoding() string { return "raw" }

// Len counts the centroids.
func (d *Digest) Len() int { return len(d.centroids) }

// Size estimates the bytes held.
func (d *Digest) Size() int {
	const digestSize = 96
	return digestSize + CentroidSize*cap(d.centroids)
}

// Fork returns a writable copy, in O(centroids).
func (d *Digest) Fork() datatypes.Value { return d.clone() }

// Elements yields each centroid's mean and weight.
func (d *Digest) Elements(yield func(words [][]byte) bool) {
	for i := 0; i < len(d.centroids) && yield([][]byte{spell(d.centroids[i].Mean), strconv.AppendInt(nil, d.centroids[i].Weight, 10)}); i++ {
	}
}

func spell(x float64) []byte { return strconv.AppendFloat(nil, x, 'g', -1, 64) }

// Digest gives sum what a file would hold, so that saving and loading leave it the same.
func (d *Digest) Digest(sum datatypes.Digest) {
	sum.Ordered(spell(float64(d.Compression)), spell(d.Min), spell(d.Max))
	datatypes.DigestInOrder(sum, d.AsSaved())
}
