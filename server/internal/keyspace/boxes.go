package keyspace

import (
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/arena"
)

// boxes holds the collections that are too large to lie inline, each as an object or as packed bytes on a shelf.
// An object that is not owned is held by a snapshot or another key too, and is forked before it changes.
type boxes struct {
	all     arena.Arena[box]
	shelves shelves
	bytes   int
}

type box struct {
	value datatypes.Value // nil if it is on a shelf
	size  int
	slot  slot
}

func (b *box) shelved() bool { return b.value == nil }

func (b *boxes) get(i uint32) *box { return arena.Get(&b.all, i) }

func (b *boxes) owns(i uint32) bool { return arena.Owns(&b.all, i) }

// own returns the object in box i, ready to be changed.
func (b *boxes) own(i uint32) datatypes.Value {
	if !arena.Owns(&b.all, i) {
		box := arena.Edit(&b.all, i)
		box.value = box.value.Fork()
		arena.SetOwned(&b.all, i, true)
	}
	return b.get(i).value
}

func (b *boxes) add(v datatypes.Value, owned bool) uint32 {
	i := arena.Add(&b.all, box{value: v}, owned)
	b.measure(i)
	return i
}

// shelve is add for the bytes of a packed value.
func (b *boxes) shelve(packed []byte) uint32 {
	i := arena.Add(&b.all, box{size: len(packed)}, true)
	arena.Edit(&b.all, i).slot = b.shelves.add(i, packed)
	b.bytes += len(packed)
	return i
}

// reshelve gives the shelved box i new bytes, which may be its own, changed in place. It
// reports false, and does nothing, if they belong inline or are too many for a shelf.
func (b *boxes) reshelve(i uint32, packed []byte) bool {
	box, n := arena.Edit(&b.all, i), len(packed)
	grew := min(max(n-box.size, 0), math.MaxUint8)
	if box.slot.grew == 0 { // a value that grows and shrinks by turns, as a queue does, stays in its slot
		grew = min(grew, 1)
	}
	switch {
	case box.slot.suits(n):
		if held := b.shelves.edit(box.slot)[:n]; &held[0] != &packed[0] {
			copy(held, packed)
		}
	case MaxInline < n && n <= MaxPacked:
		b.shelves.remove(box.slot)
		box.slot = b.shelves.add(i, packed)
	default:
		return false
	}
	b.bytes += n - box.size
	box.slot.length, box.slot.grew, box.size = uint16(n), uint8(grew), n
	return true
}

func (b *boxes) tidy() {
	b.shelves.tidy(func(box, index uint32) { arena.Edit(&b.all, box).slot.index = index })
}

// measure accounts for the present size of the object in box i.
func (b *boxes) measure(i uint32) {
	box := arena.Edit(&b.all, i)
	size := box.value.Size()
	b.bytes += size - box.size
	box.size = size
}

func (b *boxes) remove(i uint32) {
	box := b.get(i)
	if b.bytes -= box.size; box.shelved() {
		b.shelves.remove(box.slot)
	}
	arena.Remove(&b.all, i)
}

func (b *boxes) fork() boxes { return boxes{arena.Fork(&b.all), b.shelves.fork(), b.bytes} }
