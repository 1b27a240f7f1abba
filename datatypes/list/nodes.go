package list

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/packed"
)

// Redis holds a list as one listpack until that passes list-max-listpack-size, and
// then as a quicklist: a chain of such nodes. It goes back when one node is left
// and that is at most half full. So the encoding depends on where the nodes part,
// which depends on the list's history. Our chunks are sized for Go's allocator
// instead, and this file keeps a ledger of the nodes that Redis would have, at
// eight bytes each. The transcripts list_nodes.txt and list_encoding.txt pin its constants and rules.

const (
	emptyListpack = 7    // bytes of header and terminator
	entryEstimate = 8    // what Redis allows for a new entry's overhead
	safeNodeSize  = 8192 // bounds a node whose limit is a count
	plainNode     = math.MaxInt32
)

// A listNode has size plainNode if it holds one element too large for a listpack.
type listNode struct{ count, size int32 }

// A nodeLimit is list-max-listpack-size: a count if positive, a size class if negative.
type nodeLimit int

func (l nodeLimit) size() int {
	if l >= 0 {
		return safeNodeSize
	}
	return 2048 << min(-l, 5)
}

func (l nodeLimit) count() int {
	if l >= 0 {
		return max(int(l), 1)
	}
	return math.MaxInt
}

// fits reports whether n can take count more entries of size bytes in all.
func (l nodeLimit) fits(n listNode, count, size int) bool {
	return size <= l.size()-int(n.size) && int(n.count)+count <= l.count()
}

func (l nodeLimit) accepts(n listNode, entry []byte) bool {
	return l.fits(n, 1, len(entry)+entryEstimate)
}

func (l nodeLimit) newNode(entry []byte) listNode {
	if len(entry) > l.size() {
		return listNode{1, plainNode}
	}
	return listNode{1, emptyListpack + packed.ListpackEntrySize(entry)}
}

func (n *listNode) add(entry []byte) {
	n.count++
	n.size += packed.ListpackEntrySize(entry)
}

func (n *listNode) remove(entry []byte) {
	n.count--
	n.size -= packed.ListpackEntrySize(entry)
}

// A nodeLedger has no empty node. It has at most one unless quicklist is set.
type nodeLedger struct {
	deque[listNode]
	quicklist bool
}

// reserve converts a listpack that could not take entries.
func (nl *nodeLedger) reserve(limit nodeLimit, entries [][]byte) {
	if nl.quicklist {
		return
	}
	node, size := listNode{size: emptyListpack}, 0
	if nl.len() > 0 {
		node = *nl.at(Front)
	}
	for _, e := range entries {
		size += len(e)
	}
	nl.quicklist = !limit.fits(node, len(entries), size)
}

// shrink converts a quicklist that has become small.
func (nl *nodeLedger) shrink(limit nodeLimit) {
	if !nl.quicklist || nl.len() != 1 {
		return
	}
	if n := nl.at(Front); limit < 0 {
		nl.quicklist = int(n.size) > limit.size()/2
	} else {
		nl.quicklist = n.size == plainNode || int(n.count) > limit.count()/2
	}
}

func (nl *nodeLedger) add(limit nodeLimit, end End, entry []byte) {
	if n := nl.at(end); n != nil && (!nl.quicklist || limit.accepts(*n, entry)) {
		n.add(entry)
	} else {
		nl.push(end, limit.newNode(entry))
	}
}

// locate returns the node that holds element i of total, and its index there.
func (nl *nodeLedger) locate(i, total int) (int, int) {
	return locateAmong(nl.items(), i, total, func(n *listNode) int { return int(n.count) })
}

// nodeBytes adds up the sizes of a large list's nodes. A plain one is as long as its element.
func (l *List) nodeBytes() (size int) {
	first := 0
	for _, node := range l.large.nodes.items() {
		if node.size == plainNode {
			size += len(l.At(first))
		} else {
			size += int(node.size)
		}
		first += int(node.count)
	}
	return size
}

// noteInsert enters an element that is about to go on one side of element i.
func (l *largeList) noteInsert(limit nodeLimit, i int, side End, entry []byte) {
	nl := &l.nodes
	ni, within := nl.locate(i, l.chunks.count)
	nodes, first := nl.items(), i-within
	atEdge, neighbour, gap := within == 0, ni-1, ni
	if side == Back {
		within++
		atEdge, neighbour, gap = within == int(nodes[ni].count), ni+1, ni+1
	}
	switch {
	case !nl.quicklist || limit.accepts(nodes[ni], entry):
		nodes[ni].add(entry)
	case atEdge && neighbour >= 0 && neighbour < len(nodes) && limit.accepts(nodes[neighbour], entry):
		nodes[neighbour].add(entry)
	case atEdge:
		nl.insert(gap, limit.newNode(entry))
	default:
		l.splitNode(ni, first, within)
		if node := limit.newNode(entry); node.size == plainNode {
			nl.insert(ni+1, node)
		} else if side == Back {
			nl.items()[ni+1].add(entry)
			nl.mergeAround(limit, ni)
		} else {
			nl.items()[ni].add(entry)
			nl.mergeAround(limit, ni+1)
		}
	}
}

// noteSet enters that element i, now old, is about to become entry.
func (l *largeList) noteSet(limit nodeLimit, i int, old, entry []byte) {
	nl := &l.nodes
	ni, within := nl.locate(i, l.chunks.count)
	node, alone := &nl.items()[ni], limit.newNode(entry)
	grown := int(packed.ListpackEntrySize(entry) - packed.ListpackEntrySize(old))
	switch {
	case node.size == plainNode && ni+1 < nl.len() && limit.accepts(nl.items()[ni+1], entry):
		nl.items()[ni+1].add(entry)
		nl.delete(ni, ni+1)
	case node.count == 1:
		*node = alone
	case alone.size != plainNode && grown < plainNode/2-int(node.size):
		node.size += int32(grown)
	default:
		if within+1 < int(node.count) {
			l.splitNode(ni, i-within, within+1)
		}
		nl.items()[ni].remove(old)
		nl.insert(ni+1, alone)
		if within == 0 {
			nl.delete(ni, ni+1)
		} else {
			nl.mergeAround(limit, ni+1)
		}
	}
}

// splitNode parts node ni, which starts at element first, after n elements.
func (l *largeList) splitNode(ni, first, n int) {
	left, right := listNode{size: emptyListpack}, &l.nodes.items()[ni]
	for e := range (&List{large: l}).Range(first, first+n) {
		left.add(e)
		right.remove(e)
	}
	l.nodes.insert(ni, left)
}

// mergeAround joins what fits together of the five nodes centred on ni.
func (nl *nodeLedger) mergeAround(limit nodeLimit, ni int) {
	if nl.merge(limit, ni-2) {
		ni--
	}
	nl.merge(limit, ni+1)
	if nl.merge(limit, ni-1) {
		ni--
	}
	nl.merge(limit, ni)
}

func (nl *nodeLedger) merge(limit nodeLimit, ni int) bool {
	if ni < 0 || ni+1 >= nl.len() {
		return false
	}
	a, b := &nl.items()[ni], nl.items()[ni+1]
	if !limit.fits(*a, int(b.count), int(b.size-emptyListpack)) {
		return false
	}
	*a = listNode{a.count + b.count, a.size + b.size - emptyListpack}
	nl.delete(ni+1, ni+2)
	return true
}
