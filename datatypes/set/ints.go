package set

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/understudy-db/understudy/datatypes/packed"
)

// An intset is a sorted array of integers of one width, after a header that gives
// the width. The header has a bit set that a packed.Seq's count never has, so the two
// can be told apart. Nil is the empty intset.
type intset []byte

const (
	intsetHeader = packed.Header
	intsetMark   = 0x80 // in the header's last byte
)

func isIntset(b []byte) bool { return len(b) == 0 || b[intsetHeader-1] == intsetMark }

func (s intset) width() int { return int(s[0]) }

func (s intset) len() int {
	if len(s) == 0 {
		return 0
	}
	return (len(s) - intsetHeader) >> bits.TrailingZeros8(s[0])
}

func (s intset) at(i int) int64 {
	switch b := s[intsetHeader+i*s.width():]; s.width() {
	case 2:
		return int64(int16(binary.LittleEndian.Uint16(b)))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(b)))
	default:
		return int64(binary.LittleEndian.Uint64(b))
	}
}

// search returns where v is or would go.
func (s intset) search(v int64) (int, bool) {
	n := s.len()
	if n == 0 || s.at(n-1) < v {
		return n, false
	}
	// Reading the word that ends with a member, and shifting the rest out, serves every width without a branch.
	width, low := s.width(), 0
	spare := (64 - 8*width) & 63
	for n > 1 {
		half := n / 2
		end := intsetHeader + (low+half)*width
		var member int64
		if end >= 8 {
			member = int64(binary.LittleEndian.Uint64(s[end-8:end])) >> spare
		} else {
			member = s.at(low + half - 1)
		}
		_, below := bits.Sub64(uint64(member)^1<<63, uint64(v)^1<<63, 0)
		low, n = low+half&-int(below), n-half
	}
	return low, s.at(low) == v
}

func widthOf(v int64) int {
	switch v {
	case int64(int16(v)):
		return 2
	case int64(int32(v)):
		return 4
	}
	return 8
}

// insert puts v at index i, widening the array if v needs it.
func (s intset) insert(i int, v int64) intset {
	width := widthOf(v)
	if len(s) == 0 {
		s = append(s, byte(width), 0, 0, intsetMark)
	} else if width > s.width() {
		wider := append(make(intset, 0, intsetHeader+(s.len()+1)*width), byte(width), 0, 0, intsetMark)
		for k := range s.len() {
			wider = wider.insert(k, s.at(k))
		}
		s = wider
	}
	var b [8]byte
	binary.LittleEndian.PutUint64(b[:], uint64(v))
	return slices.Insert(s, intsetHeader+i*s.width(), b[:s.width()]...)
}

func (s intset) delete(i int) intset {
	off := intsetHeader + i*s.width()
	return append(s[:off], s[off+s.width():]...)
}

// Sets of integers are combined as rising slices. usualInts is the room that those are given on the stack: Redis's default limit.
const usualInts = 512

// appendTo appends the members.
func (s intset) appendTo(dst []int64) []int64 {
	n := s.len()
	dst = slices.Grow(dst, n)
	for i := range n {
		dst = append(dst, s.at(i))
	}
	return dst
}

// intsetOf holds rising values as narrowly as they allow.
func intsetOf(values []int64) intset {
	if len(values) == 0 {
		return nil
	}
	width := max(widthOf(values[0]), widthOf(values[len(values)-1]))
	s := append(make(intset, 0, intsetHeader+len(values)*width+8), byte(width), 0, 0, intsetMark)
	for _, v := range values {
		s = binary.LittleEndian.AppendUint64(s, uint64(v))[:len(s)+width]
	}
	return s
}

// The merges below take no branch on the values, since which side is ahead is a coin toss.

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// mergeAll appends the values that are in either.
func mergeAll(dst, a, b []int64) []int64 {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		x, y := a[i], b[j]
		dst, i, j = append(dst, min(x, y)), i+oneIf(x <= y), j+oneIf(y <= x)
	}
	return append(append(dst, a[i:]...), b[j:]...)
}

// mergeKeeping leaves in a the values that are in b, if shared, and otherwise those that are not.
func mergeKeeping(a, b []int64, shared bool) []int64 {
	kept, i, j := 0, 0, 0
	for i < len(a) && j < len(b) {
		x, y := a[i], b[j]
		a[kept] = x
		kept += oneIf(x <= y) & oneIf((x == y) == shared)
		i, j = i+oneIf(x <= y), j+oneIf(y <= x)
	}
	if shared {
		return a[:kept]
	}
	return append(a[:kept], a[i:]...)
}
