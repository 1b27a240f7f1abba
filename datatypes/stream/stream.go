// Package stream is Redis's stream, with its consumer groups and idempotent producers.
package stream

import (
	"iter"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/ordered"
	"github.com/understudy-db/understudy/datatypes/sorted"
)

// MaxEntryBytes is the most that the names and values of one entry may add up to.
const MaxEntryBytes = 1 << 30

// A Stream is a log of entries in the order of their IDs, with the consumer
// groups that read it. Unlike other collections, it lives on when it is empty.
//
// To read out all of its state, use the exported fields, Blocks, Groups and
// Producers. To rebuild it, call Restore for each entry, then set the fields,
// then use CreateGroup and its editor, and Remember.
type Stream struct {
	LastID       ID    // no new entry may have this ID or a lesser one
	MaxDeletedID ID    // the greatest that Delete has removed
	EntriesAdded int64 // ever
	Idempotency  Idempotency

	mark       *datatypes.ForkMark
	length     int
	bytes      int
	radixNodes int // not counting the root
	blocks     ordered.Set[blockRef]
	head, tail *Block // the ends of blocks, where nearly all work is done
	spare      *Block // the last one trimmed, whose buffers the next one takes
	groups     ordered.Set[byName[*Group]]
	producers  ordered.Set[byName[*Producer]]
	sweptAt    int64 // when producers was last cleared of what had expired
}

type blockRef struct {
	first ID
	block *Block
}

func (r blockRef) Before(other blockRef) bool { return r.first.Less(other.first) }
func (r blockRef) SortKey() sorted.Key        { return r.first.SortKey() }

// Type is the type of every Stream.
var Type = &datatypes.Type{Name: "stream", KeepEmpty: true, New: func() datatypes.Value { return new(Stream) }}

// Type is the package's Type.
func (*Stream) Type() *datatypes.Type { return Type }

// Len counts the entries.
func (s *Stream) Len() int { return s.length }

// Size estimates the bytes held.
func (s *Stream) Size() int {
	const header = 256
	if s.spare != nil {
		return header + s.bytes + s.spare.size()
	}
	return header + s.bytes
}

// Encoding returns "stream".
func (*Stream) Encoding() string { return "stream" }

// Fork returns a writable copy in O(1).
func (s *Stream) Fork() datatypes.Value {
	f := *s
	f.mark, f.spare = new(datatypes.ForkMark), nil
	f.blocks, f.groups, f.producers = ordered.Fork(&s.blocks), ordered.Fork(&s.groups), ordered.Fork(&s.producers)
	return &f
}

// Elements yields each entry's ID, and then its fields and values.
func (s *Stream) Elements(yield func(words [][]byte) bool) {
	var id []byte
	var words [][]byte
	s.Range(ID{}, MaxID())(func(entry Entry) bool {
		id = entry.ID.Append(id[:0])
		words = append(words[:0], id)
		for field, value := range entry.Fields() {
			words = append(words, field, value)
		}
		return yield(words)
	})
}

// Digest takes the elements in order.
func (s *Stream) Digest(d datatypes.Digest) { datatypes.DigestInOrder(d, s) }

// NextID returns the ID for an entry added at the time now, in Unix
// milliseconds, or false if the stream has used the greatest.
func (s *Stream) NextID(now int64) (ID, bool) {
	if now > 0 && uint64(now) > s.LastID.Ms {
		return ID{Ms: uint64(now)}, true
	}
	return s.LastID.Next()
}

// Add appends an entry in amortised O(1). Its ID must be after LastID, and fields
// must be pairs of names and values, of at most MaxStreamEntryBytes in all.
func (s *Stream) Add(env *datatypes.Env, id ID, fields [][]byte) {
	size := 0
	for _, f := range fields {
		size += len(f)
	}
	s.add(id, fields, s.tail != nil && s.tail.full(env, size))
}

// Restore appends an entry as Block.Entries yielded it, in a new block if
// startsBlock is set, and leaves LastID and EntriesAdded as Add would. It reports
// false, and does nothing, if id is not after LastID or fields are not pairs.
func (s *Stream) Restore(id ID, fields [][]byte, deleted, startsBlock bool) bool {
	if !s.LastID.Less(id) || len(fields)%2 != 0 {
		return false
	}
	s.add(id, fields, startsBlock)
	if deleted {
		s.tail.remove(s.tail.len() - 1)
		s.length--
	}
	return true
}

func (s *Stream) add(id ID, fields [][]byte, startsBlock bool) {
	// If LastID was moved back over deleted entries, they would now be out of order.
	for s.tail != nil && !s.tail.last.Less(id) {
		if s.tail.live == 0 {
			s.dropBlock(s.tail)
		} else {
			s.writable(s.tail).dropDeletedEnd()
		}
	}
	if startsBlock || s.tail == nil {
		s.startBlock(id, fields)
	}
	b := s.writable(s.tail)
	s.bytes -= b.size()
	b.add(id, fields)
	s.bytes += b.size()
	s.length++
	s.EntriesAdded++
	s.LastID = id
}

func (s *Stream) startBlock(id ID, fields [][]byte) {
	b := s.spare
	if s.spare = nil; b == nil {
		b = new(Block)
	}
	const mostSealed = 32 << 10 // a longer block holds a long entry, and was grown to fit that
	if t := s.tail; t != nil && t.mark == s.mark && len(t.data) <= mostSealed {
		s.bytes -= t.size()
		t.seal(b)
		s.bytes += t.size()
	}
	b.reset(s.mark, id, fields)
	s.radixNodes += s.radixNodesFor(id)
	ordered.Put(&s.blocks, blockRef{id, b})
	s.bytes += b.size()
	if s.tail = b; s.head == nil {
		s.head = b
	}
}

