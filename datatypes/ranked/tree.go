package ranked

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/understudy-db/understudy/datatypes/radix"
	"github.com/understudy-db/understudy/datatypes/table"
)

// A rankTree orders the entries of a Table by score and then by member, and
// counts them, so that rank and select cost O(log n). It is a B+tree whose leaves
// hold only sort keys and references into the table's heap: the collector never
// scans them, and a member is read only to break a tie. Invariants:
//  1. Item i of a branch is the first item under its child i, so every reference
//     in the tree is to a live entry.
//  2. No node but a root leaf is empty. One that falls below a quarter full joins
//     a neighbour that has room, and a full leaf sheds items to one before it splits.
//  3. A tree writes only to nodes of its own generation. A fork's generation is
//     above that of every node it inherits, and its siblings never see its nodes.
type rankTree struct {
	root       rankNode
	members    *table.Table
	generation uint32
}

// rankWidth makes a leaf fill an allocation of 768 bytes exactly.
const (
	rankWidth = 62
	noSortKey = math.MaxUint64
)

// A rankRow is a leaf, or the items of a branch.
type rankRow struct {
	keys       [64]uint64 // noSortKey from n on
	refs       [rankWidth]table.Ref
	n          int32
	generation uint32
}

// A rankBranch has room for only about as many children as it has, since most trees are one branch above a few leaves.
type rankBranch struct {
	children []rankNode
	counts   []uint32 // of the entries under each child
	rankRow
}

// A rankNode is a leaf if it has no branch, and otherwise its row is the branch's.
type rankNode struct {
	*rankRow
	branch *rankBranch
}

func (r *rankRow) item(i int) radix.Item    { return radix.Item{Key: r.keys[i], Ref: r.refs[i]} }
func (r *rankRow) put(i int, it radix.Item) { r.keys[i], r.refs[i] = it.Key, it.Ref }

// below counts the keys less than key. Two rounds of independent comparisons beat
// a binary search: no branch is mispredicted, and the cache misses overlap.
func (r *rankRow) below(key uint64) int {
	less := func(k uint64) uint64 {
		_, borrow := bits.Sub64(k, key, 0)
		return borrow
	}
	k := &r.keys
	line := (less(k[7]) + less(k[15]) + less(k[23]) + less(k[31]) + less(k[39]) + less(k[47]) + less(k[55])) & 7 * 8
	l := (*[8]uint64)(k[line:])
	return int(line + less(l[0]) + less(l[1]) + less(l[2]) + less(l[3]) + less(l[4]) + less(l[5]) + less(l[6]))
}

// countBefore counts the entries under the first i children.
func (b *rankBranch) countBefore(i int) int {
	var sum uint32
	for _, count := range b.counts[:i] {
		sum += count
	}
	return int(sum)
}

func (n rankNode) count() int {
	if n.branch == nil {
		return int(n.n)
	}
	return n.branch.countBefore(int(n.n))
}

// copyFrom overwrites n's items from at on with src's items from to to-1.
func (n rankNode) copyFrom(at int, src rankNode, from, to int) {
	copy(n.keys[at:], src.keys[from:to])
	copy(n.refs[at:], src.refs[from:to])
	if n.branch != nil {
		n.branch.reserve(at + to - from)
		copy(n.branch.children[at:], src.branch.children[from:to])
		copy(n.branch.counts[at:], src.branch.counts[from:to])
	}
}

func (b *rankBranch) reserve(n int) {
	if n > len(b.children) {
		n = min(max(2*n, 8), rankWidth)
		children, counts := make([]rankNode, n), make([]uint32, n)
		copy(children, b.children)
		copy(counts, b.counts)
		b.children, b.counts = children, counts
	}
}

// open makes room for an item at i.
func (n rankNode) open(i int) {
	n.copyFrom(i+1, n, i, int(n.n))
	n.n++
}

// cut removes items from to to-1.
func (n rankNode) cut(from, to int) {
	n.copyFrom(from, n, to, int(n.n))
	for range to - from {
		n.n--
		n.keys[n.n] = noSortKey
		if n.branch != nil {
			n.branch.children[n.n] = rankNode{}
		}
	}
}

// adopt makes child the child i of a branch.
func (n rankNode) adopt(i int, child rankNode) {
	n.put(i, child.item(0))
	n.branch.children[i], n.branch.counts[i] = child, uint32(child.count())
}

func (t *rankTree) newNode(branch bool) (n rankNode) {
	if branch {
		n.branch = new(rankBranch)
		n.rankRow = &n.branch.rankRow
	} else {
		n.rankRow = new(rankRow)
	}
	for i := range n.keys {
		n.keys[i] = noSortKey
	}
	n.generation = t.generation
	return n
}

