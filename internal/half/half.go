// Package half converts the two kinds of 16-bit float: IEEE 754's half precision, and the brain float, which is a float32 cut short.
package half

import "math"

const (
	sign        = 0x8000
	infinity    = 0x7c00
	quiet       = 0x0200
	leastNormal = 0x0400
	unit        = 0x1p-24          // the least that is above zero
	bias        = (127 - 15) << 10 // what a float32's exponent has more
	dropped     = 13               // bits that a float32's fraction has more
)

// From returns the value of a half-precision float.
func From(h uint16) float32 {
	magnitude := uint32(h &^ sign)
	bits := (magnitude + bias) << dropped
	if magnitude < leastNormal {
		bits = math.Float32bits(float32(magnitude) * unit)
	} else if magnitude >= infinity {
		bits |= 0xff << 23
	}
	return math.Float32frombits(bits | uint32(h&sign)<<16)
}

// To rounds to half precision, with ties away from zero, as Redis's search does.
func To(f float32) uint16 {
	bits := math.Float32bits(f)
	negative, magnitude := uint16(bits>>16)&sign, bits&^(sign<<16)
	switch x := math.Float32frombits(magnitude); {
	case x != x:
		return negative | infinity | quiet
	case x < leastNormal*unit:
		return negative | uint16(float64(x)/unit+0.5)
	}
	return negative | uint16(min((magnitude+1<<(dropped-1))>>dropped-bias, infinity))
}

// FromBrain returns the value of a brain float.
func FromBrain(b uint16) float32 { return math.Float32frombits(uint32(b) << 16) }

// ToBrain rounds to a brain float, with ties to even.
func ToBrain(f float32) uint16 {
	bits := math.Float32bits(f)
	return uint16((bits + 0x7fff + bits>>16&1) >> 16)
}
