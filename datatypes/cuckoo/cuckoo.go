// Package cuckoo is the cuckoo filter of CF.ADD (Fan and others, 2014). Its hashes, sizes and choice of slots are
// Redis's, so the same commands leave the same bytes.
//
// An item is a one-byte fingerprint in either of two buckets. When neither has room, and moving other fingerprints
// makes none, the filter gets another layer. Each layer's buckets are a multiple of those before it, and a power of
// two, so a fingerprint's bucket in one layer tells its buckets in all the older ones.
package cuckoo

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/paged"
	"github.com/understudy-db/understudy/internal/murmur"
)

// Type is the type of cuckoo filters.
var Type = &datatypes.Type{Name: "MBbloomCF", KeepEmpty: true, NoCopy: true, New: func() datatypes.Value { return new(Filter) }}

// ErrFull is why an item cannot be added to a filter that does not expand.
var ErrFull = errors.New("the filter is full")

// The limits of a filter.
const (
	MaxBucketSize = 255
	MaxExpansion  = 1 << 15
	MaxLayers     = math.MaxUint16
)

// A Header is what a filter has apart from its layers.
type Header struct {
	Items         uint64
	Deletes       uint64 // since it was last compacted
	Buckets       uint64 // in the first layer
	BucketSize    uint16
	MaxIterations uint16 // how many fingerprints are moved to make room for one
	Expansion     uint16 // 0 if it never grows
}

// A Filter is a cuckoo filter.
type Filter struct {
	Header
	layers []layer
	bytes  int // in all the layers
}

func powerOfTwoFrom(n uint64) uint64 { return 1 << bits.Len64(n-1) } // 0 for 0

// New returns an empty filter. It rounds the buckets and the expansion up to powers of two.
func New(budget paged.Budget, capacity uint64, bucketSize, maxIterations, expansion uint16) (*Filter, error) {
	return blank(budget, 1, Header{
		Buckets: powerOfTwoFrom(max(capacity/uint64(bucketSize), 1)), BucketSize: bucketSize,
		MaxIterations: maxIterations, Expansion: uint16(powerOfTwoFrom(uint64(expansion))),
	})
}

func (h *Header) valid(layers int) bool {
	return bits.OnesCount64(h.Buckets) == 1 && h.BucketSize > 0 && h.BucketSize <= MaxBucketSize && h.MaxIterations > 0 &&
		h.Expansion <= MaxExpansion && layers > 0 && layers <= MaxLayers && (h.Expansion > 0 || layers == 1)
}

// blank returns a filter of n empty layers.
func blank(budget paged.Budget, n int, h Header) (*Filter, error) {
	if !h.valid(n) {
		return nil, paged.ErrDamaged
	}
	var total uint64
	for i, buckets := 0, h.Buckets; i < n; i, buckets = i+1, buckets*uint64(h.Expansion) {
		if total += buckets*uint64(h.BucketSize) + layerSize; !h.holds(buckets) || total > math.MaxInt {
			return nil, paged.ErrTooLarge
		}
	}
	if err := budget.Reserve(int(total)); err != nil {
		return nil, err
	}
	f := &Filter{Header: h}
	for buckets := h.Buckets; len(f.layers) < n; buckets *= uint64(h.Expansion) {
		f.push(paged.Make(int(buckets) * int(h.BucketSize)))
	}
	return f, nil
}

// holds reports whether a layer can have so many buckets.
func (h *Header) holds(buckets uint64) bool { return buckets <= paged.MaxLen/uint64(h.BucketSize) }

// Assemble returns the filter that has these layers, which it keeps, unless their sizes are impossible.
func Assemble(h Header, layers []paged.Bytes) (*Filter, error) {
	if !h.valid(len(layers)) {
		return nil, paged.ErrDamaged
	}
	f := &Filter{Header: h}
	for _, slots := range layers {
		if slots.Len() == 0 || slots.Len()%int(h.BucketSize) != 0 {
			return nil, paged.ErrDamaged
		}
		f.push(slots)
	}
	return f, nil
}

func (f *Filter) push(slots paged.Bytes) {
	f.layers = append(f.layers, layer{slots, uint(slots.Len() / int(f.BucketSize)), uint(f.BucketSize)})
	f.bytes += slots.Len()
}

func (f *Filter) newest() *layer { return &f.layers[len(f.layers)-1] }

func (f *Filter) grow(budget paged.Budget) error {
	if f.Expansion == 0 {
		return ErrFull
	}
	buckets := uint64(f.newest().buckets) * uint64(f.Expansion)
	if !f.holds(buckets) || len(f.layers) == MaxLayers {
		return paged.ErrTooLarge
	}
	n := int(buckets) * int(f.BucketSize)
	if err := budget.Reserve(n + layerSize); err != nil {
		return err
	}
	f.push(paged.Make(n))
	return nil
}