// own makes *n writable. Its parent must be already.
func (t *rankTree) own(n *rankNode) rankNode {
	if n.generation != t.generation {
		t.unshare(n)
	}
	return *n
}

func (t *rankTree) unshare(n *rankNode) {
	own := t.newNode(n.branch != nil)
	own.copyFrom(0, *n, 0, int(n.n))
	own.n = n.n
	*n = own
}

func (t *rankTree) member(r table.Ref) []byte {
	member, _ := t.members.Entry(r)
	return member
}

// upTo counts the items of r that do not sort after it.
func (t *rankTree) upTo(r *rankRow, it radix.Item) int {
	i := r.below(it.Key)
	if r.keys[i] != it.Key {
		return i
	}
	member := t.member(it.Ref)
	return i + sort.Search(r.below(it.Key+1)-i, func(j int) bool {
		return bytes.Compare(t.member(r.refs[i+j]), member) > 0
	})
}

// index finds an item that is in the leaf r.
func (r *rankRow) index(it radix.Item) int {
	i := r.below(it.Key)
	for r.refs[i] != it.Ref {
		i++
	}
	return i
}

// rank counts the items before one that is in the tree.
func (t *rankTree) rank(it radix.Item) int {
	rank, n := 0, t.root
	for n.branch != nil {
		i := t.upTo(n.rankRow, it) - 1
		rank += n.branch.countBefore(i)
		n = n.branch.children[i]
	}
	return rank + n.index(it)
}

// repoint follows the move of an item's entry, which must still be readable where it was.
func (t *rankTree) repoint(it radix.Item, to table.Ref) {
	n := t.own(&t.root)
	for n.branch != nil {
		i := t.upTo(n.rankRow, it) - 1
		if n.refs[i] == it.Ref {
			n.refs[i] = to
		}
		n = t.own(&n.branch.children[i])
	}
	n.refs[n.index(it)] = to
}

// countPrefix counts the items in a prefix of the tree, given how many of any row are in it.
func (t *rankTree) countPrefix(inRow func(*rankRow) int) int {
	for rank, n := 0, t.root; ; {
		i := inRow(n.rankRow)
		if i == 0 || n.branch == nil {
			return rank + i
		}
		rank += n.branch.countBefore(i - 1)
		n = n.branch.children[i-1]
	}
}

// leafAt returns the leaf that holds the item of the given rank, and its index there.
func (t *rankTree) leafAt(rank int) (*rankRow, int) {
	n := t.root
	for n.branch != nil {
		i := 0
		for ; rank >= int(n.branch.counts[i]); i++ {
			rank -= int(n.branch.counts[i])
		}
		n = n.branch.children[i]
	}
	return n.rankRow, rank
}

func (t *rankTree) insert(it radix.Item) {
	if t.root.n == rankWidth {
		root := t.newNode(true)
		root.open(0)
		root.adopt(0, t.root)
		t.root = root
	}
	n, rightmost := t.own(&t.root), true
	for n.branch != nil {
		i := t.upTo(n.rankRow, it) - 1
		child := t.own(&n.branch.children[max(i, 0)])
		if child.n == rankWidth {
			if !t.spill(n, max(i, 0)) {
				t.split(n, max(i, 0), rightmost && i == int(n.n)-1 && t.upTo(child.rankRow, it) == rankWidth)
			}
			continue
		}
		if i < 0 {
			i = 0
			n.put(0, it)
		}
		n.branch.counts[i]++
		n, rightmost = child, rightmost && i == int(n.n)-1
	}
	i := t.upTo(n.rankRow, it)
	n.open(i)
	n.put(i, it)
}

// spill passes some items of parent's full child i to a neighbour, if that is a leaf with room to spare.
// Splitting alone leaves a tree about a third empty, and with this it is about a sixth.
func (t *rankTree) spill(parent rankNode, i int) bool {
	const worthSharing = 6
	b := parent.branch
	for _, j := range [...]int{i - 1, i + 1} {
		if j < 0 || j == int(parent.n) || b.children[i].branch != nil || b.counts[j] > rankWidth-worthSharing {
			continue
		}
		full, other := b.children[i], t.own(&b.children[j])
		n := int(rankWidth-other.n) / 2
		if j < i {
			other.copyFrom(int(other.n), full, 0, n)
			full.cut(0, n)
		} else {
			other.copyFrom(n, other, 0, int(other.n))
			other.copyFrom(0, full, rankWidth-n, rankWidth)
			full.cut(rankWidth-n, rankWidth)
		}
		other.n += int32(n)
		parent.adopt(i, full)
		parent.adopt(j, other)
		return true
	}
	return false
}

