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

// apply makes the node an entry.
func (t *Trie) apply(n *node, c change) {
	if !n.entry {
		t.entries++
	} else if c.increment {
		c.score += n.score
	}
	if n.entry, n.score = true, c.score; len(c.payload) > 0 && string(c.payload) != n.payload() {
		n.setText(n.label(), string(c.payload))
	}
}

// add puts an entry beneath node i, and reports whether any of its edges changed. rest is what follows its label.
func (t *Trie) add(i uint32, rest []byte, c change) bool {
	k := t.at(i).find(rest)
	if k < 0 {
		leaf := t.leaf(i, rest, c)
		t.edit(i).place(leaf)
		return true
	}
	was := t.at(i).children[k]
	child := t.child(t.at(i), was)
	label, shared := child.label(), 0
	for shared < len(label) && shared < len(rest) && label[shared] == rest[shared] {
		shared++
	}
	for shared < len(label) && !utf8.RuneStart(label[shared]) {
		shared--
	}
	now := was
	switch {
	case shared < len(label):
		now = t.split(i, k, rest, shared, c)
	case shared < len(rest):
		if was.inline > 0 {
			now = child.edge(t.newNode(t.take(i, k)))
			t.size += edgeSize
		}
		if t.add(now.to, rest[shared:], c) {
			now.best = t.at(now.to).best()
		}
	case was.inline > 0 && len(c.payload) == 0 && !math.IsInf(float64(c.score), 0):
		t.apply(&child, c)
		now.best = child.score
	default:
		child = t.take(i, k)
		t.apply(&child, c)
		now = t.adopt(i, child)
	}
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

func (t *Trie) leaf(parent uint32, label []byte, c change) edge {
	n := node{text: string(label), labelSize: uint16(len(label))}
	t.apply(&n, c)
	return t.adopt(parent, n)
}

// split is add for a string that shares only some bytes of the kth child's label. It returns that child's new edge.
func (t *Trie) split(parent uint32, k int, s []byte, shared int, c change) edge {
	lower, upper := t.take(parent, k), node{text: string(s[:shared]), labelSize: uint16(shared)}
	lower.text, lower.labelSize = lower.text[shared:], lower.labelSize-uint16(shared)
	if shared == len(s) {
		t.apply(&upper, c)
	}
	i := t.newNode(upper)
	children := append(make([]edge, 0, 2), t.adopt(i, lower))
	if shared < len(s) { // a node's first two children are in the order of their letters
		if children = append(children, t.leaf(i, s[shared:], c)); children[1].initial < children[0].initial {
			slices.Reverse(children)
		}
	}
	t.edit(i).children, t.size = children, t.size+edgeSize
	return t.at(i).edge(i)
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
	e := t.at(parent).children[k]
	n := t.child(t.at(parent), e)
	label := n.label()
	itself := n.entry && string(rest) == label
	if !itself && (e.inline > 0 || len(rest) <= len(label) || string(rest[:len(label)]) != label || !t.remove(e.to, rest[len(label):])) {
		return false
	}
	n = t.child(t.at(parent), e)
	if itself {
		n.entry, n.text, t.entries = false, label, t.entries-1
	}
	if !n.entry && len(n.children) == 1 {
		n = t.take(e.to, 0)
		n.setText(label+n.label(), n.payload())
	} else if e.inline == 0 {
		n.children = t.edit(e.to).children
	}
	if t.take(parent, k); n.entry || len(n.children) > 0 {
		e = t.adopt(parent, n)
		t.edit(parent).children[k] = e
	} else {
		p := t.edit(parent)
		p.children = slices.Delete(p.children, k, k+1)
	}
	return true
}

// All yields each string with its score and payload, in the trie's order. The string is valid until the next.
func (t *Trie) All(yield func(s []byte, score float32, payload string) bool) {
	if t.entries > 0 {
		t.all(*t.at(0), make([]byte, 0, 64), yield)
	}
}

func (t *Trie) all(n node, path []byte, yield func([]byte, float32, string) bool) bool {
	if path = append(path, n.label()...); n.entry && !yield(path, n.score, n.payload()) {
		return false
	}
	for _, e := range n.children {
		if !t.all(t.child(&n, e), path, yield) {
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