func markOf(item []byte) mark {
	h := murmur.Sum64(item, 0)
	return mark{h, byte(h%255 + 1)}
}

// seek returns the newest layer that has value in one of m's buckets, and the slot. The layer is nil if none has.
func (f *Filter) seek(m mark, value byte) (*layer, uint) {
	for i := len(f.layers) - 1; i >= 0; i-- {
		if slot, found := f.layers[i].seek(m, value); found {
			return &f.layers[i], slot
		}
	}
	return nil, 0
}

// Has reports whether item may be in the filter.
func (f *Filter) Has(item []byte) bool {
	m := markOf(item)
	l, _ := f.seek(m, m.fingerprint)
	return l != nil
}

// Count estimates how many times item is in the filter. As in Redis, one whose two buckets are the same counts twice.
func (f *Filter) Count(item []byte) (n int) {
	m := markOf(item)
	for i := range f.layers {
		n += f.layers[i].count(m) + f.layers[i].count(m.other())
	}
	return n
}

// Add adds item, even if it is there already. After an error nothing has changed.
func (f *Filter) Add(budget paged.Budget, item []byte) error {
	m := markOf(item)
	if l, slot := f.seek(m, vacant); l != nil {
		l.put(slot, m.fingerprint)
	} else if !f.newest().displace(m, int(f.MaxIterations)) {
		if err := f.grow(budget); err != nil {
			return err
		}
		f.newest().place(m)
	}
	f.Items++
	return nil
}

// Delete removes item once, and reports whether it seemed to be there. When the deletes come to a tenth of the
// items, it tries to give up the newest layers, in O(their size).
func (f *Filter) Delete(item []byte) bool {
	m := markOf(item)
	l, slot := f.seek(m, m.fingerprint)
	if l == nil {
		return false
	}
	l.put(slot, vacant)
	f.Items--
	if f.Deletes++; len(f.layers) > 1 && float64(f.Deletes) > float64(f.Items)*0.1 {
		for len(f.layers) > 1 && f.drain(len(f.layers)-1) {
		}
		f.Deletes = 0
	}
	return true
}

// Compact moves whatever fits into older layers, and gives up the newest layers that this empties.
func (f *Filter) Compact() {
	for i := len(f.layers) - 1; i > 0; i-- {
		f.drain(i)
	}
	f.Deletes = 0
}

// drain moves what it can of layer i into older ones. It reports whether that emptied the newest layer, which is then gone.
func (f *Filter) drain(i int) bool {
	if !f.layers[i].drainInto(f.layers[:i]) || i != len(f.layers)-1 {
		return false
	}
	f.bytes -= f.layers[i].slots.Len()
	f.layers[i], f.layers = layer{}, f.layers[:i]
	return true
}

// Layers counts the layers.
func (f *Filter) Layers() int { return len(f.layers) }

// Layer returns the slots of layer i, to be read.
func (f *Filter) Layer(i int) *paged.Bytes { return &f.layers[i].slots }

// Bytes is the number of slots in all the layers.
func (f *Filter) Bytes() int { return f.bytes }

// Type is Type.
func (*Filter) Type() *datatypes.Type { return Type }

// Encoding is that of any module's value.
func (*Filter) Encoding() string { return "raw" }

// Len counts the items.
func (f *Filter) Len() int { return int(min(f.Items, math.MaxInt)) }

const filterSize, layerSize = 64, 48

// Size estimates the bytes held.
func (f *Filter) Size() int { return filterSize + layerSize*cap(f.layers) + paged.SizeOf(f.bytes) }

// Fork returns a writable copy.
func (f *Filter) Fork() datatypes.Value {
	fork := &Filter{f.Header, slices.Clone(f.layers), f.bytes}
	for i := range fork.layers {
		fork.layers[i].slots = f.layers[i].slots.Fork()
	}
	return fork
}

// Elements yields a summary, since the items themselves are not kept.
func (f *Filter) Elements(yield func(words [][]byte) bool) {
	yield(bytes.Fields(fmt.Appendf(nil, "items %d capacity %d filters %d", f.Items, f.bytes, len(f.layers))))
}

// Digest gives d the figures and the slots.
func (f *Filter) Digest(d datatypes.Digest) {
	d.Ordered(f.AppendHeader(nil))
	for i := range f.layers {
		f.layers[i].slots.Digest(d)
	}
}
