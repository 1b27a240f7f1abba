package array

import (
	"math/bits"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
)

const arraySlotBits = 6

// An arrayNode is a node of a 64-way radix tree. Invariants:
//  1. A page holds at least one element, and a branch at least two children. So a child
//     may be many levels below its parent, and a lone element costs one node whatever its index.
//  2. An array writes only to the nodes that bear its mark.
type arrayNode struct {
	base     uint64   // the first index that it covers
	used     uint64   // a bit for each slot that holds something
	shift    uint8    // a slot covers 1<<shift indexes, so this is zero in a page
	loneData [13]byte // the first room of a page, so that a small lone element needs no other
	loneEnd  [1]uint16
	children []*arrayNode
	count    int // of the elements under it
	mark     *datatypes.ForkMark
	arrayPage
}

func rankOf(set, slot uint64) int { return bits.OnesCount64(set & (1<<(slot&63) - 1)) }

func lowestSlot(set uint64) uint64 { return uint64(bits.TrailingZeros64(set)) }

// takeSlot returns the least slot of set, or the greatest if down, and the others.
func takeSlot(set uint64, down bool) (slot, rest uint64) {
	if slot = lowestSlot(set); down {
		slot = uint64(bits.Len64(set) - 1)
	}
	return slot, set &^ (1 << (slot & 63))
}

func (n *arrayNode) isPage() bool { return n.shift == 0 }

func (n *arrayNode) size() int {
	const header = 184 // with its place in its parent
	return header + n.arrayPage.size()
}

// slot returns the slot of index, which is 64 or more if n does not cover it.
func (n *arrayNode) slot(index uint64) uint64 { return (index - n.base) >> (n.shift & 63) }

// within returns the used slots that cover any index from lo to hi.
func (n *arrayNode) within(lo, hi uint64) uint64 {
	if hi < n.base {
		return 0
	}
	const all = ^uint64(0)
	return n.used & (all << n.slot(max(lo, n.base))) & (all >> (63 - min(n.slot(hi), 63)))
}

func (n *arrayNode) child(slot uint64) *arrayNode { return n.children[rankOf(n.used, slot)] }

// page returns the page that holds an element at index, or nil.
func (n *arrayNode) page(index uint64) *arrayNode {
	for n != nil {
		slot := n.slot(index)
		if n.used>>slot&1 == 0 {
			return nil
		} else if n.isPage() {
			break
		}
		n = n.child(slot)
	}
	return n
}

func (n *arrayNode) countWithin(lo, hi uint64) (count int) {
	slots := n.within(lo, hi)
	switch {
	case n.isPage():
		return bits.OnesCount64(slots)
	case slots != 0 && lo <= n.base && n.slot(hi) >= arrayPageSlots:
		return n.count
	}
	for ; slots != 0; slots &= slots - 1 {
		count += n.child(lowestSlot(slots)).countWithin(lo, hi)
	}
	return count
}

// walk shows each page its used slots from lo to hi, if it has any, and reports whether it reached the end.
func (n *arrayNode) walk(lo, hi uint64, down bool, visit func(page *arrayNode, slots uint64) bool) bool {
	if n == nil {
		return true
	}
	slots := n.within(lo, hi)
	if n.isPage() {
		return slots == 0 || visit(n, slots)
	}
	for slot := uint64(0); slots != 0; {
		if slot, slots = takeSlot(slots, down); !n.child(slot).walk(lo, hi, down, visit) {
			return false
		}
	}
	return true
}

// parting returns the highest bit in which an unused slot's indexes differ from those of the
// used slot that is most like it. Some slot must be used.
func (n *arrayNode) parting(slot uint64) int {
	below, above := n.used&(1<<slot-1), n.used>>slot<<slot
	nearest := min(slot^uint64(bits.Len64(below)-1), slot^lowestSlot(above))
	return int(n.shift) + bits.Len64(nearest) - 1
}

