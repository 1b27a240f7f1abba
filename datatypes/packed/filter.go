package packed

import "github.com/cespare/xxhash/v2"

// A Filter remembers the keys that have been added to one small collection. Searching that
// before each addition would be quadratic, and the filter proves most keys new instead.
type Filter struct{ seen [64]uint64 }

// Reset forgets every key.
func (f *Filter) Reset() { clear(f.seen[:]) }

// IsNew notes key. It may report false for a new key, but never true for an old one.
func (f *Filter) IsNew(key []byte) bool {
	hash := xxhash.Sum64(key)
	word, mask := &f.seen[hash>>58], uint64(1)<<(hash&63)|1<<(hash>>6&63)
	old := *word
	*word |= mask
	return old != *word
}
