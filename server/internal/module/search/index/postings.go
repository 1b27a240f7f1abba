package index

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"
)

// A DocID is a document's number. A rewritten document gets a new and higher one, and ties are in this order.
// Numbers start at 1 and are valid until the index next changes.
type DocID uint32

// End is above every document's number.
const End DocID = math.MaxUint32

// Fields is a set of text fields, by their place among the schema's text fields.
type Fields struct{ Low, High uint64 }

// AllFields has every text field.
func AllFields() Fields { return Fields{math.MaxUint64, math.MaxUint64} }

// With returns f and one field more.
func (f Fields) With(field int) Fields {
	if field < 64 {
		f.Low |= 1 << field
	} else {
		f.High |= 1 << (field - 64)
	}
	return f
}

// Meets reports whether the sets have a field in common.
func (f Fields) Meets(g Fields) bool { return f.Low&g.Low|f.High&g.High != 0 }

// Empty reports whether the set has no field.
func (f Fields) Empty() bool { return f.Low|f.High == 0 }

// postings lists the documents that hold one term, in order. It includes removed ones until the index is compacted.
//
// An entry is a varint of twice the gap from the last document, plus one if a body follows. A body is its length
// and then varints: the frequency and the fields, in one to three; and the gaps between the term's positions.
// So a reader can pass an entry without decoding its body.
type postings struct {
	data    []byte
	skips   *[]skip // nil for a short list, as most are
	last    DocID
	entries uint32
}

// A skip is a place between two entries, with the document before it.
type skip struct {
	offset int
	after  DocID
}

const skipEvery = 64

func (p *postings) add(doc DocID, body []byte) {
	if p.entries > 0 && p.entries%skipEvery == 0 {
		if p.skips == nil {
			p.skips = new([]skip)
		}
		*p.skips = append(*p.skips, skip{len(p.data), p.last})
	}
	var room [2 * binary.MaxVarintLen64]byte
	gap := uint64(doc-p.last) << 1
	head := room[:0]
	if len(body) == 0 {
		head = binary.AppendUvarint(head, gap)
	} else {
		head = binary.AppendUvarint(binary.AppendUvarint(head, gap|1), uint64(len(body)))
	}
	p.data = append(append(grow(p.data, len(head)+len(body)), head...), body...)
	p.last = doc
	p.entries++
}

// renumber drops the documents whose new number is 0. It works in place, since no entry ends later than it did.
func (p *postings) renumber(numbers []DocID) {
	r := Reader{data: p.data}
	*p = postings{data: p.data[:0]}
	for doc := r.Seek(1); doc != End; doc = r.Seek(doc + 1) {
		if numbers[doc] != 0 {
			p.add(numbers[doc], r.data[r.body:r.next])
		}
	}
	if cap(p.data) > 4*len(p.data) {
		p.data = slices.Clone(p.data)
	}
}

func (p *postings) size() int {
	if p.skips == nil {
		return cap(p.data)
	}
	return cap(p.data) + 24 + 16*cap(*p.skips)
}

// grow makes room for n bytes. It adds a quarter where append would double, since there are many short lists.
func grow(b []byte, n int) []byte {
	if cap(b)-len(b) >= n {
		return b
	}
	// Appending to nil rounds the capacity up to the allocator's size class.
	grown := append([]byte(nil), make([]byte, len(b)+n+len(b)/4)...)
	return grown[:copy(grown, b)]
}

// A body's first varint has the frequency above fieldBits bits, which are Fields.Low if that is less than bothFollow.
const (
	fieldBits  = 4
	lowFollows = 0
	bothFollow = 1<<fieldBits - 1
)

func appendBodyHead(dst []byte, frequency uint32, fields Fields) []byte {
	switch head := uint64(frequency) << fieldBits; {
	case fields.High != 0:
		return binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(dst, head|bothFollow), fields.Low), fields.High)
	case fields.Low == lowFollows || fields.Low >= bothFollow:
		return binary.AppendUvarint(binary.AppendUvarint(dst, head|lowFollows), fields.Low)
	default:
		return binary.AppendUvarint(dst, head|fields.Low)
	}
}

// uvarint reads a varint that we wrote, and returns the offset after it.
func uvarint(b []byte, at int) (n uint64, next int) {
	for shift := uint(0); ; shift += 7 {
		c := b[at]
		at++
		if n |= uint64(c&0x7f) << (shift & 63); c < 0x80 {
			return n, at
		}
	}
}

// A Reader goes forwards through the documents of one term, removed ones included.
type Reader struct {
	data       []byte
	skips      []skip // those that may lie ahead
	body, next int    // offsets of the current entry's body and of its end
	doc        DocID
}

func (p *postings) reader() Reader {
	if p.skips == nil {
		return Reader{data: p.data}
	}
	return Reader{data: p.data, skips: *p.skips}
}

// Seek moves to the first document at or after target, and returns it, or End. It never moves back.
func (r *Reader) Seek(target DocID) DocID {
	if r.doc >= target {
		return r.doc
	}
	if len(r.skips) > 0 && r.skips[0].after < target {
		r.leap(target)
	}
	data, doc, next := r.data, r.doc, r.next
	for next < len(data) {
		var gap, size uint64
		if gap, next = uvarint(data, next); gap&1 != 0 {
			size, next = uvarint(data, next)
		}
		next += int(size)
		if doc += DocID(gap >> 1); doc >= target {
			r.doc, r.body, r.next = doc, next-int(size), next
			return doc
		}
	}
	r.doc = End
	return End
}

// leap passes every whole block that lies before target, of which there is one at least.
func (r *Reader) leap(target DocID) {
	n := 1
	if skips := r.skips; len(skips) > 1 && skips[1].after < target {
		n = sort.Search(len(skips), func(i int) bool { return skips[i].after >= target })
	}
	r.doc, r.next = r.skips[n-1].after, r.skips[n-1].offset
	r.skips = r.skips[n:]
}

// Hit returns what the index knows of the term in the current document. A tag has a frequency of 1 and no more.
func (r *Reader) Hit() (frequency uint32, fields Fields, positions Positions) {
	if r.body == r.next {
		return 1, AllFields(), Positions{}
	}
	n, at := uvarint(r.data, r.body)
	switch fields.Low = n & bothFollow; fields.Low {
	case lowFollows:
		fields.Low, at = uvarint(r.data, at)
	case bothFollow:
		fields.Low, at = uvarint(r.data, at)
		fields.High, at = uvarint(r.data, at)
	}
	return uint32(n >> fieldBits), fields, Positions{gaps: r.data[at:r.next]}
}

// Frequency is the first of Hit's results, for a term of text.
func (r *Reader) Frequency() uint32 {
	n, _ := uvarint(r.data, r.body)
	return uint32(n >> fieldBits)
}

// Positions reads the places of a term among a document's tokens, in order.
type Positions struct {
	gaps []byte
	last uint32
}

// Next returns the next position, or false if there is none.
func (p *Positions) Next() (uint32, bool) {
	if len(p.gaps) == 0 {
		return 0, false
	}
	gap, n := uvarint(p.gaps, 0)
	p.gaps, p.last = p.gaps[n:], p.last+uint32(gap)
	return p.last, true
}
