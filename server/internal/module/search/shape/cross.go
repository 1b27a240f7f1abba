package shape

import "math"

type edge [2]point

// parts reports whether another edge's ends lie on opposite sides of e's line, by more than rounding could explain.
func (e edge) parts(other edge) bool {
	along := e[1].Sub(e[0])
	margin := 1e-9 * along.Length() * (e[0].Length() + along.Length() + other[0].Length() + other[1].Length())
	a, b := along.Cross(other[0].Sub(e[0])), along.Cross(other[1].Sub(e[0]))
	return a < 0 != (b < 0) && min(math.Abs(a), math.Abs(b)) > margin
}

// cross reports whether two outlines plainly cross, so that neither is within the other. It stops at the first
// crossing, where an overlay would take time and memory for each, and there may be one for each pair of edges.
func cross(a, b shape) bool {
	these, those := a.edges(), b.edges()
	return anyOverlap(edgeBoxes(these), edgeBoxes(those), func(i, j int) bool { return these[i].parts(those[j]) && those[j].parts(these[i]) })
}
