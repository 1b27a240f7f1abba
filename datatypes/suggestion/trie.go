// Package suggestion is a dictionary for completing what someone has begun to type: strings with scores and payloads, in a radix trie.
//
// Each node knows the best score beneath each of its children, which lie roughly in that order, so a search soon has good
// suggestions and can pass over most of the trie. The order of the children also decides ties.
package suggestion

import (
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/arena"
)

// Type is that of a Trie. FT.SUGADD may make an empty one.
var Type = &datatypes.Type{Name: "trietype0", KeepEmpty: true, NoCopy: true, New: func() datatypes.Value { return new(Trie) }}

// A Trie's zero value is empty. Its methods cost by the string's length and the number of children along it.
type Trie struct {
	nodes   arena.Arena[node] // the root is number 0
	entries int
	size    int
}

// Every node but the root is an entry, or has at least two children. No two children begin with the same letter.
type node struct {
	text      string // the label, and then the payload
	children  []edge // shared with a fork until the arena owns the node
	score     float32
	labelSize uint16
	entry     bool
}

// An edge has all that is needed to choose among children, so that only the chosen one is read.
type edge struct {
	to      uint32
	best    float32 // of the child and all beneath it
	initial uint16  // the first letter of its label
	letters uint16  // in that label
}

const nodeSize = 56 + 12 // with its edge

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

func (t *Trie) edgeTo(i uint32) edge {
	n := t.at(i)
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
	t.size += nodeSize + len(n.text)
	return arena.Add(&t.nodes, n, true)
}

func (t *Trie) free(i uint32) {
	t.size -= nodeSize + len(t.at(i).text)
	arena.Remove(&t.nodes, i)
}

func (t *Trie) setText(n *node, label, payload string) {
	t.size += len(label) + len(payload) - len(n.text)
	n.text, n.labelSize = string(append(append(make([]byte, 0, 64), label...), payload...)), uint16(len(label))
}

// A change is what Add was asked for.
type change struct {
	score     float32
	increment bool
	payload   []byte
}

// Add sets a string's score or adds to it, and sets its payload unless that is empty.
// It does nothing if the score is zero, or if the string is empty or longer than MaxLetters.
func (t *Trie) Add(s []byte, score float32, increment bool, payload []byte) {
	var room [64]byte
	spelling, ok := appendSpelling(room[:0], s)
	if !ok || score == 0 {
		return
	}
	if t.size == 0 {
		t.newNode(node{})
	}
	t.add(0, spelling, change{score, increment, payload})
}

// add puts an entry at or beneath node i, and reports whether the best score there may have changed. rest is what follows its label.
func (t *Trie) add(i uint32, rest []byte, c change) bool {
	if len(rest) == 0 {
		n := t.edit(i)
		if !n.entry {
			t.entries++
		} else if c.increment {
			c.score += n.score
		}
		if n.entry, n.score = true, c.score; len(c.payload) > 0 && string(c.payload) != n.payload() {
			t.setText(n, n.label(), string(c.payload))
		}
		return true
	}
	k := t.at(i).find(rest)
	if k < 0 {
		leaf := t.leaf(rest, c)
		t.edit(i).place(leaf)
		return true
	}
	was := t.at(i).children[k]
	label, shared := t.at(was.to).label(), 0
	for shared < len(label) && shared < len(rest) && label[shared] == rest[shared] {
		shared++
	}
	for shared < len(label) && !utf8.RuneStart(label[shared]) {
		shared--
	}
	if shared < len(label) {
		t.split(was.to, label, rest, shared, c)
	} else if !t.add(was.to, rest[shared:], c) {
		return false
	}
	now := t.edgeTo(was.to)
	if now == was {
		return false
	}
	n := t.edit(i)
	if n.children[k] = now; now.best < was.best || k > 0 && n.children[k-1].best < now.best {
		n.children = slices.Delete(n.children, k, k+1)
		n.place(now)
	}
	return true
}

