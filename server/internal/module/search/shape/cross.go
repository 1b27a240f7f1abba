package shape

import (
	"math"

	"github.com/peterstace/simplefeatures/geom"
	"github.com/peterstace/simplefeatures/rtree"
)

type edge [2]point

func edgesOf(p geom.Polygon) (edges []edge) {
	for _, r := range p.Coordinates() {
		for i := 1; i < r.Length(); i++ {
			edges = append(edges, edge{r.GetXY(i - 1), r.GetXY(i)})
		}
	}
	return edges
}

func (e edge) box() rtree.Box {
	b := shape{e[:]}.box()
	return rtree.Box{MinX: b.min.X, MinY: b.min.Y, MaxX: b.max.X, MaxY: b.max.Y}
}

// parts reports whether another edge's ends lie on opposite sides of e's line, by more than rounding could explain.
func (e edge) parts(other edge) bool {
	along := e[1].Sub(e[0])
	margin := 1e-9 * along.Length() * (e[0].Length() + along.Length() + other[0].Length() + other[1].Length())
	a, b := along.Cross(other[0].Sub(e[0])), along.Cross(other[1].Sub(e[0]))
	return a < 0 != (b < 0) && min(math.Abs(a), math.Abs(b)) > margin
}

// cross reports whether two outlines plainly cross, so that neither is within the other. It stops at the first
// crossing, where an overlay would take time and memory for each, and there may be one for each pair of edges.
func cross(a, b geom.Polygon) (found bool) {
	others := edgesOf(b)
	items := make([]rtree.BulkItem, len(others))
	for i, e := range others {
		items[i] = rtree.BulkItem{Box: e.box(), RecordID: i}
	}
	tree := rtree.BulkLoad(items)
	for _, e := range edgesOf(a) {
		_ = tree.RangeSearch(e.box(), func(i int) error { // whose only error is Stop
			if found = e.parts(others[i]) && others[i].parts(e); found {
				return rtree.Stop
			}
			return nil
		})
		if found {
			break
		}
	}
	return found
}
