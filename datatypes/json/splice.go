package json

import (
	"encoding/binary"
	"slices"
)

// A change replaces some items of a container with others.
type change struct {
	at, removed, added int
	items              run  // the added ones, whose form the container takes if there are any
	keepsKey           bool // one member's value is replaced, so items has no key
}

// span returns the offsets between which lie the bytes that are to go.
func (c change) span(old run) (from, to int) {
	from = old.skip(0, c.at)
	if to = old.skip(from, c.removed); c.keepsKey {
		_, value := cutKey(old.data[from:])
		from = len(old.data) - len(value)
	}
	return from, to
}

// appendResult appends what becomes of a run in which the removed items lie between two offsets.
func (c change) appendResult(dst []byte, old run, from, to int) []byte {
	dst = old.appendAs(dst, 0, from, c.items.form)
	dst = append(dst, c.items.data...)
	return old.appendAs(dst, to, len(old.data), c.items.form)
}

// replaceBytes is slices.Replace for bytes that do not overlap.
func replaceBytes(b []byte, from, to int, with []byte) []byte {
	if growth := len(with) - (to - from); growth != 0 {
		tail := len(b) - to
		b = slices.Grow(b, max(growth, 0))[:len(b)+growth]
		copy(b[to+growth:], b[to:to+tail])
	}
	copy(b[from:], with)
	return b
}

// A site is a container, with what must be known to rewrite it if it is inline. Then it lies in an outermost
// inline container, or is one; and that is the root, or an item of a large container.
type site struct {
	container Value
	outermost Value
	holder    Value // Missing for the root
	position  int   // of outermost in holder
	start     int   // of outermost in its page

	// The offsets in outermost's encoding of the containers from it down to this one.
	headers [MaxDepth]uint16
	depth   int
}

// offset is where a value begins in some bytes that hold it. Both lie in one array, so their capacities tell.
func offset(b []byte, v Value) int { return cap(b) - cap(v.encoded) }

// findSite fills s in, and returns its container.
func (d *Document) findSite(s *site, at Location) Value {
	s.container, s.outermost, s.holder, s.depth = d.Root(), d.Root(), Value{}, 1
	for _, step := range at {
		items, at, _ := s.container.seek(step.Index)
		next := items.value(at, d.parts)
		if s.container.tag().isReference() {
			s.outermost, s.holder, s.position, s.start, s.depth = next, s.container, step.Index, offset(items.data, next), 1
		} else {
			s.headers[s.depth] = uint16(offset(s.outermost.encoded, next))
			s.depth++
		}
		s.container = next
	}
	return s.container
}

// splice changes the container at a location, and uses up its site. The parts beneath the removed items must have been
// released, or be referred to elsewhere, and those items must lie in one page. It does not see to an object's index.
func (d *Document) splice(s *site, at Location, c change) {
	for ; !s.container.tag().isReference(); d.findSite(s, at) {
		if d.spliceInline(s, c) {
			return
		}
		d.enlarge(s)
	}
	d.parts.edit(s.container.partNumber(), func(p *part) {
		if p.splice(c); c.added > 0 {
			p.form = c.items.form
		}
	})
}

// spliceInline reports false, having changed nothing, if the outermost container would outgrow maxInline.
func (d *Document) spliceInline(s *site, c change) bool {
	old := s.container.inline()
	from, to := c.span(old)
	with, form := c.items.data, old.form
	if c.added > 0 && c.items.form != old.form {
		if form = c.items.form; from > 0 || to < len(old.data) {
			with, from, to = c.appendResult(nil, old, from, to), 0, len(old.data)
		}
	}
	growth := len(with) - (to - from)
	if len(s.outermost.encoded)+growth > maxInline {
		return false
	}
	own, count := int(s.headers[s.depth-1]), s.container.Len()+c.added-c.removed
	body := own + containerHeader
	apply := func(b []byte) []byte {
		b = replaceBytes(b, body+from, body+to, with)
		for _, header := range s.headers[:s.depth-1] {
			size := b[header+1:]
			binary.LittleEndian.PutUint16(size, binary.LittleEndian.Uint16(size)+uint16(growth))
		}
		putHeader(b[own:body+len(old.data)+growth], form, count)
		return b
	}
	switch {
	case s.holder.Kind() == Missing:
		d.root = apply(d.root)
		d.fitRoot()
	case growth == 0: // so the page keeps its shape
		d.parts.edit(s.holder.partNumber(), func(p *part) { apply(p.ownPage(s.position)[s.start:]) })
	default:
		var room [maxInline]byte
		d.replaceOutermost(s, apply(append(room[:0], s.outermost.encoded...)))
	}
	return true
}

// enlarge makes a part of a site's outermost container.
func (d *Document) enlarge(s *site) {
	parts := d.store()
	var room [referenceSize]byte
	reference := parts.appendPart(room[:0], parts.newContainer(s.outermost.inline(), s.outermost.Len()))
	if s.holder.Kind() == Missing {
		d.setRoot(reference)
	} else {
		d.replaceOutermost(s, reference)
	}
}

func (d *Document) replaceOutermost(s *site, encoded []byte) {
	d.parts.edit(s.holder.partNumber(), func(p *part) {
		p.splice(change{at: s.position, removed: 1, added: 1, items: run{encoded, p.form}, keepsKey: p.form == keyed})
	})
}