// own returns n, or a copy of it that a may write to.
func (a *Array) own(n *arrayNode) *arrayNode {
	if n.mark != a.mark {
		return a.unshare(n)
	}
	return n
}

func (a *Array) unshare(n *arrayNode) *arrayNode {
	c := *n
	c.mark, c.children, c.arrayPage = a.mark, slices.Clone(n.children), n.clone()
	a.bytes += c.size() - n.size()
	return &c
}

// newPage returns an empty page for index.
func (a *Array) newPage(index uint64) *arrayNode {
	n := &arrayNode{base: index &^ (arrayPageSlots - 1), mark: a.mark}
	n.data, n.ends = n.loneData[:0], n.loneEnd[:0]
	if index == n.base {
		if before := a.root.page(index - 1); before != nil && before.count == arrayPageSlots {
			n.makeRoomLike(&before.arrayPage) // a page that follows a full one is likely to fill as that did
		}
	}
	a.bytes += n.size()
	return n
}

// newBranch returns a branch over child that also covers index, as child does not.
func (a *Array) newBranch(child *arrayNode, index uint64) *arrayNode {
	shift := (bits.Len64(index^child.base) - 1) / arraySlotBits * arraySlotBits
	n := &arrayNode{base: index &^ (arrayPageSlots<<shift - 1), shift: uint8(shift), count: child.count, mark: a.mark}
	n.used, n.children = 1<<n.slot(child.base), append(make([]*arrayNode, 0, 4), child)
	if a.partings == nil {
		a.partings = new([64]int32)
	}
	a.bytes += n.size()
	return n
}

// set is Set under the node at *at, which it may replace, for values that all fall in one page.
func (a *Array) set(at **arrayNode, index uint64, values [][]byte) (added int) {
	n := *at
	if n.slot(index) >= arrayPageSlots {
		n = a.newBranch(n, index)
		*at = n
	} else if n.mark != a.mark {
		n = a.unshare(n)
		*at = n
	}
	slot := n.slot(index)
	if n.isPage() {
		a.bytes -= n.size()
		for i, value := range values {
			n.put(slot+uint64(i), value)
		}
		a.bytes += n.size()
		slots := ^uint64(0) >> (arrayPageSlots - len(values)) << slot
		added, n.used = bits.OnesCount64(slots&^n.used), n.used|slots
	} else {
		rank := rankOf(n.used, slot)
		if n.used>>slot&1 == 0 {
			a.partings[n.parting(slot)]++
			n.children, n.used = slices.Insert(n.children, rank, a.newPage(index)), n.used|1<<slot
		}
		added = a.set(&n.children[rank], index, values)
	}
	n.count += added
	return added
}

// remove takes out n's elements from lo to hi, and returns what is to stand in n's place.
func (a *Array) remove(n *arrayNode, lo, hi uint64) *arrayNode {
	slots := n.within(lo, hi)
	switch {
	case slots == 0:
		return n
	case n.isPage() && slots == n.used:
		a.bytes -= n.size()
		return nil
	}
	if n = a.own(n); n.isPage() {
		a.bytes -= n.size()
		n.clear(slots)
		n.used, n.count = n.used&^slots, n.count-bits.OnesCount64(slots)
		a.bytes += n.size()
		return n
	}
	for slot := uint64(0); slots != 0; {
		slot, slots = takeSlot(slots, true)
		rank := rankOf(n.used, slot)
		n.count -= n.children[rank].count
		if child := a.remove(n.children[rank], lo, hi); child != nil {
			n.children[rank], n.count = child, n.count+child.count
		} else if n.children, n.used = slices.Delete(n.children, rank, rank+1), n.used&^(1<<slot); n.used != 0 {
			a.partings[n.parting(slot)]--
		}
	}
	if len(n.children) > 1 {
		return n
	}
	if a.bytes -= n.size(); len(n.children) == 0 {
		return nil
	}
	return n.children[0]
}
