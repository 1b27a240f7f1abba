package persistence

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
)

// writeChunk is about how much an output hands to its destination at once.
const writeChunk = 128 << 10

// An output writes RDB's numbers and strings. The first error sticks.
type output struct {
	dst      io.Writer // nil to keep everything in buf
	buf      []byte
	sum      uint64 // the checksum of what has left buf
	err      error
	compress bool
	lzf      *lzfCompressor
	joined   []byte // for ModuleWriter.Pieces
}

func (out *output) flush() {
	if out.err == nil {
		out.sum = checksum(out.sum, out.buf)
		_, out.err = out.dst.Write(out.buf)
	}
	out.buf = out.buf[:0]
}

// spill keeps buf small, however large the value being written.
func (out *output) spill() {
	if len(out.buf) >= writeChunk && out.dst != nil {
		out.flush()
	}
}

func (out *output) raw(b []byte) {
	for len(b) > writeChunk {
		out.buf, b = append(out.buf, b[:writeChunk]...), b[writeChunk:]
		out.spill()
	}
	out.buf = append(out.buf, b...)
	out.spill()
}

func (out *output) byte(b byte) { out.buf = append(out.buf, b) }

func (out *output) int64(n int64) { out.buf = binary.LittleEndian.AppendUint64(out.buf, uint64(n)) }

func (out *output) float64(f float64) { out.int64(int64(math.Float64bits(f))) }

func (out *output) count(n int) { out.length(uint64(n)) }

func (out *output) length(n uint64) {
	switch {
	case n < 1<<6:
		out.buf = append(out.buf, byte(n))
	case n < 1<<14:
		out.buf = append(out.buf, 0x40|byte(n>>8), byte(n))
	case n <= math.MaxUint32:
		out.buf = binary.BigEndian.AppendUint32(append(out.buf, length32), uint32(n))
	default:
		out.buf = binary.BigEndian.AppendUint64(append(out.buf, length64), n)
	}
}

// Only strings of these sizes are compressed: a shorter one would gain little,
// and a longer one would keep a background save from parking.
const (
	minCompressed = 21
	maxCompressed = 1 << 20
)

// briefRoom is the most that a brief string takes.
const briefRoom = minCompressed

// isBrief reports whether b is sure to be written as a byte of length and then itself, as most elements are.
func isBrief(b []byte) bool { return len(b) > 0 && len(b) < minCompressed && b[0] > '9' }

func (out *output) string(b []byte) {
	if at := len(out.buf); isBrief(b) && at+briefRoom <= cap(out.buf) {
		out.buf = out.buf[:at+1+len(b)]
		out.buf[at] = byte(len(b))
		copy(out.buf[at+1:], b)
		out.spill()
		return
	}
	switch {
	case len(b) > 0 && len(b) <= 11 && b[0] <= '9':
		if n, ok := datatypes.ParseInt(b); ok && n == int64(int32(n)) {
			out.integer(int32(n))
			return
		}
	case out.compress && len(b) >= minCompressed && len(b) <= maxCompressed:
		if out.lzf == nil {
			out.lzf = new(lzfCompressor)
		}
		if small := out.lzf.compress(b); small != nil {
			out.byte(stringLZF)
			out.count(len(small))
			out.count(len(b))
			out.raw(small)
			return
		}
	}
	out.count(len(b))
	out.raw(b)
}

// longString writes n bytes that lie in pieces. If many pieces are all zeros, as in a filter with few items,
// it compresses those, and passes the others on as LZF's literals.
func (out *output) longString(n int, pieces func(yield func([]byte) bool)) {
	var zeros, packed []byte // the last such piece, and its compressed form
	isZeros := func(b []byte) bool {
		if len(b) < minCompressed || b[0] != 0 || !bytes.Equal(b[1:], b[:len(b)-1]) {
			return false
		} else if len(b) != len(zeros) {
			zeros, packed = b, new(lzfCompressor).compress(b)
		}
		return true
	}
	size := n
	if out.compress && uint64(n) <= math.MaxUint32 { // as in Redis
		size = 0
		for b := range pieces {
			if isZeros(b) {
				size += len(packed)
			} else {
				size += len(b) + (len(b)+lzfMaxLiteral-1)/lzfMaxLiteral
			}
		}
	}
	if size < n {
		out.byte(stringLZF)
		out.count(size)
	}
	out.count(n)
	for b := range pieces {
		switch {
		case out.err != nil:
			return
		case size >= n:
			out.raw(b)
		case isZeros(b):
			out.raw(packed)
		default:
			for run := range slices.Chunk(b, lzfMaxLiteral) {
				out.byte(byte(len(run) - 1))
				out.raw(run)
			}
		}
	}
}

func (out *output) integer(n int32) {
	switch n {
	case int32(int8(n)):
		out.buf = append(out.buf, stringInt8, byte(n))
	case int32(int16(n)):
		out.buf = append(out.buf, stringInt16, byte(n), byte(n>>8))
	default:
		out.buf = binary.LittleEndian.AppendUint32(append(out.buf, stringInt32), uint32(n))
	}
	out.spill()
}
