package geo

import "math"

// A frame is a box a little larger than an area. Most of a block of cells lies outside it, and can be passed
// over on its score alone: the bits of one axis keep their order when they are spread out.
type frame struct{ lon, lat band }

// A band is the finest cells of an axis from first to first+span, with their bits spread.
type band struct{ first, span uint64 }

var wholeAxis = band{0, math.MaxUint64}

func (a *Area) frame() frame {
	lon, lat, _ := a.extents()
	if math.Abs(a.Centre.Lat)+lat.half > maxLat { // the box may pass a pole
		return frame{wholeAxis, wholeAxis}
	}
	return frame{lon.band(), lat.band()}
}

func (e extent) band() band {
	// Up to this many degrees, a parallel is longer than the great circle by far less than the margin.
	const widest, margin = 5, 1.01
	e.half *= margin
	r := e.at(finestStep)
	if !(e.half <= widest) || r.first < 1 || r.last >= r.size-1 {
		return wholeAxis
	}
	first := spreadBits(uint32(r.first) - 1)
	return band{first, spreadBits(uint32(r.last)+1) - first}
}

// holds takes a score that lies in some cell.
func (f *frame) holds(score float64) bool {
	const axis = 0x5555555555555555
	hash := uint64(int64(score))
	return hash>>1&axis-f.lon.first <= f.lon.span && hash&axis-f.lat.first <= f.lat.span
}
