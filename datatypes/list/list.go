// Package list is Redis's list.
package list

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/packed"
)

// A list that is one packed string is always one that Redis would hold as a listpack.
const (
	// shortList bounds the bytes of one that is changed anywhere, which moves them. It is under half of Redis's smallest size limit.
	shortList = 2000
	// appendedList bounds the bytes of one that has had elements added and removed only at its back since it was short.
	appendedList = 8000
)

// A List is a sequence of byte strings. Work at its ends costs O(1), and reaching
// an index costs O(chunks between it and the nearer end). Indexes must be in range,
// and new elements must not point into the list.
type List struct {
	small packed.Seq
	large *largeList // if set, small is unused
}

type largeList struct {
	chunks chunks
	nodes  nodeLedger
}

// Type is the type of every List.
var Type = &datatypes.Type{Name: "list", Histogram: "lists_items", New: func() datatypes.Value { return new(List) }}

// Type is the package's Type.
func (*List) Type() *datatypes.Type { return Type }

// Len counts the elements.
func (l *List) Len() int {
	if l.large != nil {
		return l.large.chunks.count
	}
	return l.small.Len()
}

// Size estimates the bytes held.
func (l *List) Size() int {
	if l.large != nil {
		return l.large.chunks.bytes + 64*l.large.chunks.len() + 8*l.large.nodes.len() + minChunk
	}
	return len(l.small)
}

// Encoding is listpack or quicklist.
func (l *List) Encoding() string {
	if l.large != nil && l.large.nodes.quicklist {
		return "quicklist"
	}
	return "listpack"
}

// Nodes is the number of nodes in which Redis would hold the list.
func (l *List) Nodes() int {
	if l.large != nil {
		return l.large.nodes.len()
	}
	return 1
}

// Describe gives DEBUG OBJECT the fields of a quicklist.
func (l *List) Describe(env *datatypes.Env) string {
	if l.Encoding() != "quicklist" {
		return ""
	}
	return fmt.Sprintf(" ql_nodes:%d ql_avg_node:%.2f ql_listpack_max:%d ql_compressed:0 ql_uncompressed_size:%d",
		l.Nodes(), float64(l.Len())/float64(l.Nodes()), env.ListMaxListpackSize, l.nodeBytes())
}

// Fork returns a writable copy and freezes l.
func (l *List) Fork() datatypes.Value {
	if l.large == nil {
		return &List{small: slices.Clone(l.small)}
	}
	nodes := nodeLedger{l.large.nodes.clone(), l.large.nodes.quicklist}
	return &List{large: &largeList{l.large.chunks.fork(), nodes}}
}

// Elements yields each element as one word.
func (l *List) Elements(yield func(words [][]byte) bool) {
	words := make([][]byte, 0, 1)
	l.All()(func(element []byte) bool { return yield(append(words, element)) })
}

// Digest takes the elements in order.
func (l *List) Digest(d datatypes.Digest) { datatypes.DigestInOrder(d, l) }

// Packed returns the bytes of a small list.
func (l *List) Packed() ([]byte, bool) { return l.small, l.large == nil }

// Unpack makes l the small list that b describes.
func (l *List) Unpack(b []byte) { *l = List{small: b} }

// chunk returns chunk i. A small list counts as one chunk.
func (l *List) chunk(i int) chunk {
	if l.large != nil {
		return l.large.chunks.items()[i]
	}
	return chunk{buf: packed.Run(l.small), head: packed.Header, count: int32(l.small.Len())}
}

// seek returns the chunk that holds element i, and the gap before that element.
func (l *List) seek(i int) (int, packed.Run, packed.Position) {
	if l.large == nil {
		return 0, packed.Run(l.small), l.small.Seek(i)
	}
	ci, i := l.large.chunks.locate(i)
	c := &l.large.chunks.items()[ci]
	return ci, c.buf, c.seek(i)
}

