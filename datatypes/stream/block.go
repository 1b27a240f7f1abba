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
// The data starts with the model: the names and values of the first entry, each after its length. An entry is
//   - a byte of flags and of milliseconds since the block's first ID, which follow as a varint if they are many;
//   - its sequence number, which within the first millisecond is counted from the first ID's;
//   - if its field names are the model's, only its values; otherwise the count of pairs, and names and values in turn.
//
// Each of an entry's strings follows its length plus one, or is just a zero if the model has the same in that place.
// Past its end, the model has empty strings.
type Block struct {
	mark        *datatypes.ForkMark
	first, last ID
	live        int
	skip        int // every entry before this one is deleted, and this one, if any, is not
	nodeBytes   int // the size of Redis's node for the same entries
	pairs       int // in the model
	offsets     offsets
	data        []byte
}

const (
	entryDeleted = 1 << iota
	entrySharesNames

	msShift = iota
	manyMs  = 0xff >> msShift
)

// An Entry is a view of an entry, valid until its stream next changes.
type Entry struct {
	ID          ID
	Pairs       int  // how many fields it has
	Deleted     bool // only Block.Entries yields such entries
	sharesNames bool
	model       []byte
	strings     []byte
}

// SharesNames reports whether the entry's field names are those of the first entry of its block.
func (e Entry) SharesNames() bool { return e.sharesNames && e.Pairs > 0 }

// Fields yields the names and values in the order in which they were given.
func (e Entry) Fields() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) { e.eachField(yield) }
}

func (e *Entry) eachField(yield func(name, value []byte) bool) {
	model, strings, m, s := e.model, e.strings, 0, 0
	for range e.Pairs {
		var name, value []byte
		if m < len(model) {
			name, m = stringAt(model, m)
			value, m = stringAt(model, m)
		}
		if !e.sharesNames {
			name, s = stringAtOr(strings, s, name)
		}
		if value, s = stringAtOr(strings, s, value); !yield(name, value) {
			return
		}
	}
}

// uvarintAt returns the number that starts at b[at], and where it ends. The readers of strings do likewise.
func uvarintAt(b []byte, at int) (n uint64, end int) {
	n = uint64(b[at])
	for shift := 7; b[at] >= 0x80; shift += 7 {
		at++
		n += (uint64(b[at]) - 1) << shift // the one is the last byte's high bit
	}
	return n, at + 1
}

func stringAt(b []byte, at int) (s []byte, end int) {
	n, at := uvarintAt(b, at)
	end = at + int(n)
	return b[at:end:end], end
}

func appendString(dst, s []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// stringAtOr reads one of an entry's strings, given the model's in that place.
func stringAtOr(b []byte, at int, model []byte) (s []byte, end int) {
	n, at := uvarintAt(b, at)
	if n == 0 {
		return model, at
	}
	end = at + int(n) - 1
	return b[at:end:end], end
}

// appendStringOr writes one of an entry's strings, given the model's in that place, if any.
func appendStringOr(dst, s, model []byte) []byte {
	if string(s) == string(model) {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(s))+1), s...)
}

// Entries yields the block's entries in order, the deleted ones too. The first
// gives the block its ID and its shared field names.
func (b *Block) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for i := range b.len() {
			if !yield(b.entry(i)) {
				return
			}
		}
	}
}

// len counts the entries, the deleted ones too.
func (b *Block) len() int { return b.offsets.len() }

// Counts returns how many of the block's entries are live and how many deleted.
func (b *Block) Counts() (live, deleted int) { return b.live, b.len() - b.live }

func (b *Block) size() int {
	const header = 160
	return header + 2*cap(b.offsets.halves) + cap(b.data)
}

func (b *Block) deleted(i int) bool { return b.data[b.offsets.at(i)]&entryDeleted != 0 }

// id returns the ID of entry i.
func (b *Block) id(i int) ID {
	id, _ := b.idAt(b.offsets.at(i))
	return id
}

func (b *Block) idAt(at int) (_ ID, end int) {
	ms, at := uint64(b.data[at]>>msShift), at+1
	if ms == manyMs {
		ms, at = uvarintAt(b.data, at)
	}
	seq, end := uvarintAt(b.data, at)
	if ms == 0 {
		seq += b.first.Seq
	}
	return ID{b.first.Ms + ms, seq}, end
}

func (b *Block) appendID(dst []byte, flags byte, id ID) []byte {
	ms := id.Ms - b.first.Ms
	if dst = append(dst, flags|byte(min(ms, manyMs))<<msShift); ms >= manyMs {
		dst = binary.AppendUvarint(dst, ms)
	} else if ms == 0 {
		id.Seq -= b.first.Seq
	}
	return binary.AppendUvarint(dst, id.Seq)
}

func (b *Block) entry(i int) Entry {
	start := b.offsets.at(i)
	id, at := b.idAt(start)
	flags, pairs := b.data[start], uint64(b.pairs)
	if flags&entrySharesNames == 0 {
		pairs, at = uvarintAt(b.data, at)
	}
	return Entry{id, int(pairs), flags&entryDeleted != 0, flags&entrySharesNames != 0, b.data[:b.offsets.at(0)], b.data[at:]}
}

