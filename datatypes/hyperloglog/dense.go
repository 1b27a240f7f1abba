package hyperloglog

import (
	"encoding/binary"
	"math/bits"
	"sync"
)

// Passes over all the dense registers take 32 at a time, as one number of three words, and never
// unpack them. A register reaches 32 once in two billion elements, so its top bit is nearly always
// free to catch a borrow. Where it is not, they take one register at a time.

// hllBlock is the fewest whole words that hold whole registers.
const hllBlock = 24

// The top bit of each register, in the three words of a block.
const (
	hllTopsX = 0x0820820820820820
	hllTopsY = 0x2082082082082082
	hllTopsZ = 0x8208208208208208
)

type registerBlock [hllBlock]byte

func (r *Registers) block(at int) *registerBlock {
	return (*registerBlock)(r[at : at+hllBlock : at+hllBlock])
}

func (b *registerBlock) word(i int) uint64 { return binary.LittleEndian.Uint64(b[8*i:]) }

func (b *registerBlock) setWord(i int, word uint64) { binary.LittleEndian.PutUint64(b[8*i:], word) }

func (b *registerBlock) words() (x, y, z uint64) { return b.word(0), b.word(1), b.word(2) }

// mergeDense raises each of r's registers to the other's. A union that has taken in many, or this
// one before, has few left to raise, and seeing that costs much less than taking the greater.
func (r *Registers) mergeDense(other *Registers) {
	const stretch = 16 * hllBlock
	for at := r.firstBelow(other, 0); at < len(r); at = r.firstBelow(other, at) {
		end := min(at+stretch, len(r))
		for at = r.takeGreater(other, at, end); at < end; at = r.takeGreater(other, at+hllBlock, end) {
			for i := at * 8 / 6; i < (at+hllBlock)*8/6; i++ {
				_, word, shift := other.group(i)
				r.raise(i, byte(word>>shift&63))
			}
		}
	}
}

// firstBelow finds the first block, from an offset on, that has a register below the other's.
// That is where subtracting one block from the other borrows across the end of a register.
func (r *Registers) firstBelow(other *Registers, from int) int {
	at := uint(from)
	for ; at <= uint(len(r)-hllBlock); at += hllBlock {
		a, b := r.block(int(at)), other.block(int(at))
		x, borrow := bits.Sub64(a.word(0), b.word(0), 0)
		y, borrow := bits.Sub64(a.word(1), b.word(1), borrow)
		z, borrow := bits.Sub64(a.word(2), b.word(2), borrow)
		x, y, z = x^a.word(0)^b.word(0), y^a.word(1)^b.word(1), z^a.word(2)^b.word(2)
		if borrow|x&(hllTopsX<<1)|y&(hllTopsY<<1)|z&(hllTopsZ&^(1<<63)<<1) != 0 {
			break
		}
	}
	return int(at)
}

// takeGreater merges the blocks from one offset to another, and returns where it stopped: at the end, or at a top bit.
func (r *Registers) takeGreater(other *Registers, at, end int) int {
	for ; at < end; at += hllBlock {
		a, b := r.block(at), other.block(at)
		if (a.word(0)|b.word(0))&hllTopsX|(a.word(1)|b.word(1))&hllTopsY|(a.word(2)|b.word(2))&hllTopsZ != 0 {
			break
		}
		// Each register becomes 32+a-b, whose low bits are a's lead over b if its top bit is still set.
		x, borrow := bits.Sub64(a.word(0)|hllTopsX, b.word(0), 0)
		y, borrow := bits.Sub64(a.word(1)|hllTopsY, b.word(1), borrow)
		z, _ := bits.Sub64(a.word(2)|hllTopsZ, b.word(2), borrow)
		topsX, topsY, topsZ := x&hllTopsX, y&hllTopsY, z&hllTopsZ
		lowsX, lowsY, lowsZ := topsX>>5|topsY<<59, topsY>>5|topsZ<<59, topsZ>>5
		leadX, borrow := bits.Sub64(topsX, lowsX, 0)
		leadY, borrow := bits.Sub64(topsY, lowsY, borrow)
		leadZ, _ := bits.Sub64(topsZ, lowsZ, borrow)
		x, y, z = x&leadX, y&leadY, z&leadZ
		x, carry := bits.Add64(x, b.word(0), 0)
		y, carry = bits.Add64(y, b.word(1), carry)
		z, _ = bits.Add64(z, b.word(2), carry)
		a.setWord(0, x)
		a.setWord(1, y)
		a.setWord(2, z)
	}
	return at
}

// A register's weight is 2^-value in fixed point, but zeros and values from 32 up are only counted, in the bits above.
const (
	weightPoint = 31
	zeroWeight  = 1 << 45
	highWeight  = 1 << 56
)

// pairWeights gives the weight of two neighbouring registers.
var pairWeights = sync.OnceValue(func() *[1 << 12]uint64 {
	weight := func(value int) uint64 {
		switch {
		case value == 0:
			return zeroWeight
		case value > weightPoint:
			return highWeight
		}
		return 1 << (weightPoint - value)
	}
	weights := new([1 << 12]uint64)
	for pair := range weights {
		weights[pair] = weight(pair&63) + weight(pair>>6)
	}
	return weights
})

// harmonicSum adds up 2^-value for the registers that are not zero, exactly, and counts the rest. It fails at a top bit.
func (r *Registers) harmonicSum() (sum float64, zeros int, ok bool) {
	weights := pairWeights()[:1<<12]
	eight := func(w uint64) uint64 {
		return weights[w&0xfff] + weights[w>>12&0xfff] + (weights[w>>24&0xfff] + weights[w>>36&0xfff])
	}
	var total uint64
	for at := 0; at <= len(r)-hllBlock; at += hllBlock {
		b, le := r.block(at), binary.LittleEndian
		weight := eight(b.word(0)) + eight(le.Uint64(b[6:])) + (eight(le.Uint64(b[12:])) + eight(b.word(2)>>16))
		if weight >= highWeight {
			return 0, 0, false
		}
		total += weight
	}
	return float64(total%zeroWeight) / (1 << weightPoint), int(total / zeroWeight), true
}
