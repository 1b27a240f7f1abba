package nearest

import (
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes/rows"
)

// links is a node's row in one layer: three cells, the numbers of its neighbours, and then the bits of their distances.
type links []uint32

const (
	nodeCell  = iota // whose row it is
	aboveCell        // the node's row in the next layer, or noRow
	countCell
	firstLinkCell

	noRow = math.MaxUint32
)

func (l links) capacity() int { return (len(l) - firstLinkCell) / 2 }
func (l links) count() int    { return int(l[countCell]) }
func (l links) room() int     { return l.capacity() - l.count() }
func (l links) ids() []uint32 { return l[firstLinkCell:][:l.count()] }

func (l links) distances() []uint32 { return l[firstLinkCell+l.capacity():][:l.count()] }

func (l links) has(id uint32) bool { return slices.Contains(l.ids(), id) }

func (l links) at(i int) Neighbor {
	return Neighbor{l.ids()[i], math.Float32frombits(l.distances()[i])}
}

func (l links) add(n Neighbor) {
	i := l.count()
	l[countCell]++
	l.ids()[i], l.distances()[i] = n.ID, math.Float32bits(n.Distance)
}

func (l links) remove(id uint32) {
	ids, distances := l.ids(), l.distances()
	i, last := slices.Index(ids, id), len(ids)-1
	ids[i], distances[i] = ids[last], distances[last]
	l[countCell]--
}

// farthest returns the longest of the links, of which there must be one.
func (l links) farthest() Neighbor {
	var worst uint64
	for i, bits := range l.distances() {
		worst = max(worst, uint64(orderOf(math.Float32frombits(bits)))<<32|uint64(i))
	}
	return l.at(int(uint32(worst)))
}

// MaxLinks is the most links that a node has in a layer.
func (x *Index) MaxLinks(layer int) int {
	if layer == 0 {
		return 2 * x.m
	}
	return x.m
}

func (x *Index) rowOf(id uint32, layer int) uint32 {
	for below := range layer {
		id = rows.Get(&x.layers[below], id)[aboveCell]
	}
	return id
}

func (x *Index) linksOf(id uint32, layer int) links {
	return rows.Get(&x.layers[layer], x.rowOf(id, layer))
}

func (x *Index) editLinks(id uint32, layer int) links {
	return rows.Edit(&x.layers[layer], x.rowOf(id, layer))
}

// join links two nodes that have room, and are not linked.
func (x *Index) join(id uint32, to Neighbor, layer int) {
	x.editLinks(id, layer).add(to)
	x.editLinks(to.ID, layer).add(Neighbor{id, to.Distance})
}

func (x *Index) part(a, b uint32, layer int) {
	x.editLinks(a, layer).remove(b)
	x.editLinks(b, layer).remove(a)
}
