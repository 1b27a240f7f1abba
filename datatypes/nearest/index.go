// Package nearest finds the vectors that are nearest to a query.
//
// An Index scans all its vectors while that is quick, and the answer is then exact. Beyond that it walks a
// hierarchical navigable small world (HNSW): a graph in layers, each with a random sample of the nodes below.
// The graph is kept at every size, since Redis's files hold it. Invariants:
//  1. Vectors are numbered from 0 with no gaps, so a scan reads whole pages and a removal frees memory.
//  2. Links go both ways, as Redis requires. So a node is removed or renumbered by visiting its neighbours alone.
//  3. No layer is empty, and a walk starts at the first row of the top one.
//
// An Index keeps the three rules of package datatypes. What a search must write goes in the caller's Scratch.
package nearest

import (
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/understudy-db/understudy/datatypes/rows"
)

const (
	// MaxLevel is the highest layer that a node can be in.
	MaxLevel = 16
	// MaxM is the greatest M that has any effect. It bounds the memory of a node and the work of a change.
	MaxM = 128
	// promotionOdds is how many nodes a layer has for each in the layer above.
	promotionOdds = 8
)

// An Index holds numbered vectors of one Space.
type Index struct {
	space   Space
	m       int
	vectors rows.Array[byte]
	layers  []rows.Array[uint32] // of links; in the lowest, a node's row has the node's number
}

// A Neighbor is a vector's number, and its distance from another.
type Neighbor struct {
	ID       uint32
	Distance float32
}

// New returns an empty index whose nodes have up to m links in a layer, and twice as many in the lowest. m is 2 or more,
// or 0 for an index with no graph, whose vectors are only placed and whose searches are Exact.
func New(space Space, m int) *Index {
	return &Index{space: space, m: min(m, MaxM), vectors: rows.New[byte](space.Size())}
}

// Len counts the vectors.
func (x *Index) Len() int { return int(rows.Len(&x.vectors)) }

// Size is the number of bytes held.
func (x *Index) Size() int {
	size := int(unsafe.Sizeof(*x)) + rows.Size(&x.vectors) + cap(x.layers)*int(unsafe.Sizeof(x.layers[0]))
	for i := range x.layers {
		size += rows.Size(&x.layers[i])
	}
	return size
}

// Fork returns a writable copy and freezes x, in O(pages).
func (x *Index) Fork() *Index {
	f := &Index{x.space, x.m, rows.Fork(&x.vectors), slices.Clone(x.layers)}
	for i := range f.layers {
		f.layers[i] = rows.Fork(&x.layers[i])
	}
	return f
}

// VectorSize is the length of each vector.
func (x *Index) VectorSize() int { return x.space.Size() }

// Vector returns vector id, which must not be written to.
func (x *Index) Vector(id uint32) []byte { return rows.Get(&x.vectors, id) }

// TopLevel is the highest layer, or -1 if there are no vectors.
func (x *Index) TopLevel() int { return len(x.layers) - 1 }

// Level is the highest layer that has node id.
func (x *Index) Level(id uint32) (level int) {
	for row := x.linksOf(id, 0); row[aboveCell] != noRow; row = rows.Get(&x.layers[level], row[aboveCell]) {
		level++
	}
	return level
}

// Links appends the neighbours that node id has in a layer.
func (x *Index) Links(dst []Neighbor, id uint32, layer int) []Neighbor {
	row := x.linksOf(id, layer)
	for i := range row.ids() {
		dst = append(dst, row.at(i))
	}
	return dst
}

// Add adds a vector under the number that Len had. Its neighbours are chosen from up to effort candidates.
func (x *Index) Add(s *Scratch, random *rand.Rand, vector []byte, effort int) {
	level := 0
	for level < MaxLevel && random.IntN(promotionOdds) == 0 {
		level++
	}
	top := x.TopLevel()
	x.weave(s, x.Place(vector, level), min(level, top), top, effort)
}

// Place adds a vector whose node is in the layers up to level, and has no links yet. It returns its number.
// It is for an index with no graph, or for a loader, which goes on to call Link.
func (x *Index) Place(vector []byte, level int) uint32 {
	id := uint32(x.Len())
	copy(rows.Append(&x.vectors), vector)
	var below links
	for layer := range level + 1 {
		if layer == len(x.layers) {
			x.layers = append(x.layers, rows.New[uint32](firstLinkCell+2*x.MaxLinks(layer)))
		}
		if below != nil {
			below[aboveCell] = rows.Len(&x.layers[layer])
		}
		below = rows.Append(&x.layers[layer])
		below[nodeCell], below[aboveCell] = id, noRow
	}
	return id
}

// Remove removes vector id, in a time that does not depend on Len. The last vector takes its number.
func (x *Index) Remove(s *Scratch, id uint32) {
	for layer := x.Level(id); layer >= 0; layer-- {
		x.bypass(s, id, layer)
		if layer > 0 {
			x.dropRow(id, layer)
		}
	}
	if last := uint32(x.Len() - 1); last != id {
		x.renumber(last, id)
	}
	rows.Remove(&x.layers[0], id)
	rows.Remove(&x.vectors, id)
	x.layers = slices.DeleteFunc(x.layers, func(layer rows.Array[uint32]) bool { return rows.Len(&layer) == 0 })
}

// dropRow takes a node that has no links there out of its highest layer.
func (x *Index) dropRow(id uint32, layer int) {
	row, last := x.rowOf(id, layer), rows.Len(&x.layers[layer])-1
	x.editLinks(rows.Get(&x.layers[layer], last)[nodeCell], layer-1)[aboveCell] = row
	x.editLinks(id, layer-1)[aboveCell] = noRow
	rows.Remove(&x.layers[layer], row)
}

func (x *Index) renumber(from, to uint32) {
	for layer := range x.Level(from) + 1 {
		row := x.editLinks(from, layer)
		row[nodeCell] = to
		for _, neighbor := range row.ids() {
			ids := x.editLinks(neighbor, layer).ids()
			ids[slices.Index(ids, from)] = to
		}
	}
}
