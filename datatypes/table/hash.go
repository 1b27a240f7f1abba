package table

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
)

// A hasher gives a key a 32-bit digest, and multiplies that by an odd number to make its hash.
// The digest is keyed by a secret, so keys cannot be chosen to collide without knowing the seed.
// The tables of one server share the secret, so a hash can pass from one to another without
// the key being read. Their multipliers differ, so the order of one does not crowd another.
type hasher struct {
	secret   [2]uint64
	scramble uint32
}

// newHasher takes the secret from the upper half of seed.
func newHasher(seed uint64) hasher {
	secrets := rand.NewPCG(seed>>32, 1)
	return hasher{[2]uint64{secrets.Uint64(), secrets.Uint64()}, uint32(rand.NewPCG(seed, 0).Uint64()) | 1}
}

// hash reads up to 16 bytes with overlapping loads, since a loop over odd bytes would mispredict
// whenever one key is a digit longer than the last.
func (h *hasher) hash(key []byte) uint32 {
	n, state := len(key), h.secret[1]
	var front, back uint64
	switch {
	case n > 16:
		for rest := key; len(rest) > 16; rest = rest[16:] {
			hi, lo := bits.Mul64(binary.LittleEndian.Uint64(rest)^h.secret[0], binary.LittleEndian.Uint64(rest[8:])^state)
			state = hi ^ lo
		}
		front, back = binary.LittleEndian.Uint64(key[n-16:]), binary.LittleEndian.Uint64(key[n-8:])
	case n >= 4:
		load := func(at int) uint64 { return uint64(binary.LittleEndian.Uint32(key[at:])) }
		inset := n >> 3 << 2
		front, back = load(0)<<32|load(inset), load(n-4)<<32|load(n-4-inset)
	case n > 0:
		front, back = uint64(key[0])<<32|uint64(key[n/2]), uint64(key[n-1])
	}
	hi, lo := bits.Mul64(front^h.secret[0], back^state)
	hi, lo = bits.Mul64(lo^h.secret[1]^uint64(n), hi^h.secret[0])
	return uint32(hi^lo) * h.scramble
}

// toHashOf is the factor that turns a hash of h into the same key's hash in other, if they share a secret.
func (h *hasher) toHashOf(other *hasher) (factor uint32, ok bool) {
	inverse := h.scramble // right in its last three bits, and each step doubles that
	for range 4 {
		inverse *= 2 - h.scramble*inverse
	}
	return inverse * other.scramble, h.secret == other.secret
}

// DerivedSeed is a seed for a second table of the same keys, whose order has nothing to do with this one's.
func (t *Table) DerivedSeed() uint64 { return t.secret[0] ^ uint64(t.scramble) }
