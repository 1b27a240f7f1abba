package stream

import "github.com/understudy-db/understudy/internal/prefetch"

// Prefetch leads to both ends, where entries are added, read and trimmed; see datatypes.Prefetcher.
func (s *Stream) Prefetch(step int) int {
	head, tail := s.head, s.tail
	switch {
	case step == 0 || tail == nil:
		return s.length
	case step == 1 || head.len() == 0 || tail.len() == 0:
		return head.live + len(head.data) + tail.live + len(tail.data)
	}
	const near = 4 * prefetch.CacheLine // the model, and the last few entries
	prefetch.Heads([][]byte{tail.data, tail.data[max(len(tail.data)-near, 0):]}, near)
	return head.offsets.at(0) + tail.offsets.at(tail.len()-1)
}
