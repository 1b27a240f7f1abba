package persistence

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
)

// readBuffer is the size of the buffer through which files are read.
const readBuffer = 256 << 10

// maxString is the longest string that is loaded.
const maxString = math.MaxInt32

// maxLZFRatio is the most that compression gains: three bytes can stand for 264.
const maxLZFRatio = 88

// A Budget is asked, before a payload expands, for all the bytes that it has come to, and for the
// buffer that the next string passes through. Its error ends the reading.
type Budget interface{ Reserve(bytes int) error }

// An input reads RDB's numbers and strings. It looks at its source's buffer in
// place, and consumes nothing beyond what it has returned.
//
// The first error sticks, and reads then give zeros, so callers check only where
// they loop. A returned slice is valid until the next read.
type input struct {
	src    *bufio.Reader // nil if window is all there is
	window []byte
	pos    int
	passed int64  // the bytes before window
	sum    uint64 // and their checksum
	err    *FormatError

	unlimited bool // whether maxString is waived

	budget   Budget
	inflated int // the size of all its compressed strings, and what modules have reserved

	long, expanded []byte
	digits         [20]byte
}

func (in *input) offset() int64 { return in.passed + int64(in.pos) }

func (in *input) fail(err error) {
	if in.err == nil {
		in.err = &FormatError{in.offset(), err}
		in.src, in.window, in.pos = nil, nil, 0
	}
}

// result is err as an error.
func (in *input) result() error {
	if in.err == nil {
		return nil
	}
	return in.err
}

func (in *input) failf(format string, args ...any) { in.fail(fmt.Errorf(format, args...)) }

// release gives the bytes read so far back to the source, and brings sum up to date.
func (in *input) release() {
	if in.src != nil {
		in.sum = checksum(in.sum, in.window[:in.pos])
		_, _ = in.src.Discard(in.pos) // they are buffered
		in.passed += int64(in.pos)
		in.window, in.pos = nil, 0
	}
}

// fill makes the window hold n unread bytes. They must fit the source's buffer.
func (in *input) fill(n int) bool {
	err := io.EOF
	if in.src != nil {
		in.release()
		if _, err = in.src.Peek(n); err == nil {
			in.window, _ = in.src.Peek(in.src.Buffered())
			return true
		}
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	in.fail(err)
	return false
}

// take returns the next n bytes, or nil.
func (in *input) take(n uint64) []byte {
	if n > uint64(len(in.window)-in.pos) {
		return in.takeMore(n)
	}
	start := in.pos
	in.pos += int(n)
	return in.window[start:in.pos:in.pos]
}

func (in *input) longest() uint64 {
	if in.unlimited {
		return math.MaxInt
	}
	return maxString
}

func (in *input) takeMore(n uint64) []byte {
	if n > in.longest() {
		in.failf("a string of %d bytes is too long", n)
		return nil
	}
	size := int(n)
	if in.src == nil || size <= in.src.Size() {
		if !in.fill(size) {
			return nil
		}
		return in.take(n)
	}
	in.long = in.long[:0]
	for len(in.long) < size {
		if in.pos == len(in.window) && !in.fill(1) {
			return nil
		}
		left := size - len(in.long)
		part := in.take(uint64(min(left, len(in.window)-in.pos)))
		if len(part) > cap(in.long)-len(in.long) {
			in.long = slices.Grow(in.long, min(left, len(in.long)+len(part)))
		}
		in.long = append(in.long, part...)
	}
	return in.long
}

// fixed is take for up to 16 bytes, giving zeros after an error.
func (in *input) fixed(n int) []byte {
	if b := in.take(uint64(n)); b != nil {
		return b
	}
	clear(in.digits[:])
	return in.digits[:n]
}

func (in *input) byte() byte {
	if in.pos == len(in.window) && !in.fill(1) {
		return 0
	}
	in.pos++
	return in.window[in.pos-1]
}

func (in *input) int32() int32 { return int32(binary.LittleEndian.Uint32(in.fixed(4))) }

func (in *input) int64() int64 { return int64(binary.LittleEndian.Uint64(in.fixed(8))) }

func (in *input) float64() float64 { return math.Float64frombits(uint64(in.int64())) }

func (in *input) length() uint64 { return in.lengthAfter(in.byte()) }

func (in *input) lengthAfter(head byte) uint64 {
	switch {
	case head < 0x40:
		return uint64(head)
	case head < 0x80:
		return uint64(head&0x3f)<<8 | uint64(in.byte())
	case head == length32:
		return uint64(binary.BigEndian.Uint32(in.fixed(4)))
	case head == length64:
		return binary.BigEndian.Uint64(in.fixed(8))
	}
	in.failf("%#x does not begin a length", head)
	return 0
}

// trusted is as many of n things, of about size bytes each, as there may be room made for before they are read.
func (in *input) trusted(n uint64, size int) int {
	const most = 1 << 20
	return int(min(n, uint64((len(in.window)-in.pos)/size), most))
}

// count reads a length and yields that many times, unless an error comes first.
func (in *input) count(yield func() bool) {
	for n := in.length(); n > 0 && in.err == nil && yield(); n-- {
	}
}

func (in *input) string() []byte {
	var n int64
	switch head := in.byte(); head {
	case stringInt8:
		n = int64(int8(in.byte()))
	case stringInt16:
		n = int64(int16(binary.LittleEndian.Uint16(in.fixed(2))))
	case stringInt32:
		n = int64(in.int32())
	case stringLZF:
		return in.compressed()
	default:
		return in.take(in.lengthAfter(head))
	}
	return strconv.AppendInt(in.digits[:0], n, 10)
}

func (in *input) compressed() []byte {
	held, size := in.length(), in.length()
	src := in.take(held)
	ok := size <= min(in.longest(), uint64(len(src))*maxLZFRatio)
	if ok && in.budget != nil {
		in.inflated += int(size)
		if err := in.budget.Reserve(in.inflated + int(size)); err != nil {
			in.fail(err)
			return nil
		}
	}
	if ok {
		in.expanded, ok = lzfExpand(in.expanded, src, int(size))
	}
	if !ok {
		in.failf("a compressed string is damaged")
		return nil
	}
	return in.expanded
}
