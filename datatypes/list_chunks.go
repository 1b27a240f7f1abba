package datatypes

import (
	"math/bits"
	"slices"
)

const (
	minChunk = 256
	maxChunk = 16 << 10
	// chunkEntries is about how many short entries share a chunk. It bounds the walk to an index.
	chunkEntries = 512
)

// A chunk is a run of at least one entry, with room to grow at either end.
type chunk struct {
	buf    run
	head   int // of the first separator
	count  int32
	shared bool // a frozen list also reads buf
}

func (c *chunk) start() position { return position{off: c.head} }

// used is the number of bytes in entries and their separators.
func (c *chunk) used() int { return len(c.buf) - c.head - 1 }

// seek returns the gap before entry i, walking from the nearer end.
func (c *chunk) seek(i int) position {
	if i > int(c.count/2) {
		return c.buf.skip(c.buf.end(), i-int(c.count))
	}
	return c.buf.skip(c.start(), i)
}

func (c *chunk) own() {
	if c.shared {
		c.buf, c.shared = append(make(run, 0, cap(c.buf)), c.buf...), false
	}
}

func (c *chunk) room(end End) int {
	if end == Front {
		return c.head
	}
	return cap(c.buf) - len(c.buf)
}

// cut returns a chunk holding a copy of the count entries between two gaps.
func (c *chunk) cut(from, to position, count int) chunk {
	buf := slices.Clone(c.buf[from.off : to.off+1])
	buf[0] ^= from.left
	buf[len(buf)-1] = to.left
	return chunk{buf: buf, count: int32(count)}
}

// chunks holds the elements of a large list. Only its first and last chunks
// change while it is used as a queue, and the buffer that one end gives up is
// the next that the other takes.
type chunks struct {
	deque[chunk]
	count int
	bytes int // used in all chunks
	spare run
}

func (cs *chunks) fork() chunks {
	f := chunks{deque: cs.clone(), count: cs.count, bytes: cs.bytes}
	for i := range f.room {
		f.room[i].shared = true
	}
	return f
}

// locate returns the chunk that holds element i, and its index there.
func (cs *chunks) locate(i int) (int, int) {
	return locateAmong(cs.items(), i, cs.count, func(c *chunk) int { return int(c.count) })
}

// locateAmong finds element i among groups that hold total in all, from the nearer end.
func locateAmong[T any](groups []T, i, total int, count func(*T) int) (group, within int) {
	step := 1
	if i > total/2 {
		group, step, i = len(groups)-1, -1, total-1-i
	}
	for n := count(&groups[group]); i >= n; n = count(&groups[group]) {
		i -= n
		group += step
	}
	if step < 0 {
		i = count(&groups[group]) - 1 - i
	}
	return group, i
}

func (cs *chunks) add(end End, entry []byte) {
	size := entrySize(len(entry))
	c := cs.at(end)
	if c == nil || c.room(end) < size {
		cs.push(end, cs.newChunk(end, size))
		c = cs.at(end)
	}
	c.own()
	if end == Front {
		first := c.buf[c.head]
		c.head -= size
		c.buf[c.head] = putEntry(c.buf[c.head+1:], entry)
		c.buf[c.head+size] ^= first
	} else {
		last := len(c.buf) - 1
		c.buf = c.buf[:last+1+size]
		c.buf[last] ^= putEntry(c.buf[last+1:], entry)
	}
	c.count++
	cs.count++
	cs.bytes += size
}

// newChunk returns an empty chunk with its room at one end. Its size follows the
// list's, and is one of the allocator's, so that little of it goes unused.
func (cs *chunks) newChunk(end End, size int) chunk {
	want := min(cs.bytes/4, (cs.bytes+size)/(cs.count+1)*chunkEntries, maxChunk)
	want = 1 << bits.Len(uint(max(want, minChunk)-1))
	want = max((want-1)/size, 1)*size + 1
	buf := cs.spare
	if cap(buf) < want || cap(buf) > 4*want {
		buf = slices.Grow(run(nil), want)
	}
	cs.spare = nil
	head := 0
	if end == Front {
		head = cap(buf) - 1
	}
	buf = buf[:head+1]
	buf[head] = 0
	return chunk{buf: buf, head: head}
}

