package bitmap

// An Op combines bitmaps bit by bit.
type Op uint8

// The operations of BITOP.
const (
	And   Op = iota // set in all
	Or              // set in any
	Xor             // set in an odd number
	Not             // clear in the first
	Diff            // set in the first and in no other
	Diff1           // clear in the first and set in another
	AndOr           // set in the first and in another
	One             // set in exactly one
)

// Every operation is a few passes of a gate. bitBlock is as much as is combined at a time, so that the partial result stays in the nearest cache.
const bitBlock = 4 << 10

// A Combiner is the room that combining takes. Its zero value is ready for use.
type Combiner struct{ repeated, spare [bitBlock]byte }

// Combine sets dst to op applied to the sources. It must be as long as the longest of them, and overlap none.
// An operation that sets the first against the others needs at least two.
func (room *Combiner) Combine(op Op, dst Bitmap, sources []Bitmap) {
	if op == Not {
		room.spare[0] = 0xff
		for n := 1; n < min(len(dst), bitBlock); n *= 2 {
			copy(room.spare[n:], room.spare[:n])
		}
	}
	// The first block is short, so that the others start on a cache line.
	for at := (byteSpan{0, toCacheLine(dst)}); at.from < len(dst); at = (byteSpan{at.to, at.to + bitBlock}) {
		switch block, first := dst.block(at), sources[0].block(at); op {
		case And:
			block.fold(and, sources, at)
		case Or:
			block.fold(or, sources, at)
		case Xor:
			block.fold(xor, sources, at)
		case Not:
			block.set(xor, first, room.spare[:len(block)])
		case Diff:
			block.fold(andNot, sources, at)
		case Diff1:
			block.fold(or, sources, at)
			block.set(xor, block, first)
		case AndOr:
			block.fold(or, sources[1:], at)
			block.set(and, block, first)
		case One:
			room.keepSingle(block, sources, at)
		}
	}
}

// keepSingle finds the union of all sources but the last, and the bits that repeat among them.
// A bit is single if it is in that union, or else in the last source or repeated, but not both.
func (room *Combiner) keepSingle(block Bitmap, sources []Bitmap, at byteSpan) {
	if len(sources) <= 2 {
		block.fold(xor, sources, at)
		return
	}
	repeated, again := Bitmap(room.repeated[:len(block)]), Bitmap(room.spare[:len(block)])
	block.fold(or, sources[:2], at)
	repeated.fold(and, sources[:2], at)
	for _, source := range sources[2 : len(sources)-1] {
		again.set(and, block, source.block(at))
		repeated.set(or, repeated, again)
		block.set(or, block, source.block(at))
	}
	repeated.set(or, repeated, sources[len(sources)-1].block(at))
	block.set(xor, block, repeated)
}

// A byteSpan is the offsets of a block.
type byteSpan struct{ from, to int }

// block returns as much as b has of a block.
func (b Bitmap) block(at byteSpan) Bitmap { return b[min(at.from, len(b)):min(at.to, len(b))] }

// fold sets b to the sources' parts of a block, combined from the first on.
func (b Bitmap) fold(g gate, sources []Bitmap, at byteSpan) {
	sofar := sources[0].block(at)
	if len(sources) == 1 {
		clear(b[copy(b, sofar):])
	}
	for _, source := range sources[1:] {
		b.set(g, sofar, source.block(at))
		sofar = b
	}
}

// set makes b the combination of two bitmaps that are no longer than it.
func (b Bitmap) set(g gate, x, y Bitmap) {
	n := min(len(x), len(y))
	g.apply(b[:n], x[:n], y[:n])
	switch {
	case len(x) > n && g.of(1, 0) == 1:
		n += copy(b[n:], x[n:])
	case len(y) > n && g.of(0, 1) == 1:
		n += copy(b[n:], y[n:])
	}
	clear(b[n:])
}
