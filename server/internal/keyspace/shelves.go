package keyspace

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// MaxPacked is the most packed bytes that are kept as bytes alone, inline or on a shelf, with no object.
const MaxPacked = 8<<10 - slotHeader

// shelves hold the bytes of packed collections that are too long to lie inline. Left to Go's allocator, collections that
// grow would leave garbage, and a part-empty span in each size that they had passed through.
//
// Each shelf is an array of equal slots, in pages that forks share. A slot is the number of its box and then the bytes. Invariants:
//  1. A shelf has no gaps but the holes, which tidy fills from the shelf's end.
//  2. Until then no slot moves and no hole is written over, so a command may go on reading a value that it has removed.
type shelves struct {
	all   []shelf // by class, as far as any has been used
	holes []slot
	spare [2][][]byte // a few emptied pages of each size, since a growing value is often alone on its shelf
}

type shelf struct {
	pages []shelfPage
	slots uint32
}

type shelfPage struct {
	data  []byte
	owned bool // no frozen database reads data
}

// A slot is a place on a shelf.
type slot struct {
	index  uint32
	length uint16 // of the bytes in it
	class  uint8
	grew   uint8 // about how many bytes the next change is likely to add
}

const (
	slotHeader    = 4
	sparePages    = 4
	shelfPageSize = 32 << 10 // or twice that, for slots over a sixteenth of it
)

// A slotClass divides a page evenly.
type slotClass struct {
	size, perPage uint32
	doubled       uint8 // 1 if the page is of the larger size
}

// slotClasses rise by a few hundredths, and by enough to take a few more elements.
var slotClasses = func() (classes []slotClass) {
	const leastStep, leastPerPage = 96, 16
	last := uint32(MaxInline)
	for doubled := range uint8(2) {
		for n := uint32(shelfPageSize / MaxInline); n >= leastPerPage>>doubled; n-- {
			if size := shelfPageSize << doubled / n; size >= last+leastStep {
				classes, last = append(classes, slotClass{size, n, doubled}), size
			}
		}
	}
	return classes
}()

// room is the most bytes that the slot can hold.
func (at slot) room() int { return int(slotClasses[at.class].size) - slotHeader }

// suits reports whether n bytes should stay in the slot. A value that shrinks a little does, lest it move back and forth.
func (at slot) suits(n int) bool { return n <= at.room() && n > at.room()*3/4 }

// find returns the page of a slot, and where the slot starts and ends there.
func (s *shelves) find(at slot) (page *shelfPage, start, end uint32) {
	class := &slotClasses[at.class]
	start = at.index % class.perPage * class.size
	return &s.all[at.class].pages[at.index/class.perPage], start, start + class.size
}

// bytes returns what a slot holds, to be read.
func (s *shelves) bytes(at slot) []byte {
	page, start, _ := s.find(at)
	end := start + slotHeader + uint32(at.length)
	return page.data[start+slotHeader : end : end]
}

// own returns the whole of a slot, to be written to.
func (s *shelves) own(at slot) []byte {
	page, start, end := s.find(at)
	if !page.owned {
		*page = shelfPage{slices.Clone(page.data), true}
	}
	return page.data[start:end:end]
}

// edit returns what a slot holds, to be changed in place within its capacity.
func (s *shelves) edit(at slot) []byte { return s.own(at)[slotHeader:][:at.length] }

// add gives a box a slot that holds a copy of b, which is at most MaxPacked long.
func (s *shelves) add(box uint32, b []byte) slot {
	i, _ := slices.BinarySearchFunc(slotClasses, slotHeader+len(b), func(c slotClass, size int) int { return int(c.size) - size })
	for len(s.all) <= i {
		s.all = append(s.all, shelf{})
	}
	class, shelf := slotClasses[i], &s.all[i]
	if shelf.slots%class.perPage == 0 {
		shelf.pages = append(shelf.pages, s.newPage(class))
	}
	at := slot{index: shelf.slots, length: uint16(len(b)), class: uint8(i)}
	shelf.slots++
	whole := s.own(at)
	binary.LittleEndian.PutUint32(whole, box)
	copy(whole[slotHeader:], b)
	return at
}

func (s *shelves) newPage(class slotClass) shelfPage {
	spare := &s.spare[class.doubled]
	last := len(*spare) - 1
	if last < 0 {
		return shelfPage{make([]byte, shelfPageSize<<class.doubled), true}
	}
	data := (*spare)[last]
	*spare = slices.Delete(*spare, last, last+1)
	return shelfPage{data, true}
}

func (s *shelves) remove(at slot) { s.holes = append(s.holes, at) }

// tidy fills the holes, and tells moved of each box whose slot has a new index.
func (s *shelves) tidy(moved func(box, index uint32)) {
	// With the later holes first, the last slot of a shelf is either the hole in hand or in use.
	slices.SortFunc(s.holes, func(a, b slot) int { return cmp.Compare(b.index, a.index) })
	for _, hole := range s.holes {
		class, shelf := slotClasses[hole.class], &s.all[hole.class]
		if shelf.slots--; hole.index != shelf.slots {
			page, start, end := s.find(slot{index: shelf.slots, class: hole.class})
			copy(s.own(hole), page.data[start:end])
			moved(binary.LittleEndian.Uint32(page.data[start:]), hole.index)
		}
		if last := len(shelf.pages) - 1; shelf.slots%class.perPage == 0 {
			if spare := &s.spare[class.doubled]; shelf.pages[last].owned && len(*spare) < sparePages {
				*spare = append(*spare, shelf.pages[last].data)
			}
			shelf.pages = slices.Delete(shelf.pages, last, last+1)
		}
	}
	const keptHoles = 1024
	if s.holes = s.holes[:0]; cap(s.holes) > keptHoles {
		s.holes = nil
	}
}

// fork returns a writable copy and freezes s, in O(pages).
func (s *shelves) fork() shelves {
	f := shelves{all: slices.Clone(s.all), holes: slices.Clone(s.holes)}
	for i := range f.all {
		pages := slices.Clone(f.all[i].pages)
		for k := range pages {
			pages[k].owned = false
		}
		f.all[i].pages = pages
	}
	return f
}
