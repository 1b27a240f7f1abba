// Package suggestion is a dictionary for completing what someone has begun to type: strings with scores and payloads, in a radix trie.
//
// Each node knows the best score beneath it, and its children lie roughly in that order, so a search soon has good
// suggestions and can pass over most of the trie. The order of the children also decides ties.
package suggestion

import (
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/arena"
)

// Type is that of a Trie. FT.SUGADD may make an empty one.
var Type = &datatypes.Type{Name: "trietype0", KeepEmpty: true, NoCopy: true, New: func() datatypes.Value { return new(Trie) }}

// A Trie's zero value is empty. Its methods cost by the string's length and the number of children along it.
type Trie struct {
	nodes   arena.Arena[node] // the root is number 0, which as a link means none
	entries int
	size    int
}

// Every node but the root is an entry, or has at least two children. No two children begin with the same letter.
type node struct {
	text           string // the label, and then the payload
	child, sibling uint32
	score          float32
	best           float32 // of this and all beneath it
	labelSize      uint16
	initial        uint16 // the label's first letter, so that choosing a child reads no text
	entry          bool
}

const nodeSize = 48

func (n *node) label() string   { return n.text[:n.labelSize] }
func (n *node) payload() string { return n.text[n.labelSize:] }

func (t *Trie) at(i uint32) *node   { return arena.Get(&t.nodes, i) }
func (t *Trie) edit(i uint32) *node { return arena.Edit(&t.nodes, i) }

func (t *Trie) newNode(n node) uint32 {
	if t.size += nodeSize + len(n.text); n.text != "" {
		initial, _ := letterAt(n.text, 0)
		n.initial = uint16(initial)
	}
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
		t.newNode(node{best: float32(math.Inf(-1))})
	}
	t.add(0, spelling, change{score, increment, payload})
}

// add puts an entry at or beneath node i. rest is what follows its label.
func (t *Trie) add(i uint32, rest []byte, c change) {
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
		t.refresh(i)
		return
	}
	before, child := t.find(i, rest)
	if child == 0 {
		t.place(i, t.leaf(rest, c))
		t.raise(i, c.score)
		return
	}
	label, was := t.at(child).label(), t.at(child).best
	shared := 0
	for shared < len(label) && shared < len(rest) && label[shared] == rest[shared] {
		shared++
	}
	for shared < len(label) && !utf8.RuneStart(label[shared]) {
		shared--
	}
	if shared < len(label) {
		t.split(child, shared)
	}
	if shared == len(label) || shared == len(rest) {
		t.add(child, rest[shared:], c)
	} else { // a node's first two children are in the order of their letters
		other := t.at(child).child
		if string(rest[shared:]) < label[shared:] {
			other = 0
		}
		t.link(child, other, t.leaf(rest[shared:], c))
		t.raise(child, c.score)
	}
	best := t.at(child).best
	if best < was || before != 0 && t.at(before).best < best {
		t.unlink(i, before, child)
		t.place(i, child)
	}
	if best < was && was == t.at(i).best {
		t.refresh(i)
	} else {
		t.raise(i, best)
	}
}

// raise is refresh for a node beneath which no score has fallen.
func (t *Trie) raise(i uint32, score float32) {
	if score > t.at(i).best {
		t.edit(i).best = score
	}
}

func (t *Trie) leaf(label []byte, c change) uint32 {
	t.entries++
	return t.newNode(node{text: string(label) + string(c.payload), labelSize: uint16(len(label)), entry: true, score: c.score, best: c.score})
}

// split moves all but the first bytes of a node's label to a new and only child.
func (t *Trie) split(i uint32, at int) {
	lower := *t.at(i)
	label := lower.label()
	lower.text, lower.labelSize, lower.sibling = lower.text[at:], lower.labelSize-uint16(at), 0
	child := t.newNode(lower)
	n := t.edit(i)
	n.child, n.entry = child, false
	t.setText(n, label[:at], "")
}

// find returns the child that begins with the first letter of rest, and the one before it.
func (t *Trie) find(parent uint32, rest []byte) (before, child uint32) {
	letter, _ := letterAt(rest, 0)
	for child = t.at(parent).child; child != 0; {
		n := t.at(child)
		if rune(n.initial) == letter {
			break
		}
		before, child = child, n.sibling
	}
	return before, child
}

// place links a child before the first that is worse.
func (t *Trie) place(parent, child uint32) {
	before, best := uint32(0), t.at(child).best
	for next := t.at(parent).child; next != 0 && !(t.at(next).best < best); next = t.at(next).sibling {
		before = next
	}
	t.link(parent, before, child)
}

// slot returns the link that follows a child, or if that is none the link to the first.
func (t *Trie) slot(parent, before uint32) *uint32 {
	if before == 0 {
		return &t.edit(parent).child
	}
	return &t.edit(before).sibling
}

func (t *Trie) link(parent, before, child uint32) {
	slot := t.slot(parent, before)
	t.edit(child).sibling, *slot = *slot, child
}

func (t *Trie) unlink(parent, before, child uint32) { *t.slot(parent, before) = t.at(child).sibling }

// refresh corrects a node's best score from its children's.
func (t *Trie) refresh(i uint32) {
	n, best := t.at(i), float32(math.Inf(-1))
	if n.entry && n.score > best {
		best = n.score
	}
	for child := n.child; child != 0; {
		c := t.at(child)
		best, child = max(best, c.best), c.sibling
	}
	if best != n.best {
		t.edit(i).best = best
	}
}

// Remove removes a string, whose case matters, and reports whether it was there.
func (t *Trie) Remove(s []byte) bool {
	var room [64]byte
	spelling, ok := appendSpelling(room[:0], s)
	return ok && t.entries > 0 && t.remove(0, spelling)
}

func (t *Trie) remove(parent uint32, rest []byte) bool {
	before, i := t.find(parent, rest)
	if i == 0 {
		return false
	}
	switch label := t.at(i).label(); {
	case len(rest) > len(label) && string(rest[:len(label)]) == label:
		if !t.remove(i, rest[len(label):]) {
			return false
		}
	case string(rest) == label && t.at(i).entry:
		n := t.edit(i)
		n.entry, t.entries = false, t.entries-1
		t.setText(n, label, "")
		t.refresh(i)
	default:
		return false
	}
	switch n := *t.at(i); {
	case n.entry:
	case n.child == 0:
		t.unlink(parent, before, i)
		t.free(i)
	case t.at(n.child).sibling == 0:
		only, merged := *t.at(n.child), t.edit(i)
		merged.child, merged.entry, merged.score = only.child, only.entry, only.score
		t.setText(merged, n.label()+only.label(), only.payload())
		t.free(n.child)
	}
	t.refresh(parent)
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
	for child := n.child; child != 0; child = t.at(child).sibling {
		if !t.all(child, path, yield) {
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
