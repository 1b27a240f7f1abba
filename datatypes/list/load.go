package list

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/packed"
)

// Load is Push at the back, for the elements of a saved list.
func (l *List) Load(env *datatypes.Env, element []byte) {
	if l.large == nil || !l.large.nodes.quicklist {
		l.Reserve(env, element)
	}
	if l.large == nil {
		l.small.Push(element)
	} else {
		l.large.add(env, Back, element)
	}
}

// A Framing says how strings of under 64 bytes lie end to end: each follows a byte that is its
// length plus Mark, and takes Extra bytes beyond its own, that one included.
type Framing struct {
	Mark  byte
	Extra int
}

// cut returns the length of the string at b[at:], or false if no whole one is there.
func (f Framing) cut(b []byte, at int) (int, bool) {
	if at >= len(b) {
		return 0, false
	}
	n := int(b[at] - f.Mark)
	return n, n < 1<<6 && at+n+f.Extra <= len(b)
}

// LoadFramed is Push at the back, for each of up to most framed strings from the start of b. It stops
// early at one that needs more than copying. It returns how many it took, and their bytes.
func (l *List) LoadFramed(env *datatypes.Env, b []byte, f Framing, most int) (count, at int) {
	limit := nodeLimit(env.ListMaxListpackSize)
	if l.large != nil {
		return l.large.extend(limit, b, f, most)
	}
	for ; count < most; count++ {
		n, ok := f.cut(b, at)
		if !ok || !limit.staysPacked(l.small.Len()+1, len(l.small)+packed.EntrySize(n)) {
			break
		}
		l.small.Push(b[at+1 : at+1+n])
		at += n + f.Extra
	}
	return count, at
}

// extend is LoadFramed while the last chunk and the last node have room. The list must not be empty, nor a fork.
// It does what add would for each element, with the counts in registers; TestLoadingBuildsTheListThatPushesDo holds it to that.
// RESTORE of a list of 16-byte elements takes over three times as long with Load alone.
func (l *largeList) extend(limit nodeLimit, b []byte, f Framing, most int) (count, at int) {
	const word = 16
	c, node := l.chunks.at(Back), l.nodes.at(Back)
	buf, end := c.buf[:cap(c.buf)], len(c.buf)-1
	tag, room := buf[end], limit.size()-entryEstimate-int(node.size)
	for most = min(most, limit.count()-int(node.count)); count < most; count++ {
		n, ok := f.cut(b, at)
		if !ok || n > room || end+n+1 >= len(buf) {
			break
		}
		buf[end], tag = tag^byte(n), byte(n)
		if n <= word && at+word < len(b) && end+word < len(buf) && b[at+1] > '9' {
			*(*[word]byte)(buf[end+1 : end+1+word]) = [word]byte(b[at+1 : at+1+word]) // one move, whose excess is overwritten next
			room -= n + 2
		} else {
			copy(buf[end+1:], b[at+1:at+1+n])
			room -= int(packed.ListpackEntrySize(b[at+1 : at+1+n]))
		}
		at, end = at+n+f.Extra, end+n+1
	}
	l.chunks.count, l.chunks.bytes = l.chunks.count+count, l.chunks.bytes+end+1-len(c.buf)
	buf[end], c.buf, c.count = tag, buf[:end+1], c.count+int32(count)
	node.count, node.size = node.count+int32(count), int32(limit.size()-entryEstimate-room)
	return count, at
}