// split divides parent's child i. Rising scores, such as times, would leave every
// node half empty for good, so a split for the sake of appending is lopsided.
func (t *rankTree) split(parent rankNode, i int, appending bool) {
	keep := rankWidth / 2
	if appending {
		keep = rankWidth - 2
	}
	left := parent.branch.children[i]
	right := t.newNode(left.branch != nil)
	right.copyFrom(0, left, keep, rankWidth)
	right.n = int32(rankWidth - keep)
	left.cut(keep, rankWidth)
	parent.open(i + 1)
	parent.adopt(i, left)
	parent.adopt(i+1, right)
}

// remove takes out an item that is in the tree, while its entry is still in the table.
func (t *rankTree) remove(it radix.Item) {
	t.removeUnder(t.own(&t.root), it)
	t.shorten()
}

func (t *rankTree) removeUnder(n rankNode, it radix.Item) {
	if n.branch == nil {
		i := n.index(it)
		n.cut(i, i+1)
		return
	}
	i := t.upTo(n.rankRow, it) - 1
	t.removeUnder(t.own(&n.branch.children[i]), it)
	n.branch.counts[i]--
	t.repair(n, i)
}

// removeRange takes out the items of ranks from to to-1, without reading their entries.
func (t *rankTree) removeRange(from, to int) {
	t.removeRangeUnder(t.own(&t.root), from, to)
	t.shorten()
}

func (t *rankTree) removeRangeUnder(n rankNode, from, to int) {
	if n.branch == nil {
		n.cut(from, to)
		return
	}
	for from < to {
		i, start := 0, from
		for ; start >= int(n.branch.counts[i]); i++ {
			start -= int(n.branch.counts[i])
		}
		taken := min(to-from, int(n.branch.counts[i])-start)
		if n.branch.counts[i] -= uint32(taken); n.branch.counts[i] > 0 {
			t.removeRangeUnder(t.own(&n.branch.children[i]), start, start+taken)
		}
		t.repair(n, i)
		to -= taken
	}
}

// repair restores the invariants after parent's child i has lost items.
func (t *rankTree) repair(parent rankNode, i int) {
	b := parent.branch
	if b.counts[i] == 0 {
		parent.cut(i, i+1)
		return
	}
	parent.put(i, b.children[i].item(0))
	if b.children[i].n >= rankWidth/4 {
		return
	}
	for j := max(i-1, 0); j <= i && j+1 < int(parent.n); j++ {
		if right := b.children[j+1]; b.children[j].n+right.n <= rankWidth*3/4 {
			left := t.own(&b.children[j])
			left.copyFrom(int(left.n), right, 0, int(right.n))
			left.n += right.n
			b.counts[j] += b.counts[j+1]
			parent.cut(j+1, j+2)
			return
		}
	}
}

func (t *rankTree) shorten() {
	for t.root.branch != nil && t.root.n == 1 {
		t.root = t.root.branch.children[0]
	}
	if t.root.branch != nil && t.root.n == 0 {
		t.root = t.newNode(false)
	}
}

// load replaces the tree with items that are in order, in O(n).
func (t *rankTree) load(items []radix.Item) {
	const fill = rankWidth - 6 // so that the first insertions do not all split
	level := make([]rankNode, max((len(items)+fill-1)/fill, 1))
	for i := range level {
		leaf := t.newNode(false)
		for j, it := range items[i*fill : min((i+1)*fill, len(items))] {
			leaf.put(j, it)
			leaf.n++
		}
		level[i] = leaf
	}
	for len(level) > 1 {
		parents := level[:0]
		for i, child := range level {
			if i%fill == 0 {
				parents = append(parents, t.newNode(true))
			}
			parents[i/fill].open(i % fill)
			parents[i/fill].adopt(i%fill, child)
		}
		level = parents
	}
	t.root = level[0]
}

// Check verifies the tree's invariants in O(n), for the tests of the types that are built on it.
func (r *Table) Check() error { return r.tree.root.check() }

func (n rankNode) check() error {
	if n.keys[n.n] != noSortKey || !slices.IsSorted(n.keys[:]) {
		return fmt.Errorf("keys of a node of %d: %v", n.n, n.keys)
	}
	for i := 0; n.branch != nil && i < int(n.n); i++ {
		child := n.branch.children[i]
		if child.n == 0 || child.item(0) != n.item(i) || child.count() != int(n.branch.counts[i]) {
			return fmt.Errorf("child %d disagrees with its branch", i)
		}
		if err := child.check(); err != nil {
			return err
		}
	}
	return nil
}
