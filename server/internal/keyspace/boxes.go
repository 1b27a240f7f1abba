package keyspace

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes"
)

const boxesPerPage = 256

// boxes holds the collections that are too large to lie inline. A value may be
// changed in place only if both its page and its box are owned; otherwise a
// snapshot or another key holds it too, and it is forked first.
type boxes struct {
	pages  []boxPage
	vacant uint32 // one more than the first vacant box, or 0
	bytes  int
}

type boxPage struct {
	boxes []box
	owned bool
}

type box struct {
	value datatypes.Value
	size  int
	next  uint32 // as vacant, while this box is
	owned bool
}

func (b *boxes) get(i uint32) *box { return &b.pages[i/boxesPerPage].boxes[i%boxesPerPage] }

func (b *boxes) owns(i uint32) bool { return b.pages[i/boxesPerPage].owned && b.get(i).owned }

func (p *boxPage) own() {
	if !p.owned {
		p.boxes, p.owned = slices.Clone(p.boxes), true
		for i := range p.boxes {
			p.boxes[i].owned = false
		}
	}
}

func (b *boxes) edit(i uint32) *box {
	b.pages[i/boxesPerPage].own()
	return b.get(i)
}

// own returns the value in box i, ready to be changed.
func (b *boxes) own(i uint32) datatypes.Value {
	box := b.edit(i)
	if !box.owned {
		box.value, box.owned = box.value.Fork(), true
	}
	return box.value
}

func (b *boxes) add(v datatypes.Value, owned bool) uint32 {
	if b.vacant == 0 {
		if len(b.pages) == 0 || len(b.pages[len(b.pages)-1].boxes) == boxesPerPage {
			b.pages = append(b.pages, boxPage{owned: true})
		}
		last := &b.pages[len(b.pages)-1]
		last.own()
		last.boxes = append(last.boxes, box{})
		b.vacant = uint32((len(b.pages)-1)*boxesPerPage + len(last.boxes))
	}
	i := b.vacant - 1
	b.vacant = b.get(i).next
	*b.edit(i) = box{value: v, owned: owned}
	b.measure(i)
	return i
}

// measure accounts for the present size of box i, whose page must be owned.
func (b *boxes) measure(i uint32) {
	box := b.get(i)
	size := box.value.Size()
	b.bytes += size - box.size
	box.size = size
}

func (b *boxes) remove(i uint32) {
	b.bytes -= b.get(i).size
	*b.edit(i) = box{next: b.vacant}
	b.vacant = i + 1
}

func (b *boxes) fork() boxes {
	f := boxes{pages: slices.Clone(b.pages), vacant: b.vacant, bytes: b.bytes}
	for i := range f.pages {
		f.pages[i].owned = false
	}
	return f
}
