package stream

import (
	"encoding/binary"
	"iter"
	"slices"
	"sort"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/packed"
)

// A Block holds a run of entries. Blocks begin and end where the nodes of
// Redis's streams do, because approximate trimming removes whole ones and so
// shows where they are. As in Redis, a deleted entry stays in its block, marked,
// until the block goes; and a trim that ends within a block keeps it, even empty.
//
// An entry is a byte of flags, then the milliseconds since the block's first ID
// and the sequence number as varints, then its strings, each after its length.
// If its field names are those of the block's first entry, only values follow.
// Otherwise the count of pairs comes first, and names alternate with values.
type Block struct {
	mark        *datatypes.ForkMark
	first, last ID
	live        int
	skip        int // every entry before this one is deleted, and this one, if any, is not
	nodeBytes   int // the size of Redis's node for the same entries
	pairs       int
	names       []byte   // the first entry's field names
	offsets     []uint32 // where each entry starts in data
	data        []byte
}

const (
	entryDeleted = 1 << iota
	entrySharesNames
)

// A Entry is a view of an entry, valid until its stream next changes.
type Entry struct {
	ID      ID
	Pairs   int  // how many fields it has
	Deleted bool // only Block.Entries yields such entries
	names   []byte
	strings []byte
}

// SharesNames reports whether the entry's field names are those of the first entry of its block.
func (e Entry) SharesNames() bool { return len(e.names) > 0 }

// Fields yields the names and values in the order in which they were given.
func (e Entry) Fields() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		names, strings := e.names, e.strings
		for range e.Pairs {
			var name, value []byte
			if len(names) > 0 {
				name, names = cutString(names)
			} else {
				name, strings = cutString(strings)
			}
			if value, strings = cutString(strings); !yield(name, value) {
				return
			}
		}
	}
}

func cutUvarint(b []byte) (uint64, []byte) {
	if b[0] < 0x80 {
		return uint64(b[0]), b[1:]
	}
	n, width := binary.Uvarint(b)
	return n, b[width:]
}

func cutString(b []byte) (s, rest []byte) {
	n, b := cutUvarint(b)
	return b[:n:n], b[n:]
}

func appendString(dst, s []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// Entries yields the block's entries in order, the deleted ones too. The first
// gives the block its ID and its shared field names.
func (b *Block) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for i := range b.offsets {
			if !yield(b.entry(i)) {
				return
			}
		}
	}
}

// Counts returns how many of the block's entries are live and how many deleted.
func (b *Block) Counts() (live, deleted int) { return b.live, len(b.offsets) - b.live }

func (b *Block) size() int {
	const header = 176
	return header + cap(b.names) + 4*cap(b.offsets) + cap(b.data)
}

func (b *Block) deleted(i int) bool { return b.data[b.offsets[i]]&entryDeleted != 0 }

// id returns the ID of entry i, and the bytes that follow it.
func (b *Block) id(i int) (ID, []byte) {
	ms, rest := cutUvarint(b.data[b.offsets[i]+1:])
	seq, rest := cutUvarint(rest)
	return ID{b.first.Ms + ms, seq}, rest
}

func (b *Block) entry(i int) Entry {
	flags := b.data[b.offsets[i]]
	id, rest := b.id(i)
	if flags&entrySharesNames != 0 {
		return Entry{id, b.pairs, flags&entryDeleted != 0, b.names, rest}
	}
	pairs, rest := cutUvarint(rest)
	return Entry{id, int(pairs), flags&entryDeleted != 0, nil, rest}
}

// search returns the index of the first entry from skip on that is not before
// id, and whether that entry is id and live.
func (b *Block) search(id ID) (int, bool) {
	i := b.skip + sort.Search(len(b.offsets)-b.skip, func(i int) bool {
		at, _ := b.id(b.skip + i)
		return !at.Less(id)
	})
	if i == len(b.offsets) {
		return i, false
	}
	at, _ := b.id(i)
	return i, at == id && !b.deleted(i)
}

