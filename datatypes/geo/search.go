package geo

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/zset"
)

// An Area is a circle or a box around a valid point. Lengths are in metres.
type Area struct {
	Centre        Point
	Radius        float64
	Width, Height float64
	Box           bool
}

// A Match is a place found in an area. It holds no pointer, since a search may sort many and list few.
type Match struct {
	Distance float64 // from the centre, in metres
	Place    zset.Place
}

// AppendWithin appends the places in an area, stopping once dst has limit of them, unless that is 0.
// It reads at most nine cells around the centre, and gives their places by cell, then by score.
func AppendWithin(dst []Match, z *zset.Set, a Area, limit int) []Match {
	var room [9]geoCell
	cosLat := math.Cos(radians(a.Centre.Lat))
	consider := func(score float64, at zset.Place) bool {
		distance, inside := a.measure(cosLat, PointOf(score))
		if inside {
			dst = append(dst, Match{distance, at})
		}
		return !inside || len(dst) != limit
	}
	for _, cell := range a.cells(room[:0]) {
		shift := 2 * (finestStep - cell.step)
		from, to := z.ScoreRanks(zset.ScoreBound{Score: float64(cell.hash() << shift)}, zset.ScoreBound{Score: float64((cell.hash() + 1) << shift), Exclusive: true})
		if !z.Places(from, to, consider) {
			break
		}
	}
	return dst
}

// measure takes the cosine of the centre's latitude.
func (a *Area) measure(cosLat float64, p Point) (distance float64, inside bool) {
	if !a.Box {
		// Most of the nine cells is too far north or south, which takes no trigonometry to see.
		if a.Centre.northSouth(p) > a.Radius*1.001 {
			return 0, false
		}
		distance = a.Centre.distanceWith(cosLat, p)
		return distance, distance <= a.Radius
	}
	if a.Centre.northSouth(p) > a.Height/2 || p.Distance(Point{a.Centre.Lon, p.Lat}) > a.Width/2 {
		return 0, false
	}
	return a.Centre.distanceWith(cosLat, p), true
}
