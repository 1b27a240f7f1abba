// Package testenv is what the tests of several types share.
package testenv

import (
	"bytes"
	"math/rand/v2"

	"github.com/understudy-db/understudy/datatypes"
)

// New has Redis's default thresholds.
func New(seed uint64) *datatypes.Env {
	return &datatypes.Env{
		Rand: rand.New(rand.NewPCG(seed, 0)), ListMaxListpackSize: -2,
		SetMaxIntsetEntries: 512, SetMaxListpackEntries: 128, SetMaxListpackValue: 64,
		HashMaxListpackEntries: 512, HashMaxListpackValue: 64,
		ZsetMaxListpackEntries: 128, ZsetMaxListpackValue: 64,
		StreamNodeMaxEntries: 100, StreamNodeMaxBytes: 4096,
	}
}

// Entry draws a byte string. It favours the lengths around which the packed form changes.
func Entry(r *rand.Rand) []byte {
	const longTag = 255
	lengths := []int{0, 1, 2, 3, 7, 32, longTag - 1, longTag, longTag + 1, 700}
	return bytes.Repeat([]byte{byte(r.IntN(4) * 85)}, lengths[r.IntN(len(lengths))])
}

// Prefetch takes v through every step. A model test calls it in each state, since a panic there would end a server.
func Prefetch(v datatypes.Prefetcher) {
	for step := range datatypes.PrefetchSteps {
		v.Prefetch(step)
	}
}
