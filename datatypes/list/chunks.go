package list

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes/internal/pagesize"
	"github.com/understudy-db/understudy/datatypes/packed"
)

const (
	minChunk = 256
	maxChunk = pagesize.Max
	// chunkEntries is about how many short entries share a chunk. It bounds the walk to an index.
	chunkEntries = 512
)

// A chunk is a run of at least one entry, with room to grow at either end.
type chunk struct {
	buf    packed.Run
	head   int // of the first separator
	count  int32
	shared bool // a frozen list also reads buf
}

func (c *chunk) start() packed.Position { return packed.Position{Off: c.head} }

// used is the number of bytes in entries and their separators.
func (c *chunk) used() int { return len(c.buf) - c.head - 1 }

// seek returns the gap before entry i, walking from the nearer end.
func (c *chunk) seek(i int) packed.Position {
	if i > int(c.count/2) {
		return c.buf.Skip(c.buf.End(), i-int(c.count))
	}
	return c.buf.Skip(c.start(), i)
}

func (c *chunk) own() {
	if c.shared {
		c.buf, c.shared = append(make(packed.Run, 0, cap(c.buf)), c.buf...), false
	}
}

func (c *chunk) room(end End) int {
	if end == Front {
		return c.head
	}
	return cap(c.buf) - len(c.buf)
}

// cut returns a chunk holding a copy of the count entries between two gaps.
func (c *chunk) cut(from, to packed.Position, count int) chunk {
	buf := slices.Clone(c.buf[from.Off : to.Off+1])
	buf[0] ^= from.Left
	buf[len(buf)-1] = to.Left
	return chunk{buf: buf, count: int32(count)}
}

// chunks holds the elements of a large list. Only its first and last chunks
// change while it is used as a queue, and the buffer that one end gives up is
// the next that the other takes.
type chunks struct {
	deque[chunk]
	count int
	bytes int // used in all chunks
	spare packed.Run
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
	size := packed.EntrySize(len(entry))
	c := cs.at(end)
	if c == nil || c.room(end) < size {
		cs.push(end, cs.newChunk(end, size))
		c = cs.at(end)
	}
	c.own()
	if end == Front {
		first := c.buf[c.head]
		c.head -= size
		c.buf[c.head] = packed.PutEntry(c.buf[c.head+1:], entry)
		c.buf[c.head+size] ^= first
	} else {
		last := len(c.buf) - 1
		c.buf = c.buf[:last+1+size]
		c.buf[last] ^= packed.PutEntry(c.buf[last+1:], entry)
	}
	c.count++
	cs.count++
	cs.bytes += size
}

// newChunk returns an empty chunk with its room at one end. Its size follows the
// list's, and is one of the allocator's, so that little of it goes unused.
func (cs *chunks) newChunk(end End, size int) chunk {
	want := min(max(cs.bytes/16, min(max(4*size, 512), cs.bytes/4)), (cs.bytes+size)/(cs.count+1)*chunkEntries)
	want = max((pagesize.For(want, size)-1)/size, 1)*size + 1
	buf := cs.spare
	if cap(buf) < want || cap(buf) > 4*want {
		buf = slices.Grow(packed.Run(nil), want)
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
		entry, _ = c.buf.Next(c.start())
	} else {
		entry, _ = c.buf.Prev(c.buf.End())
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
			at := c.buf.Skip(c.start(), n)
			c.head = at.Off
			c.buf[at.Off] ^= at.Left
		} else {
			at := c.buf.Skip(c.buf.End(), -n)
			c.buf = c.buf[:at.Off+1]
			c.buf[at.Off] = at.Left
		}
		c.count -= int32(n)
		cs.bytes += c.used()
		return
	}
}

// splice replaces n elements, 0 or 1, with entry, at a gap of chunk ci.
func (cs *chunks) splice(ci int, at packed.Position, n int, entry []byte) {
	c := &cs.items()[ci]
	c.own()
	cs.bytes -= c.used()
	c.buf = c.buf.Splice(at, c.buf.Skip(at, n), entry)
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
		cs.insert(ci+1, c.cut(middle, c.buf.End(), n-n/2))
		later := cs.refit(ci + 1)
		return cs.refit(ci) + later
	case n > 0 && cap(c.buf) > 4*c.used()+minChunk && (ci > 0 && ci < cs.len()-1 || cap(c.buf) > 2*maxChunk):
		cs.items()[ci] = c.cut(c.start(), c.buf.End(), n)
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
			cs.bytes -= n * packed.EntrySize(len(entry))
			ci += cs.refit(ci) - 1
		}
	}
	cs.deleteFunc(first, ci, func(c chunk) bool { return c.count == 0 })
}

// removeEqual is chunks.removeEqual within one chunk, and returns how many it removed.
func (c *chunk) removeEqual(entry []byte, i, limit int, removed func(i int)) int {
	n := 0
	// The entries between kept and at wait to be moved down to out.
	var out, kept packed.Position
	flush := func(at packed.Position) {
		first := c.buf[kept.Off] ^ kept.Left
		copy(c.buf[out.Off+1:], c.buf[kept.Off+1:at.Off+1])
		c.buf[out.Off] = out.Left ^ first
		if at.Off > kept.Off {
			out = packed.Position{Off: out.Off + at.Off - kept.Off, Left: at.Left}
		}
	}
	for at := c.seek(i); i < int(c.count) && n < limit; i++ {
		e, after := c.buf.Next(at)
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
		flush(c.buf.End())
		c.buf = c.buf[:out.Off+1]
		c.count -= int32(n)
	}
	return n
}
