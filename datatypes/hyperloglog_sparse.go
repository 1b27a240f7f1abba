package datatypes

import (
	"encoding/binary"
	"fmt"
	"math/bits"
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
			return ErrCorruptHLL
		}
		visit(first, length, value)
		first, off = first+length, next
	}
	if first != hllRegisters || off != len(h) {
		return ErrCorruptHLL
	}
	return nil
}

// A sparseCursor is the offset of a run, and the index of its first register.
type sparseCursor struct{ off, first int }

// skipRuns moves towards a register, eight bytes at a time, and stops at least two runs short of it.
func (h HyperLogLog) skipRuns(at sparseCursor, index int) sparseCursor {
	const ones = 0x0101010101010101
	for behind := at; ; {
		if at.off+9 > len(h) {
			return behind
		}
		word := binary.LittleEndian.Uint64(h[at.off:])
		next := sparseCursor{at.off + 8, at.first + 8}
		// Each run of long zeros is counted apart, and its two bytes then count for nothing.
		for long := word &^ (word >> 1) & (ones * longZerosOp); long != 0; {
			shift := bits.TrailingZeros64(long) &^ 7
			_, length, after := h.runAt(at.off + shift/8)
			next.off = max(next.off, after)
			next.first += length - min(2, 8-shift/8)
			word, long = word&^(0xffff<<shift), long&^(0xffff<<shift)
		}
		word &^= word >> 7 & ones * 0xfc
		next.first += int((word + word>>8) & 0x00ff00ff00ff00ff * 0x0001000100010001 >> 48)
		if next.first > index {
			return behind
		}
		behind, at = at, next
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
			return false, ErrCorruptHLL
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

// joinRuns joins equal neighbours among the few runs from off on.
func (h *HyperLogLog) joinRuns(off int) {
	for range 5 {
		if off+1 >= len(*h) {
			return
		}
		value, length, next := h.runAt(off)
		if value > 0 {
			if other, more, _ := h.runAt(next); other == value && length+more <= maxValueRun {
				(*h)[off] += byte(more)
				*h = slices.Delete(*h, next, next+1)
				continue
			}
		}
		off = next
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
