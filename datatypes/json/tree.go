package json

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes"
)

// A large container is a B-tree that is searched by position. Its leaves are pages, each of which is a run. Invariants:
//  1. All pages are at one depth, and only a root is ever empty.
//  2. A page is within maxPage and, unless it is typed, maxPageItems; or else it has one item.
//  3. A part writes only to the nodes that bear its mark, and copies any other first.
const (
	maxPage      = 4096
	maxPageItems = 32 // since finding an item means stepping over those before it
	maxBranches  = 64

	nodeOverhead = 64
	branchSize   = 16
)

// A node is a page, or else has branches.
type node struct {
	run
	branches []branch
	owner    *datatypes.ForkMark
}

// A branch is a node and the number of items beneath it.
type branch struct {
	*node
	count int
}

func (n *node) isPage() bool { return n.branches == nil }
func (n *node) size() int    { return nodeOverhead + cap(n.data) + branchSize*cap(n.branches) }

// load is how full a node is, where maxPage is full.
func (b branch) load() int {
	switch {
	case !b.isPage():
		return len(b.branches) * (maxPage / maxBranches)
	case b.form.IsTyped():
		return len(b.data)
	}
	return max(len(b.data), b.count*(maxPage/maxPageItems))
}

// find returns the branch that has item i, or the last for the place after all items, and the item's position in it.
func (n *node) find(i int) (k, within int) {
	for ; k < len(n.branches)-1 && i >= n.branches[k].count; k++ {
		i -= n.branches[k].count
	}
	return k, i
}

// seek returns the page that has item i, the item's offset, and how many items the page has from that one on.
func (p *part) seek(i int) (page run, at, left int) {
	b := p.root
	for !b.isPage() {
		var k int
		k, i = b.find(i)
		b = b.branches[k]
	}
	return b.run, b.skip(0, i), b.count - i
}

// pages visits every page in order. A string's zero branch has none.
func (b branch) pages(visit func(run)) {
	if b.node == nil {
		return
	}
	if b.isPage() {
		visit(b.run)
	}
	for _, next := range b.branches {
		next.pages(visit)
	}
}

// newNode copies what it is given.
func (p *part) newNode(items run, branches []branch) *node {
	n := &node{branches: slices.Clone(branches), owner: p.owner}
	n.data, n.form = append([]byte(nil), items.data...), items.form
	p.size += n.size()
	return n
}

func (p *part) own(b *branch) {
	if b.owner != p.owner {
		p.size -= b.size()
		b.node = p.newNode(b.run, b.branches)
	}
}

// ownPage returns the bytes of the page that has item i, to be written to.
func (p *part) ownPage(i int) []byte {
	b := &p.root
	for p.own(b); !b.isPage(); p.own(b) {
		var k int
		k, i = b.find(i)
		b = &b.branches[k]
	}
	return b.data
}

func (p *part) copyTree(b branch) branch {
	b.node = p.newNode(b.run, b.branches)
	for i := range b.branches {
		b.branches[i] = p.copyTree(b.branches[i])
	}
	return b
}

// plant gives a new part its tree.
func (p *part) plant(items run, count int) { p.setRoot(p.paginate(items, count)) }

// setRoot makes a tree of nodes that are of one height.
func (p *part) setRoot(level []branch) {
	for len(level) > 1 {
		level = p.group(level)
	}
	p.root = level[0]
}

// paginate copies items into pages that are about equally full.
func (p *part) paginate(items run, count int) (pages []branch) {
	n := max(1, ceilDiv(branch{&node{run: items}, count}.load(), maxPage))
	mostBytes, mostItems := ceilDiv(len(items.data), n), min(maxPageItems, 2*ceilDiv(count, n))
	if count*(maxPage/maxPageItems) > len(items.data) {
		mostBytes, mostItems = maxPage, ceilDiv(count, n)
	}
	for start := 0; start < len(items.data) || pages == nil; {
		end, taken := start, 0
		if items.form.IsTyped() {
			taken = min(ceilDiv(count, n), (len(items.data)-start)/items.form.Width())
			end = items.skip(start, taken)
		} else {
			for end < len(items.data) && end-start < mostBytes && taken < mostItems {
				next := items.skip(end, 1)
				if taken > 0 && next-start > maxPage {
					break
				}
				end, taken = next, taken+1
			}
		}
		pages, start = append(pages, branch{p.newNode(run{items.data[start:end], items.form}, nil), taken}), end
	}
	return pages
}

// group puts branches under nodes that are about equally full.
func (p *part) group(branches []branch) (groups []branch) {
	for n := ceilDiv(len(branches), maxBranches); n > 0; n-- {
		taken := ceilDiv(len(branches), n)
		b := branch{node: p.newNode(run{}, branches[:taken])}
		for _, next := range b.branches {
			b.count += next.count
		}
		groups, branches = append(groups, b), branches[taken:]
	}
	return groups
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (b branch) overfull() bool { return b.load() > maxPage && b.count > 1 }

// split returns the nodes that take the place of an overfull one.
func (p *part) split(b branch) []branch {
	if p.size -= b.size(); b.isPage() {
		return p.paginate(b.run, b.count)
	}
	return p.group(b.branches)
}

// splice applies a change whose removed items lie in one page.
func (p *part) splice(c change) {
	p.spliceBeneath(&p.root, c)
	if p.root.overfull() {
		p.setRoot(p.split(p.root))
	}
	// A root with two branches keeps at least one, so it never has none.
	for len(p.root.branches) == 1 {
		p.size -= p.root.size()
		p.root = p.root.branches[0]
	}
}

func (p *part) spliceBeneath(b *branch, c change) {
	p.own(b)
	b.count += c.added - c.removed
	p.size -= b.size()
	if b.isPage() {
		b.rewrite(c)
	} else {
		var k int
		k, c.at = b.find(c.at)
		p.spliceBeneath(&b.branches[k], c)
		p.balance(b.node, k)
	}
	p.size += b.size()
}

// rewrite applies a change to a page, and keeps its spare room in proportion.
func (n *node) rewrite(c change) {
	from, to := c.span(n.run)
	if c.added > 0 && c.items.form != n.form {
		n.run = run{c.appendResult(nil, n.run, from, to), c.items.form}
		return
	}
	if size := len(n.data) + len(c.items.data) - (to - from); size > cap(n.data) || size < cap(n.data)/4 {
		c.items.form = n.form
		n.data = c.appendResult(slices.Grow([]byte(nil), size+size/4), n.run, from, to)
		return
	}
	n.data = replaceBytes(n.data, from, to, c.items.data)
}

// balance sees to branch k of n, which has just changed.
func (p *part) balance(n *node, k int) {
	switch b := n.branches[k]; {
	case b.count == 0:
		p.size -= b.size()
		n.branches = slices.Delete(n.branches, k, k+1)
	case b.overfull():
		n.branches = slices.Replace(n.branches, k, k+1, p.split(b)...)
	case b.load() < maxPage/4:
		_ = k > 0 && p.join(n, k-1) || k+1 < len(n.branches) && p.join(n, k)
	}
}

// join makes one node of branches k and k+1 of n, if that leaves it some room.
func (p *part) join(n *node, k int) bool {
	left, right := &n.branches[k], n.branches[k+1]
	if left.form != right.form || left.load()+right.load() > maxPage*3/4 {
		return false
	}
	p.own(left)
	p.size -= left.size() + right.size()
	left.data, left.branches, left.count = append(left.data, right.data...), append(left.branches, right.branches...), left.count+right.count
	p.size += left.size()
	n.branches = slices.Delete(n.branches, k+1, k+2)
	return true
}
