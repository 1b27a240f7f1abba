package packed

import "github.com/cespare/xxhash/v2"

// A Filter remembers the keys that have been added to one small collection. Searching that
// before each addition would be quadratic, and the filter proves most keys new instead.
type Filter struct{ seen [64]uint64 }

// Reset forgets every key.
func (f *Filter) Reset() { clear(f.seen[:]) }

// IsNew notes key. It may report false for a new key, but never true for an old one.
func (f *Filter) IsNew(key []byte) bool {
	word, mask := f.bitsOf(key)
	old := *word
	*word |= mask
	return old != *word
}

// MayHold reports false only for a key that IsNew has not been shown.
func (f *Filter) MayHold(key []byte) bool {
	word, mask := f.bitsOf(key)
	return *word&mask == mask
}

func (f *Filter) bitsOf(key []byte) (word *uint64, mask uint64) {
	hash := xxhash.Sum64(key)
	return &f.seen[hash>>58], 1<<(hash&63) | 1<<(hash>>6&63)
}
