package persistence

import (
	"hash/crc64"
	"math/rand/v2"
	"testing"
)

func TestChecksumIsCRC64(t *testing.T) {
	table, text := crc64.MakeTable(0x95ac9329ac4bc9b5), make([]byte, 40_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(text)
	for n := 0; n < len(text); n += 1 + n/100*7%97 {
		if got, want := checksum(checksum(0, text[:n/3]), text[n/3:n]), ^crc64.Update(^uint64(0), table, text[:n]); got != want {
			t.Errorf("%d bytes sum to %x, want %x", n, got, want)
		}
	}
}

func BenchmarkChecksum(b *testing.B) {
	text := make([]byte, writeChunk)
	_, _ = rand.NewChaCha8([32]byte{}).Read(text)
	b.SetBytes(writeChunk)
	for b.Loop() {
		checksum(0, text)
	}
}