func (t *Trie) leaf(label []byte, c change) edge {
	t.entries++
	return t.edgeTo(t.newNode(node{text: string(label) + string(c.payload), labelSize: uint16(len(label)), entry: true, score: c.score}))
}

// split is add for a string that shares only some bytes of node i's label.
func (t *Trie) split(i uint32, label string, s []byte, shared int, c change) {
	lower := *t.edit(i)
	lower.text, lower.labelSize = lower.text[shared:], lower.labelSize-uint16(shared)
	children := append(make([]edge, 0, 2), t.edgeTo(t.newNode(lower)))
	if shared < len(s) { // a node's first two children are in the order of their letters
		if children = append(children, t.leaf(s[shared:], c)); children[1].initial < children[0].initial {
			slices.Reverse(children)
		}
	}
	n := t.edit(i)
	n.children, n.entry = children, false
	if t.setText(n, label[:shared], ""); shared == len(s) {
		t.add(i, nil, c)
	}
}

// Remove removes a string, whose case matters, and reports whether it was there.
func (t *Trie) Remove(s []byte) bool {
	var room [64]byte
	spelling, ok := appendSpelling(room[:0], s)
	return ok && t.entries > 0 && t.remove(0, spelling)
}

func (t *Trie) remove(parent uint32, rest []byte) bool {
	k := t.at(parent).find(rest)
	if k < 0 {
		return false
	}
	i := t.at(parent).children[k].to
	switch label := t.at(i).label(); {
	case len(rest) > len(label) && string(rest[:len(label)]) == label:
		if !t.remove(i, rest[len(label):]) {
			return false
		}
	case string(rest) == label && t.at(i).entry:
		n := t.edit(i)
		n.entry, t.entries = false, t.entries-1
		t.setText(n, label, "")
	default:
		return false
	}
	if n := t.at(i); !n.entry && len(n.children) == 0 {
		p := t.edit(parent)
		p.children = slices.Delete(p.children, k, k+1)
		t.free(i)
		return true
	} else if !n.entry && len(n.children) == 1 {
		child := n.children[0].to
		only, merged := *t.edit(child), t.edit(i)
		merged.children, merged.entry, merged.score = only.children, only.entry, only.score
		t.setText(merged, merged.label()+only.label(), only.payload())
		t.free(child)
	}
	t.edit(parent).children[k] = t.edgeTo(i)
	return true
}

// All yields each string with its score and payload, in the trie's order. The string is valid until the next.
func (t *Trie) All(yield func(s []byte, score float32, payload string) bool) {
	if t.entries > 0 {
		t.all(0, make([]byte, 0, 64), yield)
	}
}

func (t *Trie) all(i uint32, path []byte, yield func([]byte, float32, string) bool) bool {
	n := t.at(i)
	if path = append(path, n.label()...); n.entry && !yield(path, n.score, n.payload()) {
		return false
	}
	for _, e := range n.children {
		if !t.all(e.to, path, yield) {
			return false
		}
	}
	return true
}

// Type, Len, Size, Encoding, Fork, Elements and Digest make a Trie a datatypes.Value.
func (*Trie) Type() *datatypes.Type { return Type }
func (t *Trie) Len() int            { return t.entries }
func (t *Trie) Size() int           { return 64 + t.size }
func (*Trie) Encoding() string      { return "raw" }

func (t *Trie) Fork() datatypes.Value {
	return &Trie{nodes: arena.Fork(&t.nodes), entries: t.entries, size: t.size}
}

func (t *Trie) Elements(yield func(words [][]byte) bool) {
	t.All(func(s []byte, score float32, payload string) bool {
		words := [][]byte{s, strconv.AppendFloat(nil, float64(score), 'g', -1, 32)}
		if payload != "" {
			words = append(words, []byte(payload))
		}
		return yield(words)
	})
}

func (t *Trie) Digest(d datatypes.Digest) {
	for words := range t.Elements {
		d.Unordered(words...)
	}
}
