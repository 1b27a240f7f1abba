// Package bloom is the scalable Bloom filter of BF.ADD (Almeida and others, 2007). Its hashes and sizes are
// Redis's, so the same items set the same bits.
//
// A filter is a list of layers, and only the newest takes items. When that is full, another is added with
// Expansion times its capacity and half its error rate, so that the rates sum to less than the one asked for.
package bloom

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/paged"
	"github.com/understudy-db/understudy/internal/murmur"
)

// Type is the type of Bloom filters.
var Type = &datatypes.Type{Name: "MBbloom--", KeepEmpty: true, NoCopy: true, New: func() datatypes.Value { return new(Filter) }}

// Why an item cannot be added, or a filter made.
var (
	ErrFull     = errors.New("the filter is full, and does not scale")
	ErrNoLayout = errors.New("no layer has that capacity and error rate")
)

// Options are the flags of a filter, with the values that files and chunks give them.
type Options uint32

// The options. A new filter has ExactSize and Hash64, and those from Redis's early releases may not.
const (
	ExactSize   Options = 1 << iota // a layer's bits are not rounded up to a power of two
	logCapacity                     // no release makes such a filter, and here it cannot grow
	Hash64
	NonScaling
	allOptions = 1<<iota - 1
)

// A Header is what a filter has apart from its layers.
type Header struct {
	Items     uint64
	Options   Options
	Expansion uint32
}

// A Filter is a scalable Bloom filter.
type Filter struct {
	Header
	layers []Layer
	bytes  int    // in all the layers
	packed []byte // what Unpack was given, until a second layer comes
}

// New returns an empty filter whose false positives stay below errorRate. It never grows if nonScaling.
func New(budget paged.Budget, capacity uint64, errorRate float64, expansion uint32, nonScaling bool) (*Filter, error) {
	f := &Filter{Header: Header{Options: ExactSize | Hash64, Expansion: expansion}}
	if nonScaling {
		f.Options |= NonScaling
	} else {
		errorRate /= 2
	}
	if err := f.grow(budget, capacity, errorRate); err != nil {
		return nil, err
	}
	return f, nil
}

// Assemble returns the filter that has these layers, which it keeps, unless their figures are impossible.
func Assemble(h Header, layers []Layer) (*Filter, error) {
	f := &Filter{Header: h, layers: layers}
	for i := range layers {
		if !layers[i].fits(uint64(layers[i].Data.Len())) {
			return nil, paged.ErrDamaged
		}
		f.bytes += layers[i].Data.Len()
	}
	if len(layers) == 0 || h.Options&^allOptions != 0 {
		return nil, paged.ErrDamaged
	}
	return f, nil
}

func (f *Filter) grow(budget paged.Budget, capacity uint64, errorRate float64) error {
	shape, err := shapeFor(capacity, errorRate, f.Options)
	if err != nil {
		return err
	}
	n := int(shape.Bits / 8)
	if err := budget.Reserve(n + layerSize); err != nil {
		return err
	}
	f.layers, f.bytes, f.packed = append(f.layers, Layer{shape, paged.Make(n)}), f.bytes+n, nil
	return nil
}

// A hash gives an item's places: the first, and the step from each to the next.
type hash struct{ first, step uint64 }

func (f *Filter) hash(item []byte) hash {
	if f.Options&Hash64 == 0 {
		first := murmur.Sum32(item, 0x9747b28c)
		return hash{uint64(first), uint64(murmur.Sum32(item, first))}
	}
	first := murmur.Sum64(item, 0xc6a4a7935bd1e995)
	return hash{first, murmur.Sum64(item, first)}
}

func anyHas(layers []Layer, h hash) bool {
	for i := len(layers) - 1; i >= 0; i-- {
		if layers[i].has(h) {
			return true
		}
	}
	return false
}

// Has reports whether item may have been added.
func (f *Filter) Has(item []byte) bool { return anyHas(f.layers, f.hash(item)) }

// Add adds item, and reports false if it seems to be there already. After an error nothing has changed.
func (f *Filter) Add(budget paged.Budget, item []byte) (bool, error) {
	h, last := f.hash(item), len(f.layers)-1
	if anyHas(f.layers[:last], h) {
		return false, nil
	}
	l := &f.layers[last]
	if l.Items >= l.Capacity {
		if l.has(h) {
			return false, nil
		} else if f.Options&NonScaling != 0 {
			return false, ErrFull
		} else if err := f.grow(budget, l.Capacity*uint64(f.Expansion), l.ErrorRate/2); err != nil {
			return false, err
		}
		l = &f.layers[last+1]
	}
	if !l.set(h) {
		return false, nil
	}
	l.Items++
	if f.Items++; f.packed != nil {
		f.packCounts()
	}
	return true, nil
}

// Layers returns the layers, oldest first, to be read.
func (f *Filter) Layers() []Layer { return f.layers }

// Capacity is how many items the filter holds before it must grow.
func (f *Filter) Capacity() (n uint64) {
	for i := range f.layers {
		n += f.layers[i].Capacity
	}
	return n
}

// Bytes is the length of all the layers' bits.
func (f *Filter) Bytes() int { return f.bytes }

// Type is Type.
func (*Filter) Type() *datatypes.Type { return Type }

// Encoding is that of any module's value.
func (*Filter) Encoding() string { return "raw" }

// Len counts the items that were added.
func (f *Filter) Len() int { return int(min(f.Items, math.MaxInt)) }

const filterSize, layerSize = 80, 80

// Size estimates the bytes held.
func (f *Filter) Size() int {
	if f.packed != nil {
		return len(f.packed)
	}
	return filterSize + layerSize*cap(f.layers) + paged.SizeOf(f.bytes)
}

// Fork returns a writable copy.
func (f *Filter) Fork() datatypes.Value {
	fork := &Filter{Header: f.Header, layers: slices.Clone(f.layers), bytes: f.bytes}
	for i := range fork.layers {
		fork.layers[i].Data = f.layers[i].Data.Fork()
	}
	return fork
}

// Elements yields a summary, since the items themselves are not kept.
func (f *Filter) Elements(yield func(words [][]byte) bool) {
	yield(bytes.Fields(fmt.Appendf(nil, "items %d capacity %d filters %d", f.Items, f.Capacity(), len(f.layers))))
}

// Digest gives d the figures and the bits.
func (f *Filter) Digest(d datatypes.Digest) {
	d.Ordered(f.AppendHeader(nil))
	for i := range f.layers {
		f.layers[i].Data.Digest(d)
	}
}
