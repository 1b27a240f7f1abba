package murmur

import (
	"encoding/binary"
	"testing"
)

// SMHasher sums a function up by hashing keys of 0 to 255 bytes, each with its own seed, and then all those hashes.
func TestTheVerificationValuesOfSMHasher(t *testing.T) {
	var key, sums32, sums64 []byte
	for n := range 256 {
		sums32 = binary.LittleEndian.AppendUint32(sums32, Sum32(key, uint32(256-n)))
		sums64 = binary.LittleEndian.AppendUint64(sums64, Sum64(key, uint64(256-n)))
		key = append(key, byte(n))
	}
	if got32, got64 := Sum32(sums32, 0), uint32(Sum64(sums64, 0)); got32 != 0x27864c1e || got64 != 0x1f0d3804 {
		t.Errorf("they are %#x and %#x", got32, got64)
	}
}

func TestSums32IsSum32(t *testing.T) {
	const text = "the quick brown fox"
	for n := range len(text) {
		var sums [8]uint32
		Sums32(&sums, []byte(text[:n]), uint32(3*n))
		for i, got := range sums {
			if want := Sum32([]byte(text[:n]), uint32(3*n+i)); got != want {
				t.Fatalf("sum %d of %q is %#x, want %#x", i, text[:n], got, want)
			}
		}
	}
}
