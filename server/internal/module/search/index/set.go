package index

import "math/bits"

// A Set holds documents as one bit each. It has room for a fixed range of numbers.
type Set []uint64

// Add adds a document for which there is room.
func (s Set) Add(doc DocID) { s[doc/64] |= 1 << (doc % 64) }

func (s Set) remove(doc DocID) { s[doc/64] &^= 1 << (doc % 64) }

// Has reports whether the set holds a document.
func (s Set) Has(doc DocID) bool { return int(doc/64) < len(s) && s[doc/64]&(1<<(doc%64)) != 0 }

// Seek returns the first document at or after target, or End.
func (s Set) Seek(target DocID) DocID {
	i := int(target / 64)
	if i >= len(s) {
		return End
	}
	if word := s[i] >> (target % 64); word != 0 {
		return target + DocID(bits.TrailingZeros64(word))
	}
	for i++; i < len(s); i++ {
		if s[i] != 0 {
			return DocID(i*64 + bits.TrailingZeros64(s[i]))
		}
	}
	return End
}
