package persistence

import (
	"encoding/binary"
	"math"
	"slices"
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

// lzfItem decodes the item at src[i:]. A distance of 0 means that the n bytes
// before next are literal. If src is cut short, next is past its end.
func lzfItem(src []byte, i int) (n, distance, next int) {
	head := int(src[i])
	n, next = head>>5, i+2
	if n == 0 {
		return head + 1, 0, next + head
	}
	if n == 7 && next <= len(src) {
		n += int(src[i+1])
		next++
	}
	if next > len(src) {
		return 0, 0, next
	}
	return n + 2, (head&0x1f)<<8 + int(src[next-1]) + 1, next
}

// lzfExpand decompresses src into buf's storage. It reports false, having
// allocated nothing, unless src is sound and holds exactly size bytes.
func lzfExpand(buf, src []byte, size uint64) ([]byte, bool) {
	total := 0
	for i := 0; i < len(src); {
		n, distance, next := lzfItem(src, i)
		if next > len(src) || distance > total {
			return buf, false
		}
		total, i = total+n, next
	}
	if uint64(total) != size {
		return buf, false
	}
	out := slices.Grow(buf[:0], total)[:total]
	for i, at := 0, 0; i < len(src); {
		n, distance, next := lzfItem(src, i)
		if distance == 0 {
			at += copy(out[at:], src[next-n:next])
		} else {
			// A match may overlap its own output, so each copy doubles what can be copied.
			for from, end := at-distance, at+n; at < end; {
				at += copy(out[at:end], out[from:at])
			}
		}
		i = next
	}
	return out, true
}

// An lzfCompressor remembers where each hash of four bytes was last seen.
// Positions count on from one input to the next, so the table needs no clearing.
type lzfCompressor struct {
	seen [1 << lzfHashBits]uint32
	base uint32
	out  []byte
}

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
