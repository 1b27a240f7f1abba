package persistence

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
)

// LZF is a run of items, each opened by a byte whose top three bits are a count.
// Count 0 is 1 to 32 literal bytes. Any other copies count+2 bytes from up to
// 8192 bytes back, and count 7 is first increased by the following byte.
const (
	lzfMaxLiteral  = 32
	lzfMaxMatch    = 264
	lzfMaxDistance = 8192
	lzfHashBits    = 12
)

// lzfExpand decompresses src into buf's storage. It reports false unless src is sound and holds exactly size bytes.
func lzfExpand(buf, src []byte, size int) ([]byte, bool) {
	// Most items are short, and copying a whole word is quicker than copying just enough.
	const word = 16
	out := slices.Grow(buf[:0], size+word)[:size+word]
	at := 0
	for i := 0; i < len(src); {
		head := int(src[i])
		if i++; head < lzfMaxLiteral {
			n := head + 1
			if n > len(src)-i || n > size-at {
				return out, false
			} else if n <= word && i+word <= len(src) {
				*(*[word]byte)(out[at : at+word]) = [word]byte(src[i : i+word])
			} else {
				copy(out[at:], src[i:i+n])
			}
			i, at = i+n, at+n
			continue
		}
		n := head>>5 + 2
		if n == 9 && i < len(src) {
			n += int(src[i])
			i++
		}
		if i >= len(src) {
			return out, false
		}
		from, end := at-(head&0x1f)<<8-int(src[i])-1, at+n
		if i++; from < 0 || end > size {
			return out, false
		} else if n <= word && from+n <= at {
			*(*[word]byte)(out[at : at+word]) = [word]byte(out[from : from+word])
			at = end
		}
		for at < end { // a match may overlap its own output, so each copy doubles what can be copied
			at += copy(out[at:end], out[from:at])
		}
	}
	return out[:size], at == size
}

// An lzfCompressor remembers where each hash of four bytes was last seen.
// Positions count on from one input to the next, so the table needs no clearing.
type lzfCompressor struct {
	seen [1 << lzfHashBits]uint32
	base uint32
	out  []byte
}

// compressors spares each short payload a table of its own. What one has seen before changes no result.
var compressors = sync.Pool{New: func() any { return new(lzfCompressor) }}

// compress returns src compressed, valid until the next call, or nil if that would save too little.
func (c *lzfCompressor) compress(src []byte) []byte {
	if uint64(c.base)+uint64(len(src)) >= math.MaxUint32 {
		clear(c.seen[:])
		c.base = 0
	}
	base := c.base + 1
	c.base += uint32(len(src))

	out, literal := c.out[:0], 0
	for i := 0; i+4 <= len(src); {
		word := binary.LittleEndian.Uint32(src[i:])
		slot := &c.seen[word*2654435761>>(32-lzfHashBits)]
		last := *slot
		*slot = base + uint32(i)
		from := int(last - base)
		if last < base || i-from > lzfMaxDistance || binary.LittleEndian.Uint32(src[from:]) != word {
			i += 1 + (i-literal)>>4 // stride faster through bytes that do not compress
			continue
		}
		n, limit := 4, min(lzfMaxMatch, len(src)-i)
		for n+8 <= limit && binary.LittleEndian.Uint64(src[from+n:]) == binary.LittleEndian.Uint64(src[i+n:]) {
			n += 8
		}
		for n < limit && src[from+n] == src[i+n] {
			n++
		}
		out = appendLiterals(out, src[literal:i])
		if back := i - from - 1; n < 9 {
			out = append(out, byte((n-2)<<5|back>>8), byte(back))
		} else {
			out = append(out, byte(7<<5|back>>8), byte(n-9), byte(back))
		}
		i += n
		literal = i
	}
	if literal == 0 {
		return nil
	}
	c.out = appendLiterals(out, src[literal:])
	if len(c.out) > len(src)-4 {
		return nil
	}
	return c.out
}

func appendLiterals(out, b []byte) []byte {
	for len(b) > 0 {
		n := min(len(b), lzfMaxLiteral)
		out = append(append(out, byte(n-1)), b[:n]...)
		b = b[n:]
	}
	return out
}
