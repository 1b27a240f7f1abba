package persistence

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/list"
)

// A layout is a way in which RDB holds a run of strings: one after another, or
// packed into a single string as some version of Redis held them in memory.
type layout uint8

const (
	plain layout = iota
	listpack
	ziplist
	intset
	zipmap
)

func (l layout) String() string {
	return [...]string{"collection", "listpack", "ziplist", "intset", "zipmap"}[l]
}

const (
	packedEnd    = 0xff   // closes a listpack, ziplist or zipmap
	unknownCount = 0xffff // in a listpack's or ziplist's header
)

// An elements walks one run of strings, of any layout. Errors go to its input.
type elements struct {
	in      *input
	layout  layout
	rest    []byte // the packed bytes still to read, less the end mark
	left    uint64 // the elements still to read, if counted
	counted bool
	width   int  // of an intset's integers
	isValue bool // whether a zipmap is between a field and its value
	digits  [20]byte
}

// open begins a run. A plain one holds width strings for each that its length counts.
func (e *elements) open(l layout, width uint64) {
	e.layout, e.rest, e.isValue = l, nil, false
	if l == plain {
		overflow, n := bits.Mul64(e.in.length(), width)
		if e.left, e.counted = n, true; overflow != 0 {
			e.damaged()
		}
		return
	}
	b := e.in.string()
	header := [...]int{listpack: 6, ziplist: 10, intset: 8, zipmap: 1}[l]
	switch {
	case l == intset && len(b) >= header:
		e.width, e.left = int(binary.LittleEndian.Uint32(b)), uint64(binary.LittleEndian.Uint32(b[4:]))
		e.rest, e.counted = b[header:], true
		if e.width != 2 && e.width != 4 && e.width != 8 {
			e.damaged()
		}
	case len(b) <= header || b[len(b)-1] != packedEnd:
		e.damaged()
	case l == zipmap:
		e.rest, e.counted = b[header:len(b)-1], false
	case uint64(binary.LittleEndian.Uint32(b)) != uint64(len(b)):
		e.damaged()
	default:
		e.rest, e.left = b[header:len(b)-1], uint64(binary.LittleEndian.Uint16(b[header-2:]))
		e.counted = e.left != unknownCount
	}
}

func (e *elements) damaged() {
	e.in.failf("a %v is damaged", e.layout)
	e.rest = nil
}

// more reports whether an element is left.
func (e *elements) more() bool {
	if e.layout == plain {
		return e.left > 0 && e.in.err == nil
	}
	if e.counted && (e.left > 0) != (len(e.rest) > 0) {
		e.damaged()
	}
	return len(e.rest) > 0 && e.in.err == nil
}

// next returns an element, valid until the next call. It is an error if none is left.
func (e *elements) next() []byte {
	b, n, isInt := e.item()
	if isInt {
		return strconv.AppendInt(e.digits[:0], n, 10)
	}
	return b
}

// takeShort lets add take short strings straight from the bytes at hand, if the layout has such.
func (e *elements) takeShort(add func(b []byte, f list.Framing, most int) (count, size int)) {
	var count, size int
	most := math.MaxInt32
	if e.counted {
		most = int(min(e.left, math.MaxInt32))
	}
	switch in := e.in; e.layout {
	case plain:
		count, size = add(in.window[in.pos:], list.Framing{Extra: 1}, most)
		in.pos += size
	case listpack:
		count, size = add(e.rest, list.Framing{Mark: 0x80, Extra: 2}, most)
		e.rest = e.rest[size:]
	}
	e.left -= uint64(count)
}

// nextInt returns an element that must be an integer.
func (e *elements) nextInt() int64 {
	b, n, isInt := e.item()
	if !isInt {
		if n, isInt = datatypes.ParseInt(b); !isInt {
			e.damaged()
		}
	}
	return n
}

