package suggestion

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/understudy-db/understudy/datatypes/arena"
)

// Every node but the root is an entry, or has at least two children. No two children begin with the same letter.
type node struct {
	text      string // the label, and then the payload
	tails     string // the labels of its inline children
	children  []edge // shared with a fork until the arena owns the node
	score     float32
	labelSize uint16
	entry     bool
}

// An edge has all that is needed to choose among children, so that only the chosen one is read.
// Most children are leaves with no payload. Those are inline: the edge and the parent's tails hold all of them.
type edge struct {
	to      uint32  // the child's number, or if it is inline, its label's offset in tails
	best    float32 // of the child and all beneath it
	initial uint16  // the first letter of its label
	letters uint8   // in that label
	inline  uint8   // the label's size, if the child is inline
}

const (
	nodeSize, edgeSize = 72, 12
	maxTails           = 255 // in bytes, since each change to them copies them
)

func (n *node) label() string   { return n.text[:n.labelSize] }
func (n *node) payload() string { return n.text[n.labelSize:] }

func (n *node) best() float32 {
	best := float32(math.Inf(-1))
	if n.entry && n.score > best {
		best = n.score
	}
	for _, e := range n.children {
		if e.best > best {
			best = e.best
		}
	}
	return best
}

// find returns the place of the child that begins with the first letter of rest, or -1.
func (n *node) find(rest []byte) int {
	letter, _ := letterAt(rest, 0)
	for k, e := range n.children {
		if rune(e.initial) == letter {
			return k
		}
	}
	return -1
}

// place adds a child before the first that is worse.
func (n *node) place(e edge) {
	k := 0
	for k < len(n.children) && n.children[k].best >= e.best {
		k++
	}
	n.children = slices.Insert(n.children, k, e)
}

func (t *Trie) at(i uint32) *node { return arena.Get(&t.nodes, i) }

// edit returns a node to be changed, until the next is added.
func (t *Trie) edit(i uint32) *node {
	if !arena.Owns(&t.nodes, i) {
		arena.SetOwned(&t.nodes, i, true)
		t.at(i).children = slices.Clone(t.at(i).children)
	}
	return t.at(i)
}

// child returns a copy of what an edge of n leads to.
func (t *Trie) child(n *node, e edge) node {
	if e.inline == 0 {
		return *t.at(e.to)
	}
	return node{text: n.tails[e.to:][:e.inline], labelSize: uint16(e.inline), entry: true, score: e.best}
}

// adopt stores a child for node i, and returns the edge that i must be given.
func (t *Trie) adopt(i uint32, child node) edge {
	t.size += edgeSize
	n := t.edit(i)
	if len(child.children) > 0 || child.payload() != "" || len(n.tails)+len(child.text) > maxTails || child.best() != child.score {
		return child.edge(t.newNode(child))
	}
	e := child.edge(uint32(len(n.tails)))
	e.inline, n.tails, t.size = uint8(len(child.text)), n.tails+child.text, t.size+len(child.text)
	return e
}

// take removes the storage of the kth child of node i, and returns that child. Its edge must then be replaced or deleted.
func (t *Trie) take(i uint32, k int) node {
	n := t.edit(i)
	e := n.children[k]
	if t.size -= edgeSize; e.inline == 0 {
		child := *t.edit(e.to)
		t.size -= child.size()
		arena.Remove(&t.nodes, e.to)
		return child
	}
	child := t.child(n, e)
	n.tails, t.size = n.tails[:e.to]+n.tails[e.to+uint32(e.inline):], t.size-int(e.inline)
	for j, other := range n.children {
		if other.inline > 0 && other.to > e.to {
			n.children[j].to -= uint32(e.inline)
		}
	}
	return child
}

func (n *node) size() int { return nodeSize + len(n.text) + len(n.tails) }

func (n *node) edge(i uint32) edge {
	initial, _ := letterAt(n.text, 0)
	e := edge{to: i, best: n.best(), initial: uint16(initial)}
	for _, c := range []byte(n.label()) {
		if utf8.RuneStart(c) {
			e.letters++
		}
	}
	return e
}

func (t *Trie) newNode(n node) uint32 {
	t.size += n.size()
	return arena.Add(&t.nodes, n, true)
}

func (n *node) setText(label, payload string) {
	n.text, n.labelSize = string(append(append(make([]byte, 0, 64), label...), payload...)), uint16(len(label))
}
