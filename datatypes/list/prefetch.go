package list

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
	return int(front.buf[front.head] + back.buf[len(back.buf)-1])
}
