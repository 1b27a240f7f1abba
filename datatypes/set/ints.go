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

// insert puts v at index i, widening the array if v needs it.
func (s intset) insert(i int, v int64) intset {
	width := 8
	if v == int64(int16(v)) {
		width = 2
	} else if v == int64(int32(v)) {
		width = 4
	}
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

// union returns a new intset of the members of both, as narrow as they allow.
func (s intset) union(other intset) intset {
	both := make(intset, 0, len(s)+len(other))
	for i, j, m, n := 0, 0, s.len(), other.len(); i < m || j < n; {
		var v int64
		if j == n || i < m && s.at(i) < other.at(j) {
			v, i = s.at(i), i+1
		} else if v, j = other.at(j), j+1; i < m && s.at(i) == v {
			i++
		}
		both = both.insert(both.len(), v)
	}
	return both
}

func (s intset) delete(i int) intset {
	off := intsetHeader + i*s.width()
	return append(s[:off], s[off+s.width():]...)
}
