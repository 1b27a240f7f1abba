package timeseries

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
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
	Last     Sample
	Interval uint64 // from the sample before Last
	Bits     int
	window
}

var timeWidths = [...]uint{0, 5, 8, 11, 15, 32, 64}

const (
	longestTimePrefix = 6
	leadingBits       = 5
	widthBits         = 6
)

func startGorilla(first Sample) Gorilla { return Gorilla{Last: first, window: window{32, 32}} }

// timeClass returns the n of a change of interval.
func timeClass(change uint64) uint8 {
	// A digit for each number of bits that a change may need, with its sign. Only no change needs none.
	const classes = "011111222333444455555555555555555"
	if n := bits.Len64(change<<1 ^ uint64(int64(change)>>63)); n < len(classes) {
		return classes[n] - '0'
	}
	return longestTimePrefix
}

func timePrefixWidth(class uint8) uint { return uint(min(class+1, longestTimePrefix)) }

// A window is the bits of a value between so many zeros.
type window struct{ Leading, Trailing uint8 }

func (w window) width() uint { return uint(64 - w.Leading - w.Trailing) }

// around returns the window for some bits that differ, and whether that is a new one.
func (w window) around(differing uint64) (window, bool) {
	const mostLeading = 1<<leadingBits - 1
	tight := window{uint8(bits.LeadingZeros64(differing | 1<<(63-mostLeading))), uint8(bits.TrailingZeros64(differing))}
	if tight.Leading < w.Leading || tight.Trailing < w.Trailing || tight.Leading+tight.Trailing >= w.Leading+w.Trailing+leadingBits+widthBits {
		return tight, true
	}
	return w, false
}

// count moves past some samples, adding up their bits.
func (g *Gorilla) count(samples []Sample) {
	last, interval, total, w := g.Last, g.Interval, uint(g.Bits), g.window
	for _, s := range samples {
		if total += 2; s.Time-last.Time != interval {
			class := timeClass(s.Time - last.Time - interval)
			total += timePrefixWidth(class) - 1 + timeWidths[class]
			interval = s.Time - last.Time
		}
		if differing := math.Float64bits(s.Value) ^ math.Float64bits(last.Value); differing != 0 {
			var moved bool
			if w, moved = w.around(differing); moved {
				total += leadingBits + widthBits
			}
			total += 1 + w.width()
		}
		last = s
	}
	*g = Gorilla{last, interval, int(total), w}
}

// write encodes a sample.
func (g *Gorilla) write(w *bitWriter, s Sample) {
	start, change := w.bits(), s.Time-g.Last.Time-g.Interval
	class := timeClass(change)
	w.put(1<<class-1, timePrefixWidth(class))
	w.put(change&(1<<timeWidths[class]-1), timeWidths[class])
	if differing := math.Float64bits(s.Value) ^ math.Float64bits(g.Last.Value); differing == 0 {
		w.put(0, 1)
	} else {
		var moved bool
		if g.window, moved = g.around(differing); moved {
			w.put(0b11|uint64(g.Leading)<<2|uint64(g.width()-1)<<(2+leadingBits), 2+leadingBits+widthBits)
		} else {
			w.put(0b01, 2)
		}
		w.put(differing>>g.Trailing, g.width())
	}
	g.Last, g.Interval, g.Bits = s, s.Time-g.Last.Time, g.Bits+w.bits()-start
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
	g.Last.Value = math.Float64frombits(math.Float64bits(g.Last.Value) ^ take(g.width())<<g.Trailing)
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

// A bitWriter appends numbers of any width to a slice.
type bitWriter struct {
	out  []byte // all the room
	at   int    // where word goes
	word uint64
	used uint // bits of word
}

// writeAfter returns a writer that can append so many bits to dst.
func writeAfter(dst []byte, bits int) bitWriter {
	dst = slices.Grow(dst, bits/8+8)
	return bitWriter{out: dst[:cap(dst)], at: len(dst)}
}

// put appends n, which must fit in width bits.
func (w *bitWriter) put(n uint64, width uint) {
	w.word |= n << (w.used & 63)
	if w.used += width; w.used >= 64 {
		binary.LittleEndian.PutUint64(w.out[w.at:], w.word)
		w.at += 8
		w.used -= 64
		w.word = n >> (width - w.used)
	}
}

func (w *bitWriter) bits() int { return 8*w.at + int(w.used) }

// finish pads the last byte with zeros, and returns the whole slice.
func (w *bitWriter) finish() []byte {
	binary.LittleEndian.PutUint64(w.out[w.at:], w.word)
	return w.out[:(w.bits()+7)/8]
}
