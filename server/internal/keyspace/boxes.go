package keyspace

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/arena"
)

// boxes holds the collections that are too large to lie inline. One that is not
// owned is held by a snapshot or another key too, and is forked before it changes.
type boxes struct {
	all   arena.Arena[box]
	bytes int
}

type box struct {
	value datatypes.Value
	size  int
}

func (b *boxes) get(i uint32) *box { return arena.Get(&b.all, i) }

func (b *boxes) owns(i uint32) bool { return arena.Owns(&b.all, i) }

// own returns the value in box i, ready to be changed.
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

// measure accounts for the present size of box i.
func (b *boxes) measure(i uint32) {
	box := arena.Edit(&b.all, i)
	size := box.value.Size()
	b.bytes += size - box.size
	box.size = size
}

func (b *boxes) remove(i uint32) {
	b.bytes -= b.get(i).size
	arena.Remove(&b.all, i)
}

func (b *boxes) fork() boxes { return boxes{arena.Fork(&b.all), b.bytes} }