// At returns element i.
func (l *List) At(i int) []byte {
	_, buf, at := l.seek(i)
	entry, _ := buf.Next(at)
	return entry
}

// Peek returns the element at an end.
func (l *List) Peek(end End) []byte {
	switch {
	case l.large != nil:
		return l.large.chunks.peek(end)
	case end == Front:
		return l.At(0)
	}
	return l.At(l.Len() - 1)
}

// Range yields elements i to j-1.
func (l *List) Range(i, j int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if i >= j {
			return
		}
		var entry []byte
		ci, buf, at := l.seek(i)
		l.prefetchRun(buf[at.Off:], j-i)
		for range j - i {
			if at.Off == len(buf)-1 {
				ci++
				c := l.chunk(ci)
				buf, at = c.buf, c.start()
			}
			if entry, at = buf.Next(at); !yield(entry) {
				return
			}
		}
	}
}

// All yields the elements from front to back.
func (l *List) All() iter.Seq[[]byte] { return l.Range(0, l.Len()) }

// From yields every element with its index, starting at one end.
func (l *List) From(end End) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		if end == Front {
			i := 0
			for entry := range l.Range(0, l.Len()) {
				if !yield(i, entry) {
					return
				}
				i++
			}
			return
		}
		var entry []byte
		ci := 0
		if l.large != nil {
			ci = l.large.chunks.len() - 1
		}
		for i := l.Len() - 1; i >= 0; ci-- {
			c := l.chunk(ci)
			for at := c.buf.End(); at.Off > c.head; i-- {
				if entry, at = c.buf.Prev(at); !yield(i, entry) {
					return
				}
			}
		}
	}
}

// Reserve changes the list's form as adding elems would. Push, Insert and Set call it.
func (l *List) Reserve(env *datatypes.Env, elems ...[]byte) {
	limit := nodeLimit(env.ListMaxListpackSize)
	if l.large == nil {
		size := len(l.small)
		for _, e := range elems {
			size += packed.EntrySize(len(e))
		}
		if limit.staysPacked(l.small.Len()+len(elems), size) {
			return
		}
		l.enlarge()
	}
	l.large.nodes.reserve(limit, elems)
}

// staysPacked reports whether count elements that pack into size bytes may be one string.
func (l nodeLimit) staysPacked(count, size int) bool {
	// A listpack spends one more byte on an element, and up to two more on one of 64 bytes or over.
	return count <= l.count() &&
		(size <= shortList || size <= appendedList && count <= chunkEntries && emptyListpack+size+count+size/32 <= l.size())
}

// enlarge makes a packed list a large one of one chunk and one node.
func (l *List) enlarge() {
	large := new(largeList)
	if c := l.chunk(0); c.count > 0 {
		large.chunks.push(Back, c.cut(c.start(), c.buf.End(), l.Len()))
		large.chunks.count, large.chunks.bytes = l.Len(), c.used()
		node := listNode{size: emptyListpack}
		for e := range l.small.All() {
			node.add(e)
		}
		large.nodes.push(Back, node)
	}
	*l = List{large: large}
}

// reach prepares for a change anywhere but at the back.
func (l *List) reach() {
	if len(l.small) > shortList {
		l.enlarge()
	}
}

// Push adds elems at an end, one after another.
func (l *List) Push(env *datatypes.Env, end End, elems ...[]byte) {
	if end == Front {
		l.reach()
	}
	l.Reserve(env, elems...)
	for _, e := range elems {
		switch {
		case l.large != nil:
			l.large.add(env, end, e)
		case end == Front:
			l.small.Splice(l.small.Start(), 0, e)
		default:
			l.small.Append(e)
		}
	}
}

func (l *largeList) add(env *datatypes.Env, end End, elem []byte) {
	l.chunks.add(end, elem)
	l.nodes.add(nodeLimit(env.ListMaxListpackSize), end, elem)
}

// Drop removes n elements from an end.
func (l *List) Drop(env *datatypes.Env, end End, n int) {
	l.drop(end, n)
	l.shrink(env)
}

