// Package json holds JSON documents as RedisJSON shows them: members keep their order, integers are distinct
// from floats, and an array of numbers has an element type.
//
// A value is a tag and some bytes, and a container's items lie one after another in a run (encoding.go). So a
// small document is one byte string. A string or container that outgrows maxInline becomes a part of its own,
// and leaves only the part's number in the run. A large container is a tree of runs (tree.go), and a large
// object has an index of its keys too (index.go). Every change is one splice of one run (splice.go), so it costs
// by the depth and by the values that come and go, whatever the size of the document.
//
// To read a document, take its Root. A Builder makes values, from text or piece by piece, and a Writer spells them.
package json

import (
	"slices"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
)

// MaxDepth is how many containers may lie one inside another.
const MaxDepth = 127

// Type is the type of documents.
var Type = &datatypes.Type{Name: "ReJSON-RL", New: func() datatypes.Value { return new(Document) }}

// A Document is one JSON value that can be changed. The zero Document has no value yet.
type Document struct {
	root  []byte
	parts *store // nil until the document has had a part
}

// Root returns the whole value.
func (d *Document) Root() Value { return Value{d.root, d.parts} }

// Type is Type.
func (*Document) Type() *datatypes.Type { return Type }

// Encoding is the one that Redis names for any module's value.
func (*Document) Encoding() string { return "raw" }

// Len is 1, or 0 for a document that has no value.
func (d *Document) Len() int { return min(len(d.root), 1) }

// Size is the number of bytes held.
func (d *Document) Size() int {
	if d.parts == nil {
		return len(d.root)
	}
	return len(d.root) + storeOverhead + d.parts.size
}

// Fork returns a writable copy and freezes d.
func (d *Document) Fork() datatypes.Value {
	return &Document{root: slices.Clone(d.root), parts: d.parts.fork()}
}

// Packed returns the document's bytes, if it has no parts.
func (d *Document) Packed() ([]byte, bool) { return d.root, d.parts == nil || d.parts.size == 0 }

// Unpack makes d the document that Packed described.
func (d *Document) Unpack(b []byte) { d.root, d.parts = b, nil }

// Elements yields the document's text.
func (d *Document) Elements(yield func(words [][]byte) bool) {
	if d.Len() > 0 {
		var w Writer
		w.Value(d.Root())
		yield([][]byte{w.Buffer})
	}
}

// Digest gives to every value in order, each with its key and, for a container, its length.
func (d *Document) Digest(to datatypes.Digest) { digest(to, new(Writer), nil, d.Root()) }

func digest(to datatypes.Digest, w *Writer, key []byte, v Value) {
	if w.Buffer = append(w.Buffer[:0], byte(v.Kind())); v.IsContainer() {
		w.Buffer = strconv.AppendInt(w.Buffer, int64(v.Len()), 10)
	} else {
		w.Value(v)
	}
	to.Ordered(key, w.Buffer)
	for items := v.Items(); items.Next(); {
		digest(to, w, items.Key, items.Value)
	}
}

// store returns the document's parts, to which one is about to be added.
func (d *Document) store() *store {
	if d.parts == nil {
		d.parts = new(store)
	}
	return d.parts
}
