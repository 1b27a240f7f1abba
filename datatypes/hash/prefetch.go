package hash

import "github.com/understudy-db/understudy/internal/prefetch"

// Prefetch leads to the fields of a small hash and their deadlines; see datatypes.Prefetcher.
func (h *Hash) Prefetch(step int) int {
	switch d := h.deadlines; {
	case d == nil:
	case step == 0:
		prefetch.Heads([][]byte{h.small}, prefetch.Walk)
		return len(d.leading)
	case step == 1 && len(d.leading) > 0:
		return int(d.leading[0])
	}
	return 0
}
