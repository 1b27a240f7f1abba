package persistence

import (
	"crypto/subtle"
	"encoding/binary"
	"hash/crc64"
	"sync"
)

// checksumTables holds, in table n, the checksum of each byte followed by n zeros. For a polynomial
// that it does not know, hash/crc64 goes a byte at a time, or builds such tables anew for each call.
var checksumTables = sync.OnceValue(func() *[16]crc64.Table {
	t := &[16]crc64.Table{*crc64.MakeTable(0x95ac9329ac4bc9b5)}
	for n := 1; n < len(t); n++ {
		for b, sum := range &t[n-1] {
			t[n][b] = t[0][byte(sum)] ^ sum>>8
		}
	}
	return t
})

// The checksum is a remainder, so adding a multiple of its polynomial changes nothing. This one has only
// eight terms: a byte may be cleared, if it is XORed into the bytes at each of these distances after it.
// So all but the end of a long input can be folded away by words, several times faster than by tables.
const (
	fold1, fold2, fold3, fold4, fold5, fold6, foldSpan = 239, 1240, 1592, 1736, 1935, 2536, 2939

	foldBlock = 4096
)

// checksum extends sum, which starts at zero, with b.
func checksum(sum uint64, b []byte) uint64 {
	if len(b) >= foldSpan+foldBlock {
		sum, b = foldBlocks(sum, b)
	}
	return checksumByTables(sum, b)
}

// foldBlocks extends sum with all but less than a block of b, and returns that rest.
func foldBlocks(sum uint64, b []byte) (uint64, []byte) {
	var w [foldSpan + foldBlock]byte // the bytes last cleared, and then those being cleared
	word := func(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }
	binary.LittleEndian.PutUint64(w[:], sum) // from here it falls on b's first word alone
	for ; len(b) >= len(w); b = b[foldBlock:] {
		block := (*[foldBlock]byte)(b)
		for i := 0; i <= foldBlock-8; i += 8 {
			far := word(w[i:]) ^ word(w[i+foldSpan-fold6:]) ^ word(w[i+foldSpan-fold5:]) ^ word(w[i+foldSpan-fold4:])
			near := word(w[i+foldSpan-fold3:]) ^ word(w[i+foldSpan-fold2:]) ^ word(w[i+foldSpan-fold1:])
			binary.LittleEndian.PutUint64(w[i+foldSpan:], word(block[i:])^far^near)
		}
		copy(w[:], w[foldBlock:])
	}
	end := w[foldSpan:][:foldSpan]
	copy(end, b)
	for _, distance := range [...]int{fold1, fold2, fold3, fold4, fold5, fold6, foldSpan} {
		subtle.XORBytes(end, end, w[foldSpan-distance:foldSpan])
	}
	return checksumByTables(0, end), b[foldSpan:]
}

func checksumByTables(sum uint64, b []byte) uint64 {
	t := checksumTables()
	for ; len(b) >= 16; b = b[16:] {
		w := sum ^ binary.LittleEndian.Uint64(b)
		ahead := t[7][b[8]] ^ t[6][b[9]] ^ t[5][b[10]] ^ t[4][b[11]] ^ t[3][b[12]] ^ t[2][b[13]] ^ t[1][b[14]] ^ t[0][b[15]]
		sum = ahead ^ t[15][byte(w)] ^ t[14][byte(w>>8)] ^ t[13][byte(w>>16)] ^ t[12][byte(w>>24)] ^
			(t[11][byte(w>>32)] ^ t[10][byte(w>>40)] ^ t[9][byte(w>>48)] ^ t[8][w>>56])
	}
	for _, c := range b {
		sum = t[0][byte(sum)^c] ^ sum>>8
	}
	return sum
}
