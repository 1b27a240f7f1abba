package keyspace

import "github.com/understudy-db/understudy/datatypes"

// boxes holds the collections that are too large to lie inline. One that is not
// owned is held by a snapshot or another key too, and is forked before it changes.
type boxes struct {
	all   datatypes.Arena[box]
	bytes int
}

type box struct {
	value datatypes.Value
	size  int
}

func (b *boxes) get(i uint32) *box { return b.all.Get(i) }

func (b *boxes) owns(i uint32) bool { return b.all.Owns(i) }

// own returns the value in box i, ready to be changed.
func (b *boxes) own(i uint32) datatypes.Value {
	if !b.all.Owns(i) {
		box := b.all.Edit(i)
		box.value = box.value.Fork()
		b.all.SetOwned(i, true)
	}
	return b.get(i).value
}

func (b *boxes) add(v datatypes.Value, owned bool) uint32 {
	i := b.all.Add(box{value: v}, owned)
	b.measure(i)
	return i
}

// measure accounts for the present size of box i.
func (b *boxes) measure(i uint32) {
	box := b.all.Edit(i)
	size := box.value.Size()
	b.bytes += size - box.size
	box.size = size
}

func (b *boxes) remove(i uint32) {
	b.bytes -= b.get(i).size
	b.all.Remove(i)
}

func (b *boxes) fork() boxes { return boxes{b.all.Fork(), b.bytes} }
