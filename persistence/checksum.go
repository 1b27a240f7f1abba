package persistence

import (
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

// checksum extends sum, which starts at zero, with b.
func checksum(sum uint64, b []byte) uint64 {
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