// peek returns the element at an end.
func (cs *chunks) peek(end End) (entry []byte) {
	if c := cs.at(end); end == Front {
		entry, _ = c.buf.next(c.start())
	} else {
		entry, _ = c.buf.prev(c.buf.end())
	}
	return entry
}

// drop removes n elements from an end.
func (cs *chunks) drop(end End, n int) {
	cs.count -= n
	for n > 0 {
		c := cs.at(end)
		cs.bytes -= c.used()
		if n >= int(c.count) {
			if n -= int(c.count); !c.shared && cap(c.buf) <= 4*maxChunk {
				cs.spare = c.buf
			}
			cs.pop(end)
			continue
		}
		c.own()
		if end == Front {
			at := c.buf.skip(c.start(), n)
			c.head = at.off
			c.buf[at.off] ^= at.left
		} else {
			at := c.buf.skip(c.buf.end(), -n)
			c.buf = c.buf[:at.off+1]
			c.buf[at.off] = at.left
		}
		c.count -= int32(n)
		cs.bytes += c.used()
		return
	}
}

// splice replaces n elements, 0 or 1, with entry, at a gap of chunk ci.
func (cs *chunks) splice(ci int, at position, n int, entry []byte) {
	c := &cs.items()[ci]
	c.own()
	cs.bytes -= c.used()
	c.buf = c.buf.splice(at, c.buf.skip(at, n), entry)
	c.count += int32(1 - n)
	cs.count += 1 - n
	cs.bytes += c.used()
	cs.refit(ci)
}

// refit splits a chunk that is too large, or shrinks one that is mostly room. It returns how many
// chunks now stand in its place. Even one that has just lost elements may split, since pushes fill a chunk's room unchecked.
func (cs *chunks) refit(ci int) int {
	c := cs.items()[ci]
	n := int(c.count)
	switch {
	case n > 1 && (c.used() > maxChunk || n > 4*chunkEntries):
		middle := c.seek(n / 2)
		cs.items()[ci] = c.cut(c.start(), middle, n/2)
		cs.insert(ci+1, c.cut(middle, c.buf.end(), n-n/2))
		later := cs.refit(ci + 1)
		return cs.refit(ci) + later
	case n > 0 && cap(c.buf) > 4*c.used()+minChunk && (ci > 0 && ci < cs.len()-1 || cap(c.buf) > 2*maxChunk):
		cs.items()[ci] = c.cut(c.start(), c.buf.end(), n)
	}
	return 1
}

// removeEqual removes up to limit elements that equal entry, from element i on.
// It tells removed the index that each had at the start.
func (cs *chunks) removeEqual(entry []byte, i, limit int, removed func(i int)) {
	first, within := cs.locate(i)
	ci := first
	for ; ci < cs.len() && limit > 0; ci, within = ci+1, 0 {
		c := &cs.items()[ci]
		next := i + int(c.count) - within
		n := c.removeEqual(entry, within, limit, func(k int) { removed(i + k - within) })
		if i = next; n > 0 {
			limit -= n
			cs.count -= n
			cs.bytes -= n * entrySize(len(entry))
			ci += cs.refit(ci) - 1
		}
	}
	cs.deleteFunc(first, ci, func(c chunk) bool { return c.count == 0 })
}

// removeEqual is chunks.removeEqual within one chunk, and returns how many it removed.
func (c *chunk) removeEqual(entry []byte, i, limit int, removed func(i int)) int {
	n := 0
	// The entries between kept and at wait to be moved down to out.
	var out, kept position
	flush := func(at position) {
		first := c.buf[kept.off] ^ kept.left
		copy(c.buf[out.off+1:], c.buf[kept.off+1:at.off+1])
		c.buf[out.off] = out.left ^ first
		if at.off > kept.off {
			out = position{out.off + at.off - kept.off, at.left}
		}
	}
	for at := c.seek(i); i < int(c.count) && n < limit; i++ {
		e, after := c.buf.next(at)
		if string(e) == string(entry) {
			if n++; n == 1 {
				c.own()
				out = at
			} else {
				flush(at)
			}
			kept = after
			removed(i)
		}
		at = after
	}
	if n > 0 {
		flush(c.buf.end())
		c.buf = c.buf[:out.off+1]
		c.count -= int32(n)
	}
	return n
}
