package vectorset

import (
	"errors"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes/nearest"
	"github.com/understudy-db/understudy/datatypes/vectorset"
	"github.com/understudy-db/understudy/persistence"
)

// In a file, a vector set is these fields, all unsigned but the strings:
//
//	dim, elements, M<<8 | quantization, flags, [input dim, "projection"]
//	for each element: "name", ["attributes"], "vector", n, and the n numbers of its node
//
// A node's numbers are:
//
//	serial, version<<24 | level
//	for each layer from the lowest: links, room for links, the serial of each neighbour, [longest distance<<32 | its index]
//	range<<32 | norm
//
// Floats are there as their bits. Only version 0 lacks the longest link. We measure every link again on loading.
const (
	hasProjection = 1 << iota
	hasAttributes

	nodeVersion  = 1
	versionShift = 24

	reserveStep = 1 << 20
)

func pack(high float32, low uint32) uint64 { return uint64(math.Float32bits(high))<<32 | uint64(low) }

func save(w persistence.ModuleWriter, s *vectorset.Set) {
	f, flags := s.Format(), uint64(0)
	if f.InputDim > 0 {
		flags |= hasProjection
	}
	if s.Attributed() > 0 {
		flags |= hasAttributes
	}
	w.Unsigned(uint64(f.Dim))
	w.Unsigned(uint64(s.Len()))
	w.Unsigned(uint64(f.M)<<8 | uint64(f.Quantization))
	if w.Unsigned(flags); f.InputDim > 0 {
		w.Unsigned(uint64(f.InputDim))
		w.Bytes(s.Projection())
	}
	var numbers []uint64
	var links []nearest.Neighbor
	for id := range uint32(s.Len()) {
		v, level := s.Vector(id), s.Graph().Level(id)
		if w.Bytes(s.Name(id)); flags&hasAttributes != 0 {
			attributes, _ := s.Attributes(id)
			w.Bytes(attributes)
		}
		w.Bytes(v.Data)
		numbers = append(numbers[:0], s.Serial(id), nodeVersion<<versionShift|uint64(level))
		for layer, room := 0, 2*f.M; layer <= level; layer, room = layer+1, f.M {
			links = s.Graph().Links(links[:0], id, layer)
			numbers = appendLayer(numbers, s, links, room)
		}
		numbers = append(numbers, pack(v.Range, math.Float32bits(v.Norm)))
		w.Unsigned(uint64(len(numbers)))
		for _, n := range numbers {
			w.Unsigned(n)
		}
	}
}

func appendLayer(numbers []uint64, s *vectorset.Set, links []nearest.Neighbor, room int) []uint64 {
	numbers = append(numbers, uint64(len(links)), uint64(room))
	longest, index := float32(0), 0
	for i, n := range links {
		if numbers = append(numbers, s.Serial(n.ID)); n.Distance > longest {
			longest, index = n.Distance, i
		}
	}
	return append(numbers, pack(longest, uint32(index)))
}

func load(r persistence.ModuleReader, _ int) *vectorset.Set {
	small := func(n uint64) int { return int(min(n, math.MaxInt32)) }
	dim, elements, settings, flags := r.Unsigned(), r.Unsigned(), r.Unsigned(), r.Unsigned()
	f := vectorset.Format{Dim: small(dim), M: small(settings >> 8), Quantization: vectorset.Quantization(settings)}
	var projection []byte
	if flags&hasProjection != 0 {
		f.InputDim, projection = small(r.Unsigned()), r.Bytes()
	}
	loader, err := vectorset.NewLoader(r.Env, f, projection)
	if err != nil {
		r.Fail(err)
		return nil
	}
	var e vectorset.Element
	var numbers []uint64
	for reserved := 0; elements > 0 && r.Err() == nil; elements-- {
		if loader.Size() > reserved+reserveStep { // a node's room for links may be a hundred times its fields
			reserved += reserveStep
			r.Reserve(reserveStep)
		}
		if e.Name = append(e.Name[:0], r.Bytes()...); flags&hasAttributes != 0 {
			e.Attributes = append(e.Attributes[:0], r.Bytes()...)
		}
		e.Vector.Data, numbers = append(e.Vector.Data[:0], r.Bytes()...), numbers[:0]
		for left := r.Unsigned(); left > 0 && r.Err() == nil; left-- {
			numbers = append(numbers, r.Unsigned())
		}
		if !parseNode(&e, numbers) {
			r.Fail(errors.New("a vector set has a malformed node"))
		} else if err := loader.Add(&e); err != nil {
			r.Fail(err)
		}
	}
	return loader.Finish()
}

func parseNode(e *vectorset.Element, numbers []uint64) bool {
	if len(numbers) < 3 {
		return false
	}
	level, version, last := uint8(numbers[1]), numbers[1]>>versionShift, numbers[len(numbers)-1]
	if version > nodeVersion {
		return false
	}
	e.Serial, e.Links = numbers[0], slices.Grow(e.Links[:0], int(level)+1)
	e.Vector.Range, e.Vector.Norm = math.Float32frombits(uint32(last>>32)), math.Float32frombits(uint32(last))
	layers, others := numbers[2:len(numbers)-1], 2+int(version) // the numbers of a layer that are not links
	for range int(level) + 1 {
		if len(layers) < others || layers[0] > uint64(len(layers)-others) {
			return false
		}
		n := int(layers[0])
		e.Links, layers = append(e.Links, layers[2:2+n]), layers[n+others:]
	}
	return len(layers) == 0
}