// search returns the index of the first entry from skip on that is not before
// id, and whether that entry is id and live.
func (b *Block) search(id ID) (int, bool) {
	i := b.skip + sort.Search(b.len()-b.skip, func(i int) bool { return !b.id(b.skip + i).Less(id) })
	return i, i < b.len() && b.id(i) == id && !b.deleted(i)
}

// reset empties the block for a first entry, keeping its buffers.
func (b *Block) reset(mark *datatypes.ForkMark, id ID, fields [][]byte) {
	*b = Block{mark: mark, first: id, pairs: len(fields) / 2, offsets: offsets{halves: b.offsets.halves[:0]}, data: b.data[:0]}
	// Redis's node has a frame, counts of live and deleted entries, the names and a zero.
	const frame, smallInt = 7, 2
	b.nodeBytes = frame + 3*smallInt + packed.ListpackIntSize(int64(b.pairs))
	room := 16 // for the first entry too, lest a long model be copied to make room for that
	for _, f := range fields {
		room += len(f) + 4
	}
	b.data = slices.Grow(b.data, room)
	for i := 0; i < len(fields); i += 2 {
		b.data = appendString(appendString(b.data, fields[i]), fields[i+1])
		b.nodeBytes += int(packed.ListpackEntrySize(fields[i]))
	}
}

func (b *Block) add(id ID, fields [][]byte) {
	b.offsets.add(len(b.data))
	size, shares := b.addValues(id, fields)
	if !shares {
		size = b.addPairs(id, fields)
	}
	// Redis's entry has flags, two differences from the first ID, the strings and a count of all these.
	b.nodeBytes += packed.ListpackIntSize(0) + packed.ListpackIntSize(int64(id.Ms-b.first.Ms)) + packed.ListpackIntSize(int64(id.Seq-b.first.Seq)) + size
	b.last = id
	b.live++
}

// addValues writes an entry if it has the model's names, and returns the room of its strings and their count in Redis's node.
func (b *Block) addValues(id ID, fields [][]byte) (size int, ok bool) {
	if len(fields) != 2*b.pairs {
		return 0, false
	}
	data := b.appendID(b.data, entrySharesNames, id)
	var name, value []byte
	for i, m := 0, 0; i < len(fields); i += 2 {
		if name, m = stringAt(data, m); string(name) != string(fields[i]) {
			return 0, false
		}
		value, m = stringAt(data, m)
		data = appendStringOr(data, fields[i+1], value)
		size += int(packed.ListpackEntrySize(fields[i+1]))
	}
	b.data = data
	return size + packed.ListpackIntSize(int64(3+b.pairs)), true
}

// addPairs is addValues for any entry.
func (b *Block) addPairs(id ID, fields [][]byte) (size int) {
	data, m := binary.AppendUvarint(b.appendID(b.data, 0, id), uint64(len(fields)/2)), 0
	for i, f := range fields {
		var model []byte
		if i < 2*b.pairs {
			model, m = stringAt(data, m)
		}
		data = appendStringOr(data, f, model)
		size += int(packed.ListpackEntrySize(f))
	}
	b.data = data
	return size + packed.ListpackIntSize(int64(len(fields)/2)) + packed.ListpackIntSize(int64(4+len(fields)))
}

// remove marks entry i, which must be live, as deleted.
func (b *Block) remove(i int) {
	b.data[b.offsets.at(i)] |= entryDeleted
	b.live--
	for b.skip < b.len() && b.deleted(b.skip) {
		b.skip++
	}
}

// dropDeletedEnd removes for good the deleted entries after the last live one.
func (b *Block) dropDeletedEnd() {
	for i := b.len() - 1; b.deleted(i); i-- {
		b.data = b.data[:b.offsets.at(i)]
		b.offsets.truncate(i)
	}
	b.last = b.id(b.len() - 1)
}

// seal moves a full block into buffers that just hold it, next's if they suit, and gives next the roomy ones in which it grew.
func (b *Block) seal(next *Block) {
	b.data, next.data = snugCopy(next.data, b.data), b.data
	b.offsets.halves, next.offsets.halves = snugCopy(next.offsets.halves, b.offsets.halves), b.offsets.halves
}

// snugCopy returns a copy of s, in room if that is about the right size.
func snugCopy[T byte | uint16](room, s []T) []T {
	if cap(room) < len(s) || cap(room) > len(s)+len(s)/2+16 {
		room = nil
	}
	return append(room[:0], s...)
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
		env.StreamNodeMaxEntries > 0 && b.len() >= env.StreamNodeMaxEntries
}

func (b *Block) clone(mark *datatypes.ForkMark) *Block {
	c := *b
	c.mark, c.offsets.halves, c.data = mark, slices.Clone(b.offsets.halves), slices.Clone(b.data)
	return &c
}
