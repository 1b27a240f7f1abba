package geo

// A search reads a block of at most three by three cells: those that meet a box around its area. Any level of the
// grid that is coarse enough would find the same places, but unsorted results come cell by cell, so clients see
// the level and the order of the cells. The transcript geo-order.txt pins every rule and constant in this file.

import "math"

const (
	// The level grows by one each time that the reach falls below this length divided by a power of two.
	levelUnit = 20037726.37 // metres
	// Beyond each of these latitudes, where cells are narrow, the grid is a level coarser.
	highLatitude, polarLatitude = 66, 80
)

// An extent is the part of an axis that the box around an area covers, in degrees from the axis's lower end.
type extent struct{ centre, half, axis float64 }

// A run is an extent in whole cells. Its ends may lie off the map, and are reversed if the box passes a pole.
type run struct{ first, own, last, size float64 }

func (e extent) at(level int) run {
	size := float64(uint32(1) << level)
	index := func(degrees float64) float64 { return math.Floor(degrees / e.axis * size) }
	return run{index(e.centre - e.half), index(e.centre), index(e.centre + e.half), size}
}

// cramped reports whether the run is wider than the own cell and its neighbours, or one of those is off the map.
func (r run) cramped() bool {
	return r.first < r.own-1 || r.last > r.own+1 || r.own < 1 || r.own >= r.size-1
}

// appendIndices appends the own cell, then the next and the previous if the run meets them. The map wraps round.
func (r run) appendIndices(dst []uint32) []uint32 {
	own, mask := uint32(r.own), uint32(r.size)-1
	if dst = append(dst, own); r.size == 2 { // both halves of the map are always read
		return append(dst, (own+1)&mask)
	}
	if r.last > r.own {
		dst = append(dst, (own+1)&mask)
	}
	if r.first < r.own {
		dst = append(dst, (own-1)&mask)
	}
	return dst
}

// levelFor is the level to try first for an area whose farthest point is reach metres from a centre at that latitude.
func levelFor(reach, lat float64) int {
	// Bounding the reach changes no level, and keeps 0 and infinity from Frexp.
	_, exponent := math.Frexp(min(max(reach, 0x1p-40), levelUnit) / levelUnit)
	level := -exponent
	switch lat = math.Abs(lat); {
	case lat > polarLatitude:
		level -= 2
	case lat > highLatitude:
		level--
	}
	return min(max(level, 1), finestStep)
}

// extents gives the box around the area, and the distance to the area's farthest point.
func (a *Area) extents() (lon, lat extent, reach float64) {
	across, up, reach := a.Radius, a.Radius, a.Radius
	if a.Box {
		across, up = a.Width/2, a.Height/2
		reach = math.Hypot(across, up)
	}
	// The box is widest, in degrees, along the edge that is nearer to a pole.
	lat = extent{a.Centre.Lat + maxLat, up / earthRadius / radian, 2 * maxLat}
	lon = extent{a.Centre.Lon + maxLon, across / earthRadius / math.Cos(radians(math.Abs(a.Centre.Lat)+lat.half)) / radian, 2 * maxLon}
	return lon, lat, reach
}

// cells appends the block's cells: the centre's column, the rest of its row, and then the corners row by row.
func (a *Area) cells(dst []geoCell) []geoCell {
	lon, lat, reach := a.extents()
	level := levelFor(reach, a.Centre.Lat)
	if level > 1 && (lon.at(level).cramped() || lat.at(level).cramped()) {
		level--
	}
	columns, rows := lon.at(level).appendIndices(make([]uint32, 0, 3)), lat.at(level).appendIndices(make([]uint32, 0, 3))
	for _, y := range rows {
		dst = append(dst, geoCell{columns[0], y, level})
	}
	for _, y := range rows {
		for _, x := range columns[1:] {
			dst = append(dst, geoCell{x, y, level})
		}
	}
	return dst
}
