package hyperloglog

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// The sparse form is a sequence of runs of equal registers:
//
//	00nnnnnn           n+1 zeros
//	01nnnnnn nnnnnnnn  n+1 zeros
//	1vvvvvnn           n+1 registers of value v+1
const (
	longZerosOp    = 0x40
	valueOp        = 0x80
	maxShortZeros  = 64
	maxValueRun    = 4
	maxSparseValue = 32
)

func appendRun(dst []byte, value byte, length int) []byte {
	switch n := length - 1; {
	case length == 0:
		return dst
	case value > 0:
		return append(dst, valueOp|(value-1)<<2|byte(n))
	case length > maxShortZeros:
		return append(dst, longZerosOp|byte(n>>8), byte(n))
	default:
		return append(dst, byte(n))
	}
}

// runAt decodes the run at off, and returns the offset after it.
func (h HyperLogLog) runAt(off int) (value byte, length, next int) {
	op := h[off]
	if op&(valueOp|longZerosOp) != longZerosOp {
		isValue := -(op >> 7) // a mask, since a branch here would be a coin toss
		return (op>>2&31 + 1) & isValue, int(op&^(isValue&^3)) + 1, off + 1
	}
	length = int(op&^longZerosOp)<<8 + 1
	if off+1 < len(h) {
		length += int(h[off+1])
	}
	return 0, length, off + 2
}

func (h HyperLogLog) eachRun(visit func(first, length int, value byte)) error {
	first, off := 0, hllHeader
	for off < len(h) {
		value, length, next := h.runAt(off)
		if first+length > hllRegisters {
			return ErrCorrupt
		}
		visit(first, length, value)
		first, off = first+length, next
	}
	if first != hllRegisters || off != len(h) {
		return ErrCorrupt
	}
	return nil
}

// A sparseCursor is the offset of a run, and the index of its first register.
type sparseCursor struct{ off, first int }

// fewRuns is as many bytes as are quickest to read one run at a time.
const fewRuns = 48

// skipRuns moves towards a register, eight bytes at a time, and stops at least two runs short of it.
func (h HyperLogLog) skipRuns(at sparseCursor, index int) sparseCursor {
	if at.off+fewRuns > len(h) {
		return at
	}
	const ones, odd, evenBytes = 0x0101010101010101, 0x0100010001000100, 0x00ff00ff00ff00ff
	// A run of long zeros has a head and a tail. Masks have the low bit of a byte, and split is 1 if a word starts with a tail.
	// The runs before a word come to first, but for the tail of one that it splits.
	type boundary struct{ first, split uint64 }
	now := boundary{first: uint64(at.first)}
	behind, off := now, at.off
	for ; off <= len(h)-8; off += 8 {
		word := binary.LittleEndian.Uint64(h[off : off+8 : off+8])
		// Of several bytes in a row that look like heads, every other one is. A borrow runs along the row and tells which.
		alike := word &^ (word >> 1) >> 6 & ones &^ now.split
		heads := ((alike<<8 | odd) - alike ^ odd) & alike
		// Without its tags, a byte is a length less one. A head counts 256s instead.
		low := word &^ (word>>7&ones&^(heads<<8|now.split)*0xfc | heads*0xff)
		first := now.first + 8 - heads*ones>>56 + word&(heads*63)*ones>>56<<8 + (low&evenBytes+low>>8&evenBytes)*0x0001000100010001>>48
		if first > uint64(index) {
			break
		}
		behind, now = now, boundary{first, heads >> 56}
	}
	if off = max(off-8, at.off); behind.split != 0 {
		return sparseCursor{off + 1, int(behind.first) + int(h[off]) + 1}
	}
	return sparseCursor{off, int(behind.first)}
}

// sparseMarks are cursors from which to search each sixteenth of the registers, so that a batch of
// additions need not read the runs from the start for each. A mark's run ends before its part begins.
type sparseMarks [16]sparseCursor

const registersPerMark = hllRegisters / len(sparseMarks{})

// follow brings the marks after one up to date with a search from it, which left its cursor at settled and grew the value.
func (m *sparseMarks) follow(mark int, settled sparseCursor, growth int) {
	const reach = 20 // past settled, of a change and the joins that follow it
	for i := mark + 1; i < len(m); i++ {
		switch {
		case m[i].off > settled.off+reach:
			m[i].off += growth
		case settled.first+maxValueRun <= i*registersPerMark: // or a join might extend the run into the part
			m[i] = settled
		default:
			m[i] = m[i-1]
		}
	}
}

// raiseSparse searches from a cursor, and leaves it where a search for a later register may start.
func (h *HyperLogLog) raiseSparse(from *sparseCursor, index int, value byte, maxSparse int) (bool, error) {
	var old byte
	var length, next int
	at := h.skipRuns(*from, index)
	previous, settled := at, at
	for {
		if at.off >= len(*h) {
			return false, ErrCorrupt
		}
		if old, length, next = h.runAt(at.off); index < at.first+length {
			break
		}
		settled, previous, at = previous, at, sparseCursor{next, at.first + length}
	}
	*from = settled
	if old >= value {
		return false, nil
	}
	var room [5]byte
	runs := appendRun(room[:0], old, index-at.first)
	runs = appendRun(runs, value, 1)
	runs = appendRun(runs, old, at.first+length-index-1)
	if growth := len(runs) - (next - at.off); value > maxSparseValue || next > len(*h) || growth > 0 && len(*h)+growth > maxSparse {
		if err := h.ToDense(); err != nil {
			return false, err
		}
		return h.raise(from, index, value, maxSparse)
	}
	*h = slices.Replace(*h, at.off, next, runs...)
	h.joinRuns(previous.off)
	return true, nil
}

// joinRuns joins equal neighbours among the few runs from off on. The transcript hyperloglog.txt pins how few.
func (h *HyperLogLog) joinRuns(off int) {
	for range 5 {
		if off+1 >= len(*h) {
			return
		}
		switch op, next := (*h)[off], (*h)[off+1]; {
		case op&(valueOp|longZerosOp) == longZerosOp:
			off += 2
		case op^next < maxValueRun && op >= valueOp && op&3+next&3+2 <= maxValueRun:
			(*h)[off] += next&3 + 1
			*h = slices.Delete(*h, off+1, off+2)
		default:
			off++
		}
	}
}

// AppendRuns appends the runs of a sparse value as PFDEBUG DECODE shows them.
func (h HyperLogLog) AppendRuns(dst []byte) []byte {
	for off := hllHeader; off < len(h); {
		if off > hllHeader {
			dst = append(dst, ' ')
		}
		value, length, next := h.runAt(off)
		switch {
		case value > 0:
			dst = fmt.Appendf(dst, "v:%d,%d", value, length)
		case next == off+1:
			dst = fmt.Appendf(dst, "z:%d", length)
		default:
			dst = fmt.Appendf(dst, "Z:%d", length)
		}
		off = next
	}
	return dst
}