func (e *elements) item() (b []byte, n int64, isInt bool) {
	if e.counted && e.left == 0 {
		e.damaged()
	}
	e.left--
	if r := e.rest; e.layout == listpack && len(r) >= 2 { // its two commonest entries
		if head := int(r[0]); head < 0x80 {
			e.rest = r[2:]
			return nil, int64(head), true
		} else if end := head - 0x7f; head < 0xc0 && end < len(r) {
			e.rest = r[end+1:]
			return r[1:end], 0, false
		}
	}
	switch e.layout {
	case plain:
		return e.in.string(), 0, false
	case listpack:
		return e.listpackItem()
	case ziplist:
		return e.ziplistItem()
	case intset:
		return nil, e.signed(e.width), true
	}
	return e.zipmapItem(), 0, false
}

func (e *elements) take(n uint64) []byte {
	if n > uint64(len(e.rest)) {
		e.damaged()
		return nil
	}
	b := e.rest[:n:n]
	e.rest = e.rest[n:]
	return b
}

// unsigned reads a little-endian integer of size bytes.
func (e *elements) unsigned(size int) (n uint64) {
	if len(e.rest) >= 8 {
		n, e.rest = binary.LittleEndian.Uint64(e.rest)&(math.MaxUint64>>(64-8*size)), e.rest[size:]
		return n
	}
	for i, b := range e.take(uint64(size)) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

func (e *elements) signed(size int) int64 { return signExtend(e.unsigned(size), 8*size) }

func signExtend(n uint64, width int) int64 { return int64(n<<(64-width)) >> (64 - width) }

func (e *elements) listpackItem() (b []byte, n int64, isInt bool) {
	before := len(e.rest)
	switch head := e.unsigned(1); {
	case head < 0xc0: // item takes these, unless they are cut short
		e.damaged()
	case head < 0xe0:
		n, isInt = signExtend(head<<8|e.unsigned(1), 13), true
	case head < 0xf0:
		b = e.take((head&0x0f)<<8 | e.unsigned(1))
	case head == 0xf0:
		b = e.take(e.unsigned(4))
	case head <= 0xf3:
		n, isInt = e.signed(int(head-0xf1)+2), true
	case head == 0xf4:
		n, isInt = e.signed(8), true
	default:
		e.damaged()
	}
	size := backLengthSize(before - len(e.rest))
	if size > 1 && len(e.rest) > 0 && e.rest[0] == 0 {
		size++ // older servers take one more byte for the greatest size that fits
	}
	e.take(uint64(size))
	return b, n, isInt
}

// backLengthSize is the size of the field that follows a listpack entry of n bytes, for walking backwards.
func backLengthSize(n int) int { return (bits.Len(uint(n)) + 6) / 7 }

func (e *elements) ziplistItem() (b []byte, n int64, isInt bool) {
	if e.unsigned(1) == 254 { // the previous entry's size
		e.take(4)
	}
	switch head := e.unsigned(1); {
	case head < 0x40:
		return e.take(head), 0, false
	case head < 0x80:
		return e.take((head&0x3f)<<8 | e.unsigned(1)), 0, false
	case head == 0x80:
		return e.take(uint64(bits.ReverseBytes32(uint32(e.unsigned(4))))), 0, false
	case head == 0xc0, head == 0xd0, head == 0xe0:
		n = e.signed(2 << (head>>4 - 0xc))
	case head == 0xf0:
		n = e.signed(3)
	case head == 0xfe:
		n = e.signed(1)
	case head > 0xf0 && head < 0xfe:
		n = int64(head - 0xf1)
	default:
		e.damaged()
	}
	return nil, n, true
}

func (e *elements) zipmapItem() []byte {
	size, padding := e.unsigned(1), uint64(0)
	if size == 254 {
		size = e.unsigned(4)
	}
	if e.isValue {
		padding = e.unsigned(1)
	}
	e.isValue = !e.isValue
	b := e.take(size)
	e.take(padding)
	return b
}