// reset empties the block for a first entry, keeping its buffers.
func (b *Block) reset(mark *datatypes.ForkMark, id ID, fields [][]byte) {
	*b = Block{mark: mark, first: id, pairs: len(fields) / 2, names: b.names[:0], offsets: b.offsets[:0], data: b.data[:0]}
	// Redis's node has a frame, counts of live and deleted entries, the names and a zero.
	const frame, smallInt = 7, 2
	b.nodeBytes = frame + 3*smallInt + packed.ListpackIntSize(int64(b.pairs))
	for i := 0; i < len(fields); i += 2 {
		b.names = appendString(b.names, fields[i])
		b.nodeBytes += int(packed.ListpackEntrySize(fields[i]))
	}
}

func (b *Block) sharesNames(fields [][]byte) bool {
	if len(fields) != 2*b.pairs {
		return false
	}
	var name []byte
	for i, names := 0, b.names; i < len(fields); i += 2 {
		if name, names = cutString(names); string(name) != string(fields[i]) {
			return false
		}
	}
	return true
}

func (b *Block) add(id ID, fields [][]byte) {
	b.offsets = append(b.offsets, uint32(len(b.data)))
	shares := b.sharesNames(fields)
	data, from, step := b.data, 0, 1
	if shares {
		data, from, step = append(data, entrySharesNames), 1, 2
	} else {
		data = append(data, 0)
	}
	data = binary.AppendUvarint(binary.AppendUvarint(data, id.Ms-b.first.Ms), id.Seq)

	// Redis's entry has flags, two differences from the first ID, the strings and a count of all these.
	parts := 3 + len(fields)/step
	size := packed.ListpackIntSize(0) + packed.ListpackIntSize(int64(id.Ms-b.first.Ms)) + packed.ListpackIntSize(int64(id.Seq-b.first.Seq))
	if !shares {
		data = binary.AppendUvarint(data, uint64(len(fields)/2))
		size += packed.ListpackIntSize(int64(len(fields) / 2))
		parts++
	}
	for i := from; i < len(fields); i += step {
		data = appendString(data, fields[i])
		size += int(packed.ListpackEntrySize(fields[i]))
	}
	b.data, b.last = data, id
	b.nodeBytes += size + packed.ListpackIntSize(int64(parts))
	b.live++
}

// remove marks entry i, which must be live, as deleted.
func (b *Block) remove(i int) {
	b.data[b.offsets[i]] |= entryDeleted
	b.live--
	for b.skip < len(b.offsets) && b.deleted(b.skip) {
		b.skip++
	}
}

// dropDeletedEnd removes for good the deleted entries after the last live one.
func (b *Block) dropDeletedEnd() {
	for i := len(b.offsets) - 1; b.deleted(i); i-- {
		b.data, b.offsets = b.data[:b.offsets[i]], b.offsets[:i]
	}
	b.last, _ = b.id(len(b.offsets) - 1)
}

// full reports whether Redis would start a new node for an entry of so many bytes.
func (b *Block) full(env *datatypes.Env, entryBytes int) bool {
	limit := env.StreamNodeMaxBytes
	if limit <= 0 || limit > MaxEntryBytes {
		limit = MaxEntryBytes
	}
	live, deleted := b.Counts()
	counts := packed.ListpackIntSize(int64(live)) + packed.ListpackIntSize(int64(deleted)) - 2*packed.ListpackIntSize(0)
	return b.nodeBytes+counts+entryBytes >= limit ||
		env.StreamNodeMaxEntries > 0 && len(b.offsets) >= env.StreamNodeMaxEntries
}

func (b *Block) clone(mark *datatypes.ForkMark) *Block {
	c := *b
	c.mark, c.names, c.offsets, c.data = mark, slices.Clone(b.names), slices.Clone(b.offsets), slices.Clone(b.data)
	return &c
}
