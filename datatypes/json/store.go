package json

import (
	"encoding/binary"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/arena"
)

// What these take on the heap, beside the slices that they hold.
const (
	storeOverhead = 160
	partOverhead  = 96
)

// A store holds a document's parts by number. Exactly one reference leads to each.
type store struct {
	all   arena.Arena[*part]
	size  int
	owner *datatypes.ForkMark
	form  Form // Mixed, but in the entries of untagged
}

// A part is a long string or a large container.
type part struct {
	text  []byte
	root  branch
	index *keyIndex // of an object with more than indexFrom members
	size  int       // without the parts that it refers to
	owner *datatypes.ForkMark
	form  Form // of the container; a page of an array keeps a narrower one until it is next written to
}

func (s *store) fork() *store {
	if s == nil {
		return nil
	}
	return &store{all: arena.Fork(&s.all), size: s.size, owner: new(datatypes.ForkMark)}
}

func (s *store) get(number uint32) *part { return *arena.Get(&s.all, number) }

func (s *store) add(p *part) uint32 {
	s.size += p.size
	return arena.Add(&s.all, p, true)
}

// edit lets change write to a part.
func (s *store) edit(number uint32, change func(*part)) {
	p := s.get(number)
	if p.owner != s.owner {
		own := *p
		own.owner, own.index = s.owner, p.index.fork()
		p = &own
		*arena.Edit(&s.all, number) = p
		// The spare room is the frozen string's, which every fork sees.
		s.size -= cap(p.text) - len(p.text)
		p.size -= cap(p.text) - len(p.text)
		p.text = slices.Clip(p.text)
	}
	s.size -= p.size
	change(p)
	s.size += p.size
}

func (s *store) newText(text []byte) *part {
	p := &part{size: partOverhead, owner: s.owner}
	p.appendText(text)
	return p
}

func (p *part) appendText(text []byte) {
	p.size -= cap(p.text)
	p.text = append(p.text, text...)
	p.size += cap(p.text)
}

// newContainer makes a part of a copy of count items. It returns nil if they are more than indexFrom members, and two have one key.
func (s *store) newContainer(items run, count int) *part {
	p := &part{size: partOverhead, owner: s.owner, form: items.form}
	if p.plant(items, count); items.form == keyed && count > indexFrom && !p.buildIndex() {
		return nil
	}
	return p
}

func (p *part) reference() tag {
	switch {
	case p.root.node == nil:
		return tagLongString
	case p.form == keyed:
		return tagLargeObject
	}
	return tagLargeArray
}

// appendPart adds a part to the store, and appends the reference to it.
func (s *store) appendPart(dst []byte, p *part) []byte {
	return appendReference(dst, p.reference(), s.add(p))
}

// release removes the parts beneath some items that are about to go.
func (s *store) release(items run) {
	if s == nil || s.size == 0 {
		return
	}
	items.references(func(number uint32, _ int) {
		p := s.get(number)
		p.root.pages(s.release)
		s.size -= p.size
		arena.Remove(&s.all, number)
	})
}

// sizeOf is the size of a part and of all beneath it.
func (s *store) sizeOf(number uint32) int {
	p := s.get(number)
	size := p.size
	p.root.pages(func(page run) { page.references(func(number uint32, _ int) { size += s.sizeOf(number) }) })
	return size
}

// appendValue encodes a copy of v, which is from another document, as an item of a run of some form.
func (d *Document) appendValue(dst []byte, form Form, v Value) []byte {
	if form.IsTyped() {
		return form.Append(dst, v.Number())
	}
	if v.IsNumber() {
		return Mixed.Append(dst, v.Number())
	}
	start := len(dst)
	dst = append(dst, v.encoded...)
	if v.parts != nil {
		d.copyParts(run{dst[start:], Mixed}, v.parts)
	}
	return dst
}

// copyParts gives d a copy of each part of another store to which the items refer, and makes them refer to that.
func (d *Document) copyParts(items run, from *store) {
	items.references(func(number uint32, at int) {
		s, source := d.store(), from.get(number)
		p := s.newText(source.text)
		if p.form = source.form; source.root.node != nil {
			p.root = p.copyTree(source.root)
			p.root.pages(func(page run) { d.copyParts(page, from) })
		}
		if source.index != nil {
			p.buildIndex()
		}
		binary.LittleEndian.PutUint32(items.data[at:], s.add(p))
	})
}

// appendString encodes a string.
func (d *Document) appendString(dst, text []byte) []byte {
	switch {
	case len(text) < int(tagShortString):
		return append(append(dst, byte(tagShortString)+byte(len(text))), text...)
	case len(text) <= maxInline-stringHeader:
		return append(binary.LittleEndian.AppendUint16(append(dst, byte(tagString)), uint16(len(text))), text...)
	}
	s := d.store()
	return s.appendPart(dst, s.newText(text))
}