// writable returns b, or the copy that takes its place if b is shared with another fork.
func (s *Stream) writable(b *Block) *Block {
	if b.mark == s.mark {
		return b
	}
	c := b.clone(s.mark)
	s.bytes += c.size() - b.size()
	ordered.Put(&s.blocks, blockRef{c.first, c})
	s.findEnds()
	return c
}

func (s *Stream) findEnds() {
	head, _ := ordered.Min(&s.blocks)
	tail, _ := ordered.Max(&s.blocks)
	s.head, s.tail = head.block, tail.block
}

func (s *Stream) dropBlock(b *Block) {
	ordered.Delete(&s.blocks, blockRef{first: b.first})
	s.findEnds()
	s.radixNodes -= s.radixNodesFor(b.first)
	s.length -= b.live
	s.bytes -= b.size()
	const mostSpare = 64 << 10
	if b.mark == s.mark && b.size() <= mostSpare {
		s.spare = b
	}
}

// blockOf returns the only block that could hold id, or nil if id is before them all.
func (s *Stream) blockOf(id ID) *Block {
	if s.tail != nil && !id.Less(s.tail.first) {
		return s.tail
	}
	ref, _ := ordered.Floor(&s.blocks, blockRef{first: id})
	return ref.block
}

// blockAfter returns the block that follows b, or nil.
func (s *Stream) blockAfter(b *Block) *Block {
	if b == s.tail {
		return nil
	}
	after, _ := b.last.Next()
	next, _ := ordered.Ceiling(&s.blocks, blockRef{first: after})
	return next.block
}

// Get returns an entry in O(log n).
func (s *Stream) Get(id ID) (Entry, bool) {
	if b := s.blockOf(id); b != nil {
		if i, ok := b.search(id); ok {
			return b.entry(i), true
		}
	}
	return Entry{}, false
}

// FirstID returns the ID of the first entry in O(1), or zero if there is none.
func (s *Stream) FirstID() ID {
	if s.length == 0 {
		return ID{}
	}
	b := s.head
	for b.live == 0 {
		b = s.blockAfter(b)
	}
	return b.id(b.skip)
}

// Last returns the last entry, or false if there is none.
func (s *Stream) Last() (Entry, bool) {
	if b := s.tail; b != nil && !b.deleted(b.len()-1) {
		return b.entry(b.len() - 1), true
	}
	for e := range s.ReverseRange(ID{}, MaxID()) {
		return e, true
	}
	return Entry{}, false
}

// Range yields the entries from lo to hi inclusive, in O(log n) plus those
// yielded. Groups may change meanwhile, but entries may not.
func (s *Stream) Range(lo, hi ID) iter.Seq[Entry] {
	return func(yield func(Entry) bool) { s.ascend(lo, hi, yield) }
}

//go:noinline
func (s *Stream) ascend(lo, hi ID, yield func(Entry) bool) {
	start := blockRef{first: lo}
	if b := s.blockOf(lo); b != nil {
		start.first = b.first
	}
	for ref := range ordered.From(&s.blocks, start) {
		b, i := ref.block, ref.block.skip
		if b.first.Less(lo) {
			i, _ = b.search(lo)
		}
		for ; i < b.len(); i++ {
			if e := b.entry(i); hi.Less(e.ID) || !e.Deleted && !yield(e) {
				return
			}
		}
	}
}

// ReverseRange is Range from hi down to lo.
func (s *Stream) ReverseRange(lo, hi ID) iter.Seq[Entry] {
	return func(yield func(Entry) bool) { s.descend(lo, hi, yield) }
}

//go:noinline
func (s *Stream) descend(lo, hi ID, yield func(Entry) bool) {
	for ref := range ordered.DownFrom(&s.blocks, blockRef{first: hi}) {
		b, end := ref.block, ref.block.len()
		if hi.Less(b.last) {
			after, _ := hi.Next()
			end, _ = b.search(after)
		}
		for i := end - 1; i >= b.skip; i-- {
			if e := b.entry(i); e.ID.Less(lo) || !e.Deleted && !yield(e) {
				return
			}
		}
	}
}

// Delete removes an entry in O(log n), and reports whether it was there.
// Groups keep their references to it.
func (s *Stream) Delete(id ID) bool {
	b := s.blockOf(id)
	if b == nil {
		return false
	}
	i, ok := b.search(id)
	if !ok {
		return false
	}
	if b.live == 1 {
		s.dropBlock(b)
	} else {
		s.removeAt(b, i)
	}
	if s.MaxDeletedID.Less(id) {
		s.MaxDeletedID = id
	}
	return true
}

// removeAt removes live entry i of b, and returns what is now that block.
func (s *Stream) removeAt(b *Block, i int) *Block {
	b = s.writable(b)
	b.remove(i)
	s.length--
	return b
}

// BlockCount counts the blocks.
func (s *Stream) BlockCount() int { return ordered.Len(&s.blocks) }

// Blocks yields the blocks in order.
func (s *Stream) Blocks() iter.Seq[*Block] {
	return func(yield func(*Block) bool) { s.eachBlock(yield) }
}

//go:noinline
func (s *Stream) eachBlock(yield func(*Block) bool) {
	for ref := range ordered.All(&s.blocks) {
		if !yield(ref.block) {
			return
		}
	}
}
