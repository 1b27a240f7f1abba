package persistence

import (
	"encoding/binary"
	"io"
	"math"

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

func (out *output) compressor() *lzfCompressor {
	if out.lzf == nil {
		out.lzf = compressors.Get().(*lzfCompressor)
	}
	return out.lzf
}

// release gives up the compressor of an output that has served a single payload.
func (out *output) release() {
	if out.lzf != nil {
		compressors.Put(out.lzf)
		out.lzf = nil
	}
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
		if small := out.compressor().compress(b); small != nil {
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

// longString writes n bytes that lie in pieces. It compresses them only if that saves seven eighths, as it does
// for a filter with few items, since the result must be held until its length is known.
func (out *output) longString(n int, pieces func(yield func([]byte) bool)) {
	if small := out.compressPieces(n, pieces); small != nil {
		out.byte(stringLZF)
		out.count(len(small))
		out.count(n)
		out.raw(small)
		return
	}
	out.count(n)
	pieces(func(b []byte) bool { out.raw(b); return out.err == nil })
}

// compressPieces compresses each piece alone, since LZF streams can be joined. It returns nil if it gives up.
func (out *output) compressPieces(n int, pieces func(yield func([]byte) bool)) (small []byte) {
	if !out.compress || uint64(n) > math.MaxUint32 { // as in Redis
		return nil
	}
	lzf, unflushed := out.compressor(), 0
	for b := range pieces {
		if piece := lzf.compress(b); piece != nil {
			small = append(small, piece...)
		} else {
			small = appendLiterals(small, b)
		}
		if unflushed += len(b); unflushed >= writeChunk && out.dst != nil {
			unflushed = 0
			out.flush() // where a background save parks
		}
		if len(small) > n/8 || out.err != nil {
			return nil
		}
	}
	return small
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
