package catalog

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// A router finds the indexes that cover a key, with one lookup for each length of prefix, however many indexes there are.
type router struct {
	byPrefix map[string][]*Index
	lengths  []int // in order; some may no longer be in use
	found    []*Index
	round    uint64
}

func (r *router) add(ix *Index) {
	if r.byPrefix == nil {
		r.byPrefix = map[string][]*Index{}
	}
	for _, prefix := range ix.Schema.Prefixes {
		if others := r.byPrefix[prefix]; len(others) == 0 || others[len(others)-1] != ix { // it may have a prefix many times
			r.byPrefix[prefix] = append(others, ix)
		}
		if i, known := slices.BinarySearch(r.lengths, len(prefix)); !known {
			r.lengths = slices.Insert(r.lengths, i, len(prefix))
		}
	}
}

func (r *router) remove(ix *Index) {
	for _, prefix := range ix.Schema.Prefixes {
		if r.byPrefix[prefix] = slices.DeleteFunc(r.byPrefix[prefix], func(other *Index) bool { return other == ix }); len(r.byPrefix[prefix]) == 0 {
			delete(r.byPrefix, prefix)
		}
	}
	if r.found = nil; len(r.byPrefix) == 0 {
		r.lengths = nil
	}
}

// covering returns each index that covers key, once. The list is valid until the next call.
func (r *router) covering(key []byte) []*Index {
	r.found = r.found[:0]
	r.round++
	for _, n := range r.lengths {
		if n > len(key) {
			break
		}
		for _, ix := range r.byPrefix[nocopy.String(key[:n])] {
			if ix.routed != r.round {
				ix.routed, r.found = r.round, append(r.found, ix)
			}
		}
	}
	return r.found
}
