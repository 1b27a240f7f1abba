package resp

import (
	"math/bits"
	"slices"
	"sync"
)

// Large buffers are too dear to keep for each connection and too dear to make for each request, since new
// memory has to be cleared. So they wait here, by power of two, until the collector takes them.
var (
	spareBytes spares[byte]
	spareArgs  spares[[]byte]
)

type spares[E byte | []byte] [maxSpareBits + 1]sync.Pool

const maxSpareBits = 26

// grow returns b with room for size bytes in all. Past 64 MB it makes room for no more than most.
func grow(b []byte, size, most int) []byte {
	switch {
	case size <= cap(b):
		return b
	case size <= keptBuffer || size > 1<<maxSpareBits:
		return slices.Grow(b, max(size, min(2*cap(b), most))-len(b))
	}
	return append(spareBytes.get(size), b...)
}

// Recycle takes a buffer that nothing refers to any more.
func Recycle(b []byte) {
	if cap(b) > keptBuffer {
		spareBytes.put(b)
	}
}

// get returns an empty slice with room for size elements.
func (s *spares[E]) get(size int) []E {
	class := bits.Len(uint(size - 1))
	if class > maxSpareBits {
		return make([]E, 0, size)
	}
	if spare, ok := s[class].Get().(*[]E); ok {
		return *spare
	}
	return make([]E, 0, 1<<class)
}

func (s *spares[E]) put(b []E) {
	if class := bits.Len(uint(cap(b))) - 1; class <= maxSpareBits {
		spare := b[:0]
		s[class].Put(&spare)
	}
}
