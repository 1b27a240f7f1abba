package json

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
)

const (
	indexFrom      = 64 // an object with no more members than this is searched from its start
	indexPageSlots = 512
)

// A keyIndex finds the position of a large object's member from its key. It is an open-addressed table with linear
// probing, whose slots hold 32 bits of a key's hash above one more than its position. It keeps no keys, so it
// is a fraction of the size of a table.Table. Its order is never seen, so its seed need not be the server's.
type keyIndex struct {
	pages []indexPage
	mask  uint32
	seed  maphash.Seed
}

type indexPage struct {
	slots []uint64
	owner *datatypes.ForkMark
}

func (x *keyIndex) fork() *keyIndex {
	if x == nil {
		return nil
	}
	return &keyIndex{slices.Clone(x.pages), x.mask, x.seed}
}

func (x *keyIndex) size() int {
	if x == nil {
		return 0
	}
	return 48 + 32*len(x.pages) + 8*(int(x.mask)+1)
}

func (x *keyIndex) hash(key []byte) uint32 { return uint32(maphash.Bytes(x.seed, key)) }

func indexSlot(hash uint32, position int) uint64 { return uint64(hash)<<32 | uint64(position+1) }

// slot takes any number, and wraps it round.
func (x *keyIndex) slot(i uint32) uint64 {
	i &= x.mask
	return x.pages[i/indexPageSlots].slots[i%indexPageSlots]
}

// seek returns where a slot is. For 0, that is the first vacant one for the hash.
func (x *keyIndex) seek(hash uint32, slot uint64) uint32 {
	for x.slot(hash) != slot {
		hash++
	}
	return hash
}

func (p *part) setSlot(i uint32, slot uint64) {
	i &= p.index.mask
	page := &p.index.pages[i/indexPageSlots]
	if page.owner != p.owner {
		*page = indexPage{slices.Clone(page.slots), p.owner}
	}
	page.slots[i%indexPageSlots] = slot
}

// resizeIndex gives p an index that is at most three quarters full once all members are in it, with the slots of the old one.
func (p *part) resizeIndex() {
	old, slots := p.index, 1<<bits.Len(uint(max(p.root.count, indexFrom)*4/3))
	p.index = &keyIndex{pages: make([]indexPage, ceilDiv(slots, indexPageSlots)), mask: uint32(slots - 1), seed: maphash.MakeSeed()}
	for i := range p.index.pages {
		p.index.pages[i] = indexPage{make([]uint64, min(slots, indexPageSlots)), p.owner}
	}
	if p.size += p.index.size() - old.size(); old == nil {
		return
	}
	p.index.seed = old.seed
	for _, page := range old.pages {
		for _, slot := range page.slots {
			if slot != 0 {
				p.setSlot(p.index.seek(uint32(slot>>32), 0), slot)
			}
		}
	}
}

// buildIndex indexes an object that has no index, and reports whether its keys are distinct.
func (p *part) buildIndex() bool {
	p.resizeIndex()
	for members := (Cursor{Index: -1, large: p}); members.Next(); {
		hash := p.index.hash(members.Key)
		_, position, vacant := p.probe(hash, members.Key, nil)
		if position >= 0 {
			return false
		}
		p.setSlot(vacant, indexSlot(hash, members.Index))
	}
	return true
}

// probe returns a member and its position, or else -1 and the slot for it.
func (p *part) probe(hash uint32, key []byte, parts *store) (v Value, position int, vacant uint32) {
	for i := hash; ; i++ {
		slot := p.index.slot(i)
		if slot == 0 {
			return Value{}, -1, i
		}
		if uint32(slot>>32) == hash {
			member := Cursor{Index: int(uint32(slot)) - 2, parts: parts, large: p}
			if member.Next(); string(member.Key) == string(key) {
				return member.Value, member.Index, 0
			}
		}
	}
}

// member is Value.Member for a large object.
func (p *part) member(key []byte, parts *store) (Value, int) {
	if p.index != nil {
		v, position, _ := p.probe(p.index.hash(key), key, parts)
		return v, position
	}
	for members := (Cursor{Index: -1, parts: parts, large: p}); members.Next(); {
		if string(members.Key) == string(key) {
			return members.Value, members.Index
		}
	}
	return Value{}, -1
}

// indexLast indexes the member that has just been put at the end.
func (p *part) indexLast(key []byte) {
	if p.index == nil {
		if p.root.count > indexFrom {
			p.buildIndex()
		}
		return
	}
	if p.root.count > int(p.index.mask)/4*3 {
		p.resizeIndex()
	}
	hash := p.index.hash(key)
	p.setSlot(p.index.seek(hash, 0), indexSlot(hash, p.root.count-1))
}

// unindex forgets the member at a position, which is about to be removed, and gives that position to the last member.
func (p *part) unindex(position int) {
	x := p.index
	if x == nil {
		return
	}
	slotOf := func(position int) (hash, i uint32) {
		page, at, _ := p.seek(position)
		key, _ := cutKey(page.data[at:])
		hash = x.hash(key)
		return hash, x.seek(hash, indexSlot(hash, position))
	}
	_, hole := slotOf(position)
	if last := p.root.count - 1; last != position {
		hash, i := slotOf(last)
		p.setSlot(i, indexSlot(hash, position))
	}
	// A later slot moves into the hole, unless that would put it before its home.
	for i := hole + 1; x.slot(i) != 0; i++ {
		if home := uint32(x.slot(i) >> 32); (i-home)&x.mask >= i-hole {
			p.setSlot(hole, x.slot(i))
			hole = i
		}
	}
	if p.setSlot(hole, 0); max(p.root.count, indexFrom) < int(x.mask)/8 {
		p.resizeIndex()
	}
}
