package timeseries

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Gorilla is the compression of Redis's chunks (Pelkonen and others, VLDB 2015). Bits fill each byte from its low end.
// The first sample is kept apart. Each later one is
//
//	its time:  n ones, a zero unless n is 6, and the change of the interval in timeWidths[n] bits
//	its value: 0 if it is the same; or 1 0, and the bits that differ, within the last window;
//	           or 1 1, a new window (5 bits of leading zeros, 6 of width less one), and the bits within that.
//
// A Gorilla is the state after some samples, which files hold too.
type Gorilla struct {
	Last              Sample
	Interval          uint64 // from the sample before Last
	Bits              int
	Leading, Trailing uint8 // the zeros around the window
}

var timeWidths = [...]uint{0, 5, 8, 11, 15, 32, 64}

const (
	longestTimePrefix = 6
	leadingBits       = 5
	widthBits         = 6
)

func startGorilla(first Sample) Gorilla { return Gorilla{Last: first, Leading: 32, Trailing: 32} }

// add encodes s to w, or only counts its bits if w is nil.
func (g *Gorilla) add(s Sample, w *bitWriter) {
	interval := s.Time - g.Last.Time
	change, class := int64(interval-g.Interval), 0
	if change != 0 {
		need := uint(bits.Len64(uint64(change^change>>63))) + 1
		for class = 1; timeWidths[class] < need; class++ {
		}
	}
	prefix := uint(min(class+1, longestTimePrefix))
	differing := math.Float64bits(s.Value) ^ math.Float64bits(g.Last.Value)
	var head uint64
	headWidth, width := uint(1), uint(0)
	if differing != 0 {
		leading, trailing := uint8(min(bits.LeadingZeros64(differing), 1<<leadingBits-1)), uint8(bits.TrailingZeros64(differing))
		tight := uint(64 - leading - trailing)
		head, headWidth, width = 0b01, 2, uint(64-g.Leading-g.Trailing)
		if leading < g.Leading || trailing < g.Trailing || width >= leadingBits+widthBits+tight {
			head, headWidth, width = 0b11|uint64(leading)<<2|uint64(tight-1)<<(2+leadingBits), 2+leadingBits+widthBits, tight
			g.Leading, g.Trailing = leading, trailing
		}
	}
	g.Last, g.Interval = s, interval
	g.Bits += int(prefix + timeWidths[class] + headWidth + width)
	if w != nil {
		w.put(1<<class-1, prefix)
		w.put(uint64(change)&(1<<timeWidths[class]-1), timeWidths[class])
		w.put(head, headWidth)
		w.put(differing>>g.Trailing, width)
	}
}

// next decodes the sample that follows in data, and reports whether it is well formed. Data past the end reads as zeros.
func (g *Gorilla) next(data []byte) bool {
	take := func(width uint) uint64 {
		n := bitsAt(data, g.Bits) & (1<<width - 1)
		g.Bits += int(width)
		return n
	}
	class := min(bits.TrailingZeros64(^bitsAt(data, g.Bits)), longestTimePrefix)
	g.Bits += min(class+1, longestTimePrefix)
	if width := timeWidths[class]; width > 0 {
		g.Interval += uint64(int64(take(width)<<(64-width)) >> (64 - width))
	}
	g.Last.Time += g.Interval
	head := bitsAt(data, g.Bits)
	switch {
	case head&1 == 0:
		g.Bits++
		return true
	case head&2 == 0:
		g.Bits += 2
	default:
		leading, width := uint8(head>>2&(1<<leadingBits-1)), uint8(head>>(2+leadingBits)&(1<<widthBits-1))+1
		if leading+width > 64 {
			return false
		}
		g.Leading, g.Trailing = leading, 64-leading-width
		g.Bits += 2 + leadingBits + widthBits
	}
	g.Last.Value = math.Float64frombits(math.Float64bits(g.Last.Value) ^ take(uint(64-g.Leading-g.Trailing))<<g.Trailing)
	return true
}

// bitsAt returns the 64 bits from a position on.
func bitsAt(data []byte, position int) uint64 {
	at, shift := position>>3, uint(position&7)
	if at+9 <= len(data) {
		return binary.LittleEndian.Uint64(data[at:])>>shift | uint64(data[at+8])<<(64-shift)
	}
	var end [8]byte
	copy(end[:], data[min(at, len(data)):])
	return binary.LittleEndian.Uint64(end[:]) >> shift
}

// A bitWriter appends numbers of any width to out.
type bitWriter struct {
	out  []byte
	word uint64
	used uint // bits of word
}

// put appends n, which must fit in width bits.
func (w *bitWriter) put(n uint64, width uint) {
	w.word |= n << (w.used & 63)
	if w.used += width; w.used >= 64 {
		w.out = binary.LittleEndian.AppendUint64(w.out, w.word)
		w.used -= 64
		w.word = n >> (width - w.used)
	}
}

// finish pads the last byte with zeros.
func (w *bitWriter) finish() []byte {
	return binary.LittleEndian.AppendUint64(w.out, w.word)[:len(w.out)+int(w.used+7)/8]
}