// Rotate takes the element at one end and adds it at another, or the same.
func (l *List) Rotate(env *datatypes.Env, from, to End) {
	var room [128]byte
	elem := append(room[:0], l.Peek(from)...)
	l.drop(from, 1)
	l.Push(env, to, elem)
	l.shrink(env)
}

func (l *List) shrink(env *datatypes.Env) {
	if l.large != nil {
		l.large.nodes.shrink(nodeLimit(env.ListMaxListpackSize))
	}
}

func (l *List) drop(end End, n int) {
	if end == Front && n > 0 {
		l.reach()
	}
	if l.large == nil {
		if end == Front {
			l.small.Splice(l.small.Start(), n)
		} else {
			l.small.Splice(l.small.Seek(l.small.Len()-n), n)
		}
		return
	}
	chunks, nodes := &l.large.chunks, &l.large.nodes
	for n > 0 {
		node, dropped := nodes.at(end), 1
		if n >= int(node.count) {
			dropped = int(node.count)
			nodes.pop(end)
		} else {
			node.remove(chunks.peek(end))
		}
		chunks.drop(end, dropped)
		n -= dropped
	}
}

// Insert adds elem on one side of element i: Front is before it, and Back after.
func (l *List) Insert(env *datatypes.Env, i int, side End, elem []byte) {
	l.reach()
	if l.Reserve(env, elem); l.large != nil {
		l.large.noteInsert(nodeLimit(env.ListMaxListpackSize), i, side, elem)
	}
	if side == Back {
		i++
	}
	switch {
	case l.large == nil:
		l.small.Splice(l.small.Seek(i), 0, elem)
	case i == l.Len():
		l.large.chunks.add(Back, elem)
	default:
		ci, _, at := l.seek(i)
		l.large.chunks.splice(ci, at, 0, elem)
	}
}

// Set replaces element i.
func (l *List) Set(env *datatypes.Env, i int, elem []byte) {
	if l.Reserve(env, elem); l.large == nil {
		l.small.Splice(l.small.Seek(i), 1, elem)
		return
	}
	ci, buf, at := l.seek(i)
	old, _ := buf.Next(at)
	l.large.noteSet(nodeLimit(env.ListMaxListpackSize), i, old, elem)
	l.large.chunks.splice(ci, at, 1, elem)
	l.shrink(env)
}

// Remove deletes the limit elements equal to elem that are nearest to an end, or
// all of them if limit is 0, and returns how many it deleted. It reads no further than it must.
func (l *List) Remove(env *datatypes.Env, elem []byte, from End, limit int) int {
	if limit == 0 {
		from, limit = Front, math.MaxInt
	}
	first, found := 0, 0
	for i, e := range l.From(from) {
		if string(e) == string(elem) {
			if first, found = i, found+1; from == Front || found == limit {
				break
			}
		}
	}
	if found == 0 {
		return 0
	}
	l.reach()
	before := l.Len()
	if l.large != nil {
		l.large.remove(elem, first, limit)
		l.shrink(env)
		return before - l.Len()
	}
	for at := l.small.Seek(first); at != l.small.End() && before-l.Len() < limit; {
		if e, after := l.small.Next(at); string(e) == string(elem) {
			l.small.Splice(at, 1)
		} else {
			at = after
		}
	}
	return before - l.Len()
}

// remove deletes up to limit elements equal to elem, from element first on.
func (l *largeList) remove(elem []byte, first, limit int) {
	nodes := l.nodes.items()
	firstNode, within := l.nodes.locate(first, l.chunks.count)
	ni, end := firstNode, first-within+int(nodes[firstNode].count)
	l.chunks.removeEqual(elem, first, limit, func(i int) {
		for ; i >= end; end += int(nodes[ni].count) {
			ni++
		}
		nodes[ni].remove(elem)
	})
	l.nodes.deleteFunc(firstNode, ni+1, func(n listNode) bool { return n.count == 0 })
}
