// Package shape is the index of a GEOSHAPE field: points and polygons, on a plane or on the Earth.
// Package simplefeatures decides how two of them lie. What is here is Redis's text, errors and sphere.
package shape

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/peterstace/simplefeatures/geom"

	"github.com/understudy-db/understudy/server/internal/module/search/query"
)

type (
	point = geom.XY
	ring  []point
)

// A shape is a point, or a polygon's closed rings with the outer one first. It has none if it is an empty point.
type shape []ring

func (s shape) isPoint() bool { return len(s[0]) == 1 }

// parse reads and checks a shape.
func parse(wkt string, flat bool) (shape, error) {
	rings, isPoint, err := readWKT(wkt)
	if err != nil {
		return nil, err
	}
	for i, r := range rings {
		if !isPoint && len(r) > 2 && r[0] != r[len(r)-1] {
			rings[i] = append(r, r[0])
		}
	}
	s := shape(rings)
	problem := s.ringProblem(isPoint, flat)
	if problem == "" && !isPoint {
		drawn := s.drawn(flat)
		if drawn.crowds(drawn) || drawn.ringsCrowd() {
			return nil, errCrowded
		}
		problem = drawn.polygonProblem()
	}
	if problem != "" {
		return nil, errors.New("invalid geometry: Geometry has " + problem)
	}
	return s, nil
}

// ringProblem says why one of a shape's rings is not valid, or is "". It drops repeated points.
func (s shape) ringProblem(isPoint, flat bool) string {
	if s == nil && !isPoint {
		return "too few points"
	}
	var step float64
	if !flat {
		step = s.step()
	}
	for i, r := range s {
		if slices.ContainsFunc(r, func(p point) bool { return math.IsNaN(p.X-p.X) || math.IsNaN(p.Y-p.Y) }) {
			return "point(s) with invalid coordinate(s)"
		}
		if isPoint {
			return ""
		}
		if len(r) < 4 {
			return "too few points"
		}
		if s[i] = slices.Compact(r); len(s[i]) < 4 {
			return "wrong topological dimension"
		}
		drawn := s[i]
		if !flat {
			drawn = drawn.onMap(step)
		}
		if apex, found := drawn.spike(); found {
			return fmt.Sprintf("spikes. A spike point was found with apex at (%.6g, %.6g)", apex.X, apex.Y)
		}
		if drawn.area() == 0 {
			return "wrong orientation"
		}
	}
	return ""
}

// polygonProblem says why the rings of a shape on a plane make no polygon, or is "".
func (s shape) polygonProblem() string {
	err := s.geometry().Validate()
	switch {
	case err == nil:
		return ""
	case strings.Contains(err.Error(), "outside of exterior"):
		return "interior rings defined outside the outer boundary"
	case strings.Contains(err.Error(), "nested"):
		return "nested interior rings"
	case strings.Contains(err.Error(), "disconnected"), strings.Contains(err.Error(), "multiple points") && s.holesAreInside():
		return "disconnected interior"
	}
	return "invalid self-intersections"
}

// holesAreInside only chooses an error's words, so it does not make an overlay for each of many holes in a long outline.
func (s shape) holesAreInside() bool {
	if len(s)*len(s[0]) > MaxPoints {
		return true
	}
	outline := figureOf(s[:1])
	return !slices.ContainsFunc(s[1:], func(hole ring) bool { return !figureOf(shape{hole}).lies(query.Within, outline) })
}

// spike finds a point at which a closed ring turns straight back.
func (r ring) spike() (point, bool) {
	for i := 1; i < len(r); i++ {
		in, out := r[i].Sub(r[i-1]), r[i%(len(r)-1)+1].Sub(r[i])
		if float64(in.X*out.Y) == float64(in.Y*out.X) && in.Dot(out) < 0 {
			return r[i], true
		}
	}
	return point{}, false
}

// area is twice the signed area of a closed ring.
func (r ring) area() (sum float64) {
	for i := 1; i < len(r); i++ {
		sum += float64((r[i].X - r[i-1].X) * (r[i].Y + r[i-1].Y - 2*r[0].Y))
	}
	return sum
}

func (s shape) geometry() geom.Geometry {
	if s.isPoint() {
		return s[0][0].AsPoint().AsGeometry()
	}
	lines := make([]geom.LineString, len(s))
	for i, r := range s {
		coordinates := make([]float64, 0, 2*len(r))
		for _, p := range r {
			coordinates = append(coordinates, p.X, p.Y)
		}
		lines[i] = geom.NewLineString(geom.NewSequence(coordinates, geom.DimXY))
	}
	return geom.NewPolygon(lines).AsGeometry()
}

// A box bounds a shape on a plane.
type box struct{ min, max point }

func (s shape) box() box {
	b := box{s[0][0], s[0][0]}
	for _, p := range s[0] {
		b = box{point{X: min(b.min.X, p.X), Y: min(b.min.Y, p.Y)}, point{X: max(b.max.X, p.X), Y: max(b.max.Y, p.Y)}}
	}
	return b
}

// allows reports whether shapes in two boxes could lie as a relation asks, which is not Disjoint.
func (b box) allows(r query.Relation, other box) bool {
	switch r {
	case query.Contains:
		b, other = other, b
	case query.Intersects:
		return b.min.X <= other.max.X && other.min.X <= b.max.X && b.min.Y <= other.max.Y && other.min.Y <= b.max.Y
	}
	return b.min.X >= other.min.X && b.max.X <= other.max.X && b.min.Y >= other.min.Y && b.max.Y <= other.max.Y
}

// A figure is a shape on a plane, in the library's form too.
type figure struct {
	shape
	geom geom.Geometry
}

func figureOf(s shape) figure { return figure{s, s.geometry()} }

// lies reports whether f lies to another as a relation asks, which is not Disjoint. In Redis, nothing is within a point.
func (f figure) lies(r query.Relation, other figure) bool {
	if r == query.Contains {
		f, other = other, f
	}
	a, b := f.geom, other.geom
	switch {
	case r == query.Intersects:
		return geom.Intersects(a, b)
	case b.IsPoint() || !geom.Intersects(a, b):
		return false
	case a.IsPoint():
		return !geom.Intersects(a, b.Boundary())
	case b.MustAsPolygon().NumInteriorRings() == 0 && !geom.Intersects(a.Boundary(), b.Boundary()):
		// One is well inside the other, which spares the costly overlay.
		return geom.Intersects(a.MustAsPolygon().ExteriorRing().StartPoint().AsGeometry(), b)
	case cross(f.shape, other.shape):
		return false
	}
	within, err := geom.Within(a, b)
	return within && err == nil
}
