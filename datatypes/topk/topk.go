// Package topk is the HeavyKeeper sketch of TOPK.ADD (Gong and others, 2018), with Redis's hashes.
//
// Each row has one bucket for an item, which holds a fingerprint and a count. An item whose bucket is another's
// lowers that count with the chance decay^count, and takes the bucket at zero. A heap keeps the k items
// that have had the highest counts.
package topk

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/paged"
	"github.com/understudy-db/understudy/internal/murmur"
)

// Type is the type of Top-K sketches.
var Type = &datatypes.Type{Name: "TopK-TYPE", KeepEmpty: true, NoCopy: true, New: func() datatypes.Value { return new(Sketch) }}

// A Shape is what TOPK.RESERVE fixes.
type Shape struct {
	K uint32
	paged.Grid
	Decay float64
}

// A bucket is a fingerprint and then a count, each of four bytes with the low one first.
const bucketSize = 8

// A Sketch is a Top-K sketch.
type Sketch struct {
	Shape
	buckets paged.Bytes
	top     heap
	decay   decay
}

// length is the bytes that the buckets take, or -1 if there can be no such sketch.
func (s Shape) length() int {
	if s.K == 0 || uint64(s.K) > paged.MaxLen/entrySize || !(0 < s.Decay && s.Decay <= 1) {
		return -1
	}
	return s.Length(bucketSize)
}

// New returns an empty sketch. All its random draws follow from seed.
func New(budget paged.Budget, shape Shape, seed uint32) (*Sketch, error) {
	n := shape.length()
	if n < 0 {
		return nil, paged.ErrTooLarge
	} else if err := budget.Reserve(n + int(shape.K)*entrySize); err != nil {
		return nil, err
	}
	return &Sketch{shape, paged.Make(n), newHeap(int(shape.K)), newDecay(shape.Decay, seed)}, nil
}

func fingerprintOf(item []byte) uint32 { return murmur.Sum32(item, 1919) }

// Add counts item n more times. If that puts it among the top k in place of another, it returns the other.
func (s *Sketch) Add(item []byte, n uint32) (expelled []byte, ok bool) {
	var room [paged.Rows]uint
	fingerprint, best, dice := fingerprintOf(item), uint32(0), s.decay.nextDice()
	for row := uint(0); row < uint(s.Depth); row += paged.Rows {
		// The buckets are all read first, so that their cache misses overlap.
		var buckets [paged.Rows]*[bucketSize]byte
		var held [paged.Rows]uint64
		cells := s.Cells(&room, item, row)
		for i, cell := range cells {
			buckets[i] = (*[bucketSize]byte)(s.buckets.Edit(cell * bucketSize))
			held[i] = binary.LittleEndian.Uint64(buckets[i][:])
		}
		// Whose a bucket is cannot be predicted, so this loop does not branch on it, and leaves the contests to the next.
		var contested [paged.Rows]contest
		contests := uint(0)
		for i, b := range buckets[:len(cells)] {
			owner, count := uint32(held[i]), uint32(held[i]>>32)
			own := mask(owner == fingerprint) | mask(count == 0)
			count += n & own
			writeBucket(b[:], owner&^own|fingerprint&own, count)
			best = max(best, count&own)
			dice = dice.next()
			contested[contests%paged.Rows] = contest{b, dice.value()}
			contests += uint(mask(s.decay.mayWear(count, n, dice.value())) &^ own & 1)
		}
		for _, c := range contested[:contests] {
			best = max(best, s.settle(c, fingerprint, n))
		}
	}
	return s.top.offer(item, fingerprint, best)
}

// A contest is for a bucket that is another item's, and may lower its count.
type contest struct {
	bucket *[bucketSize]byte
	draw   uint32
}

// settle deals an item's hits to another's bucket. If the item takes the bucket, it returns its count there.
func (s *Sketch) settle(c contest, fingerprint, hits uint32) uint32 {
	b := c.bucket[:]
	owner, count := readBucket(b)
	if count, hits = s.decay.wear(count, hits, c.draw); count > 0 {
		writeBucket(b, owner, count)
		return 0
	}
	writeBucket(b, fingerprint, hits+1) // the hit that emptied it counts too
	return hits + 1
}

func readBucket(b []byte) (fingerprint, count uint32) {
	both := binary.LittleEndian.Uint64(b)
	return uint32(both), uint32(both >> 32)
}

func writeBucket(b []byte, fingerprint, count uint32) {
	binary.LittleEndian.PutUint64(b, uint64(fingerprint)|uint64(count)<<32)
}

// mask has every bit set, or none.
func mask(set bool) (m uint32) {
	if set {
		m = 1
	}
	return -m
}

// Has reports whether item is among the top k.
func (s *Sketch) Has(item []byte) bool { return s.top.find(item, fingerprintOf(item)) >= 0 }

// Count estimates item's count. For one of the top k, it ignores buckets that are below all of theirs.
func (s *Sketch) Count(item []byte) (best uint32) {
	var room [paged.Rows]uint
	fingerprint := fingerprintOf(item)
	for row := uint(0); row < uint(s.Depth); row += paged.Rows {
		for _, cell := range s.Cells(&room, item, row) {
			owner, count := readBucket(s.buckets.From(cell * bucketSize))
			best = max(best, count&mask(owner == fingerprint))
		}
	}
	if best < s.top.least() && s.top.find(item, fingerprint) >= 0 {
		return 0
	}
	return best
}

// Type is Type.
func (*Sketch) Type() *datatypes.Type { return Type }

// Encoding is that of any module's value.
func (*Sketch) Encoding() string { return "raw" }

// Len counts the items that List gives.
func (s *Sketch) Len() int { return s.top.listed }

// Size estimates the bytes held.
func (s *Sketch) Size() int {
	const sketchSize = 192
	return sketchSize + paged.SizeOf(s.buckets.Len()) + s.top.size() + s.decay.size()
}

// Fork returns a writable copy, in O(pages + k).
func (s *Sketch) Fork() datatypes.Value {
	return &Sketch{s.Shape, s.buckets.Fork(), s.top.fork(), s.decay}
}

// Elements yields the top items, each with its count.
func (s *Sketch) Elements(yield func(words [][]byte) bool) {
	s.List(func(item []byte, count uint32) bool {
		return yield([][]byte{item, strconv.AppendUint(nil, uint64(count), 10)})
	})
}

// Digest gives d the shape, the top items and the buckets.
func (s *Sketch) Digest(d datatypes.Digest) {
	d.Ordered(fmt.Append(nil, s.K, s.Width, s.Depth, math.Float64bits(s.Decay)))
	datatypes.DigestInOrder(d, s)
	s.buckets.Digest(d)
}
