// Package vector is the index of a VECTOR field.
//
// While a scan of all the vectors is quick, none of the algorithms keeps a graph, and every answer is exact.
// An HNSW or SVS-VAMANA field that outgrows that gets one, whose layers follow the server's seed.
package vector

import (
	"math"
	"math/rand/v2"

	"github.com/understudy-db/understudy/datatypes/nearest"
	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// A Field holds the vectors of some documents. A JSON document may have several.
type Field struct {
	params  *schema.VectorParams
	space   *space
	vectors *nearest.Index
	graph   bool
	growing *nearest.Index // the graph of the first vectors, until it has them all
	random  *rand.Rand

	slots []slot   // by the vectors' numbers
	first []uint32 // by DocID: where its chain of slots begins, or none

	scratch nearest.Scratch
	stored  []byte
	matches []Match
}

type slot struct {
	doc            index.DocID
	previous, next uint32
}

const (
	none          = math.MaxUint32
	slotSize      = 12
	wovenPerWrite = 16
)

// Of returns a field's index, or nil if no document has had a vector for it.
func Of(x *index.Index, f *schema.Field) *Field {
	v, _ := x.Attachment(f).(*Field)
	return v
}

// Add gives a document that has just been added its vectors, which are each of the field's BlobSize.
// It stops if the meter is refused.
func Add(x *index.Index, f *schema.Field, doc index.DocID, blobs [][]byte, m *document.Meter) {
	for _, blob := range blobs {
		v := Of(x, f)
		if v == nil {
			s := newSpace(f.Vector)
			v = &Field{params: f.Vector, space: s, vectors: nearest.New(s, 0), random: rand.New(rand.NewPCG(x.Seed(), 0))}
			x.Attach(f, v)
		}
		if !m.Take(v.cost(doc)) {
			return
		}
		v.add(doc, blob)
	}
}

// cost is about the bytes that one more vector will take.
func (v *Field) cost(doc index.DocID) int {
	const linkSize = 16 // two in the lowest layer, each with its distance
	bytes := v.space.Size() + slotSize + 4*max(int(doc)+1-len(v.first), 0)
	if v.graph || v.growing != nil {
		bytes += linkSize * min(v.params.M, nearest.MaxM)
	}
	if v.growing != nil {
		bytes *= 1 + wovenPerWrite
	}
	return bytes
}

func (v *Field) add(doc index.DocID, blob []byte) {
	for int(doc) >= len(v.first) {
		v.first = append(v.first, none)
	}
	id := uint32(len(v.slots))
	v.slots = append(v.slots, slot{doc, none, v.first[doc]})
	v.link(id)
	if v.stored = v.space.appendStored(v.stored[:0], blob); v.graph {
		v.vectors.Add(&v.scratch, v.random, v.stored, v.params.EFConstruction)
		return
	}
	if v.vectors.Place(v.stored, 0); v.growing != nil || v.params.Algorithm != schema.Flat && !v.vectors.ScanIsQuick(v.vectors.Len()) {
		v.weave()
	}
}

// weave copies a few more vectors into the graph, so that no one write waits for it all. Their numbers stay.
func (v *Field) weave() {
	if v.growing == nil {
		m := v.params.M
		if v.params.Algorithm == schema.Vamana { // its degree is that of the lowest layer
			m /= 2
		}
		v.growing = nearest.New(v.space, max(m, 2))
	}
	for range min(wovenPerWrite, v.vectors.Len()-v.growing.Len()) {
		v.growing.Add(&v.scratch, v.random, v.vectors.Vector(uint32(v.growing.Len())), v.params.EFConstruction)
	}
	if v.growing.Len() == v.vectors.Len() {
		v.vectors, v.growing, v.graph = v.growing, nil, true
	}
}

// unweave takes a vector out of the growing graph, whose last one then has its number, and does likewise with
// the slots and the plain vectors. It returns the number that is left over in those.
func (v *Field) unweave(id uint32) uint32 {
	v.growing.Remove(&v.scratch, id)
	last := uint32(v.growing.Len())
	if id != last {
		v.vectors.Place(v.growing.Vector(id), 0)
		v.vectors.Remove(&v.scratch, id)
		v.slots[id] = v.slots[last]
		v.link(id)
	}
	return last
}

// link points a slot's neighbours in its chain at it.
func (v *Field) link(id uint32) {
	s := v.slots[id]
	if s.previous == none {
		v.first[s.doc] = id
	} else {
		v.slots[s.previous].next = id
	}
	if s.next != none {
		v.slots[s.next].previous = id
	}
}

func (v *Field) firstOf(doc index.DocID) uint32 {
	if int(doc) >= len(v.first) {
		return none
	}
	return v.first[doc]
}

// Remove implements index.Attachment.
func (v *Field) Remove(doc index.DocID) {
	for id := v.firstOf(doc); id != none; id = v.first[doc] {
		if v.first[doc] = v.slots[id].next; v.first[doc] != none {
			v.slots[v.first[doc]].previous = none
		}
		if v.growing != nil && int(id) < v.growing.Len() {
			id = v.unweave(id)
		}
		v.vectors.Remove(&v.scratch, id)
		last := uint32(len(v.slots) - 1)
		if v.slots[id], v.slots = v.slots[last], v.slots[:last]; id != last {
			v.link(id)
		}
	}
}

// Renumber implements index.Attachment.
func (v *Field) Renumber(numbers []index.DocID) {
	first := []uint32{none}
	for doc, id := range v.first {
		if numbers[doc] != 0 {
			first = append(first, id)
		}
	}
	v.first, v.slots = first, append([]slot(nil), v.slots...)
	for i := range v.slots {
		v.slots[i].doc = numbers[v.slots[i].doc]
	}
}

// Work is the bytes that all distances so far have read.
func (v *Field) Work() int { return v.space.compared * v.space.Size() }

// Size is the number of bytes held. A nil Field has none.
func (v *Field) Size() int {
	if v == nil {
		return 0
	}
	size := v.vectors.Size() + slotSize*cap(v.slots) + 4*cap(v.first)
	if v.growing != nil {
		size += v.growing.Size()
	}
	return size
}
