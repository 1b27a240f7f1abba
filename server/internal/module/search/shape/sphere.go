package shape

import "math"

// A shape on the Earth is drawn on a map whose axes are longitude and latitude, with each edge cut into
// pieces that follow its great circle. Longitudes run on past ±180, so a shape may have to be moved by 360.
const (
	// longestPiece is in degrees. Such a piece strays from its circle by a few metres.
	longestPiece = 0.1
	// fewestPieces has even a short edge along a parallel bulge towards the pole, as it should.
	fewestPieces = 4
	// mostPieces makes the pieces of a very long outline longer.
	mostPieces = 20_000

	degree = math.Pi / 180
)

// drawn returns the shape on a plane.
func (s shape) drawn(flat bool) shape {
	if flat {
		return s
	}
	if s.isPoint() {
		return shape{{normal(s[0][0])}}
	}
	drawn, step := make(shape, len(s)), s.step()
	var b box
	for i, r := range s {
		if drawn[i] = r.onMap(step); i == 0 {
			b = drawn.box()
		}
		drawn[i].shift(360 * math.Round(((b.min.X+b.max.X)/2-drawn[i][0].X)/360)) // a hole goes with its outline
	}
	return drawn
}

func (r ring) shift(by float64) {
	for i := range r {
		r[i].X += by
	}
}

// step is the length of the shape's pieces.
func (s shape) step() float64 {
	length := 0.0
	for _, r := range s {
		for i := 1; i < len(r); i++ {
			if degrees := span(normal(r[i-1]), normal(r[i])); !math.IsNaN(degrees) { // a later ring may not have been checked yet
				length += degrees
			}
		}
	}
	if step := length / mostPieces; step > longestPiece {
		return step
	}
	return longestPiece
}

// span is at least the degrees between two points.
func span(a, b point) float64 {
	return math.Abs(math.Remainder(b.X-a.X, 360)) + math.Abs(math.Remainder(b.Y-a.Y, 360))
}

// normal brings a point's coordinates into their ranges.
func normal(p point) point {
	if p.Y = math.Remainder(p.Y, 360); math.Abs(p.Y) > 90 {
		p = point{X: p.X + 180, Y: math.Copysign(180, p.Y) - p.Y}
	}
	p.X = math.Remainder(p.X, 360)
	return p
}

func (r ring) onMap(step float64) ring {
	drawn := ring{normal(r[0])}
	add := func(p point) {
		last := drawn[len(drawn)-1]
		if p.X += 360 * math.Round((last.X-p.X)/360); p != last {
			drawn = append(drawn, p)
		}
	}
	for i := 1; i < len(r); i++ {
		a, b := normal(r[i-1]), normal(r[i])
		if math.Abs(a.Y) == 90 || math.Abs(b.Y) == 90 { // it follows the other end's meridian
			if corner := (point{X: b.X, Y: a.Y}); math.Abs(a.Y) == 90 {
				add(corner)
			} else {
				add(point{X: a.X, Y: b.Y})
			}
		} else if a.X != b.X && (a.Y != 0 || b.Y != 0) {
			n := max(int(span(a, b)/step), fewestPieces)
			for j := 1; j < n; j++ {
				add(between(a, b, j, n))
			}
		}
		add(b)
	}
	// A ring that has gone round the Earth encloses the nearer pole.
	if first, last := drawn[0], drawn[len(drawn)-1]; first != last {
		pole := math.Copysign(90, first.Y)
		drawn = append(drawn, point{X: last.X, Y: pole}, point{X: first.X, Y: pole}, first)
	}
	return drawn
}

// between returns the point of the great circle over j nths of the chord from a to b.
// It is the same from either end, so that shapes that share an edge still do.
func between(a, b point, j, n int) point {
	var x, y, z float64
	for end, p := range [2]point{a, b} {
		weight := float64([2]int{n - j, j}[end])
		sinLon, cosLon := math.Sincos(p.X * degree)
		sinLat, cosLat := math.Sincos(p.Y * degree)
		x, y, z = x+float64(weight*cosLat*cosLon), y+float64(weight*cosLat*sinLon), z+float64(weight*sinLat)
	}
	return point{X: math.Atan2(y, x) / degree, Y: math.Atan2(z, math.Hypot(x, y)) / degree}
}
