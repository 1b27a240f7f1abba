package list

import "github.com/understudy-db/understudy/internal/prefetch"

// Prefetch leads to both ends; see datatypes.Prefetcher.
func (l *List) Prefetch(step int) int {
	large := l.large
	switch {
	case large == nil:
		return 0
	case step == 0 || large.chunks.len() == 0:
		return large.chunks.from + large.nodes.to
	}
	front, back := large.chunks.at(Front), large.chunks.at(Back)
	if step == 1 {
		return front.head + len(back.buf) + int(large.nodes.at(Front).count)
	}
	const near = 2 * prefetch.CacheLine // on either side of an end: about one element, there or to come
	prefetch.Heads([][]byte{front.buf[max(front.head-near, 0):], back.buf[max(len(back.buf)-near, 0):cap(back.buf)]}, 2*near)
	return 0
}

// prefetchRun asks for about the first n elements of a chunk's bytes.
func (l *List) prefetchRun(run []byte, n int) {
	if l.large != nil {
		prefetch.Heads([][]byte{run}, min(n*(l.large.chunks.bytes/l.large.chunks.count), prefetch.Walk))
	}
}
