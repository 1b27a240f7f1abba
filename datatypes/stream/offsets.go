package stream

import "math"

// offsets tells where each entry starts in a block's data. Nearly every block is short, and needs only two bytes for each.
type offsets struct {
	halves []uint16
	wide   bool // each offset is two halves, the low one first
}

func (o *offsets) len() int {
	if o.wide {
		return len(o.halves) / 2
	}
	return len(o.halves)
}

func (o *offsets) at(i int) int {
	if o.wide {
		return int(o.halves[2*i]) | int(o.halves[2*i+1])<<16
	}
	return int(o.halves[i])
}

func (o *offsets) add(offset int) {
	if !o.wide && offset > math.MaxUint16 {
		wide := make([]uint16, 2*len(o.halves))
		for i, low := range o.halves {
			wide[2*i] = low
		}
		*o = offsets{wide, true}
	}
	if o.halves = append(o.halves, uint16(offset)); o.wide {
		o.halves = append(o.halves, uint16(offset>>16))
	}
}

// truncate keeps the first n.
func (o *offsets) truncate(n int) {
	if o.wide {
		n *= 2
	}
	o.halves = o.halves[:n]
}
