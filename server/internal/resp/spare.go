package resp

import (
	"math/bits"
	"slices"
	"sync"
)

// Large buffers are too dear to keep for each connection and too dear to make for each request, since new
// memory has to be cleared. So they wait here, by power of two, until the collector takes them.
var spares [maxSpareBits + 1]sync.Pool

const maxSpareBits = 26

// grow returns b with room for size bytes in all. Past 64 MB it makes room for no more than most.
func grow(b []byte, size, most int) []byte {
	class := bits.Len(uint(size - 1))
	switch {
	case size <= cap(b):
		return b
	case size <= keptBuffer || class > maxSpareBits:
		return slices.Grow(b, max(size, min(2*cap(b), most))-len(b))
	}
	if spare, ok := spares[class].Get().(*[]byte); ok {
		return append(*spare, b...)
	}
	return append(make([]byte, 0, 1<<class), b...)
}

// Recycle takes a buffer that nothing refers to any more.
func Recycle(b []byte) {
	if class := bits.Len(uint(cap(b))) - 1; cap(b) > keptBuffer && class <= maxSpareBits {
		spare := b[:0]
		spares[class].Put(&spare)
	}
}
