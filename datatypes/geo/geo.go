// Package geo holds places as the scores of a sorted set, and searches among them.
package geo

// A place is a member of a sorted set whose score is a 52-bit geohash: 26 bits of
// longitude interleaved with 26 of latitude. Every cell of the grid, at any
// coarseness, is then one range of scores.
//
// Products are wrapped in float64() wherever a fused multiply-add would change
// digits that clients see. The transcript geo.txt pins maxLat and earthRadius.

import "math"

// A Point is a position in degrees.
type Point struct{ Lon, Lat float64 }

const (
	maxLon      = 180
	maxLat      = 85.05112878 // the edge of the Web Mercator map
	finestStep  = 26          // bits in each coordinate
	earthRadius = 6372797.560856
	radian      = math.Pi / 180
)

// Valid reports whether p is on the map.
func (p Point) Valid() bool { return math.Abs(p.Lon) <= maxLon && math.Abs(p.Lat) <= maxLat }

// A geoCell is a square of the grid that has 1<<step cells a side.
type geoCell struct {
	x, y uint32
	step int
}

func (p Point) cell(step int, latLimit float64) geoCell {
	cells := float64(uint32(1) << step)
	return geoCell{uint32((p.Lon + maxLon) / (2 * maxLon) * cells), uint32((p.Lat + latLimit) / (2 * latLimit) * cells), step}
}

func (c geoCell) hash() uint64 { return spreadBits(c.x)<<1 | spreadBits(c.y) }

func spreadBits(n uint32) uint64 {
	b := uint64(n)
	b = (b | b<<16) & 0x0000ffff0000ffff
	b = (b | b<<8) & 0x00ff00ff00ff00ff
	b = (b | b<<4) & 0x0f0f0f0f0f0f0f0f
	b = (b | b<<2) & 0x3333333333333333
	return (b | b<<1) & 0x5555555555555555
}

func gatherBits(b uint64) uint32 {
	b &= 0x5555555555555555
	b = (b | b>>1) & 0x3333333333333333
	b = (b | b>>2) & 0x0f0f0f0f0f0f0f0f
	b = (b | b>>4) & 0x00ff00ff00ff00ff
	b = (b | b>>8) & 0x0000ffff0000ffff
	return uint32(b | b>>16)
}

// corners returns the south-west and north-east corners.
func (c geoCell) corners() (low, high Point) {
	unit := 1 / float64(uint32(1)<<c.step)
	corner := func(x, y float64) Point {
		return Point{float64(x*unit*(2*maxLon)) - maxLon, float64(y*unit*(2*maxLat)) - maxLat}
	}
	x, y := float64(c.x), float64(c.y)
	return corner(x, y), corner(x+1, y+1)
}

// Score is the score under which a valid point is stored.
func (p Point) Score() float64 { return float64(p.cell(finestStep, maxLat).hash()) }

// PointOf returns the middle of the cell that score names. Any score gives a valid point.
func PointOf(score float64) Point {
	var hash uint64 // converted as x86 does it, whatever the score
	if score < 0 {
		hash = uint64(int64(max(score, math.MinInt64)))
	} else if score < 1<<64 {
		hash = uint64(score)
	} else if math.IsNaN(score) {
		hash = 1 << 63
	}
	low, high := geoCell{gatherBits(hash >> 1), gatherBits(hash), finestStep}.corners()
	return Point{min((low.Lon+high.Lon)/2, maxLon), min((low.Lat+high.Lat)/2, maxLat)}
}

// Geohash spells p as geohash.org does, on a grid that reaches the poles. The last letter is padding.
func (p Point) Geohash() (text [11]byte) {
	hash := p.cell(finestStep, 90).hash()
	for i := range 10 {
		text[i] = "0123456789bcdefghjkmnpqrstuvwxyz"[hash>>(2*finestStep-5*(i+1))&31]
	}
	text[10] = '0'
	return text
}

// Distance is the length in metres of the great circle from p to q.
func (p Point) Distance(q Point) float64 { return p.distanceWith(math.Cos(radians(p.Lat)), q) }

// distanceWith is Distance, given the cosine of p's latitude.
func (p Point) distanceWith(cosLat float64, q Point) float64 {
	return p.haversine(cosLat, q, quickSin, math.Cos, quickAsin)
}

// PreciseDistance is Distance with Redis's last digits, for when all of them are shown. It is much slower.
func (p Point) PreciseDistance(q Point) float64 {
	return p.haversine(roundedCos(radians(p.Lat)), q, roundedSin, roundedCos, roundedAsin)
}

func (p Point) haversine(cosLat float64, q Point, sin, cos, asin func(float64) float64) float64 {
	v := sin((radians(q.Lon) - radians(p.Lon)) / 2)
	if v == 0 {
		return p.northSouth(q)
	}
	from, to := radians(p.Lat), radians(q.Lat)
	u := sin((to - from) / 2)
	return 2 * earthRadius * asin(min(math.Sqrt(float64(u*u)+float64(cosLat*cos(to)*v*v)), 1))
}

func (p Point) northSouth(q Point) float64 {
	return earthRadius * math.Abs(radians(q.Lat)-radians(p.Lat))
}

func radians(degrees float64) float64 { return float64(degrees * radian) }
