package geo

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/zset"
)

// A Area is a circle or a box around a valid point. Lengths are in metres.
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
// It reads only the nine cells around the centre. Clients see the order, so it is Redis's: by cell, then by score.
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

// bounds returns the south-west and north-east corners of a box around the area.
func (a *Area) bounds() (low, high Point) {
	across, up := a.Radius, a.Radius
	if a.Box {
		across, up = a.Width/2, a.Height/2
	}
	lat := up / earthRadius / radian
	lon := across / earthRadius / math.Cos(radians(math.Abs(a.Centre.Lat)+lat)) / radian
	return Point{a.Centre.Lon - lon, a.Centre.Lat - lat}, Point{a.Centre.Lon + lon, a.Centre.Lat + lat}
}

// step guesses the finest grid on which nine cells cover the area.
func (a *Area) step() int {
	const halfEquator = 20037726.37
	reach := a.Radius
	if a.Box {
		reach = math.Hypot(a.Width/2, a.Height/2)
	}
	if reach == 0 {
		return finestStep
	}
	step := -1
	for ; reach < halfEquator; reach *= 2 {
		step++
	}
	for _, polar := range [...]float64{66, 80} {
		if math.Abs(a.Centre.Lat) > polar {
			step--
		}
	}
	return min(max(step, 1), finestStep)
}

// cells appends the distinct cells to search.
func (a *Area) cells(dst []geoCell) []geoCell {
	low, high := a.bounds()
	centre := a.Centre.cell(a.step(), maxLat)
	blockLow, _ := centre.moved(-1, -1).corners()
	_, blockHigh := centre.moved(1, 1).corners()
	if centre.step > 1 && (blockLow.Lon > low.Lon || blockLow.Lat > low.Lat || blockHigh.Lon < high.Lon || blockHigh.Lat < high.Lat) {
		centre = a.Centre.cell(centre.step-1, maxLat)
	}
	ownLow, ownHigh := centre.corners()
	for _, d := range [...]struct{ east, north int }{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}} {
		needless := d.east < 0 && ownLow.Lon < low.Lon || d.east > 0 && ownHigh.Lon > high.Lon ||
			d.north < 0 && ownLow.Lat < low.Lat || d.north > 0 && ownHigh.Lat > high.Lat
		cell := centre.moved(d.east, d.north)
		if (centre.step == 1 || !needless) && (len(dst) == 0 || cell != dst[len(dst)-1]) {
			dst = append(dst, cell)
		}
	}
	return dst
}

// moved returns a neighbouring cell, wrapping round the edges of the map.
func (c geoCell) moved(east, north int) geoCell {
	if east != 0 {
		c.x = (c.x + uint32(east)) & (1<<c.step - 1)
	}
	if north != 0 {
		c.y = (c.y + uint32(north)) & (1<<c.step - 1)
	}
	return c
}
