package geo

import (
	"iter"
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
	cosLat, frame := math.Cos(radians(a.Centre.Lat)), a.frame()
	consider := func(score float64, at zset.Place) bool {
		if !frame.holds(score) {
			return true
		}
		distance, inside := a.measure(cosLat, PointOf(score))
		if inside {
			dst = append(dst, Match{distance, at})
		}
		return !inside || len(dst) != limit
	}
	for low, high := range a.ScoreRanges() {
		from, to := z.ScoreRanks(zset.ScoreBound{Score: low}, zset.ScoreBound{Score: high, Exclusive: true})
		if !z.Places(from, to, consider) {
			break
		}
	}
	return dst
}

// ScoreRanges yields the scores of each of the cells around the centre, of which there are at most nine: from low, up to high.
func (a *Area) ScoreRanges() iter.Seq2[float64, float64] {
	return func(yield func(low, high float64) bool) {
		var room [9]geoCell
		for _, cell := range a.cells(room[:0]) {
			shift := 2 * (finestStep - cell.step)
			if !yield(float64(cell.hash()<<shift), float64((cell.hash()+1)<<shift)) {
				return
			}
		}
	}
}

// measure takes the cosine of the centre's latitude.
func (a *Area) measure(cosLat float64, p Point) (distance float64, inside bool) {
	if !a.Box {
		distance = a.Centre.distanceWith(cosLat, p)
		return distance, distance <= a.Radius
	}
	if a.Centre.northSouth(p) > a.Height/2 || p.Distance(Point{a.Centre.Lon, p.Lat}) > a.Width/2 {
		return 0, false
	}
	return a.Centre.distanceWith(cosLat, p), true
}
